// Tensor-core fragments of each kind. Element `i` of lane `n` is `n + i / 4`, or `n + i` if it is an integer.
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

template <class Fragment> __device__ void count(Fragment &fragment, float step) {
  for (int i = 0; i < fragment.num_elements; i++) fragment.x[i] = threadIdx.x + i * step;
}

__global__ void tiles(float *out) {
  int zebra = threadIdx.x;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums[2];
  fragment<accumulator, 16, 16, 16, half> low;
  fragment<matrix_a, 16, 16, 16, signed char, row_major> bytes;
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> tf;
  fragment<accumulator, 8, 8, 4, double> wide;
  fragment<accumulator, 16, 16, 16, float> c;
  count(a, 0.25f), count(b, 0.25f), count(sums[0], 0.25f), count(sums[1], 0.25f), count(low, 0.25f);
  count(bytes, 1), count(tf, 0.25f), count(wide, 0.25f), count(c, 0.25f);
  if (zebra == 5) low.x[6] = NAN;
  for (int outer = 0; outer < 1; outer++) {
    int middle = outer + 1;
    {
      int inner = middle + 1, apple = inner + 1;
      __syncwarp();
      if (apple == 3) __trap();
      out[apple] = inner;
    }
  }
  out[zebra] = (float)a.x[0] + (float)b.x[0] + sums[1].x[0] + (float)low.x[0] + bytes.x[0] + tf.x[0] + wide.x[0] + c.x[0];
}

int main() {
  float *out;
  cudaMalloc(&out, 32 * sizeof(float));
  tiles<<<1, 32>>>(out);
  cudaDeviceSynchronize();
}
