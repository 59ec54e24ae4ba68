// Compiles a kernel at run time, with NVRTC or HIPRTC. The self-test stops on a line inside the string.
#include <stdio.h>
#include <vector>
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#define RTC(name) hiprtc##name
#else
#include <cuda.h>
#include <nvrtc.h>
#define RTC(name) nvrtc##name
#endif

#define TRY(call) \
  if (int error = (call)) return printf("%s: error %d\n", #call, error), 1

static const char *source = R"(extern "C" __global__ void fill(int *out) {
  int gid = blockIdx.x * blockDim.x + threadIdx.x;
  int square = gid * gid;
  out[gid] = square;  // [stop]
})";

int main() {
  RTC(Program) program;
  TRY(RTC(CreateProgram)(&program, source, "fill.cu", 0, nullptr, nullptr));
  size_t size;
  int *out;
  void *arguments[] = {&out};
#ifdef __HIPCC__
  const char *options[] = {"-g", "-O0"};
  TRY(hiprtcCompileProgram(program, 2, options));
  TRY(hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  TRY(hiprtcGetCode(program, code.data()));
  hipModule_t module;
  hipFunction_t fill;
  TRY(hipMalloc(&out, 32 * sizeof(int)));
  TRY(hipModuleLoadData(&module, code.data()));
  TRY(hipModuleGetFunction(&fill, module, "fill"));
  TRY(hipModuleLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  TRY(hipDeviceSynchronize());
#else
  CUdevice device;
  CUcontext context;
  int major, minor;
  TRY(cuInit(0));
  TRY(cuDeviceGet(&device, 0));
  TRY(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  TRY(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
  const char *options[] = {"-G", architecture};
  TRY(nvrtcCompileProgram(program, 2, options));
  TRY(nvrtcGetCUBINSize(program, &size));
  std::vector<char> code(size);
  TRY(nvrtcGetCUBIN(program, code.data()));
  CUmodule module;
  CUfunction fill;
  TRY(cuDevicePrimaryCtxRetain(&context, device));
  TRY(cuCtxSetCurrent(context));
  TRY(cuMemAlloc((CUdeviceptr *)&out, 32 * sizeof(int)));
  TRY(cuModuleLoadData(&module, code.data()));
  TRY(cuModuleGetFunction(&fill, module, "fill"));
  TRY(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  TRY(cuCtxSynchronize());
#endif
}
