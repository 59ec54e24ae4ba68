// A job to attach to. Its kernel runs until standard input ends, and it exits with 0 if the kernel then finishes.
#include <stdio.h>
#include <sys/prctl.h>

__global__ void wait_for(volatile int *flags) {
  flags[0] = 1;
  while (flags[1] == 0) {}
}

int main() {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  volatile int *flags;
  cudaMallocHost((void **)&flags, 2 * sizeof(int));
  flags[0] = flags[1] = 0;
  wait_for<<<2, 64>>>(flags);
  while (flags[0] == 0) {}
  puts("running");
  fflush(stdout);
  while (getchar() != EOF) {}
  flags[1] = 1;
  return cudaDeviceSynchronize();
}
