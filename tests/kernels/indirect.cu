// Values that a search reaches through pointers and computed indices. Its argument is the number of blocks.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>

struct Node { int x; Node *next; unsigned flag : 3; short tag[2]; };
struct Params { int rows; float *out; const __half *halves; };
constexpr int D = 4;
__device__ int table[16] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225};
__constant__ float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};

struct Cursor {
  const float *data;
  int at;
  __device__ __noinline__ float read(const int &step, int traps) {
    if (traps && at == 161) __trap();
    return data[at] + step;  // in the method
  }
};

__global__ void indirect(const float *in, Node *nodes, const Params p, volatile int *wait, int traps) {
  __shared__ float tile[65];
  __shared__ int square[8][8];
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;
  int i = gid, d = tid % D, j = tid % 8;
  float s[8];
  for (int k = 0; k < 8; k++) s[k] = gid * 8 + k;
  tile[tid + 1] = gid;
  square[tid / 8][tid % 8] = gid;
  Node *node = nodes + gid;
  const float *wild = gid == 77 ? (const float *)0xdead0 : gid % 64 == 9 ? nullptr : in + gid;
  float *shared = tile + tid + 1, *own = s + j;
  const float *either = tid % 2 ? shared : in + gid;
  Cursor cursor = {in, gid};
  __syncthreads();
  float sum = table[tid % 16] + weights[d];  // all set
  if (traps) for (long long began = clock64(); clock64() - began < 200000000;) {}
  if (gid / 32 == 5) sum += cursor.read(j, traps);
  while (*wait) {}
  p.out[i * D + d] += sum + *own + *shared + *either + node->x + square[j][d] + s[j] + (wild == in);
}

int main(int argc, char **argv) {
  int traps = 1, blocks = argc > 1 ? atoi(argv[1]) : 4, count = blocks * 64;
  float *in, *out, *values = (float *)malloc(count * D * sizeof(float));
  Node *nodes, *list = (Node *)calloc(count, sizeof(Node));
  __half *halves, *small = (__half *)malloc(count * sizeof(__half));
  int *wait;
  cudaMalloc(&in, count * sizeof(float));
  cudaMalloc(&out, count * D * sizeof(float));
  cudaMalloc(&nodes, count * sizeof(Node));
  cudaMalloc(&halves, count * sizeof(__half));
  cudaMalloc(&wait, sizeof(int));
  for (int i = 0; i < count * D; i++) values[i] = i;
  cudaMemcpy(out, values, count * D * sizeof(float), cudaMemcpyHostToDevice);
  values[200] = NAN;
  cudaMemcpy(in, values, count * sizeof(float), cudaMemcpyHostToDevice);
  for (int i = 0; i < count; i++) {
    list[i] = {3 * i, i % 100 == 99 ? nullptr : nodes + (i + 1) % count, unsigned(i % 8), {short(i), short(-i)}};
    small[i] = __float2half(i == 130 ? INFINITY : i % 256 / 4.f);
  }
  cudaMemcpy(nodes, list, count * sizeof(Node), cudaMemcpyHostToDevice);
  cudaMemcpy(halves, small, count * sizeof(__half), cudaMemcpyHostToDevice);
  cudaMemcpy(wait, &traps, sizeof(int), cudaMemcpyHostToDevice);
  indirect<<<blocks, 64>>>(in, nodes, Params{count, out, halves}, wait, traps);
  cudaDeviceSynchronize();
}
