//! Configurations that were written for cppdbg or Nsight.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::json;

#[test]
fn the_stock_entry_of_vs_code_works_without_a_warning() {
    let stock = json!({
        "name": "(gdb) Launch", "type": "gpusan-gdb", "request": "launch", "program": subject(), "args": [],
        "stopAtEntry": false, "cwd": tools::repo_root(), "environment": [], "externalConsole": false, "MIMode": "gdb",
        "setupCommands": [
            {"description": "Pretty-printing", "text": "-enable-pretty-printing", "ignoreFailures": true},
            {"description": "Intel syntax", "text": "-gdb-set disassembly-flavor intel", "ignoreFailures": true},
            {"text": "-gdb-set no-such-setting on", "ignoreFailures": true},
        ],
        "preLaunchTask": "build", "__configurationTarget": 6, "__sessionId": "1",
    });
    let mut editor = stopped_at(Editor::vscode(), "chosen", stock);
    assert_eq!(editor.locals().named("answer").value, "42");
    assert_eq!(editor.output("console"), "");
    let process = editor.event("process");
    assert_eq!((&process["name"], &process["startMethod"]), (&json!(subject()), &json!("launch")));
    assert_eq!(std::fs::read_link(format!("/proc/{}/exe", process["systemProcessId"])).unwrap(), subject());
}

#[test]
fn an_entry_for_nsight_works_without_a_warning() {
    let nsight = json!({
        "name": "CUDA C++: Launch", "type": "gpusan-gdb", "request": "launch", "program": subject(), "args": "",
        "debuggerPath": tools::cuda_gdb(), "miDebuggerArgs": "-nx", "stopAtEntry": true, "verboseLogging": false,
        "initCommands": ["set $early = 7"], "sysroot": "/", "additionalSOLibSearchPath": "/a b;/c", "envFile": "",
    });
    let mut editor = start(Editor::vscode(), nsight);
    assert_eq!(editor.stopped()["reason"], "entry");
    assert_eq!(editor.output("console"), "");
    assert_eq!(editor.console("$early"), "7");
    assert_has(&editor.console("-exec show solib-search-path"), &["/a b:/c"]);
    assert_has(&editor.console("-exec show sysroot"), &["\"/\""]);
}

#[test]
fn each_unsupported_key_gets_one_warning() {
    let mut editor = start(Editor::vscode(), doing("", json!({"stopOnEntry": true, "visualizerFile": "a.natvis"})));
    exit_code(&mut editor);
    let console = editor.output("console");
    assert_eq!(console.lines().count(), 2, "{console}");
    assert_has(&console, &["Did you mean `stopAtEntry`?", "`visualizerFile` is not supported"]);
}

#[test]
fn custom_commands_take_the_place_of_loading() {
    let load = format!("-file-exec-and-symbols \"{}\"", subject().display());
    let keys = json!({"customLaunchSetupCommands": [{"text": load}, {"text": "set args imitate"}]});
    let mut editor = stopped_at(Editor::vscode(), "imitated", with(keys, json!({"launchCompleteCommand": "exec-run"})));
    assert_eq!(editor.output("stdout"), IMITATION);

    let started = |last| json!({"customLaunchSetupCommands": [load, "start"], "launchCompleteCommand": last});
    assert_eq!(exit_code(&mut start(Editor::vscode(), started("exec-continue"))), 42);
    let mut editor = start(Editor::vscode(), started("None"));
    editor.stopped();
    assert_eq!(editor.top().name, "main");
}

#[test]
fn both_conversations_can_be_logged_and_shown() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut editor = start(Editor::vscode(), doing("", json!({"logFile": log, "logging": {"engineLogging": true}})));
    exit_code(&mut editor);
    assert_has(&std::fs::read_to_string(log).unwrap(), &["-exec-run", "*stopped", "\"event\":\"exited\""]);
    await_output(&mut editor, "console", "*stopped");
    assert!(!editor.output("console").contains("configurationDone"));

    let mut editor = start(Editor::vscode(), doing("", json!({"trace": true})));
    await_output(&mut editor, "console", "\"event\":\"terminated\"");
    assert!(editor.output("console").lines().count() < 20 && !editor.output("console").contains("-exec-run"));
}
