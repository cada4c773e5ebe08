// Cases of client.c in which the runtime loses something, and goes on.

static hsa_signal_t heard;
static hsa_amd_event_t last_event;

static hsa_status_t hear_event(const hsa_amd_event_t *event, void *unused) {
	last_event = *event;
	hsa_signal_store_screlease(heard, 0);
	return HSA_STATUS_SUCCESS;
}

static void unexpected(hsa_status_t status, hsa_queue_t *queue, void *data) { CHECK(!"the queue's callback ran"); }

// revoked runs a kernel while WAVETANK_INJECT does its work, and says how that ended.
static void revoked(const char *kernel, int adds) {
	start();
	load();
	heard = new_signal(1);
	OK(hsa_amd_register_system_event_handler(hear_event, NULL));
	int *word = allocate(host_pool, 4);
	hsa_signal_t ends[] = {launch(kernel, 1, word, unexpected), heard};
	hsa_signal_condition_t conditions[] = {HSA_SIGNAL_CONDITION_EQ, HSA_SIGNAL_CONDITION_EQ};
	if (hsa_amd_signal_wait_any(2, ends, conditions, (hsa_signal_value_t[]){0, 0}, UINT64_MAX, HSA_WAIT_STATE_BLOCKED, NULL) == 0) {
		CHECK(*word == adds);
		puts("completed");
		return;
	}
	CHECK(last_event.event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT && last_event.memory_fault.agent.handle == gpu.handle);
	await(launch("add_index.kd", 1, word, unexpected)); // others go on
	CHECK(*word == 7 && hsa_signal_load_relaxed(ends[0]) == 1);
	puts("violation");
}

static void revoked_data(void) { revoked("add_index.kd", 7); }
static void revoked_fetch(void) { revoked("idle.kd", 0); }

// Each of eight GPUs has an aperture of 4 GiB for scratch, and there would be addresses for three.
static void few_addresses(void) {
	OK(hsa_init());
	OK(hsa_shut_down());
	long pages;
	CHECK(fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) == 1);
	rlim_t limit = pages * getpagesize() + (15L << 30);
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
	start();
	CHECK(gpu_count == 8);
	for (int i = 0; i < gpu_count; i++) {
		use_gpu(i);
		load();
		int *word = allocate(device_pool, 4);
		await(launch("add_index.kd", 1, word, unexpected));
		CHECK(*word == 7);
		await(launch("use_scratch.kd", 1, word, unexpected));
	}
}
