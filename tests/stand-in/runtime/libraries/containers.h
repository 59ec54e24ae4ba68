// libcu++'s array, and Thrust's vector as far as a host needs it to fill a buffer.
#pragma once
#include <vector>
#line 100 "/opt/rocm/include/hip/std/array"
namespace cuda::std {
template <typename T, size_t N> struct array {
  T __elems_[N];
  __device__ T &operator[](size_t at) {
    return __elems_[at];
  }
};
} // namespace cuda::std

#line 100 "/opt/rocm/include/thrust/device_vector.h"
namespace thrust {
template <typename T> struct device_vector {
  struct pointer {
    T *raw;
    T *get() const { return raw; }
  } first;
  device_vector(const std::vector<T> &host) {
    cudaMalloc(&first.raw, host.size() * sizeof(T));
    cudaMemcpy(first.raw, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  }
  pointer data() const { return first; }
};
} // namespace thrust
