//! A step on a live NVIDIA GPU that is full of warps.

use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, interleaved};
use crate::{Subject, build_kernel};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::process::Command;

const WARPS: usize = 8000;
/// Four times round the kernel's loop.
const STEPS: usize = 16;

pub fn measure() {
    let build = |source: &_| build_kernel(Command::new("nvcc"), source, "churn.gpu", &["-g", "-G", "-arch=native"]);
    let (subject, debugger) = (Subject::new("tests/kernels/churn.cu", build, &[WARPS / 8, 256]), tools::cuda_gdb());
    // A stopped kernel holds the GPU, so the sessions take turns.
    let session = |is_own: &mut bool| {
        if !*is_own {
            let mut floor = Floor::at_breakpoint(&debugger, &subject);
            return (0..STEPS).map(|_| floor.step()).collect();
        }
        let configuration = json!({"miDebuggerPath": debugger, "logFile": std::env::var("GPUSAN_BENCH_LOG").ok()});
        let mut adapter = Adapter::launch(own_command(), configuration, Some(&subject));
        adapter.redraw();
        adapter.set_breakpoints(&subject, json!([]));
        let census = adapter.console("waves");
        assert!(census.starts_with(&format!("{WARPS} warps resident")), "{census}");
        (0..STEPS).map(|_| adapter.step(1)).collect()
    };
    let medians = interleaved(&mut [true, false], 3, session);
    report::times("live GPU, 8,000 warps: step", medians[0], "floor", medians[1], Target::AtMost(1.25));
}
