// Waves inside headers. With no argument it hangs at three barriers. It faults with `atomic` and with `library`.
__forceinline__ void wait_for(volatile int *flag);
__device__ int block_load(const int *from);
__global__ void meet(volatile int *ready) {
  int tid = threadIdx.x;
  if (tid >= 224)
    wait_for(ready);
  if (blockIdx.x == 33 && tid / 32 == 3)
    __syncthreads();
  else if (blockIdx.x % 2 == 0)
    __syncthreads();
  else
    __syncthreads();
  ready[1] = tid;
}

__global__ void count(int *bins) {
  int tid = threadIdx.x;
  long bin = tid == 69 ? 1l << 40 : tid % 4;
  atomicAdd(&bins[bin], 1);
  bins[4] = tid;
}

__global__ void load(int *out) {
  *out = block_load(nullptr);
}

int main(int argc, char **argv) {
  int *numbers;
  cudaMalloc(&numbers, 8 * sizeof(int));
  cudaMemset(numbers, 0, 8 * sizeof(int));
  if (argc > 1 && argv[1][0] == 'a')
    count<<<1, 128>>>(numbers);
  else if (argc > 1)
    load<<<1, 64>>>(numbers);
  else
    meet<<<40, 256>>>(numbers);
  cudaDeviceSynchronize();
}

// An optimised build inlines the headers' code.
#line 50 "/opt/rocm/include/hip/amd_detail/amd_hip_cooperative_groups.h"
__forceinline__ void wait_for(volatile int *flag) {
  while (!*flag) {}
}

#line 80 "/opt/rocm/include/rocprim/block/block_load.hpp"
__device__ int block_load(const int *from) {
  return *from;
}
