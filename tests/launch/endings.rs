//! However a session ends, it leaves only what was there before it.

use crate::processes::*;
use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;

pub const ENDINGS: [fn(&mut Editor); 4] = [
    |editor| editor.disconnect(),
    |editor| editor.close_stdin(),
    |editor| signal(editor.pid(), "TERM"),
    |editor| signal(editor.pid(), "KILL"),
];

/// Each ending must take the adapter and all below it.
fn assert_each_ending_is_clean(begin: impl Fn() -> Editor) {
    for end in ENDINGS {
        let mut editor = begin();
        let all = [descendants(editor.pid()), vec![editor.pid()]].concat();
        assert!(all.len() > 1);
        assert_end_promptly(&all, || end(&mut editor));
    }
}

fn ticking(more: serde_json::Value) -> Editor {
    let mut editor = start(Editor::vscode(), doing("tick", more));
    await_output(&mut editor, "stdout", ".");
    editor
}

#[test]
fn a_running_program_ends() {
    assert_each_ending_is_clean(|| ticking(json!({})));
}

#[test]
fn a_stopped_program_ends() {
    assert_each_ending_is_clean(|| stopped_at(Editor::vscode(), "tick", doing("tick", json!({}))));
}

#[test]
fn a_program_with_no_debugger_ends() {
    assert_each_ending_is_clean(|| ticking(json!({"noDebug": true})));
}

#[test]
fn a_program_ends_while_the_users_command_runs_it() {
    assert_each_ending_is_clean(|| {
        let mut editor = ticking(json!({}));
        pause(&mut editor);
        editor.console("-exec continue");
        editor
    });
}

#[test]
fn a_hung_debugger_ends_with_its_program() {
    assert_each_ending_is_clean(|| {
        let mut editor = ticking(json!({}));
        signal(parent(program_id(&mut editor)), "STOP");
        editor.send("pause", json!({"threadId": 1}));
        editor
    });
}

#[test]
fn a_slow_launch_ends() {
    let folder = tempfile::tempdir().unwrap();
    let deaf = script(folder.path(), "deaf", "trap '' TERM; echo starting >&2; sleep 100");
    for keys in [
        json!({"miDebuggerPath": deaf}),
        json!({"setupCommands": ["shell sleep 100"]}),
        json!({"pipeTransport": {"pipeProgram": deaf}}),
    ] {
        assert_each_ending_is_clean(|| {
            let mut editor = Editor::vscode();
            editor.launch(doing("", keys.clone()));
            let is_sleep = |pid: &u32| std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"sleep\n");
            eventually("the launch is stuck", || descendants(editor.pid()).iter().any(is_sleep));
            editor
        });
    }
}

#[test]
fn a_launch_that_is_given_up_is_answered() {
    for command in ["terminate", "disconnect", "cancel"] {
        let mut editor = Editor::vscode();
        let launch = editor.send("launch", doing("", json!({"setupCommands": ["shell sleep 100"]})));
        let queued = editor.send("threads", json!({}));
        eventually("the debugger has started", || !descendants(editor.pid()).is_empty());
        assert_end_promptly(&descendants(editor.pid()), || _ = editor.request(command, json!({"requestId": launch})));
        assert_eq!(editor.try_result(launch), Err("cancelled".into()));
        editor.response(queued);
    }
}

#[test]
fn an_attached_process_runs_on_without_its_breakpoints() {
    let process = Owned::ticking();
    for gdb in both_gdbs() {
        for (end, condition) in ENDINGS.into_iter().flat_map(|end| [(end, "1"), (end, "ticks < 0")]) {
            let mut editor = Editor::vscode();
            editor.attach(json!({"processId": process.id(), "miDebuggerPath": gdb}));
            editor.break_if(source(), line("tick"), condition);
            editor.go();
            if condition == "1" {
                editor.stopped();
            }
            assert_end_promptly(&descendants(editor.pid()), || end(&mut editor));
            assert_runs_free(process.id());
        }
    }
}

#[test]
fn a_launched_program_can_be_left_running() {
    let mut editor = ticking(json!({}));
    let program = program_id(&mut editor);
    editor.request("disconnect", json!({"terminateDebuggee": false}));
    editor.wait_exit(gpusan_dap_tests::TIMEOUT);
    assert_runs_free(program);
    signal(program, "KILL");
}

#[test]
fn terminate_ends_the_program_and_the_session_can_still_disconnect() {
    let mut editor = ticking(json!({}));
    assert_end_promptly(&descendants(editor.pid()), || _ = editor.request("terminate", json!({})));
    editor.event("terminated");
    editor.request("disconnect", json!({"terminateDebuggee": false}));
}
