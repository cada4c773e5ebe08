// What the launcher needs of a runtime. Each function exits if it fails.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { max_arguments = 32 };

struct argument {
    void *host; // the value, or a buffer's first contents
    size_t size;
    void *buffer; // NULL for a value
};

void load_kernel(const char *file, const char *name);
void *allocate(size_t size);
void upload(void *buffer, const void *from, size_t size);
void download(void *to, void *buffer, size_t size);
// launch returns once the kernel has finished. The grid is in work-items.
void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count);

void *read_file(const char *path, size_t *size);
void die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif
