// Compiles two kernels of one name under one name with NVRTC, and then launches both. The second has no original.
#include <cuda.h>
#include <nvrtc.h>
#include <string>
#include <vector>

static const char *written = R"(
extern "C" __global__ void fill(int *out) {
  int gid = threadIdx.x;
  int square = gid * gid;
  out[gid] = square * FACTOR;
}
)";

static std::vector<char> compile(const std::string &text) {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, text.c_str(), "jit.cu", 0, nullptr, nullptr);
  const char *options[] = {"-G", "-arch=sm_90"};
  nvrtcCompileProgram(program, 2, options);
  size_t size;
  nvrtcGetCUBINSize(program, &size);
  std::vector<char> cubin(size);
  nvrtcGetCUBIN(program, cubin.data());
  return cubin;
}

int main() {
  std::string made = "extern \"C\" __global__ void fill(int *out) {\n";
  for (int line = 2; line < 9; line++) made += "  out[0] = " + std::to_string(line) + ";\n";
  std::vector<char> faulty = compile(made + "  *(int *)8 = 1;\n}\n");
  std::vector<char> sound = compile(std::string("#define FACTOR 3\n#define UNUSED\n") + written);
  CUdevice device; CUcontext context; CUdeviceptr out;
  cuInit(0);
  cuDeviceGet(&device, 0);
  cuDevicePrimaryCtxRetain(&context, device);
  cuCtxSetCurrent(context);
  cuMemAlloc(&out, 32 * sizeof(int));
  for (auto *cubin : {&sound, &faulty}) {
    CUmodule module; CUfunction fill;
    cuModuleLoadData(&module, cubin->data());
    cuModuleGetFunction(&fill, module, "fill");
    void *arguments[] = {&out};
    cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
    cuCtxSynchronize();
  }
}
