// Cases of client.c that repeat some work, and check that nothing piles up.

struct usage {
	int threads, files, mappings;
	long resident; // KiB
};

static struct usage usage_now(void) {
	struct usage u = {entries("/proc/self/task"), entries("/proc/self/fd")};
	char line[512];
	FILE *maps = fopen("/proc/self/maps", "r"), *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, maps))
		u.mappings++;
	while (fgets(line, sizeof line, status))
		sscanf(line, "VmRSS: %ld", &u.resident);
	fclose(maps);
	fclose(status);
	return u;
}

// usage_after runs a round many times. Resident memory swings by 12 MiB with Go's garbage collector,
// so the figure for it is the least of many samples, which only a leak raises.
static struct usage usage_after(void (*round)(void), int rounds) {
	enum { samples = 100 };
	struct usage u;
	long least = LONG_MAX;
	for (int sample = 0; sample < samples; sample++) {
		for (int i = 0; i < rounds / samples; i++)
			round();
		u = usage_now();
		if (u.resident < least)
			least = u.resident;
	}
	u.resident = least;
	return u;
}

// stays_flat warms up for a tenth of the rounds, and compares the second tenth with the last.
// Go starts threads and takes heap as load happens to peak, so a few more of those are no leak.
static void stays_flat(void (*round)(void), int rounds) {
	int tenth = rounds / 10;
	usage_after(round, tenth);
	struct usage before = usage_after(round, tenth);
	usage_after(round, 7 * tenth);
	struct usage after = usage_after(round, tenth);
	if (after.threads > before.threads + 8 || after.files != before.files || after.mappings > before.mappings + 40 ||
	    after.resident > before.resident + 12 * 1024)
		printf("threads %d to %d, files %d to %d, mappings %d to %d, KiB %ld to %ld\n", before.threads, after.threads,
		       before.files, after.files, before.mappings, after.mappings, before.resident, after.resident);
}

static void cycle(void) {
	start();
	load();
	int *sums = allocate(host_pool, 4 * 128);
	await(launch("use_scratch.kd", 128, sums, NULL));
	CHECK(sums[127] == 2 * 127 + 255);
	OK(hsa_shut_down());
}

static void cycles(void) { stays_flat(cycle, 1000); }

static void fifty_launches(void) {
	static hsa_queue_t *queue;
	static hsa_kernel_dispatch_packet_t packet;
	if (!queue)
		queue = new_queue(NULL), packet = packet_for("nothing.kd", 1, NULL);
	hsa_signal_store_relaxed(packet.completion_signal, 50);
	for (int i = 0; i < 50; i++)
		submit(queue, packet);
	await(packet.completion_signal);
}

static void launches(void) {
	start();
	load();
	stays_flat(fifty_launches, 20000);
}
