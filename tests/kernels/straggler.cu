// The last workgroup waits for ever, and the others end.
__global__ void straggle(volatile int *release) {
  int group = blockIdx.x;
  while (group == 3 && !*release) {}
}

int main() {
  int *release;
  cudaMalloc(&release, sizeof(int));
  cudaMemset(release, 0, sizeof(int));
  straggle<<<4, 16>>>(release);
  cudaDeviceSynchronize();
  return 0;
}
