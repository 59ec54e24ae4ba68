//! What stays as it is when the focus moves.

use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;

fn banner(editor: &mut Editor) -> String {
    let thread = editor.threads()[0].id;
    editor.request("exceptionInfo", json!({"threadId": thread}))["description"].as_str().unwrap().to_owned()
}

#[test]
fn the_banner_says_what_the_focused_lane_has_to_do_with_the_fault() {
    let mut editor = Rig::Dump.fault("bugs wild");
    editor.console("lane 4");
    assert_has(banner(&mut editor), "another lane that was active at the fault: warp (2,0,0)/1 lane 4");
    editor.console("lane 5");
    assert!(!banner(&mut editor).contains("left the fault"));
}

#[test]
fn a_lane_with_another_stack_is_shown_in_the_call_that_was_selected() {
    let mut editor = Rig::Dump.fault("numbers");
    let kernel = kernel_frame(&mut editor).id;
    editor.request("evaluate", json!({"expression": "lane 9", "context": "repl", "frameId": kernel}));
    let stack = editor.stack();
    let chosen = stack.iter().find(|frame| frame.raw["presentationHint"] != "subtle").unwrap();
    assert_eq!((&*stack[0].name, &*chosen.name), ("halt", "numbers"));
}

#[test]
fn lanes_that_have_returned_since_the_fault_are_not_said_to_call_from_their_new_line() {
    let lines = Rig::Dump.fault("streams").request("gpusan/lines", json!({}));
    let mark = |line: &serde_json::Value| format!("{}: {}", line["line"], line["text"].as_str().unwrap());
    let marks: Vec<_> = lines["lines"].as_array().unwrap().iter().map(mark).collect();
    assert_eq!(marks, ["10: lanes 0-31 at the fault, returned since", "19: lanes 0-31"]);
}
