// The launcher's runtime for OpenBLAS. Whatever the kernel, it is c = a * b, and the arguments are n, a, b and c.
#include <cblas.h>

#include "host.h"

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    int n = *(int *)arguments[0].host;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, arguments[1].buffer, n, arguments[2].buffer, n, 0,
                arguments[3].buffer, n);
}
