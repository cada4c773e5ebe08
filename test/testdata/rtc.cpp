// Compiles a kernel while it runs, and prints what that computes.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <vector>

int main() {
    hiprtcProgram program;
    size_t size;
    if (hiprtcCreateProgram(&program, "extern \"C\" __global__ void answer(int *p) { *p = 6 * 7; }", "k.hip", 0, nullptr, nullptr) ||
        hiprtcCompileProgram(program, 0, nullptr) || hiprtcGetCodeSize(program, &size))
        return 1;
    std::vector<char> code(size);
    hipModule_t module;
    hipFunction_t kernel;
    int *word;
    void *arguments[] = {&word};
    if (hiprtcGetCode(program, code.data()) || hipModuleLoadData(&module, code.data()) ||
        hipModuleGetFunction(&kernel, module, "answer") || hipHostMalloc((void **)&word, 4, 0) ||
        hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) || hipDeviceSynchronize())
        return 2;
    std::printf("%d\n", *word);
}
