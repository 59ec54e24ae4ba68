//! `make bench`: the adapter beside bare MI and beside its peers, in one run. `docs/performance.md` has the method.
//!
//! Arguments choose parts: `step`, `threads`, `start`, `dump`, `fault`, `waves`, `gpu` and `capture`. The last two
//! need a GPU, and run only if they are named.

mod adapter;
mod capture;
mod dump;
mod fault;
mod floor;
mod gpu;
mod host;
mod report;
mod waves;

use gpusan_dap_tests::tools;
use std::path::{Path, PathBuf};

/// A program, and the line in it that is marked for a breakpoint.
pub struct Subject {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub source: PathBuf,
    pub line: usize,
}

impl Subject {
    fn new(source: &str, build: impl FnOnce(&Path) -> PathBuf, arguments: &[usize]) -> Self {
        let source = tools::repo_root().join(source);
        let text = std::fs::read_to_string(&source).expect("the source is there");
        let line = 1 + text.lines().position(|line| line.ends_with("// the breakpoint")).expect("a line is marked");
        Self { program: build(&source), arguments: arguments.iter().map(usize::to_string).collect(), source, line }
    }
}

/// Builds a kernel with a compiler that is called as nvcc and hipcc are.
fn build_kernel(mut compiler: std::process::Command, source: &Path, name: &str, flags: &[&str]) -> PathBuf {
    std::fs::create_dir_all(tools::artifacts_dir()).expect("the artifacts folder is writable");
    let program = tools::artifacts_dir().join(name);
    let status = compiler.arg(source).arg("-o").arg(&program).args(flags).status();
    assert!(status.expect("the compiler is there").success());
    program
}

fn main() {
    let mut parts: Vec<_> = std::env::args().skip(1).collect();
    if parts.is_empty() {
        parts = ["step", "threads", "start", "dump", "fault", "waves"].map(String::from).into();
    }
    println!("| work | gpusan-dap | beside | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |");
    for part in parts {
        match part.as_str() {
            "step" => host::one_thread(),
            "threads" => host::many_threads(),
            "start" => host::start(),
            "dump" => dump::measure(),
            "fault" => fault::measure(),
            "waves" => waves::measure(),
            "gpu" => gpu::measure(),
            "capture" => capture::measure(),
            other => panic!(
                "there is no part `{other}`: there are step, threads, start, dump, fault, waves, gpu and capture"
            ),
        }
    }
}
