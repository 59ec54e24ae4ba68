// What a kernel's source expects from the GPU compiler, for a build with the host's g++.
#pragma once
#include <math.h>
#include <stddef.h>
#include "vector_types.h"

// The attributes only leave marks in the assembly: `endbr64` on device code, a retained section on LDS.
#define __device__ __attribute__((cf_check))
#define __global__ __device__
#define __shared__ static __attribute__((used, retain))
#define __host__
#define __constant__
#define __noinline__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)

struct __coordinates { unsigned x, y, z; };
struct dim3 {
  unsigned x, y, z;
  __forceinline__ dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

// Renamed so that gdb cannot find them: only some releases of ROCgdb know these names.
extern __coordinates __thread_idx, __block_idx, __block_dim, __grid_dim;
extern int __wave_size;
#define threadIdx __thread_idx
#define blockIdx __block_idx
#define blockDim __block_dim
#define gridDim __grid_dim
#define warpSize __wave_size
// Keeps the type in the debug info of a kernel that uses no coordinates.
static __coordinates __origin __attribute__((used));

#include "built_ins.h"

extern long __zero;
#define __at_run_time(variable) (*(decltype(&variable))((char *)&variable + __zero))

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation = 2 };
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

using cudaStream_t = unsigned;
struct cudaFuncAttributes {};

extern "C" {
void __trap();
long long clock64();

cudaError_t __device_malloc(void **pointer, size_t size);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaMemset(void *to, int byte, size_t size);
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceReset();
cudaError_t cudaStreamCreate(cudaStream_t *stream);
const char *cudaGetErrorString(cudaError_t error);
}
#define cudaMalloc(pointer, size) __device_malloc((void **)(pointer), size)
#define cudaFuncGetAttributes(attributes, kernel) cudaSuccess

struct __dispatch {
  dim3 grid, block;
  size_t lds_size;
  cudaStream_t stream;
  void *kernel, *arguments;
  void (*call)(void *arguments);
};
extern "C" void __enqueue(const __dispatch *dispatch);

// `kernel<<<grid, block>>>(arguments)` is rewritten as `kernel * __launch(grid, block)(arguments)`.
template <typename Call> struct __bound_launch { __dispatch dispatch; Call call; };

struct __launch {
  __dispatch dispatch;
  __launch(dim3 grid, dim3 block, size_t lds_size = 0, cudaStream_t stream = 0) : dispatch{grid, block, lds_size, stream} {}

  template <typename... Arguments> auto operator()(Arguments... arguments) {
    auto call = [=](auto kernel) { kernel(arguments...); };
    return __bound_launch<decltype(call)>{dispatch, call};
  }
};

template <typename... Parameters, typename Call>
void operator*(void (*kernel)(Parameters...), __bound_launch<Call> launch) {
  struct Packet { void (*kernel)(Parameters...); Call call; };
  launch.dispatch.kernel = (void *)kernel;
  launch.dispatch.arguments = new Packet{kernel, launch.call};
  launch.dispatch.call = [](void *packet) { ((Packet *)packet)->call(((Packet *)packet)->kernel); };
  __enqueue(&launch.dispatch);
}
