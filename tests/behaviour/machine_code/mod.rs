//! Faults that are explained from their machine code, on real dumps and recordings.

mod editor;
mod generated;
mod recorded;
mod triage;

use gpusan_dap_tests::tools;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

fn triage(dump: &Path, options: &[&str]) -> String {
    let mut command = Command::new(tools::adapter());
    command.arg("triage").args(options).arg("--debugger").arg(tools::cuda_gdb()).arg("--core").arg(dump);
    let sources = tools::repo_root().join("tests/kernels/optimised");
    let output = command.env("PATH", tools::search_path()).current_dir(sources).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn report(dump: &Path) -> Value {
    serde_json::from_str(&triage(dump, &["--json"])).unwrap()
}

fn optimised(name: &str) -> std::path::PathBuf {
    tools::core(&format!("optimised/{name}"))
}
