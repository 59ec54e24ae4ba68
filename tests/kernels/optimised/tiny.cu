#include <unistd.h>
__global__ void wait_for(volatile int *flag, int spins) {
  while (spins && !*flag) {}
}
int main(int, char **words) {
  int *flag;
  cudaMalloc(&flag, 4), cudaMemset(flag, 0, 4);
  wait_for<<<1, 64>>>(flag, *words[1] == 's');
  cudaDeviceSynchronize();
  if (*words[1] == 'i') pause();
}
