// Buffers in the host's memory.
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <sys/mman.h>
#include <vector>

#define __device__
constexpr size_t PAGE = 4096;

__device__ float on_device[4];
const short constants[3] = {-7, 0, 9};
struct Model { int layers; float weights[300][400]; } model;
enum class State : short { idle = -1, busy = 4 };
template <class T> struct Grid : std::vector<T> { using std::vector<T>::vector; };

// The members of PyTorch's tensor that are read, under their names. aten.cpp has the real one.
namespace c10 {
template <class T> struct intrusive_ptr { T *target_; };
struct StorageImpl { struct { struct { void *data_; } ptr_; } data_ptr_; };
struct TensorImpl {
  struct { intrusive_ptr<StorageImpl> storage_impl_; } storage_;
  struct { size_t size_; union { int64_t inlineStorage_[10], *outOfLineStorage_; }; } sizes_and_strides_;
  int64_t storage_offset_;
  struct { uint16_t index_; } data_type_;
};
}
struct Tensor { c10::intrusive_ptr<c10::TensorImpl> impl_; };
namespace undescribed { struct TensorImpl; }
struct { c10::intrusive_ptr<undescribed::TensorImpl> impl_; } opaque_tensor;

float *pages(size_t size) {
  return (float *)mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int main() {
  // Element i is i, but [2][5] is a NaN.
  float matrix[6][8];
  for (int i = 0; i < 48; i++) matrix[i / 8][i % 8] = i == 21 ? NAN : i;
  float *flat = matrix[0];
  int rows = 6;
  model.weights[299][398] = -2;
  Grid<double> values(24, 0.5);
  const Grid<double> &alias = values;
  std::vector<float> none;
  std::array<std::array<int, 3>, 2> nested = {{{1, 2, 3}, {4, 5, 6}}};
  std::vector<std::complex<float>> waves = {{1, -1}, {2, -2}};
  State states[2] = {State::idle, State::busy};
  int64_t ids[2] = {(1ll << 60) + 1, -5};
  uint8_t bytes[256];
  for (int i = 0; i < 256; i++) bytes[i] = i;
  // Ones, in 64 pages of which 3 to 39 are not there.
  float *holed = pages(64 * PAGE);
  for (size_t i = 0; i < 64 * PAGE / 4; i++) holed[i] = 1;
  float *huge = pages(size_t(1) << 30);
  munmap(holed + 3 * PAGE / 4, 37 * PAGE);
  c10::StorageImpl storage{{{matrix}}};
  c10::TensorImpl columns_impl{{{&storage}}, {2, {{4, 6, 0, 0, 0, 2, 8}}}, 1, {6}};
  Tensor odd_columns_transposed{{&columns_impl}};
  printf("%d\n", constants[0] + rows + (int)on_device[0] + (flat == huge) + !opaque_tensor.impl_.target_);  // the breakpoint
}
