// Half, bf16 and fp8 under HIP's names and layouts, with CUDA's names as macros for them.
#pragma once

struct __half {
  union { _Float16 data; unsigned short __x; };
  operator float() const { return data; }
};
struct __half2 {
  union { struct { __half x, y; }; _Float16 data __attribute__((vector_size(4))); };
};
inline __half __float2half(float value) { return {(_Float16)value}; }
inline float __half2float(__half value) { return value; }
inline __half2 __floats2half2_rn(float x, float y) { return {__float2half(x), __float2half(y)}; }

template <int ExponentBits, int MantissaBits> struct __small_float {
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1, sign = 1 << (ExponentBits + MantissaBits);

  // Finite values in range only.
  static unsigned encode(float value) {
    int exponent = value == 0 || ilogbf(value) < 1 - bias ? 1 - bias : ilogbf(value);
    unsigned significand = lrintf(ldexpf(fabsf(value), MantissaBits - exponent));
    return (signbit(value) ? sign : 0) | (((exponent + bias - 1) << MantissaBits) + significand);
  }
  static float decode(unsigned bits) {
    int exponent = (bits & (sign - 1)) >> MantissaBits, significand = bits & ((1 << MantissaBits) - 1);
    if (exponent) significand |= 1 << MantissaBits;
    return ldexpf(bits & sign ? -significand : significand, (exponent ? exponent : 1) - bias - MantissaBits);
  }
};

struct __hip_bfloat16 {
  unsigned short __x;
  operator float() const { return __small_float<8, 7>::decode(__x); }
};
struct __hip_bfloat162 { __hip_bfloat16 x, y; };
inline __hip_bfloat16 __float2bfloat16(float value) { return {(unsigned short)__small_float<8, 7>::encode(value)}; }
inline __hip_bfloat162 __floats2bfloat162_rn(float x, float y) { return {__float2bfloat16(x), __float2bfloat16(y)}; }

struct __hip_fp8_e4m3 {
  unsigned char __x;
  __hip_fp8_e4m3(float value) : __x(__small_float<4, 3>::encode(value)) {}
  operator float() const { return __small_float<4, 3>::decode(__x); }
};
struct __hip_fp8_e5m2 {
  unsigned char __x;
  __hip_fp8_e5m2(float value) : __x(__small_float<5, 2>::encode(value)) {}
  operator float() const { return __small_float<5, 2>::decode(__x); }
};
struct __hip_fp8x2_e4m3 {
  unsigned short __x;
  __hip_fp8x2_e4m3(float2 pair) : __x(__hip_fp8_e4m3(pair.x).__x | __hip_fp8_e4m3(pair.y).__x << 8) {}
};

#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#define __nv_fp8_e4m3 __hip_fp8_e4m3
#define __nv_fp8_e5m2 __hip_fp8_e5m2
#define __nv_fp8x2_e4m3 __hip_fp8x2_e4m3
