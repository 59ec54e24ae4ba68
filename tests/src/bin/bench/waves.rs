//! What a step asks of ROCgdb, with few waves and with many. It runs on the stand-in, so it counts and does not time.

use crate::adapter::{Adapter, own_command};
use crate::report::{self, Target};
use crate::{Subject, build_kernel};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::process::Command;

const RESIDENT: &str = "ROCGDB_STAND_IN_RESIDENT_WAVES";
const STEPS: usize = 8;

const COUNTED: [&str; 4] = ["MI commands", "thread listings", "waves listed or unwound", "traps"];

/// Each of [`COUNTED`]. gdb walks all its threads for a listing, and a trap is a wave that runs into a breakpoint.
fn per_step(waves: usize) -> [f64; 4] {
    let mut compiler = Command::new(tools::stand_in().with_file_name("hipcc-stand-in"));
    compiler.env(RESIDENT, waves.to_string());
    let build = |source: &_| build_kernel(compiler, source, &format!("churn-{waves}"), &[]);
    let subject = Subject::new("tests/kernels/churn.cu", build, &[waves, 1]);
    let (log, mut command) = (tempfile::NamedTempFile::new().unwrap(), own_command());
    command.env(RESIDENT, waves.to_string()).env("ROCGDB_STAND_IN_GDB", tools::gdb());
    let configuration = json!({"miDebuggerPath": tools::stand_in(), "logFile": log.path()});
    let mut adapter = Adapter::launch(command, configuration, Some(&subject));
    adapter.redraw();
    assert!(adapter.console("waves").starts_with(&format!("{waves} waves resident")));
    let traps = |adapter: &mut Adapter| -> usize {
        let answer = adapter.console("-exec -stand-in-traps");
        answer.replace(|c: char| !c.is_ascii_digit(), "").parse().expect("the stand-in counts traps")
    };
    let earlier_traps = traps(&mut adapter);
    let before = std::fs::read(log.path()).unwrap().len();
    // The breakpoint stays in the loop, where every wave passes it.
    (0..STEPS).for_each(|_| _ = adapter.step(1));
    let text = String::from_utf8_lossy(&std::fs::read(log.path()).unwrap()[before..]).into_owned();
    let count = |part| text.matches(part).count();
    let (listings, listed) = (count("-thread-info") + count("-thread-list-ids"), count("target-id=\"AMDGPU Wave"));
    [count("mi: -> "), listings, listed + count("-stack-list-frames"), traps(&mut adapter) - earlier_traps]
        .map(|all| all as f64 / STEPS as f64)
}

pub fn measure() {
    let (few, many) = (per_step(100), per_step(10_000));
    for (kind, name) in COUNTED.into_iter().enumerate() {
        let (own, beside) = (many[kind].to_string(), format!("100 waves: {}", few[kind]));
        let work = format!("ROCgdb stand-in, 10,000 waves: {name} per step");
        let ratio = if many[kind] == few[kind] { 1.0 } else { many[kind] / few[kind] };
        report::row(&work, &own, &beside, ratio, Target::AtMost(1.0));
    }
}
