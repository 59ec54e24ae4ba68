# compile.py LIBRARY: gives NVRTC a string with no name, as CuPy does with its cache in memory.
import ctypes, os, signal, sys

KERNEL = r"""
extern "C" __global__ void scale(float *x) {
  x[threadIdx.x] *= 2;
}
"""
program = ctypes.c_void_p()
assert ctypes.CDLL(sys.argv[1]).nvrtcCreateProgram(ctypes.byref(program), KERNEL.encode(), b"", 0, None, None) == 0
os.kill(os.getpid(), signal.SIGTRAP)
