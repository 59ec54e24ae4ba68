//! Tells an SDK's, a runtime's and the system's frames from the user's.

use super::Frame;
use crate::text::{contains_any, starts_with_any};

#[rustfmt::skip]
const FOLDERS: &[&str] = &[
    "/usr/include/", "/usr/lib/", "/usr/lib64/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/libstdc++-v3/",
    "/sysdeps/", "/csu/", "/nptl/", "/glibc-", "/rustc/",
    "/libsanitizer/", "/compiler-rt/", "/llvm-project/offload/", "/libomptarget/",
    "/usr/local/cuda", "/opt/cuda", "/opt/nvidia/", "-linux/include/", "/NVIDIA GPU Computing Toolkit/", "/tmpxft_",
    "/include/thrust/", "/thrust/thrust/", "/include/cub/", "/cub/cub/", "/libcudacxx/", "/include/cuda/",
    "/opt/rocm", "/include/hip/", "/hipamd/", "/rocclr/", "/device-libs/", "/hsa-runtime/",
    "/opt/intel/", "/include/sycl/", "/include/CL/", "/libdevice/", "/unified-runtime/",
    "/usr/local/Ascend/", "/ascend-toolkit/", "/Ascend/cann", "/tikcpp/", "/asc/impl/", "/asc/include/",
    "/ccec_compiler/", "/bisheng_compiler/", "/auto_gen/",
    "-packages/torch/", "-packages/jax/", "-packages/triton/", "-packages/numba/", "-packages/numba_cuda/",
    "-packages/cupy/",
];

/// compute-sanitizer strips folders by default, which leaves only these to go by.
#[rustfmt::skip]
const FILE_STARTS: &[&str] = &[
    "cuda_runtime.h", "cuda_runtime_api.h", "cuda_device_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h",
    "cuda_pipeline", "cuda_awbarrier", "cooperative_groups.h", "device_functions.h", "device_atomic_functions.h",
    "math_functions.h", "vector_functions.h", "sm_20_", "sm_30_", "sm_32_", "sm_35_", "sm_60_", "sm_61_", "sm_70_",
    "sm_80_", "sm_90_", "mma.hpp", "curand_kernel.h", "tmpxft_", "amd_hip_", "hip_runtime_api.h", "kernel_operator_",
    "asan_interceptors", "asan_malloc_", "asan_new_delete", "tsan_interceptors", "msan_interceptors",
    "lsan_interceptors", "sanitizer_common_", "hiprtc_runtime.h", "__nv_nvrtc_builtin_header.h",
];

#[rustfmt::skip]
const FUNCTION_STARTS: &[&str] = &[
    "std::", "__gnu_cxx::", "thrust::", "cub::", "cuda::", "cooperative_groups::", "nvcuda::", "cudart::", "sycl::",
    "rocprim::", "hipcub::", "__interceptor_", "___interceptor_", "__asan", "__tsan", "__msan", "__lsan", "__ubsan",
    "__sanitizer", "__libc_", "__GI_", "__cuda", "__device_stub_", "__wrapper__device_stub_", "libcudart_static_",
    "__assertfail", "__assert_fail", "__ockl_", "__ocml_", "__spirv_", "__kmpc_", "__nv_", "cudaLaunch", "cudaMalloc",
    "cudaFree", "cudaMemcpy", "cudaMemset", "cudaDeviceSynchronize", "cudaStreamSynchronize",
];

const FUNCTIONS: &[&str] = &["_start", "start_thread", "clone", "clone3", "malloc", "calloc", "realloc", "free"];

#[rustfmt::skip]
const MODULE_STARTS: &[&str] = &[
    "libc.so", "libc-2", "libm.so", "libstdc++", "libc++", "libpthread", "libgomp", "libomp", "ld-linux", "libasan",
    "libtsan", "liblsan", "libubsan", "libclang_rt", "libcuda.so", "libcudart", "libamdhip", "libhsa-", "libsycl",
    "libur_", "libze_", "libfabric", "libmpi",
];

pub fn owns(frame: &Frame) -> bool {
    frame.file.as_deref().is_some_and(is_library_file)
        || frame.function.as_deref().is_some_and(is_library_function)
        || frame.module.as_deref().is_some_and(|module| starts_with_any(file_name(module), MODULE_STARTS))
}

fn is_library_file(file: &str) -> bool {
    let rooted = format!("/{}", file.replace('\\', "/"));
    contains_any(&rooted, FOLDERS) || starts_with_any(file_name(&rooted), FILE_STARTS)
}

fn is_library_function(signature: &str) -> bool {
    let name = qualified_name(signature);
    starts_with_any(name, FUNCTION_STARTS)
        || FUNCTIONS.contains(&name)
        || starts_with_any(signature, &["operator new", "operator delete"])
}

/// Drops the return type and parameters, which name library types in the user's functions too.
fn qualified_name(signature: &str) -> &str {
    let (mut depth, mut start) = (0usize, 0);
    for (at, byte) in signature.bytes().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' => depth = depth.saturating_sub(1),
            b'(' if depth == 0 => return &signature[start..at],
            b' ' if depth == 0 && !signature[..at].ends_with("operator") => start = at + 1,
            _ => {}
        }
    }
    &signature[start..]
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
