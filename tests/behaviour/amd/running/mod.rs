//! Run control under ROCgdb, on its stand-in.

mod advance;
mod conditions;
mod runtime;
mod steps;
mod watchpoints;

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Deadline, Editor};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const ROCM_7: Rig = Rig::StandIn(&[]);
const ROCM_10: Rig = Rig::StandIn(&["ROCM=10.2"]);

/// A session's `logFile`.
struct Log(NamedTempFile);

impl Log {
    fn count(&self, part: &str) -> usize {
        String::from_utf8_lossy(&std::fs::read(&self.0).unwrap()).matches(part).count()
    }
}

fn launch_logged(rig: Rig, command: &str, mut more: Value) -> (Editor, Log) {
    let log = NamedTempFile::new().unwrap();
    more["logFile"] = json!(log.path());
    (rig.launch_in(Kind::VsCode, command, more), Log(log))
}

/// Runs `detour.cu` to a line, and leaves it with no breakpoint.
fn detour_at(rig: Rig, mode: &str, line: i64, more: Value) -> (Editor, Log) {
    let (mut editor, log) = launch_logged(rig, &format!("detour {mode}"), more);
    editor.break_at(kernel_source("detour"), &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor.break_at(kernel_source("detour"), &[]);
    (editor, log)
}

fn until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Deadline::start();
    while !has_happened() {
        deadline.check(what);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

fn pause(editor: &mut Editor) -> Value {
    let thread = editor.thread;
    editor.request("pause", json!({"threadId": thread}));
    editor.stopped()
}

fn locking(editor: &mut Editor) -> String {
    editor.console("-exec -gdb-show scheduler-locking")
}

fn run_to_the_end(editor: &mut Editor) {
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 0);
}
