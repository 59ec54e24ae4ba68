// Faults for device AddressSanitizer, one per argument: overflow, freed, set1, none.
//
// The file's name, its kernels' names, lines and launches are those in public logs from ROCm, so that the logs can be
// replayed against it. The programs that made the logs are not copied here.
#include <cstring>

__global__ void write_n(int *data, int n);
__global__ void write_n_plus_one(int *data, int n);
__global__ void set1(int *data);

static int *allocate(int count) {
  int *data;
  cudaMalloc(&data, count * sizeof(int));
  return data;
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return !strcmp(argv[1], name); };
  if (is("overflow")) {
    write_n_plus_one<<<4, 256>>>(allocate(1000), 1000);
  }
  if (is("freed")) {
    int *data = allocate(1000);
    cudaFree(data);
    write_n<<<4, 256>>>(data, 1000);
  }
  if (is("set1")) {
    set1<<<11, 10>>>(allocate(100));
  }
  if (is("none")) {
    write_n_plus_one<<<1, 256>>>(allocate(1000), 1000);
  }
  cudaDeviceSynchronize();
}

// Its log has lost the line.
__global__ void set1(int *data) {
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  data[gid] = 1;
}

__global__ void write_n(int *data, int n) {
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  if (gid >= n) return;
  data[gid] = gid;
}

__global__ void write_n_plus_one(int *data, int n) {
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  if (gid > n) return;
  data[gid] = gid;
}
