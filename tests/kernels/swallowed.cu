// Asks for a block that is too large, so that its kernel never runs, and looks at no result.
__global__ void fill(int *out) {
  out[threadIdx.x] = 1;
}

int main() {
  int *out;
  cudaMalloc(&out, 4096 * sizeof(int));
  fill<<<1, 4096>>>(out);
  cudaDeviceSynchronize();
}
