// Launches one kernel on demand, through the runtime that it is linked with.
//
//	launcher FILE KERNEL X,Y,Z X,Y,Z [value:FILE | in:FILE | out:FILE]...
//
// The sizes are the grid's and a workgroup's. For each line of input, it resets
// the "out" buffers, launches the kernel, and prints the nanoseconds that took.
// At the end it saves what the last launch left in them, as result-INDEX,
// and prints the most bytes that were resident.
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "launcher.h"

void die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    exit(1);
}

void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) die("%s: %m", path);
    *size = ftell(file);
    rewind(file);
    void *data = malloc(*size);
    if (!data || fread(data, 1, *size, file) != *size) die("%s: cannot read it", path);
    fclose(file);
    return data;
}

static void save_result(int index, struct argument *a) {
    char path[32];
    snprintf(path, sizeof path, "result-%d", index);
    download(a->host, a->buffer, a->size);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(a->host, 1, a->size, file) != a->size || fclose(file) != 0) die("%s: %m", path);
}

static void parse_sizes(const char *text, size_t sizes[3]) {
    if (sscanf(text, "%zu,%zu,%zu", &sizes[0], &sizes[1], &sizes[2]) != 3) die("%s is not X,Y,Z", text);
}

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

// getrusage would count the parent's memory too, from before the exec.
static long long peak_resident(void) {
    long long kib = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %lld", &kib);
    return kib * 1024;
}

int main(int argc, char **argv) {
    int count = argc - 5;
    if (count < 0 || count > max_arguments)
        die("give a file, a kernel, two sizes and up to %d arguments", max_arguments);
    size_t grid[3], group[3];
    parse_sizes(argv[3], grid);
    parse_sizes(argv[4], group);
    load_kernel(argv[1], argv[2]);

    struct argument arguments[max_arguments] = {0};
    bool written[max_arguments];
    for (int i = 0; i < count; i++) {
        struct argument *a = &arguments[i];
        char *path = argv[5 + i], *kind = strsep(&path, ":");
        if (!path) die("%s is not KIND:FILE", kind);
        a->host = read_file(path, &a->size);
        written[i] = strcmp(kind, "out") == 0;
        if (strcmp(kind, "value") == 0) continue;
        a->buffer = allocate(a->size);
        upload(a->buffer, a->host, a->size);
    }

    while (getchar() == '\n') {
        for (int i = 0; i < count; i++)
            if (written[i]) upload(arguments[i].buffer, arguments[i].host, arguments[i].size);
        long long start = now();
        launch(grid, group, arguments, count);
        printf("%lld\n", now() - start);
        fflush(stdout);
    }
    for (int i = 0; i < count; i++)
        if (written[i]) save_result(i, &arguments[i]);
    printf("%lld\n", peak_resident());
}
