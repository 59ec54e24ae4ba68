//! `make bench`: the adapter beside bare MI and beside its peers, in one run. `docs/performance.md` has the method.
//!
//! Arguments choose parts. Those that need a GPU run only if they are named, or all of them as `live`.

mod adapter;
mod buffers;
mod capture;
mod conditions;
mod dump;
mod fault;
mod floor;
mod gpu;
mod host;
mod python;
mod report;
mod search;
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
        Self::marked(source, "// the breakpoint", build, arguments)
    }

    fn marked(source: &str, mark: &str, build: impl FnOnce(&Path) -> PathBuf, arguments: &[usize]) -> Self {
        let source = tools::repo_root().join(source);
        let text = std::fs::read_to_string(&source).expect("the source is there");
        let line = 1 + text.lines().position(|line| line.ends_with(mark)).expect("a line is marked");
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

type Part = (&'static str, fn());

const WITHOUT_GPU: &[Part] = &[
    ("step", host::one_thread),
    ("threads", host::many_threads),
    ("start", host::start),
    ("dump", dump::measure),
    ("search", search::in_dump),
    ("stats", buffers::without_gpu),
    ("fault", fault::measure),
    ("waves", waves::measure),
];
const ON_GPU: &[Part] = &[
    ("gpu", gpu::measure),
    ("live-search", search::live),
    ("live-stats", buffers::on_gpu),
    ("capture", capture::measure),
    ("python", python::measure),
    ("conditions", conditions::measure),
];

fn chosen(name: &str) -> Vec<Part> {
    let all = [WITHOUT_GPU, ON_GPU].concat();
    match all.iter().find(|part| part.0 == name) {
        Some(part) => vec![*part],
        None if name == "live" => ON_GPU.into(),
        None => panic!("there is no part `{name}`: there are {:?}", Vec::from_iter(all.iter().map(|part| part.0))),
    }
}

fn main() {
    let named: Vec<_> = std::env::args().skip(1).flat_map(|name| chosen(&name)).collect();
    println!("| work | gpusan-dap | beside | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |");
    for (_, measure) in if named.is_empty() { WITHOUT_GPU } else { &named } {
        measure();
    }
}
