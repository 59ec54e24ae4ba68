//! Verdicts that cuda-gdb alone would get wrong.

mod conditions;
mod driver;
mod dumps;
mod live;
mod recording;

use gpusan_dap_tests::tools;
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

const OPTION: &str = "--make-errors-visible-at-exit";

fn kernels() -> PathBuf {
    tools::repo_root().join("tests/kernels/optimised")
}

fn triage() -> Command {
    let mut command = Command::new(tools::adapter());
    command.args(["triage", "--json"]).env("PATH", tools::search_path()).current_dir(kernels());
    command
}

/// The exit status and the report.
fn verdict(triage: &mut Command) -> (i32, Value) {
    let output = triage.output().unwrap();
    eprintln!("{}{}", String::from_utf8_lossy(&output.stderr), String::from_utf8_lossy(&output.stdout));
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn summary(report: &Value) -> &str {
    report["summary"].as_str().unwrap()
}
