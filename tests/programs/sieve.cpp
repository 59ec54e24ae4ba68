// A loop for breakpoint conditions that gdb cannot test by itself.
#include <cmath>
struct __half { unsigned short __x; };
struct dim3 { unsigned x, y, z; };

int main() {
  dim3 blockDim = {4, 1, 1};
  int *missing = nullptr, total = 0;
  for (int i = 0; i < 8; i++) {
    float ratio = i == 5 ? NAN : i - 6.0f;
    __half level = {(unsigned short)(0x3c00 + 0x100 * i)};
    total += i + (ratio > 0) + level.__x + blockDim.x + (missing != nullptr);
  }
  return total == 0;
}
