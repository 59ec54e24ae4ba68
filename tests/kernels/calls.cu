// Lanes of one wave in different calls of the same function, and a name that two frames share.
#include <cstdio>

__device__ __noinline__ int descend(int depth, int tid, volatile int *release) {
  int value = 1000 * depth + tid;
  if (depth > 0)
    return descend(depth - 1, tid, release) + value;
  long long began = clock64();
  while (tid != 5 || clock64() - began < 200000000)
    if (*release) return value + tid;
  __trap();
  return value;
}

__global__ void fork_calls(int *out, volatile int *release) {
  int tid = threadIdx.x;
  int value = -tid;
  if (tid % 4 == 1)
    value += descend(tid % 8 == 5 ? 1 : 2, tid, release);
  else if (tid % 4 == 2)
    value -= descend(0, tid, release);
  while (!*release) {}
  out[tid] = value;
}

int main() {
  int *out, *release;
  cudaMalloc(&out, 32 * sizeof(int));
  cudaMalloc(&release, sizeof(int));
  cudaMemset(release, 0, sizeof(int));
  fork_calls<<<1, 32>>>(out, release);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
