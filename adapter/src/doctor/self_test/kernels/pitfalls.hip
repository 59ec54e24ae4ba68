// Where ROCgdb differs most from other debuggers. The argument names the kernel, and the words in brackets name lines.
#include <stdio.h>
#include <string.h>
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

// The first 64 work-items go straight on. The next 64 fall behind and end, and the rest fall behind and print.
__global__ void detour(int *out) {
  int tid = threadIdx.x;
  __syncthreads();
  int rounds = 0;  // [fork]
  if (tid >= 64) {
    long long began = clock64();
    while (rounds < 20000 && clock64() - began < 200000000) rounds++;
    if (tid < 128) return;
    if (tid == 128) printf("on the way\n");
  }
  out[tid] = rounds;  // [join]
}

// The second 64 work-items spin for ever, and the first wait for them.
__global__ void hang(int *flag) {
  int tid = threadIdx.x;  // [first]
  int is_late = tid >= 64;  // [second]
  if (is_late)
    while (atomicAdd(flag, 0) == 0) {}  // [spin]
  __syncthreads();  // [barrier]
  flag[1] = tid;
}

// One lane spins for ever. Its calls make unoptimised code spill, which it does with every lane switched on.
__global__ void lone(int *flag) {
  int tid = threadIdx.x;
  if (tid == 5)
    while (atomicAdd(flag, 0) == 0) {}  // [alone]
}

struct View { int *data; int size; };

struct Scale {
  int factor;
  __device__ int operator()(const View &view, const int &at, const int *staged) const {
    int sum = factor * view.data[at] + staged[at % 64];
    return sum;  // [functor]
  }
};

template <typename Body> __global__ void for_each(Body body) {
  __shared__ int tile[64];
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = 1000 + gid;  // [log]
  __syncthreads();
  body(gid, tile);  // [body]
}

int main(int, char **argv) {
  int numbers[192];
  for (int at = 0; at < 192; at++) numbers[at] = at;
  View input = {nullptr, 192};
  auto error = API(Malloc)(&input.data, sizeof numbers);
  if (error == API(Success)) error = API(Memcpy)(input.data, numbers, sizeof numbers, API(MemcpyHostToDevice));
  auto body = [view = input, scale = Scale{2}] __device__(const int &item, int *staged) {
    const Scale &functor = scale;
    int result = functor(view, item, staged);
    view.data[item] = result;  // [lambda]
  };
  if (error == API(Success)) {
    if (!strcmp(argv[1], "detour")) detour<<<1, 192>>>(input.data);
    if (!strcmp(argv[1], "hang")) hang<<<1, 128>>>(input.data);
    if (!strcmp(argv[1], "lone")) lone<<<1, 32>>>(input.data);
    if (!strcmp(argv[1], "for_each")) for_each<decltype(body)><<<2, 64>>>(body);
    error = API(DeviceSynchronize)();
  }
  if (error != API(Success)) printf("%s\n", API(GetErrorString)(error));
  return error != API(Success);
}
