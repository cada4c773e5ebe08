// The launcher's runtime for OpenBLAS. Whatever the kernel, it is c = a * b, and the arguments are n, a, b and c.
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

void load_kernel(const char *file, const char *name) {}

void *allocate(size_t size) { return aligned_alloc(4096, size); }

void upload(void *buffer, const void *from, size_t size) { memcpy(buffer, from, size); }

void download(void *to, void *buffer, size_t size) { memcpy(to, buffer, size); }

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    int n = *(int *)arguments[0].host;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, arguments[1].buffer, n, arguments[2].buffer, n, 0,
                arguments[3].buffer, n);
}
