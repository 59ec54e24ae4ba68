// The slope of a ramp: out[i] = in[i + 1] - in[i], which should be 10 everywhere. One lane gets it wrong.
#include <cuda_runtime.h>
#include <stdio.h>

constexpr int BLOCK = 64, COUNT = 4 * BLOCK;

__global__ void slope(const int *in, int *out) {
  // The block's values, and the first one of the next block.
  __shared__ int tile[BLOCK + 1];
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;
  tile[tid] = in[gid];
  if (tid == BLOCK - 1)
    tile[BLOCK] = in[tid + 1];
  __syncthreads();
  int here = tile[tid];
  int next = tile[tid + 1];
  int rise = next - here;
  out[gid] = rise;
}

static bool failed(cudaError_t error) {
  if (error != cudaSuccess)
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}

int main() {
  int ramp[COUNT + 1], slopes[COUNT], *in, *out;
  for (int i = 0; i <= COUNT; i++)
    ramp[i] = 10 * i;
  if (failed(cudaMalloc(&in, sizeof ramp)) || failed(cudaMalloc(&out, sizeof slopes)) ||
      failed(cudaMemcpy(in, ramp, sizeof ramp, cudaMemcpyHostToDevice)))
    return 2;
  slope<<<COUNT / BLOCK, BLOCK>>>(in, out);
  if (failed(cudaGetLastError()) || failed(cudaMemcpy(slopes, out, sizeof slopes, cudaMemcpyDeviceToHost)))
    return 2;

  int wrong = 0;
  for (int i = 0; i < COUNT; i++) {
    if (slopes[i] != 10) {
      printf("out[%d] is %d, not 10\n", i, slopes[i]);
      wrong++;
    }
  }
  printf("%d of %d are wrong\n", wrong, COUNT);
  return wrong != 0;
}
