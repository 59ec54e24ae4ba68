// Hangs: the last wave of workgroup 2 waits for a flag that nobody sets, and the others wait for it at the barrier.
#include <cstdio>

__global__ void exchange(int *out, volatile int *ready) {
  __shared__ int tile[256];
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;
  tile[tid] = gid;
  if (gid / warpSize == 767 / warpSize)
    while (!*ready) {}
  __syncthreads();
  out[gid] = tile[255 - tid];
}

int main() {
  int *out, *ready;
  cudaMalloc(&out, 1024 * sizeof(int));
  cudaMalloc(&ready, sizeof(int));
  cudaMemset(ready, 0, sizeof(int));
  exchange<<<4, 256>>>(out, ready);
  printf("launched\n");
  fflush(stdout);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
