// Blocks of 64 threads that all pass the same lines. One input in 1,009 is negative, starting with the 700th.
#include <cstdio>
#include <cstdlib>

__global__ void crowd(const float *in, float *out, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  long long back = (long long)gridDim.x * blockDim.x - i;
  float value = in[i];
  int slot = i;
  if (value < 0)
    slot = -1;
  for (int k = 0; k < rounds; k++)
    value += k;
  out[i] = value + slot + back;
}

__global__ void late(float *out);

int main(int argc, char **argv) {
  int blocks = atoi(argv[1]), count = blocks * 64;
  float *host = (float *)malloc(count * sizeof(float)), *in, *out;
  for (int i = 0; i < count; i++) host[i] = i % 1009 == 700 ? -1 : 1;
  cudaMalloc(&in, count * sizeof(float)), cudaMalloc(&out, count * sizeof(float));
  cudaMemcpy(in, host, count * sizeof(float), cudaMemcpyHostToDevice);
  if (argc > 2) late<<<blocks, 64>>>(out);
  else crowd<<<blocks, 64>>>(in, out, 3);
  cudaMemcpy(host, out, count * sizeof(float), cudaMemcpyDeviceToHost);
  printf("out[1] = %g\n", host[1]);
}

// The higher a block's index, the longer its first warp waits for its second.
__global__ void late(float *out) {
  __shared__ int flag;
  if (threadIdx.x == 63) {
    for (long long began = clock64(); clock64() - began < blockIdx.x / 4 * 100000000LL;) {}
    flag = 1;
  }
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = flag;
}
