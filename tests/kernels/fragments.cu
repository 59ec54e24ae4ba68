// Values whose lanes differ only where a short look misses it, and shared memory that a callee reads.
#include <cmath>
struct Fragment { float sums[256]; };
struct Owner { int id; };

__device__ __noinline__ int settle(int tid) {
  return tid;
}

__global__ void fragments(int *out) {
  __shared__ float total;
  __shared__ Owner owners[64];
  int tid = threadIdx.x;
  Fragment fragment;
  for (int i = 0; i < 256; i++) fragment.sums[i] = i;
  if (tid == 7) fragment.sums[230] = nanf("");
  double far = 1e9 + 0.5 + 1e5 * tid + (tid == 7 ? 250 : 0), near = tid == 5 ? 5.00002 : tid;
  float ratio = tid == 11 ? nanf("") : 0.1f * tid;
  total = 2.5f;
  owners[tid].id = tid;
  __syncthreads();
  out[tid] = settle(tid);
  out[tid] += fragment.sums[tid] + far + near + ratio + total + owners[63 - tid].id;
}

int main() {
  int *out;
  cudaMalloc(&out, 64 * sizeof(int));
  fragments<<<1, 64>>>(out);
  cudaDeviceSynchronize();
}
