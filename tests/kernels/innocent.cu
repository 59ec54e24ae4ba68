// Bad accesses beside lanes that only look guilty. The argument names the kernel.
#include <cstring>

__global__ void guarded(int *out) {
  int tid = threadIdx.x;
  int *left = tid ? out + tid - 1 : nullptr;
  long at = tid == 27 ? 1L << 40 : tid;
  out[at] = left ? *left : 0;
}

__global__ void several(int *out) {
  int tid = threadIdx.x;
  bool leader = tid == 0;
  int *to = tid % 12 == 5 ? (int *)0x40 : out + tid;
  *to = leader;
}

__global__ void everyone(int *out) {
  int tid = threadIdx.x;
  int *spare = tid == 3 ? nullptr : out, *to = (int *)0x40;
  to[tid] = spare != nullptr;
}

int main(int, char **argv) {
  int *out;
  cudaMalloc(&out, 1024);
  if (!strcmp(argv[1], "guarded")) guarded<<<1, 32>>>(out);
  if (!strcmp(argv[1], "several")) several<<<1, 32>>>(out);
  if (!strcmp(argv[1], "everyone")) everyone<<<1, 32>>>(out);
  cudaDeviceSynchronize();
}
