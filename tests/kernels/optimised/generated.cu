// Kernels that the compiler generates from a seed. In each, one thread makes one bad access. Usage: generated NUMBER
// The seed picks where the index comes from, the control flow around the access, and its kind, type and space.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <utility>
#include <vector>
#ifndef SEED
#define SEED 0
#endif
constexpr int KERNELS = 96, B = 128, G = 4, N = B * G, ROUNDS = 8, TILE = 256;

__host__ __device__ constexpr unsigned pick(unsigned seed, unsigned choice, unsigned count) {
  unsigned x = seed * 0x9e3779b9u + choice * 0x85ebca6bu + 1;
  x = (x ^ x >> 16) * 0x7feb352du, x = (x ^ x >> 15) * 0x846ca68bu;
  return (x ^ x >> 16) % count;
}
enum Source { Loaded, Wide, Twice, Computed, Divided, Staged, Shuffled, Rows, SOURCES };
enum Control { Straight, Guarded, Returns, Either, Loop, Unrolled, GuardedLoop, Called, CONTROLS };
enum Place { Global, Global2, Global3, Global4, Member, Shared, Misaligned, Generic, PLACES };
struct View { int pitch; char *data; int bad, far; };

template <int I> struct Element { using type = float; };
template <> struct Element<1> { using type = char; };
template <> struct Element<2> { using type = short; };
template <> struct Element<3> { using type = double; };
template <> struct Element<4> { using type = float4; };
__device__ float number(float4 v) { return v.x + v.y * v.z + v.w; }
template <class T> __device__ float number(T v) { return v; }
template <class T> __device__ T from(float v) { return v; }
template <> __device__ float4 from(float v) { return {v, 1, v, 2}; }

template <unsigned S> struct Plan {
  static constexpr int source = pick(S, 1, SOURCES), control = pick(S, 2, CONTROLS), place = pick(S, 3, PLACES);
  static constexpr int kind = pick(S, 4, 5);  // Three reads to a write and an atomic.
  using T = typename Element<kind == 4 || place == Misaligned ? 0 : pick(S, 5, 6)>::type;
};

template <unsigned S, class T> __device__ __forceinline__ float touch(T *base, long long at, float value) {
  T *p = Plan<S>::place == Misaligned ? (T *)((char *)base + at) : base + at;
  if constexpr (Plan<S>::kind == 4) return pick(S, 6, 2) ? atomicAdd(p, value) : (atomicAdd(p, value), value);
  else if constexpr (Plan<S>::kind == 3) return *p = from<T>(value), value * 1.5f;
  else return number(*p) * value;
}
template <unsigned S, class T> __device__ __noinline__ float called(T *base, long long at, float value) {
  return touch<S>(base, at, value);
}

template <unsigned S>
__global__ void kernel(char *data, const int *index, const long long *wide, const int *order, float *out, View view, int rounds) {
  using P = Plan<S>;
  using T = typename P::T;
  __shared__ T tile[TILE];
  __shared__ int staged[B];
  int own = threadIdx.y * blockDim.x + threadIdx.x, i = blockIdx.x * B + own;
  if (P::place == Shared || P::place == Generic) tile[own] = tile[own + B] = from<T>(own + 1);
  if (P::source == Staged) staged[own ^ 37] = index[i ^ 37];
  __syncthreads();
  int shuffled = P::source == Shuffled ? __shfl_xor_sync(~0u, index[i ^ 3], 3) : 0;
  T *base = P::place == Shared || (P::place == Generic && rounds == 0) ? tile : (T *)(P::place == Member ? view.data : data);
  auto at = [&](int round) -> long long {
    int j = round * N + i;
    switch (P::source) {
      case Wide: return wide[j];
      case Twice: return index[order[j]];
      case Computed: return (j == view.bad ? view.far : 0) + (j & 15) * 4;
      case Divided: return index[j] / view.pitch * view.pitch + (index[j] & 3);
      case Staged: return staged[own];
      case Shuffled: return shuffled;
      case Rows: return (long long)(index[j] >> 2) * view.pitch + (index[j] & 3);
      default: return index[j];
    }
  };
  float sum = out[i];
  if (P::control == Returns && i % 5 == 0) return;
  if (P::control == Straight || P::control == Returns) sum = touch<S>(base, at(0), sum);
  if (P::control == Guarded && i % 5 != 0) sum += touch<S>(base, at(0), sum);
  if (P::control == Called) sum += called<S>(base, at(0), sum);
  if (P::control == Either) {
    if (i % 5 == 0) for (int k = 0; k < rounds; k++) sum = sinf(sum) + order[k];
    else sum = touch<S>(base, at(0), sum) + cosf(sum);
  }
  if (P::control == Loop || P::control == GuardedLoop)
    for (int k = 0; k < rounds; k++)
      if (P::control == Loop || i % 5 != 0) sum = touch<S>(base, at(k), sum) + k;
  if (P::control == Unrolled)
#pragma unroll
    for (int k = 0; k < ROUNDS; k++) sum += touch<S>(base, at(k), k + 1);
  out[i] = sum + (P::place == Shared ? number(tile[own ^ 1]) : 0);
}

template <class T> T *up(const std::vector<T> &v) {
  T *d;
  cudaMalloc(&d, v.size() * sizeof(T));
  cudaMemcpy(d, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice);
  return d;
}

template <unsigned S> void launch() {
  using P = Plan<S>;
  bool loops = P::control == Loop || P::control == Unrolled || P::control == GuardedLoop;
  int thread = pick(S, 7, N / 5 - 1) * 5 + 1 + pick(S, 8, 4);
  int bad = thread + (loops && P::source != Staged && P::source != Shuffled ? pick(S, 9, ROUNDS) * N : 0);
  int far = P::place == Misaligned ? 402 : P::place == Shared ? 60000 : pick(S, 10, 4) ? 1500000000 / int(sizeof(typename P::T)) : -1900000000;
  std::vector<int> index(N * ROUNDS), order(N * ROUNDS);
  for (int j = 0; j < N * ROUNDS; j++) index[j] = pick(j, S, 60) * 4, order[j] = j;
  index[bad] = far;
  // A thread that never makes the access holds a wilder index.
  if (P::control == Guarded || P::control == Returns || P::control == Either || P::control == GuardedLoop) index[thread / 5 * 5] = 2000000000;
  char *data = up(std::vector<char>(1 << 16, 0x3f));
  printf("data=%p\n", data), fflush(stdout);
  dim3 block = pick(S, 11, 3) ? dim3(B) : dim3(16, B / 16);
  kernel<S><<<G, block>>>(P::place == Member ? nullptr : data, up(index), up(std::vector<long long>(index.begin(), index.end())), up(order),
                          up(std::vector<float>(N, 1.f)), View{4, P::place == Member ? data : nullptr, bad, far}, ROUNDS);
}

template <unsigned... I> void launch_one(unsigned number, std::integer_sequence<unsigned, I...>) {
  ((number == I ? launch<SEED * KERNELS + I>() : void()), ...);
}

int main(int, char **argv) {
  launch_one(atoi(argv[1]), std::make_integer_sequence<unsigned, KERNELS>());
  return cudaDeviceSynchronize() != cudaSuccess;
}
