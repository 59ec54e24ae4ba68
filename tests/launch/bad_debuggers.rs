//! Debuggers that are missing, die or hang, and ones that only seem to.

use crate::processes::{assert_end_promptly, parent, signal};
use crate::rig::*;
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::time::Duration;

/// Longer than the adapter waits for a debugger that does nothing.
const LONG: u64 = 14;

#[test]
fn a_debugger_that_does_not_start_is_named_with_its_last_words() {
    let folder = tempfile::tempdir().unwrap();
    let broken = script(folder.path(), "broken", "echo 'libpython3.8.so: not found' >&2; exit 127");
    let refused = |keys| refusal(doing("", keys));
    assert_has(&refused(json!({"miDebuggerPath": "/no/such/gdb"})), &["/no/such/gdb", "`miDebuggerPath`"]);
    assert_has(&refused(json!({"miDebuggerPath": broken})), &[broken.to_str().unwrap(), "127", "libpython3.8.so"]);
    assert_has(&refused(json!({"miDebuggerArgs": "--no-such-option"})), &["ended", "--no-such-option"]);
}

#[test]
fn a_debugger_that_never_speaks_fails_the_launch() {
    let folder = tempfile::tempdir().unwrap();
    let mute = script(folder.path(), "mute", "echo 'waiting for a licence' >&2; exec sleep 100");
    let error = refusal(doing("", json!({"miDebuggerPath": mute})));
    assert_has(&error, &[mute.to_str().unwrap(), "has not answered", "waiting for a licence"]);
}

#[test]
fn a_crash_answers_the_open_requests_and_ends_the_session() {
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", json!({})));
    let (program, top) = (program_id(&mut editor), editor.top());
    let debugger = parent(program);
    signal(debugger, "STOP");
    let open =
        ["ticks", "ticks + 1"].map(|text| editor.send("evaluate", json!({"expression": text, "frameId": top.id})));
    assert_end_promptly(&[program], || signal(debugger, "KILL"));
    assert!(open.into_iter().all(|seq| editor.try_result(seq).is_err()));
    editor.event("terminated");
    assert_has(&editor.output("console"), &["The debugger", "SIGKILL"]);
    editor.disconnect();
}

#[test]
fn a_hang_fails_requests_until_the_debugger_comes_back() {
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", json!({})));
    let (debugger, top) = (parent(program_id(&mut editor)), editor.top());
    signal(debugger, "STOP");
    let open = [("watch", "ticks"), ("repl", "-exec info frame"), ("watch", "ticks + 1")].map(|(context, text)| {
        editor.send("evaluate", json!({"expression": text, "frameId": top.id, "context": context}))
    });
    for seq in open {
        assert_has(&editor.try_result(seq).unwrap_err(), &["has not answered"]);
    }
    signal(debugger, "CONT");
    eventually("the debugger is back", || editor.try_watch(&top, "ticks + 2").is_ok_and(|row| row.value == "2"));
    assert_eq!(editor.step("continue")["reason"], "breakpoint");
}

#[test]
fn a_debugger_that_works_in_silence_is_not_hung() {
    let folder = tempfile::tempdir().unwrap();
    let work = format!("for second in $(seq {LONG}); do head -c 9 /dev/zero >/dev/null; sleep 1; done");
    let slow = script(folder.path(), "slow", &format!("{work}; exec '{}' \"$@\"", tools::gdb().display()));
    assert_eq!(exit_code(&mut start(Editor::vscode(), doing("", json!({"miDebuggerPath": slow})))), 42);
}

#[test]
fn a_debugger_that_runs_the_users_command_is_not_hung() {
    let mut editor = stopped_at(Editor::vscode(), "tick", doing("tick", json!({})));
    editor.break_at(source(), &[]);
    editor.console("-exec continue");
    // gdb reads this only when the program has stopped.
    let queued = editor.send("setFunctionBreakpoints", json!({"breakpoints": [{"name": "greet"}]}));
    std::thread::sleep(Duration::from_secs(LONG));
    signal(program_id(&mut editor), "INT");
    assert_eq!(editor.try_result(queued).unwrap()["breakpoints"][0]["verified"], true);
    assert!(!editor.output("console").contains("has not answered"));
}
