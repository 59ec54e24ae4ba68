// A 2-D tile whose edge lanes have exited, and a bad load in an inlined member function of a template.
#include <cstdio>
namespace grid {
template <typename T> struct View {
  T *data;
  long stride;
  __device__ __forceinline__ T at(int row, int column) const {
    return data[row * stride + column];
  }
};
struct Flags { unsigned low : 3, high : 5; union { int whole; float ratio; }; char tag[4]; };

template <typename T>
__global__ void blur(View<T> in, T *__restrict__ out, int width) {
  __shared__ T tile[4][16];
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 4 + threadIdx.y;
  if (column >= width) return;
  Flags flags = {threadIdx.x % 8u, 17, {row}, "ab"};
  T *ends[2] = {out + column, nullptr};
  auto shifted = [&](int by) { return row + by; };
  tile[threadIdx.y][threadIdx.x] = row + column / 100.0;
  int from = shifted(row == 5 && column == 20 ? 1 << 28 : 0);
  T value = in.at(from, column);
  for (int pass = 0; pass < 50; pass++) value += tile[threadIdx.y][0] * flags.low;
  *ends[0] = value + from;
}
}

int main() {
  double *data;
  cudaMalloc(&data, 8 * 28 * sizeof(double));
  grid::blur<double><<<dim3(2, 2), dim3(16, 4)>>>({data, 28}, data, 28);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
