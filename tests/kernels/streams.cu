// Two kernels at once, so that workgroup coordinates repeat. The second stores through a bad pointer in a callee.
#include <cstdio>

__global__ void waiter(volatile int *release) {
  int ticket = 7000 + blockIdx.x * blockDim.x + threadIdx.x;
  while (*release != ticket) {}
}

__device__ __noinline__ void store(int *to, int value) {
  *to = value;
}

__global__ void writer(int *out) {
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  long long began = clock64();
  while (clock64() - began < 200000000) {}
  int *to = gid == 41 ? (int *)0x40 : out + gid;
  store(to, gid);
  while (clock64() - began < 400000000) {}
  *to += gid;
}

int main() {
  int *out, *release;
  cudaStream_t first, second;
  cudaFuncAttributes preload;
  cudaFuncGetAttributes(&preload, waiter);
  cudaFuncGetAttributes(&preload, writer);
  cudaMalloc(&out, 64 * sizeof(int));
  cudaMalloc(&release, sizeof(int));
  cudaMemset(release, 0, sizeof(int));
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  waiter<<<2, 32, 0, first>>>(release);
  writer<<<2, 32, 0, second>>>(out);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
