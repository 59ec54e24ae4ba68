//! From a sanitizer's report to the guilty lane.

mod browse;
mod command;
mod environment;
mod external;
mod host;
mod replay;
mod rocm;
mod triage;

use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Waits for a finding's stop on a line, and returns its description.
#[track_caller]
fn finding_at(editor: &mut Editor, line: i64) -> String {
    let stop = editor.stopped();
    assert_eq!((stop["reason"].as_str(), editor.top().line), (Some("exception"), line), "{stop}");
    let thread = editor.thread;
    assert_eq!(editor.request("exceptionInfo", json!({"threadId": thread}))["description"], stop["description"]);
    stop["description"].as_str().unwrap().to_owned()
}

/// Waits for the end, and returns all that the console said.
fn console_at_end(editor: &mut Editor) -> String {
    editor.event("terminated");
    editor.output("console")
}

/// A shell script that stands in for a vendor's program.
pub fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// One of the parser's sample logs.
fn sample(name: &str) -> PathBuf {
    tools::repo_root().join("reports/tests/logs").join(name)
}

/// The public logs, which belong to others and are not in this repository.
fn labelled_logs() -> PathBuf {
    tools::shared().expect("GPUSAN_SHARED names the folder of the labelled logs").join("reports")
}
