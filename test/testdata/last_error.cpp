// last_error FILE: loads a module, and judges that by hipGetLastError alone.
#include <hip/hip_runtime_api.h>

#include <cstdio>

int main(int, char **argv) {
    hipModule_t module;
    (void)hipModuleLoad(&module, argv[1]);
    std::puts(hipGetLastError() == hipSuccess ? "loaded" : "refused");
}
