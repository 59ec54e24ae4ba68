// Large buffers. M is 4096 x 4096, 64 MiB: row / 16 - column / 32 in whole numbers, with one NaN at [3000][1234].
// V is 4 x 96 x 160: 100 * slice + row / 8 + column / 16, with 1e30 at [1][50][70], a NaN at [2][10][20] and an
// infinity at [2][80][150].
#include <cstdio>
#include <cuda_runtime.h>

constexpr int N = 4096, SLICES = 4, ROWS = 96, COLUMNS = 160;

__device__ float grid[3][5][7];

__global__ void fill(float *M, float *V) {
  int row = blockIdx.x;
  for (int column = threadIdx.x; column < N; column += blockDim.x)
    M[row * N + column] = row == 3000 && column == 1234 ? nanf("") : row / 16 - column / 32;
  if (row < SLICES * ROWS)
    V[row * COLUMNS + threadIdx.x] = 100 * (row / ROWS) + row % ROWS / 8 + threadIdx.x / 16;
}

__global__ void inspect(float *M, int n, float *V) {
  for (int i = threadIdx.x; i < 3 * 5 * 7; i += blockDim.x) grid[i / 35][i / 7 % 5][i % 7] = i;
  V[(1 * ROWS + 50) * COLUMNS + 70] = 1e30f;
  V[(2 * ROWS + 10) * COLUMNS + 20] = nanf("");
  V[(2 * ROWS + 80) * COLUMNS + 150] = INFINITY;
  __threadfence();
  float own = M[3000 * n + 1231 + threadIdx.x];  // in the kernel
  if (own != own)
    __trap();
  M[threadIdx.x] += V[0] * grid[0][0][0];
}

int main() {
  float *M, *V;
  cudaMalloc(&M, sizeof(float) * N * N);
  cudaMalloc(&V, sizeof(float) * SLICES * ROWS * COLUMNS);
  fill<<<N, COLUMNS>>>(M, V);
  cudaDeviceSynchronize();
  inspect<<<1, 32>>>(M, N, V);  // on the host
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
