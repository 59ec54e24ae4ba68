// Faults that are not in a line's first pass, one per argument: loop, gather, callers, launches, opaque, shared.
#include <cstring>

__global__ void loop(int *data) {
  int *row = data + threadIdx.x * 4;
  int length = threadIdx.x == 63 ? 5 : 4;
  for (int i = 0; i < length; i++)
    row[i] = i;
}
__global__ void gather(int *data, int *at) {
  int sum = 0;
  for (int n = 0; n < 8; n++) at[n] = n + (n == 5) * 251;
  for (int i = 0; i < 8; i++)
    sum += data[at[i]];

  data[0] = sum;
}
__device__ __noinline__ void put(int *data, int at) {
  *(data + at) = 1;
}
__global__ void callers(int *data) {
  put(data, 0);
  put(data, 256);
}
__global__ void launches(int *data, int step) {
  data[step * 128] = step;
}
__global__ void opaque(int *data) {
  for (int i = 254; i <= 256;) {
    data[++i - 1] = 0;
  }
}
__global__ void shared(int *data) {
  __shared__ int tile[64];
  for (int i = 0; i < 4; i++)
    tile[i * i * i * 1000] = i;
  data[0] = tile[0];
}

int main(int, char **argv) {
  int *data, *at;
  cudaMalloc(&at, 8 * sizeof(int));
  cudaMalloc(&data, 256 * sizeof(int));
  auto is = [&](const char *name) { return !strcmp(argv[1], name); };
  if (is("loop")) loop<<<1, 64>>>(data);
  if (is("gather")) gather<<<1, 1>>>(data, at);
  if (is("callers")) callers<<<1, 1>>>(data);
  for (int step = 0; step < 3 && is("launches"); step++) launches<<<1, 1>>>(data, step);
  if (is("opaque")) opaque<<<1, 1>>>(data);
  if (is("shared")) shared<<<1, 1>>>(data);
  cudaDeviceSynchronize();
}
