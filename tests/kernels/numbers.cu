// The GPU's own number types, and shared memory at file scope and of dynamic size. Lane 3 traps.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
struct Sample { __half level; float2 at; int *slot; };
enum Phase { Load, Reduce };
__shared__ int counters[8];

__device__ __noinline__ void halt(int tid) {
  if (tid == 3)
    __trap();
}

__global__ void numbers(float *in, int *out, volatile int *release) {
  extern __shared__ float dynamic[];
  __shared__ __half halves[32];
  __shared__ int total;
  int tid = threadIdx.x;
  __half h = __float2half(0.5f * tid);
  __half2 h2 = __floats2half2_rn(1.5f, -tid);
  __nv_bfloat16 b = __float2bfloat16(2.0f * tid);
  __nv_bfloat162 b2 = __floats2bfloat162_rn(0.25f, tid);
  __nv_fp8_e4m3 e4(1.75f);
  __nv_fp8_e5m2 e5(-3.0f);
  __nv_fp8x2_e4m3 e4x2(make_float2(0.5f, 448.0f));
  float4 v = make_float4(tid, 1, 2, 3);
  uchar4 colour = make_uchar4(tid, 65, 0, 255);
  Sample sample = {h, {1.0f * tid, 7}, tid == 9 ? nullptr : out + tid};
  float ratio = tid == 4 || tid == 20 ? nanf("") : tid - 3.0f;
  unsigned long long wide = 0x100000000ull + tid;
  bool odd = tid % 2;
  char letter = 'a' + tid % 2;
  Phase phase = tid == 7 ? Reduce : Load;
  dynamic[tid] = 0.5f + tid;
  halves[tid] = h;
  counters[tid % 8] = 10 * (tid % 8);
  total = 77;
  __syncthreads();
  halt(tid);
  while (!*release) {}
  out[tid] = (float)h + (float)h2.y + (float)b + (float)b2.y + (float)e4 + (float)e5 + e4x2.__x + v.x + colour.x +
             sample.at.x + ratio + wide + odd + letter + phase + in[tid] + tid + total + counters[0] + (float)halves[1];
}

int main() {
  float host[256], *in;
  int *out, *release;
  for (int i = 0; i < 256; i++) host[i] = 3 * i;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&out, 32 * sizeof(int));
  cudaMalloc(&release, sizeof(int));
  cudaMemset(release, 0, sizeof(int));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  numbers<<<1, 32, 32 * sizeof(float)>>>(in, out, release);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
