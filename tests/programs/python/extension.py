# Leaves the files that PyTorch's load_inline does, with the host's compiler, and builds only once.
# As with a GPU, the kernel's code and lines are not the library's: they are in kernel.so, which is never loaded.
import ctypes, os, signal, subprocess

HOST = r"""
extern "C" int run(int count) {
  int twice = 2 * count;
  return twice;
}
"""
KERNEL = r"""
void kernel(float *x) {
  x[0] = 1;
  x[1] = 2;
}
"""
build = os.path.abspath("build")
if not os.path.exists(build):
    os.mkdir(build)
    files = {"main.cpp": HOST, "cuda.cu": KERNEL}
    for name, text in files.items():
        with open(f"{build}/{name}", "w") as file:
            file.write(f"#include <stddef.h>\n#include <stdint.h>\n{text}\nint made_up;\n")
    with open(f"{build}/build.ninja", "w") as file:
        file.write("cflags = -DTORCH_EXTENSION_NAME=mine\n")
    for source, library in zip(files, ["mine.so", "kernel.so"]):
        subprocess.check_call(["g++", "-g", "-shared", "-fPIC", "-xc++", f"{build}/{source}", "-o", f"{build}/{library}"])
assert ctypes.CDLL(f"{build}/mine.so").run(21) == 42
os.kill(os.getpid(), signal.SIGTRAP)
