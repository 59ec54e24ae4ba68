// The self-test's kernel, for CUDA and HIP. It finds its lines by the words in brackets.
#include <stdio.h>
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

__device__ int twice_plus(int value, int more) {
  int sum = 2 * value + more;  // [callee]
  return sum;
}

__global__ void reverse(int *out) {
  __shared__ int tile[64];
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;
  tile[tid] = 1000 + gid;
  __syncthreads();
#ifdef __HIP_DEVICE_COMPILE__
  // Unoptimised AMD code keeps locals in memory, so give one register a known value.
  asm volatile("v_mov_b32 v50, %0" : : "v"(tid) : "v50");
#endif
  int mirror = tile[63 - tid];           // [stop]
  int result = twice_plus(mirror, tid);  // [call]
  out[gid] = result;                     // [store]
}

int main() {
  int host[128], *out;
  auto error = API(Malloc)(&out, sizeof host);
  if (error == API(Success)) {
    reverse<<<2, 64>>>(out);
    error = API(Memcpy)(host, out, sizeof host, API(MemcpyDeviceToHost));
  }
  if (error != API(Success)) {
    printf("%s\n", API(GetErrorString)(error));
    return 1;
  }
  for (int gid = 0; gid < 128; gid++) {
    if (host[gid] != 2 * (1000 + (gid ^ 63)) + gid % 64) {
      printf("work-item %d computed %d\n", gid, host[gid]);
      return 2;
    }
  }
}
