//! `restart`, as each editor sends it.

use crate::processes::{Owned, assert_end_promptly, descendants};
use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;

#[test]
fn breakpoints_survive_and_the_old_run_is_gone() {
    let keys = doing("tick", json!({}));
    for (editor, arguments) in
        [(Editor::vscode(), json!({"arguments": keys})), (Editor::helix(), keys.clone()), (Editor::neovim(), json!({}))]
    {
        let mut editor = stopped_at(editor, "tick", keys.clone());
        editor.step("continue");
        let old = editor.top();
        assert_eq!(editor.watch(&old, "ticks").value, "1");
        let before = descendants(editor.pid());
        editor.request("restart", arguments);
        assert_end_promptly(&before, || {});
        assert_stops_at(&mut editor, "tick");
        let top = editor.top();
        assert_eq!(editor.watch(&top, "ticks").value, "0");
        assert!(editor.try_watch(&old, "ticks").is_err());
        assert!(editor.take_events("terminated").is_empty());
    }
}

#[test]
fn a_restart_takes_the_new_configuration_even_after_the_end() {
    for no_debug in [false, true] {
        let mut editor = start(Editor::helix(), doing("tick", json!({"noDebug": no_debug})));
        editor.request("restart", doing("", json!({"noDebug": no_debug})));
        assert_eq!(exit_code(&mut editor), 42);
        editor.request("restart", doing("imitate", json!({"noDebug": no_debug})));
        assert_eq!(exit_code(&mut editor), 3);
    }
}

#[test]
fn restarts_leave_no_files_open() {
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", json!({})));
    let open_files = |editor: &Editor| std::fs::read_dir(format!("/proc/{}/fd", editor.pid())).unwrap().count();
    let before = open_files(&editor);
    for _ in 0..3 {
        editor.request("restart", json!({}));
        editor.stopped();
    }
    eventually("the old runs' files are closed", || open_files(&editor) <= before);
}

#[test]
fn an_attached_process_is_attached_to_again() {
    let process = Owned::ticking();
    let mut editor = stopped_at(Editor::vscode(), "tick", json!({"processId": process.id()}));
    editor.request("restart", json!({}));
    assert_stops_at(&mut editor, "tick");
    assert_eq!([program_id(&mut editor), program_id(&mut editor)], [process.id(); 2]);
}

#[test]
fn a_restart_that_fails_ends_the_session() {
    let mut editor = start(Editor::vscode(), doing("tick", json!({})));
    let error = editor.try_request("restart", json!({"arguments": {"program": "/no/such/program"}})).unwrap_err();
    assert_has(&error, &["does not exist"]);
    editor.event("terminated");
    editor.disconnect();
}
