// Kernels that each make a NaN or an infinity in their own way. The argument picks one.
#include <cuda_fp16.h>
#include <cmath>
#include <cstring>

struct Moments {
  int count;
  float mean, spread[2];
};

__device__ float ratio(float top, float bottom) {
  float share = top / bottom;  // in a callee
  return share;
}

__device__ float quotient(float top, float bottom) {
  return top / bottom;
}

__global__ void branch(float *out, const float *in) {
  int lane = threadIdx.x % 32;  // branch
  float x = in[lane], y = 1;
  if (lane % 2 == 0) {
    y = x + 1;
  } else {
    float gap = x - 7;
    y = gap / gap;  // on the other side
  }
  out[threadIdx.x] = y;  // joined
}

__global__ void call(float *out, const float *in) {
  float x = in[threadIdx.x];  // call
  float fine = ratio(x, 2);
  float returned = quotient(x - 3, x - 3);  // from a return
  float inner = ratio(x - 9, x - 9);
  out[threadIdx.x] = fine + returned + inner;
}

__global__ void barrier(float *out, const float *in) {
  __shared__ float tile[128];
  int i = threadIdx.x;  // barrier
  tile[i] = in[i];
  __syncthreads();
  float twin = tile[127 - i] - 123;
  float scaled = twin / twin;  // past the barrier
  out[i] = scaled;
}

__global__ void stale(float *out, const float *in) {
  float old = in[128];
  float x = in[threadIdx.x];  // stale
  for (int round = 0; round < 2; round++) {
    float scratch[2];
    float late;
    x += 1;
    scratch[0] = x;
    late = round ? (x - 6) / (x - 6) : 0;  // in the second round
    x += late * scratch[0];
  }
  out[threadIdx.x] = x + old;
}

__global__ void parts(float *out, const float *in) {
  float x = in[threadIdx.x];  // parts
  Moments moments = {1, x, {0, 0}};
  float steps[300];
  steps[0] = x;
  moments.spread[1] = (x - 2) / (x - 2);  // in a member
  steps[250] = (x - 4) / (x - 4);  // in an element
  __half small = __float2half(x == 6 ? 70000.f : x);  // too much for a half
  out[threadIdx.x] = (x - 8) / (x - 8);  // in memory
  out[128] = moments.mean + steps[0] + __half2float(small);
}

__global__ void endless(float *out, const float *in) {
  float sum = in[threadIdx.x];  // endless
  for (int k = 0; k < 1000000; k++) {
    sum += 1;  // counting
  }
  out[threadIdx.x] = sum;
}

__global__ void fault(float *out, const float *in) {
  float x = in[threadIdx.x];  // fault
  float *to = threadIdx.x == 3 ? nullptr : out;
  *to = x;
  out[1] = x;
}

int main(int argc, char **argv) {
  float numbers[129], *in, *out;
  for (int i = 0; i < 128; i++) numbers[i] = i;
  numbers[128] = NAN;
  cudaMalloc(&in, sizeof numbers);
  cudaMalloc(&out, sizeof numbers);
  cudaMemcpy(in, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  const char *name = argc > 1 ? argv[1] : "";
  if (!strcmp(name, "branch")) branch<<<1, 32>>>(out, in);
  if (!strcmp(name, "call")) call<<<1, 32>>>(out, in);
  if (!strcmp(name, "barrier")) barrier<<<2, 128>>>(out, in);
  if (!strcmp(name, "stale")) stale<<<1, 32>>>(out, in);
  if (!strcmp(name, "parts")) parts<<<1, 32>>>(out, in);
  if (!strcmp(name, "endless")) endless<<<1, 32>>>(out, in);
  if (!strcmp(name, "fault")) fault<<<1, 32>>>(out, in);
  cudaDeviceSynchronize();
}
