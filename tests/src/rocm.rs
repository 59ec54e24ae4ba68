//! Kernels for a real ROCm.

use crate::artifacts::{cached, read, run, stem};
use crate::tools::{hipcc, repo_root};
use std::path::{Path, PathBuf};
use std::process::Command;

const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";

/// The first AMD GPU's target, such as `gfx942`. `GPUSAN_AMD_TARGET`.
pub fn target() -> String {
    let properties = (0..).map_while(|node| std::fs::read_to_string(format!("{NODES}/{node}/properties")).ok());
    let version = |text: String| text.lines().find_map(|line| line.strip_prefix("gfx_target_version ")?.parse().ok());
    let name = |version: u32| format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
    let first = || properties.filter_map(version).find(|version| *version > 0).map(name);
    std::env::var("GPUSAN_AMD_TARGET").ok().or_else(first).expect("there is no AMD GPU: set GPUSAN_AMD_TARGET")
}

/// The lanes in a wave of [`target`].
pub fn wave_size() -> i64 {
    if target().starts_with("gfx9") { 64 } else { 32 }
}

/// Builds a kernel that is written with CUDA's names.
pub fn build(source: &Path, target: &str) -> PathBuf {
    let names = repo_root().join("tests/kernels/hip");
    let mut headers: Vec<_> = names.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect();
    headers.sort();
    // An upgrade of ROCm leaves hipcc's path as it was.
    let compiler = (hipcc(), hipcc().metadata().and_then(|file| file.modified()).ok());
    cached(stem(source), &(compiler, target, source, read(source), headers), |output| {
        run(Command::new(hipcc())
            .arg(source)
            .arg("-o")
            .arg(output)
            .args(["-g", "-O0", "-w", "-std=c++17", &format!("--offload-arch={target}"), "-I"])
            .arg(&names)
            .arg("-include")
            .arg(names.join("cuda_runtime.h")));
    })
}
