// HIP's built-ins. As in an unoptimised build, they are calls into headers that have line information.
#pragma once

extern "C" void __s_barrier();

// addr2line can misname the first file that has code, so that must not be one of those below.
__attribute__((used)) static void __first_code() {}

#line 700 "/opt/rocm/include/hip/amd_detail/amd_device_functions.h"
__device__ inline void __work_group_barrier() {
  __s_barrier();
}
__device__ inline void __barrier() {
  __work_group_barrier();
}
__device__ inline void __syncthreads() {
  __barrier();
}

// A lane runs a line with no call or branch in one go, so this is atomic.
#line 200 "/opt/rocm/include/hip/amd_detail/amd_hip_atomic.h"
template <typename T> __device__ inline T atomicAdd(T *address, T val) {
  T old = *address; *address = old + val;
  return old;
}

// They make every kernel slower to simulate, so only a `.hip` source has them.
#ifdef __COORDINATES_ARE_CALLS
#line 10 "/opt/rocm/device-libs/ockl/src/workitem.cl"
extern "C" __device__ __attribute__((no_sanitize_address)) inline __coordinates __ockl_get_local_id() {
  return __thread_idx;
}
#line 260 "/opt/rocm/include/hip/amd_detail/amd_hip_runtime.h"
__forceinline__ __coordinates __hip_get_thread_idx() {
  return __ockl_get_local_id();
}
__forceinline__ __coordinates __get() {
  return __hip_get_thread_idx();
}
#undef threadIdx
#define threadIdx __get()
#endif

// One lane runs at a time, so each sees what the others have written.
#define __threadfence()
