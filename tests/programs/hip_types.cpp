// Number types under the names and with the members that HIP gives them.
#include <math.h>
#include "../stand-in/runtime/vector_types.h"
#include "../stand-in/runtime/small_floats.h"

struct __half_raw { union { _Float16 data; unsigned short x; }; };
struct __half2_raw { union { struct { __half_raw x, y; }; unsigned data; }; };
struct __hip_bfloat16_raw { unsigned short x; };
struct __hip_bfloat162_raw { unsigned short x, y; };
struct __hip_fp4_e2m1 { unsigned char __x; };
struct __hip_fp4x2_e2m1 { unsigned char __x; };
struct __hip_fp4x4_e2m1 { unsigned short __x; };
struct __hip_fp6_e2m3 { unsigned char __x; };
struct __hip_fp6x2_e3m2 { unsigned short __x; };
struct __hip_fp8_e8m0 { unsigned char __x; };
typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
typedef __half real;
struct Bin { hipFloatComplex sum; real weight; };

int main() {
  __half_raw raw = {1.5};
  __half2_raw raws = {{{{1.5}, {-3}}}};
  __hip_bfloat16_raw brain = {0x40c0};
  __hip_bfloat162_raw brains = {0x40c0, 0xbf80};
  __hip_fp4_e2m1 four = {0xd};
  __hip_fp4x2_e2m1 fours = {0x71};
  __hip_fp4x4_e2m1 more_fours = {0xf342};
  __hip_fp6_e2m3 six = {0x1f};
  __hip_fp6x2_e3m2 sixes = {0x3f01};
  __hip_fp8_e8m0 scale = {130};
  hipFloatComplex z = {1, -2};
  hipDoubleComplex wide[2] = {{0.5, 4}, {3, 0}};
  real level = __float2half(2.5);
  Bin bin = {z, level};
  return 0;
}
