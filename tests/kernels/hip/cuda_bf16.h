#pragma once
#include <hip/hip_bf16.h>

#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#define __floats2bfloat162_rn(x, y) __float22bfloat162_rn(make_float2(x, y))
