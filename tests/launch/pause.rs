//! Pause stops the program or says why not, whatever has been done to SIGINT, and the program can then go on.

use crate::gdbserver::Server;
use crate::processes::{Owned, assert_runs_free};
use crate::rig::*;
use crate::sshd::Sshd;
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::io::BufRead;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

fn deaf_source() -> PathBuf {
    tools::repo_root().join("tests/programs/launch/deaf.c")
}

fn deaf() -> PathBuf {
    tools::compile(deaf_source(), &[])
}

fn tick_line() -> i64 {
    std::fs::read_to_string(deaf_source()).unwrap().lines().position(|line| line.ends_with("// tick")).unwrap() as i64
        + 1
}

fn running(way: &str, more: Value) -> Editor {
    let mut editor = start(Editor::vscode(), with(json!({"program": deaf(), "args": [way]}), more));
    await_output(&mut editor, "stdout", "ready");
    editor
}

/// No stop is left over from a pause, and the program never gets the signal.
#[track_caller]
fn assert_pauses_and_goes_on(editor: &mut Editor) {
    pause(editor);
    editor.resume("continue");
    assert_eq!(editor.try_event("stopped", Duration::from_millis(300)), None);
    pause(editor);
    editor.console("is_done = 1");
    editor.resume("continue");
    assert_eq!(exit_code(editor), 0);
    assert!(editor.take_events("stopped").is_empty());
}

#[test]
fn a_program_that_keeps_sigint_from_the_debugger_is_paused() {
    for gdb in both_gdbs() {
        for way in ["block", "ignore", "sigwait", "signalfd"] {
            assert_pauses_and_goes_on(&mut running(way, json!({"miDebuggerPath": gdb})));
        }
    }
}

#[test]
fn the_users_handling_of_sigint_neither_stops_a_pause_nor_ends_the_program() {
    for handling in ["SIGINT nostop", "SIGINT nostop noprint pass", "SIGINT stop pass", "all nostop noprint pass"] {
        for gdb in [tools::gdb(), tools::cuda_gdb()] {
            let keys = json!({"miDebuggerPath": gdb, "setupCommands": [format!("handle {handling}")]});
            assert_pauses_and_goes_on(&mut running("plain", keys));
        }
    }
    let mut editor = running("plain", json!({}));
    pause(&mut editor);
    editor.console("-exec handle SIGINT nostop pass");
    editor.console("-exec continue");
    assert_pauses_and_goes_on(&mut editor);
}

#[test]
fn a_debugger_behind_a_wrapper_that_stays_is_interrupted() {
    let folder = tempfile::tempdir().unwrap();
    let wrapper = script(folder.path(), "wrapper", &format!("'{}' \"$@\"; exit", tools::gdb().display()));
    let mut editor = running("plain", json!({"miDebuggerPath": wrapper}));
    for _ in 0..2 {
        pause(&mut editor);
        editor.console("-exec continue");
    }
    assert_pauses_and_goes_on(&mut editor);
}

#[test]
fn a_program_that_a_typed_command_runs_is_paused() {
    for (way, command) in [("sigwait", "continue"), ("plain", "-exec-continue"), ("plain", "continue &")] {
        let mut editor = running(way, json!({}));
        pause(&mut editor);
        editor.console(&format!("-exec {command}"));
        assert_pauses_and_goes_on(&mut editor);
    }
}

#[test]
fn a_breakpoint_can_be_set_where_that_needs_an_interrupt() {
    let mut editor = running("signalfd", json!({"miDebuggerPath": tools::cuda_gdb()}));
    assert_eq!(editor.break_at(deaf_source(), &[tick_line()])[0]["verified"], true);
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor.break_at(deaf_source(), &[]);
    editor.resume("continue");
    assert_pauses_and_goes_on(&mut editor);
}

#[test]
fn an_attached_process_is_paused_and_left_running() {
    let mut process = Owned(Command::new(deaf()).arg("signalfd").stdout(Stdio::piped()).spawn().unwrap());
    std::io::BufReader::new(process.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let mut editor = start(Editor::vscode(), json!({"processId": process.id()}));
    pause(&mut editor);
    editor.disconnect();
    assert_runs_free(process.id());
}

#[test]
fn a_program_behind_a_transport_is_paused() {
    let sshd = Sshd::start();
    assert_pauses_and_goes_on(&mut running("sigwait", sshd.keys("user", &tools::gdb())));
}

#[test]
fn the_ranks_of_a_job_are_paused() {
    let mut editor = start(Editor::vscode(), crate::mpi::job("sigwait", json!({"program": deaf()})));
    eventually("all ranks are ready", || editor.output("stdout").matches("ready").count() == 4);
    for _ in 0..2 {
        pause(&mut editor);
        let places = editor.console("ranks");
        assert!(places.contains("stopped") && !places.contains("running") && !places.contains("exited"), "{places}");
        editor.resume("continue");
        assert_eq!(editor.try_event("stopped", Duration::from_millis(300)), None);
    }
}

#[test]
fn behind_a_server_the_user_is_told_why_there_is_no_pause() {
    let server = Server::running(&deaf(), "block");
    let mut editor = start(Editor::vscode(), server.keys(json!({"program": deaf()})));
    eventually("the program is ready", || server.output().contains("ready"));
    let thread = editor.threads()[0].id;
    editor.request("pause", json!({"threadId": thread}));
    await_output(&mut editor, "console", "has not paused");
    assert_has(&editor.output("console"), &["block SIGINT", "gdbserver", "kill -STOP"]);

    let server = Server::running(&deaf(), "plain");
    let keys = json!({"program": deaf(), "setupCommands": ["handle SIGINT nostop noprint pass"]});
    let mut editor = start(Editor::vscode(), server.keys(keys));
    let thread = editor.threads()[0].id;
    assert_has(&editor.try_request("pause", json!({"threadId": thread})).unwrap_err(), &["`handle SIGINT`"]);
}
