// Cooperative groups and CUB's reduction, for workgroups of one dimension and at most 64 work-items.
#pragma once
#line 100 "/opt/rocm/include/hip/amd_detail/amd_hip_cooperative_groups.h"
namespace cooperative_groups {
struct thread_block {
  __device__ void sync() const {
    __syncthreads();
  }
};
template <unsigned Size> struct thread_block_tile {
  unsigned thread_rank() const { return __thread_idx.x % Size; }
};
inline thread_block this_thread_block() { return {}; }
template <unsigned Size> thread_block_tile<Size> tiled_partition(const thread_block &) { return {}; }

template <typename T> struct greater {
  T operator()(T a, T b) const { return a > b ? a : b; }
};

__shared__ float __exchange[64];
template <unsigned Size, typename Combine> __device__ float reduce(thread_block_tile<Size>, float value, Combine combine) {
  __exchange[__thread_idx.x] = value;
  __syncthreads();
  for (unsigned lane = 0; lane < Size; lane++) value = combine(value, __exchange[__thread_idx.x / Size * Size + lane]);
  return value;
}
} // namespace cooperative_groups

#line 100 "/opt/rocm/include/hipcub/block/block_reduce.hpp"
namespace cub {
template <typename T, int Size> struct BlockReduce {
  struct TempStorage { T values[Size]; } &storage;
  BlockReduce(TempStorage &storage) : storage(storage) {}
  __device__ T Sum(T value) {
    storage.values[__thread_idx.x] = value;
    __syncthreads();
    T sum = 0;
    for (T each : storage.values) sum += each;
    return sum;
  }
};
} // namespace cub
