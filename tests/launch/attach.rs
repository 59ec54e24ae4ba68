//! Processes that were running already.

use crate::processes::{Owned, assert_end_promptly, assert_runs_free};
use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;

#[test]
fn a_process_goes_on_until_a_breakpoint() {
    let process = Owned::ticking();
    for gdb in both_gdbs() {
        let mut editor = Editor::vscode();
        editor.attach(json!({"processId": process.id().to_string(), "miDebuggerPath": gdb}));
        editor.break_at(source(), &[line("tick")]);
        editor.go();
        assert_stops_at(&mut editor, "tick");
        let event = editor.event("process");
        assert_eq!((&event["systemProcessId"], &event["startMethod"]), (&json!(process.id()), &json!("attach")));
        editor.break_at(source(), &[]);
        editor.resume("continue");
        pause(&mut editor);
        editor.disconnect();
        assert_runs_free(process.id());
    }
}

#[test]
fn a_launch_request_attaches_too_and_terminate_spares_the_process() {
    let process = Owned::ticking();
    let keys = json!({"program": subject(), "processId": process.id(), "stopAtConnect": true});
    let mut editor = start(Editor::helix(), keys);
    assert_eq!(editor.stopped()["reason"], "pause");
    assert!(editor.stack().iter().any(|frame| frame.name == "tick"));
    editor.request("terminate", json!({}));
    editor.event("terminated");
    assert_runs_free(process.id());
}

#[test]
fn disconnect_ends_the_process_if_asked_to() {
    for stays_stopped in [true, false] {
        let process = Owned::ticking();
        let mut editor = start(Editor::vscode(), json!({"processId": process.id(), "stopAtConnect": stays_stopped}));
        assert_end_promptly(&[process.id()], || _ = editor.request("disconnect", json!({"terminateDebuggee": true})));
    }
}

#[test]
fn a_process_that_cannot_be_attached_to_is_named() {
    assert_has(&refusal(json!({"processId": 99_999_999})), &["no process 99999999"]);
    assert_has(&refusal(json!({"processId": "${command:pickProcess}"})), &["`processId` must be a whole number"]);
    let process = Owned::ticking();
    let _first = start(Editor::vscode(), json!({"processId": process.id()}));
    assert_has(&refusal(json!({"processId": process.id()})), &["Cannot attach", "another debugger"]);
    let mut editor = Editor::vscode();
    let error = editor.try_attach(json!({"program": subject()})).and_then(|()| editor.try_go()).unwrap_err();
    assert_has(&error, &["`attach` needs `processId`"]);
}
