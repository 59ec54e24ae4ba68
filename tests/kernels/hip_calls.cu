// For the ROCgdb stand-in only. The host plays the parts of HIP's runtime that a debugger hooks.
#include <cstdio>

extern "C" int hsa_executable_get_symbol_by_name(long executable, const char *name, void *agent, void *symbol);
extern "C" void __hipOnError(int code, const char *name, const char *text) {}

void hipEventQuery() { __hipOnError(600, "hipErrorNotReady", "device not ready"); }
void hipMalloc() { __hipOnError(2, "hipErrorOutOfMemory", "out of memory"); }

__global__ void own(int *out) {
  *out = 1;
}

int main() {
  char name[64];
  for (int kernel = 0; kernel < 500; kernel++) {
    snprintf(name, sizeof name, "library_kernel_%d.kd", kernel);
    hsa_executable_get_symbol_by_name(7, name, nullptr, nullptr);
  }
  for (int poll = 0; poll < 50; poll++) hipEventQuery();
  hipMalloc();
  int *out;
  cudaMalloc(&out, sizeof(int));
  own<<<1, 1>>>(out);
  cudaDeviceSynchronize();
}
