// A templated kernel on a 3-D launch whose workgroups end in a partial wave. Item (12,4,3) traps.
#include <cstdio>
struct Cell { short id; double mass; };

template <typename T, int Rows, int Columns>
__device__ __forceinline__ T pick(T (&plane)[Rows][Columns], int row, int column, bool stop) {
  T picked = plane[row][column];
  if (stop)
    __trap();
  return picked;
}

template <typename T, int Rows>
__global__ void stencil(T *out, volatile int *release) {
  __shared__ T plane[Rows][7];
  __shared__ Cell cells[2];
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  int lane = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  plane[threadIdx.y][threadIdx.x] = 100 * y + x;
  cells[threadIdx.z] = {(short)z, 0.25 + z};
  __syncthreads();
  long long began = clock64();
  while (clock64() - began < 200000000) {}
  T mine = pick(plane, threadIdx.y, threadIdx.x, x == 12 && y == 4 && z == 3);
  while (!*release) {}
  out[lane] = mine + cells[0].id + x + y + z;
}

int main() {
  float *out;
  int *release;
  cudaMalloc(&out, 70 * sizeof(float));
  cudaMalloc(&release, sizeof(int));
  cudaMemset(release, 0, sizeof(int));
  stencil<float, 5><<<dim3(2, 2, 2), dim3(7, 5, 2)>>>(out, release);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
