# inline.py FLAG: adds a bias with one thread too many. It includes none of PyTorch's headers, so that it builds quickly.
import ctypes, os, sys, torch
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__global__ void add_bias(const float *x, float *y, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) {
    float value = x[i];
    y[i % count] = value + 1;
  }
}
extern "C" void run(const float *x, float *y, int count) { add_bias<<<count / 128 + 1, 128>>>(x, y, count); }
"""
os.makedirs("build", exist_ok=True)
load_inline(
    "bias", "", CUDA, extra_cuda_cflags=sys.argv[1:], build_directory=os.path.abspath("build"),
    no_implicit_headers=True, is_python_module=False,
)
library = ctypes.CDLL(os.path.abspath("build/bias.so"))
x, y = torch.arange(1000.0).cuda(), torch.empty(1000, device="cuda")
library.run(ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(y.data_ptr()), 1000)
torch.cuda.synchronize()
