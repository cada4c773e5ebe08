// Loads, runs and unloads modules built from module.cl, one after another.
//
//	modules FILE STEP [FILE STEP]...
//
// For each it prints the address at which the kernel ran.
#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

static void ok(hipError_t status) {
    if (status == hipSuccess) return;
    std::fprintf(stderr, "modules: %s\n", hipGetErrorName(status));
    std::exit(1);
}

int main(int argc, char **argv) {
    constexpr uint32_t items = 256;
    uint32_t steps = 100;
    uint64_t *out;
    ok(hipHostMalloc(&out, (1 + items) * sizeof *out));
    for (int i = 1; i + 1 < argc; i += 2) {
        hipModule_t module;
        hipFunction_t walk;
        void *arguments[] = {&out, &steps};
        ok(hipModuleLoad(&module, argv[i]));
        ok(hipModuleGetFunction(&walk, module, "walk"));
        ok(hipModuleLaunchKernel(walk, 16, 1, 1, items, 1, 1, 0, nullptr, arguments, nullptr));
        ok(hipDeviceSynchronize());
        ok(hipModuleUnload(module));

        for (uint32_t item = 0; item < items; item++) {
            uint32_t x = item;
            for (uint32_t n = 0; n < steps; n++) x = (x ^ x >> 3) + std::atoi(argv[i + 1]);
            if (out[1 + item] != x) {
                std::fprintf(stderr, "modules: item %u of %s is %lu, want %u\n", item, argv[i], out[1 + item], x);
                return 1;
            }
        }
        std::printf("%#lx\n", out[0]);
    }
}
