// The launcher's runtime for OpenBLAS. Whatever the kernel, it is c = a * b, and the arguments are n, a, b and c.
// The size of a matrix says whether it holds floats or doubles.
#include <cblas.h>

#include "host.h"

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    int n = *(int *)arguments[0].host;
    void *a = arguments[1].buffer, *b = arguments[2].buffer, *c = arguments[3].buffer;
    if (arguments[1].size == sizeof(double) * n * n)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
}
