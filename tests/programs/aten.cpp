// PyTorch's tensors, as an extension's host code holds them. Element i of `matrix` is i, but [2][5] is a NaN.
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <cmath>
#include <cstdio>

void inspect(const at::Tensor &matrix) {
  at::Tensor transposed = matrix.t(), columns = matrix.slice(1, 1, 8, 2), row = matrix.select(0, 2);
  at::Tensor expanded = row.expand({3, 8}), six = matrix.view({1, 2, 1, 3, 2, 4}), scalar = row.select(0, 1);
  at::Tensor f16 = matrix.to(at::kHalf), bf16 = matrix.to(at::kBFloat16), fp8 = matrix.to(at::kFloat8_e4m3fn);
  at::Tensor flags = matrix.gt(40), indices = row.slice(0, 0, 4).to(at::kLong), complex = matrix.to(at::kComplexFloat);
  at::Tensor empty = matrix.slice(0, 0, 0), meta = matrix.to(at::kMeta), undefined;
  at::Tensor host = matrix.cpu();
  auto accessor = columns.packed_accessor32<float, 2>();
  printf("%ld\n", host.numel() + accessor.size(0));  // on the host
}

int main(int count, char **) {
  at::Tensor matrix = at::arange(48, at::kFloat).view({6, 8});
  matrix.data_ptr<float>()[2 * 8 + 5] = NAN;
  inspect(count > 1 ? matrix.to(at::kCUDA) : matrix);
}
