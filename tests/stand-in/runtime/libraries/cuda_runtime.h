// CUDA's short names, which would clash with the variables of kernels that do not ask for them.
#pragma once
#include "small_floats.h"

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __expf expf

using half = __half;
using half2 = __half2;
inline float __low2float(__hip_bfloat162 pair) { return pair.x; }
inline float __high2float(__hip_bfloat162 pair) { return pair.y; }
