// As in Kokkos: a driver holds a lambda, which captures a view by value and calls a functor through a reference.
#include <cstdio>
struct Extents { int rows; unsigned padded : 3; };
struct View : Extents { float *data; };

struct Axpy {
  float factor;
  unsigned mode : 3, shift : 4;
  __device__ float operator()(const View &view, const int &at, const float *staged, float &sum) const {
    sum += factor * view.data[at] + staged[at];
    return sum;
  }
};

template <typename Body> struct Driver {
  Body body;
  __device__ void operator()(float *staged) const {
    int at = threadIdx.x;
    body(at, staged);
  }
};

template <typename Launched> __global__ void launch(const Launched driver) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1000 + threadIdx.x;
  __syncthreads();
  driver(tile);
}

int main(int argc, char **) {
  float numbers[64];
  for (int at = 0; at < 64; at++) numbers[at] = at;
  View input = {{64, 5}, nullptr};
  cudaMalloc(&input.data, sizeof numbers);
  cudaMemcpy(input.data, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  // g++ puts a lambda in its maker's scope, where the captures' names must not be.
  auto body = [view = input, axpy = Axpy{2, 1, 9}, stray = argc > 1 ? 1l << 40 : 0] __device__(const int &item, float *staged) {
    float total = item;
    const Axpy &functor = axpy;
    float *mixed = item % 3 == 0 ? view.data + item : item % 3 == 1 ? staged + item : &total;
    auto add = [&target = total, &at = item] __device__(float more) {
      target += more + at;
    };
    functor(view, item, staged, total);
    add(*mixed);
    view.data[item + (item == 37) * stray] = total;
  };
  launch<Driver<decltype(body)>><<<1, 64>>>(Driver<decltype(body)>{body});
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
