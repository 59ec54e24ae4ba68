// The second wave of each workgroup falls behind the first. The argument says what it does then: return, print or spin.
#include <cstdio>

__global__ void detour(int *out, char mode) {
  int tid = threadIdx.x;
  int sum = 0;
  if (tid >= 64) {
    for (int i = 0; i < 4; i++) sum += i;
    if (mode == 'r' || (mode == 's' && tid != 69)) return;
    if (mode == 'p' && tid == 64) printf("workgroup %d\n", (int)blockIdx.x);
    if (mode == 's')
      while (!((volatile int *)out)[256]) {}
  }
  out[blockIdx.x * blockDim.x + tid] = sum;
  sum += tid;
  sum *= 2;
}

int main(int, char **argv) {
  int *out, launches = 0;
  cudaMalloc(&out, 257 * sizeof(int));
  cudaMemset(out, 0, 257 * sizeof(int));
  while (launches < 2) {
    detour<<<2, 128>>>(out, argv[1][0]);
    cudaDeviceSynchronize();
    launches++;
  }
}
