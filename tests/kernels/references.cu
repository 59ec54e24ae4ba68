// References to shared and private values, a base class, and a name hidden by an inner one. Lane 2 traps.
#include <cstdio>
struct Base { int id; };
struct Body : Base { float mass; };

__device__ __noinline__ int inspect(int &mine, const Body &body, float &slot, float *row) {
  int level = mine;
  if (mine % 2 == 0) {
    int level = 2 * mine;
    if (level == 204)
      __trap();
    mine += level;
  }
  return level + body.id + slot + row[0];
}

__global__ void refer(int *out) {
  __shared__ float slots[32];
  int tid = threadIdx.x;
  int mine = 100 + tid;
  Body body;
  body.id = tid;
  body.mass = 1.5f;
  slots[tid] = 0.25f * tid;
  __syncthreads();
  out[tid] = inspect(mine, body, slots[tid], slots);
}

int main() {
  int *out;
  cudaMalloc(&out, 32 * sizeof(int));
  refer<<<1, 32>>>(out);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
