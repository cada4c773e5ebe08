// Runs known numbers of an approximate and an exact instruction.
#include <hip/hip_runtime.h>

__global__ void spin(int reciprocals, int reversals) {
  unsigned x = threadIdx.x;
  for (int i = 0; i < reciprocals; i++) asm volatile("v_rcp_f32 %0, %0" : "+v"(x));
  for (int i = 0; i < reversals; i++) asm volatile("v_bfrev_b32 %0, %0" : "+v"(x));
}

int main() {
  spin<<<50, 128>>>(7, 3);
  return hipDeviceSynchronize();
}
