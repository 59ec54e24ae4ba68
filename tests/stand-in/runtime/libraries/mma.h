// The 16x16x16 matrix product of wmma. Lane L has half of row L / 2 of the result; real layouts differ.
#pragma once
#line 100 "/opt/rocm/include/rocwmma/rocwmma.hpp"
namespace nvcuda::wmma {
struct matrix_a; struct matrix_b; struct accumulator; struct row_major; struct col_major;
enum layout_t { mem_row_major };

template <typename Use, int M, int N, int K, typename T, typename Layout = void> struct fragment { T x[8]; };
// Lanes cannot read each other's registers here, so an operand remembers where it lies.
template <typename T> struct fragment<matrix_a, 16, 16, 16, T, row_major> { const T *tile; unsigned stride; };
template <typename T> struct fragment<matrix_b, 16, 16, 16, T, col_major> { const T *tile; unsigned stride; };

template <typename F> void fill_fragment(F &c, float value) { for (auto &x : c.x) x = value; }
template <typename F, typename T> void load_matrix_sync(F &a, const T *tile, unsigned stride) { a = {tile, stride}; }

template <typename C, typename A, typename B> void mma_sync(C &d, const A &a, const B &b, const C &c) {
  unsigned row = __thread_idx.x % 32 / 2, first = __thread_idx.x % 2 * 8;
  for (int i = 0; i < 8; i++) {
    float sum = c.x[i];
    for (int k = 0; k < 16; k++) sum += float(a.tile[row * a.stride + k]) * float(b.tile[(first + i) * b.stride + k]);
    d.x[i] = sum;
  }
}

template <typename C> void store_matrix_sync(float *to, const C &c, unsigned stride, layout_t) {
  for (int i = 0; i < 8; i++) to[__thread_idx.x % 32 / 2 * stride + __thread_idx.x % 2 * 8 + i] = c.x[i];
}
} // namespace nvcuda::wmma
