//! What only a live GPU has: its memory seen from a host frame, Thrust's vectors and PyTorch's tensors.

use super::{assert_refusals, assert_replies, marked};
use crate::rig::{Rig, host_source, kernel_source};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::process::Command;

const FILLED: &[&str] = &["1024 f32", "1 NaN at [70]", "greatest 1023 at [1023]"];
/// Small allocations share 2 MiB, whose end is aligned as the window of shared memory is.
const PAST_THE_POOL: &str = "75712 elements unreadable: [524288] to [599999]";

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn every_kind_of_allocation_is_read_from_the_kernel_and_from_the_host() {
    let (mut editor, source) = (Rig::Gpu.launch("containers"), kernel_source("containers"));
    editor.break_if(&source, marked(&source, "// in the kernel"), "item 3");
    editor.go();
    editor.stopped();
    assert_replies(
        &mut editor,
        &[
            ("stats weights", &["4 f32", "mean 2.5"]),
            ("stats table", &["2x2 f32", "mean 6.5"]),
            ("stats acc", &["4 f32", "greatest 12 at [3]"]),
            ("stats own,4", &["4 f32", "greatest 12 at [3]"]),
            ("stats row,32", &["32 f32", "greatest 31 at [31]"]),
            ("stats heap,1024", &["mean 2.5"]),
            ("stats heap,16", &["mean 2.5"]),
            ("stats device,600000", &[PAST_THE_POOL]),
        ],
    );
    editor.break_at(&source, &[marked(&source, "// on the host")]);
    editor.step("continue");
    for buffer in ["device,1024", "managed,1024", "pinned,1024", "vector", "wrapped,1024", "copy"] {
        assert_replies(&mut editor, &[(&format!("stats {buffer}"), FILLED)]);
    }
    assert_replies(
        &mut editor,
        &[
            ("stats halves", &["1024 f16", "1 NaN at [70]"]),
            ("stats heap", &["1024 f32", "mean 2.5"]),
            ("stats device,600000", &[PAST_THE_POOL]),
        ],
    );
    assert_refusals(
        &mut editor,
        &[
            ("stats freed,1000000", "All of the buffer is unreadable"),
            ("stats freed,4", "All of the buffer is unreadable"),
            ("stats table", "the host has only a placeholder"),
        ],
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn the_end_of_an_allocation_is_not_taken_for_shared_memory() {
    let mut editor = Rig::Gpu.fault("matrix");
    assert_replies(&mut editor, &[("stats M,4097x4096", &["4096 elements unreadable: [4096][0] to [4096][4095]"])]);
    assert_refusals(&mut editor, &[("stats M + 4096 * 4096,4", "All of the buffer is unreadable")]);
}

#[test]
#[ignore = "needs an NVIDIA GPU, and python3 with PyTorch: make test-gpu"]
fn a_pytorch_tensor_knows_its_shape_and_its_strides() {
    let find = "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0], end='')";
    let torch = String::from_utf8(Command::new("python3").args(["-c", find]).output().unwrap().stdout).unwrap();
    let flags = format!(
        "-femit-class-debug-always -I{torch}/include -L{torch}/lib \
         -Wl,-rpath,{torch}/lib,--allow-shlib-undefined,--no-as-needed -ltorch -ltorch_cpu -ltorch_cuda -lc10"
    );
    let source = host_source("aten.cpp");
    let program = tools::compile(&source, &flags.split(' ').collect::<Vec<_>>());
    let mut editor = Editor::vscode();
    editor.launch(json!({"program": program, "args": "gpu", "miDebuggerPath": tools::cuda_gdb()}));
    editor.break_at(&source, &[marked(&source, "// on the host")]);
    editor.go();
    editor.stopped();
    assert_replies(
        &mut editor,
        &[
            ("stats matrix", &["6x8 f32", "1 NaN at [2][5]", "greatest 47"]),
            ("stats host", &["6x8 f32", "1 NaN at [2][5]"]),
            ("stats transposed", &["8x6 f32", "1 NaN at [5][2]"]),
            ("stats columns", &["6x4 f32", "1 NaN at [2][2]", "least 1 at [0][0]"]),
            ("stats accessor", &["6x4 f32", "1 NaN at [2][2]", "least 1 at [0][0]"]),
            ("stats expanded", &["3x8 f32", "3 NaNs, the first at [0][5]"]),
            ("stats six", &["1x2x1x3x2x4 f32", "1 NaN at [0][0][0][2][1][1]"]),
            ("stats scalar", &["scalar f32, 1 element", "mean 17"]),
            ("stats f16", &["6x8 f16", "1 NaN at [2][5]"]),
            ("stats bf16", &["6x8 bf16", "1 NaN at [2][5]"]),
            ("stats fp8", &["6x8 e4m3", "1 NaN at [2][5]"]),
            ("stats flags", &["6x8 bool", "41 zeros"]),
            ("stats indices", &["4 i64", "least 16"]),
            ("stats complex", &["6x8x2 f32", "1 NaN at [2][5][0]"]),
            ("stats empty", &["0x8 f32, 0 elements"]),
        ],
    );
    assert_refusals(&mut editor, &[("stats meta", "a meta tensor"), ("stats undefined", "undefined or sparse")]);
}
