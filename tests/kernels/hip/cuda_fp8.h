#pragma once
#include <hip/hip_fp8.h>

// gfx942 has only AMD's own formats, and so has ROCm 6.2 on any GPU.
#if HIP_FP8_TYPE_OCP
#define __nv_fp8_e4m3 __hip_fp8_e4m3
#define __nv_fp8_e5m2 __hip_fp8_e5m2
#define __nv_fp8x2_e4m3 __hip_fp8x2_e4m3
#else
#define __nv_fp8_e4m3 __hip_fp8_e4m3_fnuz
#define __nv_fp8_e5m2 __hip_fp8_e5m2_fnuz
#define __nv_fp8x2_e4m3 __hip_fp8x2_e4m3_fnuz
#endif
