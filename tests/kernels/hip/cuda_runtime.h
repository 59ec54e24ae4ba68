// CUDA's names for HIP's, so that hipcc builds the kernels with their lines unchanged.
#pragma once
#include <hip/hip_runtime.h>

#define __trap __builtin_trap
#define cudaDeviceReset hipDeviceReset
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaFree hipFree
#define cudaFuncAttributes hipFuncAttributes
#define cudaFuncGetAttributes(attributes, kernel) hipFuncGetAttributes(attributes, (const void *)kernel)
#define cudaGetErrorString hipGetErrorString
#define cudaMalloc hipMalloc
#define cudaMallocHost hipHostMalloc
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemset hipMemset
#define cudaStreamCreate hipStreamCreate
#define cudaStream_t hipStream_t
