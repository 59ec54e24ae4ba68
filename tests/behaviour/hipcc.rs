//! What `make test-gpu` would build on an AMD GPU, built by a real hipcc with no GPU.

use crate::rig::{assert_has, kernel_source};
use gpusan_dap_tests::{rocm, tools};
use std::path::Path;
use std::process::Command;

/// The newest with 64 lanes and the newest with 32 that Debian 12's hipcc knows.
const TARGETS: [&str; 2] = ["gfx90a", "gfx1030"];
/// Its host plays the part of HIP's runtime.
const FOR_THE_STAND_IN: &str = "hip_calls";
/// Debian 12's HIP has no headers for bf16 and fp8.
const NEED_ROCM_6_2: [&str; 2] = ["numbers", "buffers"];
/// They use CUB, Thrust or wmma.
const NEED_CUDA: [&str; 3] = ["attn", "containers", "wmma"];

#[track_caller]
fn assert_can_be_debugged(program: &Path, target: &str) {
    let output = Command::new(tools::adapter()).args(["doctor", "--json"]).arg(program).output().unwrap();
    let verdict: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let check = |name: &str| {
        let found = verdict["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
        found.unwrap_or_else(|| panic!("no check {name} in {verdict:#}"))
    };
    assert_has(check("device code")["detail"].as_str().unwrap(), target);
    assert_eq!(check("device debug info")["status"], "ok", "{}: {verdict:#}", program.display());
}

#[test]
#[ignore = "needs hipcc: make test-hipcc"]
fn the_kernels_compile() {
    let folder = tools::repo_root().join("tests/kernels");
    let mut sources: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|source| source.extension().is_some_and(|extension| extension == "cu"));
    let left_out = [&[FOR_THE_STAND_IN][..], &NEED_ROCM_6_2, &NEED_CUDA].concat();
    sources.retain(|source| !left_out.iter().any(|name| kernel_source(name) == *source));
    assert!(sources.contains(&kernel_source("tile")));
    for source in sources {
        assert_can_be_debugged(&rocm::build(&source, TARGETS[0]), TARGETS[0]);
    }
    assert_can_be_debugged(&rocm::build(&kernel_source("tile"), TARGETS[1]), TARGETS[1]);
}

#[test]
#[ignore = "needs hipcc: make test-hipcc"]
fn the_example_compiles() {
    let folder = tempfile::tempdir().unwrap();
    let example = tools::repo_root().join("examples/hip");
    let mut make = Command::new("make");
    make.current_dir(&folder).arg("--file").arg(example.join("Makefile")).env("VPATH", &example);
    let output = make.env("HIPCC", format!("'{}' --offload-arch={}", tools::hipcc().display(), TARGETS[0])).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    assert_can_be_debugged(&folder.path().join("slope"), TARGETS[0]);
}
