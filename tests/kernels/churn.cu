// For the benchmark: every wave stays resident in a loop. The arguments are the grid's size and a workgroup's.
#include <cstdlib>

__global__ void churn(volatile int *release, unsigned *out) {
  unsigned gid = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = gid, sum = 0;
  while (!*release) {
    state = state * 5 + 1; // the breakpoint
    sum += state >> 8;
    sum ^= gid;
  }
  *out = sum;
}

int main(int, char **argv) {
  int *release;
  unsigned *out;
  cudaMalloc(&release, sizeof(int));
  cudaMalloc(&out, sizeof(unsigned));
  cudaMemset(release, 0, sizeof(int));
  churn<<<atoi(argv[1]), atoi(argv[2])>>>(release, out);
  cudaDeviceSynchronize();
}
