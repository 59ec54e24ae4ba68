//! `until`, and Step Back.

mod attention;
mod goals;
mod host;
mod interruptions;
mod step_back;

use crate::rig::{Rig, kernel_source};
use gpusan_dap_tests::Editor;
use gpusan_dap_tests::editor::Kind;
use serde_json::json;

/// The line of `nans.cu` that ends in this comment.
fn line(comment: &str) -> i64 {
    let text = std::fs::read_to_string(kernel_source("nans")).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() as i64 + 1
}

/// At the start of one of the kernels of `nans.cu`, in its first work-item.
fn in_kernel(rig: Rig, kernel: &str) -> Editor {
    in_kernel_with(Kind::VsCode, rig, kernel)
}

fn in_kernel_with(kind: Kind, rig: Rig, kernel: &str) -> Editor {
    let mut editor = rig.launch_in(kind, &format!("nans {kernel}"), json!({}));
    editor.break_if(kernel_source("nans"), line(kernel), "item 0");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor.take_events("stopped");
    editor
}

/// The reply, once the stop that follows it has come.
fn until(editor: &mut Editor, goal: &str) -> String {
    let reply = editor.console(&format!("until {goal}"));
    editor.stopped();
    reply
}

/// Runs `until`, which must find its goal on the line with this comment.
#[track_caller]
fn assert_finds(editor: &mut Editor, goal: &str, comment: &str, finding: &str) -> String {
    let reply = until(editor, goal);
    assert!(reply.starts_with(&format!("nans.cu:{} made {finding}", line(comment))), "{reply}");
    assert_eq!(editor.top().line, line(comment));
    reply
}
