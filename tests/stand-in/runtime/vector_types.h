// `float4` and its kin, laid out as in HIP: the members are in a union in a base class.
#pragma once

template <typename T, unsigned N> struct HIP_vector_base;
template <typename T> struct HIP_vector_base<T, 2> {
  using Native_vec_ __attribute__((vector_size(2 * sizeof(T)))) = T;
  union { Native_vec_ data; struct { T x, y; }; };
};
template <typename T> struct HIP_vector_base<T, 3> {
  struct Native_vec_ { T d[3]; };
  union { Native_vec_ data; struct { T x, y, z; }; };
};
template <typename T> struct HIP_vector_base<T, 4> {
  using Native_vec_ __attribute__((vector_size(4 * sizeof(T)))) = T;
  union { Native_vec_ data; struct { T x, y, z, w; }; };
};

template <typename T, unsigned N> struct HIP_vector_type : HIP_vector_base<T, N> {
  HIP_vector_type() = default;
  template <typename... Parts> HIP_vector_type(Parts... parts) {
    T values[N] = {T(parts)...};
    __builtin_memcpy(&this->data, values, sizeof values);
  }
};

#define __VECTOR_TYPES(name, T)                                                \
  using name##2 = HIP_vector_type<T, 2>;                                       \
  using name##3 = HIP_vector_type<T, 3>;                                       \
  using name##4 = HIP_vector_type<T, 4>;                                       \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__VECTOR_TYPES(uchar, unsigned char)
__VECTOR_TYPES(short, short)
__VECTOR_TYPES(int, int)
__VECTOR_TYPES(uint, unsigned)
__VECTOR_TYPES(float, float)
__VECTOR_TYPES(double, double)
