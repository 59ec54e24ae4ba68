//! Where gdb-oneapi is installed, and which programs need it.

use super::GdbOneApi;
use crate::debugger::dialect::{Kind, Probe};

pub const KIND: Kind = Kind {
    program: "gdb-oneapi",
    probe: Some(Probe::Feature("simd-lanes")),
    create: || Box::<GdbOneApi>::default(),
    root_variables: &["ONEAPI_ROOT"],
    root_parts: &["debugger/latest", "debugger/latest/opt/debugger", "debugger/latest/gdb/intel64"],
    roots: &[
        "/opt/intel/oneapi/debugger/latest",
        "/opt/intel/oneapi/debugger/latest/opt/debugger",
        "/opt/intel/oneapi/debugger/latest/gdb/intel64",
    ],
    sections: &[
        "__CLANG_OFFLOAD_BUNDLE__sycl-spir64",
        "__CLANG_OFFLOAD_BUNDLE__sycl-spir64_gen",
        "__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown",
        "__CLANG_OFFLOAD_BUNDLE__sycl-spir64_gen-unknown-unknown",
        "__CLANG_OFFLOAD_BUNDLE__openmp-spir64",
        "__CLANG_OFFLOAD_BUNDLE__openmp-spir64_gen",
    ],
    libraries: &["libsycl.so", "libze_loader.so", "libze_intel_gpu.so"],
    // Most processors have an Intel GPU, so its driver says nothing about what a program uses.
    device: None,
    dump_machine: None,
    dump_note: None,
};
