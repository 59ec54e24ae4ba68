//! A step on a live NVIDIA GPU that is full of warps.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, median};
use crate::{Subject, build_kernel};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const WARPS: usize = 8000;
const STEPS: usize = 16;
const ROUNDS: usize = 2;

/// Medians.
struct StepTimes {
    floor: Duration,
    to_line: Duration,
    to_locals: Duration,
}

pub fn measure() {
    let build = |source: &Path| {
        let name = format!("{}.gpu", source.file_stem().unwrap().display());
        build_kernel(Command::new("nvcc"), source, &name, &["-g", "-G", "-arch=native"])
    };
    let few = time_steps(&Subject::new("tests/kernels/churn.cu", build, &[WARPS / 8, 256]), 1);
    report::times("live GPU, 8,000 warps: step", few.to_locals, "floor", few.floor, Target::AtMost(1.25));
    report::times("the same, to the new line and stack", few.to_line, "floor", few.floor, Target::AtMost(1.15));
    let many = time_steps(&Subject::marked("tests/kernels/big.cu", "// L_STEP", build, &[]), 51);
    report::times("live GPU, 51 locals: step", many.to_locals, "floor", many.floor, Target::AtMost(1.7));
    report::times("the same, to the new line and stack", many.to_line, "floor", many.floor, Target::AtMost(1.15));
}

/// A stopped kernel holds the GPU, so the sessions take turns.
fn time_steps(subject: &Subject, locals: usize) -> StepTimes {
    let debugger = tools::cuda_gdb();
    let (mut floor, mut to_line, mut to_locals) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let configuration = json!({"miDebuggerPath": debugger, "logFile": std::env::var("GPUSAN_BENCH_LOG").ok()});
        let mut adapter = Adapter::launch(own_command(), configuration, Some(subject));
        adapter.redraw();
        adapter.set_breakpoints(subject, json!([]));
        let census = adapter.console("waves");
        assert!(census.split(' ').next().and_then(|count| count.parse().ok()) > Some(WARPS / 8), "{census}");
        for _ in 0..STEPS {
            let [line, rest] = adapter.step_in_parts(locals);
            to_line.push(line);
            to_locals.push(line + rest);
        }
        drop(adapter);
        let mut bare = Floor::at_breakpoint(&debugger, subject);
        floor.extend((0..STEPS).map(|_| bare.step()));
    }
    StepTimes { floor: median(floor), to_line: median(to_line), to_locals: median(to_locals) }
}
