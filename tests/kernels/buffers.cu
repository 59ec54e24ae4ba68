// Buffers of every number type, in every kind of memory. Lane 3 traps when all are filled.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math.h>

constexpr int ROWS = 128, COLUMNS = 64, N = 64;

// Element i of each holds i % 16 - 4, or i % 16 where it has no sign.
struct Typed {
  double *f64;
  __half *f16;
  __nv_bfloat16 *bf16;
  __nv_fp8_e4m3 *e4m3;
  __nv_fp8_e5m2 *e5m2;
  signed char *i8;
  unsigned char *u8;
  short *i16;
  int *i32;
  unsigned *u32;
  long long *i64;
  bool *flags;
};
struct Particle { float mass; int id; };

__device__ float table[4][8];

__device__ __noinline__ void halt(int tid) {
  if (tid == 3)
    __trap();
}

__global__ void buffers(float *C, const Typed typed, unsigned long long *ids, volatile int *release) {
  extern __shared__ unsigned char smem[];
  __shared__ float tile[8][16];
  __shared__ __half staged[2][4][8];
  __half *keys = (__half *)smem;
  float *scores = (float *)(keys + N);
  float4 *quads = (float4 *)C;
  float3 *triples = (float3 *)C;
  __half2 *pairs = (__half2 *)typed.f16;
  __nv_bfloat162 *bf_pairs = (__nv_bfloat162 *)typed.bf16;
  __nv_fp8x2_e4m3 *fp8_pairs = (__nv_fp8x2_e4m3 *)typed.e4m3;
  uchar4 *colours = (uchar4 *)typed.u8;
  float(*rows)[COLUMNS] = (float(*)[COLUMNS])C;
  Particle *particles = (Particle *)C;
  void *untyped = typed.bf16;
  float *missing = nullptr;
  float acc[2][3];
  int tid = threadIdx.x;
  for (int i = 0; i < 6; i++) acc[i / 3][i % 3] = 10 * tid + i;
  for (int i = tid; i < ROWS * COLUMNS; i += 32) C[i] = i;
  for (int i = tid; i < 8 * 16; i += 32) tile[i / 16][i % 16] = i == 2 * 16 + 9 ? nanf("") : 0.5f * i;
  for (int i = tid; i < N; i += 32) {
    float value = i % 16 - 4;
    typed.f64[i] = typed.i8[i] = typed.i16[i] = typed.i32[i] = typed.i64[i] = i % 16 - 4;
    typed.u8[i] = typed.u32[i] = i % 16;
    typed.flags[i] = i % 4 == 0;
    typed.f16[i] = keys[i] = staged[i / 32][i / 8 % 4][i % 8] = __float2half(value);
    typed.bf16[i] = __float2bfloat16(value);
    typed.e4m3[i] = __nv_fp8_e4m3(value);
    typed.e5m2[i] = __nv_fp8_e5m2(value / (i % 16 > 12 ? value : 1));
    ids[i] = 0xffffffffffffff00ull + i;
    scores[i] = i == 21 ? -INFINITY : 100 + i;
  }
  table[tid / 8][tid % 8] = -tid;
  __syncthreads();
  if (tid == 5 || tid == 21) C[37 * COLUMNS + tid] = nanf("");
  if (tid == 3) C[90 * COLUMNS + tid] = INFINITY;
  __threadfence();
  __syncthreads();
  halt(tid);  // filled
  while (!*release) {}
  C[tid] = acc[tid % 2][tid % 3] + tile[0][tid] + (float)staged[0][0][tid] + scores[tid] + (float)keys[tid] +
           quads[0].x + triples[0].x + (float)pairs[0].x + (float)bf_pairs[0].x + fp8_pairs[0].__x + colours[0].x +
           rows[0][0] + particles[0].mass + (untyped == missing);
}

template <class T> void allocate(T *&pointer, int count) {
  cudaMalloc(&pointer, count * sizeof(T));
  cudaMemset(pointer, 0, count * sizeof(T));
}

int main() {
  float *C;
  Typed typed;
  unsigned long long *ids;
  int *release;
  allocate(C, ROWS * COLUMNS);
  allocate(typed.f64, N), allocate(typed.f16, N), allocate(typed.bf16, N), allocate(typed.e4m3, N);
  allocate(typed.e5m2, N), allocate(typed.i8, N), allocate(typed.u8, N), allocate(typed.i16, N);
  allocate(typed.i32, N), allocate(typed.u32, N), allocate(typed.i64, N), allocate(typed.flags, N);
  allocate(ids, N), allocate(release, 1);
  buffers<<<1, 32, N * (sizeof(__half) + sizeof(float))>>>(C, typed, ids, release);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
