// Buffers as the host holds them. Element i of each is i, except that element 70 is a NaN.
#include <cstdio>
#include <cuda/std/array>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

constexpr int N = 1024;
__constant__ float weights[4] = {1, 2, 3, 4};
__device__ float table[2][2] = {{5, 6}, {7, 8}};

__global__ void fill(float *device, float *managed, float *pinned, float *vector, __half *halves, float *heap) {
  extern __shared__ float staged[];
  cuda::std::array<float, 4> acc{};
  float *row = staged, *own = acc.data();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 4; k++) acc[k] = weights[k] * i + table[0][0] - 5;
  row[threadIdx.x] = own[0];
  __syncthreads();
  float value = i == 70 ? nanf("") : row[threadIdx.x];
  halves[i] = device[i] = managed[i] = pinned[i] = vector[i] = value;  // in the kernel
}

int main() {
  float *device, *managed, *pinned, *freed;
  cudaMalloc(&device, N * sizeof(float));
  cudaMallocManaged(&managed, N * sizeof(float));
  cudaMallocHost(&pinned, N * sizeof(float));
  cudaMalloc(&freed, 8 << 20);
  thrust::device_vector<float> vector(N);
  thrust::device_vector<__half> halves(N);
  std::vector<float> heap(N, 2.5f);
  thrust::device_ptr<float> wrapped = vector.data();
  fill<<<N / 32, 32, 32 * sizeof(float)>>>(device, managed, pinned, wrapped.get(), halves.data().get(), heap.data());
  cudaDeviceSynchronize();
  cudaFree(freed);
  thrust::host_vector<float> copy = vector;
  printf("%f %f\n", copy[1], heap[1]);  // on the host
}
