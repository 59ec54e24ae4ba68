//! The start of a PyTorch program, up to the first stop in a Triton kernel. It needs an NVIDIA GPU.

use crate::Subject;
use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, interleaved};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::process::Command;
use std::time::Instant;

pub fn measure() {
    let python = which::which("python3").expect("python3 is on PATH");
    let mut subject = Subject::marked("tests/kernels/optimised/tri.py", "# L_BP", |_| python, &[]);
    subject.arguments = vec![subject.source.display().to_string(), "ok".into()];
    // Both find the kernel in Triton's cache, where the adapter's error barrier keeps it apart.
    for options in ["", "--make-errors-visible-at-exit"] {
        let run = Command::new(&subject.program).args(&subject.arguments).env("PTXAS_OPTIONS", options).output();
        assert!(run.is_ok_and(|output| output.status.success()));
    }
    let debugger = tools::cuda_gdb();
    let start = |is_own: &mut bool| {
        let began = Instant::now();
        if !*is_own {
            let _floor = Floor::stopped(&debugger, &subject);
            return vec![began.elapsed()];
        }
        let mut adapter = Adapter::launch(own_command(), json!({"miDebuggerPath": debugger}), Some(&subject));
        // The optimiser can leave the marked line with no code of its own.
        assert!(adapter.show_line() >= subject.line);
        vec![began.elapsed()]
    };
    let times = interleaved(&mut [true, false], 1, start);
    report::times(
        "Triton under PyTorch: start to first stop",
        times[0],
        "bare cuda-gdb",
        times[1],
        Target::AtMost(0.5),
    );
}
