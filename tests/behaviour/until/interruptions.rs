//! The ways in which `until` ends before its goal.

use super::{in_kernel, in_kernel_with, line, until};
use crate::rig::{Rig, assert_has, kernel_source, value};
use gpusan_dap_tests::Editor;
use gpusan_dap_tests::editor::Kind;
use serde_json::{Value, json};

while_running!(cancel_and_pause_end_it_where_it_has_come_to, a_fault_ends_it_and_can_be_stepped_back_from);

/// Returns the request's number, and its first report of progress.
fn start_endless_walk(editor: &mut Editor) -> (i64, Value) {
    let arguments = json!({"expression": "until nan", "context": "repl", "frameId": editor.top().id});
    let request = editor.send("evaluate", arguments);
    let start = editor.event_where("progressStart", |start| start["requestId"] == request);
    assert_eq!(start["cancellable"], true);
    let is_in_loop = |update: &Value| update["message"].as_str().unwrap().ends_with(&format!(":{}", line("counting")));
    (
        request,
        editor
            .event_where("progressUpdate", |update| update["progressId"] == start["progressId"] && is_in_loop(update)),
    )
}

fn cancel_and_pause_end_it_where_it_has_come_to(rig: Rig) {
    let mut editor = in_kernel(rig, "endless");
    let wave = editor.thread;
    let (request, progress) = start_endless_walk(&mut editor);
    assert_has(progress["message"].as_str().unwrap(), " steps, at nans.cu:");
    assert_has(editor.try_request("next", json!({"threadId": wave})).unwrap_err(), "running");
    editor.request("cancel", json!({"progressId": progress["progressId"]}));
    assert_eq!(editor.try_result(request), Err("cancelled".into()));
    assert_eq!((editor.stopped()["reason"].as_str(), editor.thread), (Some("pause"), wave));

    let (request, _) = start_endless_walk(&mut editor);
    editor.request("pause", json!({"threadId": wave}));
    assert_has(editor.try_result(request).unwrap()["result"].as_str().unwrap(), "`until` was cancelled. No new NaN");
    assert_eq!((editor.stopped()["reason"].as_str(), editor.thread), (Some("pause"), wave));
    assert_ne!(value(&mut editor, "sum"), "0");
    assert_eq!(editor.step("next")["reason"], "step");
}

fn a_fault_ends_it_and_can_be_stepped_back_from(rig: Rig) {
    let mut editor = in_kernel(rig, "fault");
    assert_has(editor.console("until nan"), "A fault has stopped `until`");
    assert_eq!(editor.stopped()["reason"], "exception");
    assert_has(editor.try_console("until nan").unwrap_err(), "has faulted");
    editor.step("stepBack");
    assert_has(editor.console("lanes to"), "lane 3: 0x0");
    assert_eq!(editor.step("continue")["reason"], "exception");
}

#[test]
fn a_breakpoint_on_the_way_ends_it() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "call");
    editor.break_at(kernel_source("nans"), &[line("in a callee")]);
    assert_has(editor.console("until nan"), "A breakpoint has stopped `until`");
    assert_eq!((editor.stopped()["reason"].as_str(), editor.top().line), (Some("breakpoint"), line("in a callee")));
}

#[test]
fn an_ordinary_step_follows_its_lane_again_afterwards() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "branch");
    until(&mut editor, "y == 1");
    editor.console("lane 1");
    let lines = [(); 2].map(|()| (editor.step("next"), editor.top().line).1);
    assert_eq!(lines, [line("branch") + 2, line("on the other side") - 1]);
}

#[test]
fn helix_is_answered_at_once_and_told_after_the_stop() {
    let mut editor = in_kernel_with(Kind::Helix, Rig::StandIn(&[]), "branch");
    assert_has(until(&mut editor, "nan"), "Stepping until nan");
    let told = editor.event_where("output", |output| output["output"].as_str().unwrap().contains("a NaN in lane 7"));
    assert_eq!(told["output"].as_str().unwrap().lines().count(), 1);
    assert_eq!(editor.top().line, line("on the other side"));
}
