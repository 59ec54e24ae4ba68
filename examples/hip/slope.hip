// The slope of a ramp: out[i] = in[i + 1] - in[i], which should be 10 everywhere. One lane gets it wrong.
#include <hip/hip_runtime.h>
#include <stdio.h>

constexpr int GROUP = 64, COUNT = 4 * GROUP;

__global__ void slope(const int *in, int *out) {
  // The workgroup's values, and the first one of the next workgroup.
  __shared__ int tile[GROUP + 1];
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;
  tile[tid] = in[gid];
  if (tid == GROUP - 1)
    tile[GROUP] = in[tid + 1];
  __syncthreads();
  int here = tile[tid];
  int next = tile[tid + 1];
  int rise = next - here;
  out[gid] = rise;
}

static bool failed(hipError_t error) {
  if (error != hipSuccess)
    fprintf(stderr, "%s\n", hipGetErrorString(error));
  return error != hipSuccess;
}

int main() {
  int ramp[COUNT + 1], slopes[COUNT], *in, *out;
  for (int i = 0; i <= COUNT; i++)
    ramp[i] = 10 * i;
  if (failed(hipMalloc(&in, sizeof ramp)) || failed(hipMalloc(&out, sizeof slopes)) ||
      failed(hipMemcpy(in, ramp, sizeof ramp, hipMemcpyHostToDevice)))
    return 2;
  slope<<<COUNT / GROUP, GROUP>>>(in, out);
  if (failed(hipGetLastError()) || failed(hipMemcpy(slopes, out, sizeof slopes, hipMemcpyDeviceToHost)))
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
