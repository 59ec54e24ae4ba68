// A 2-D kernel whose barrier is in a callee. With an argument, the work-item at (12,5) writes past the end.
#include <cstdio>

__device__ void wait_for_the_rest() {
  __syncthreads();
}

__global__ void mirror(int *out, int is_wrong) {
  __shared__ int cells[32];
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int rank = threadIdx.y * blockDim.x + threadIdx.x;
  cells[rank] = 100 * row + column;
  wait_for_the_rest();
  int *twin = &cells[31 - rank];
  int at = is_wrong && column == 12 && row == 5 ? 256 : row * 16 + column;
  out[at] = *twin;
}

int main(int argc, char **) {
  int *out, first;
  cudaMalloc(&out, 256 * sizeof(int));
  mirror<<<dim3(2, 4), dim3(8, 4)>>>(out, argc > 1);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  printf("out[0] = %d\n", first);
  return 3;
}
