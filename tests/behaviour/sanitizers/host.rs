//! gcc's own sanitizers under real gdbs, live and replayed.

use super::{console_at_end, finding_at};
use crate::rig::{assert_has, host_source, value};
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::NamedTempFile;

on_every_gdb!(asan_stops_alive_in_the_users_frame, ubsan_stops_and_goes_on, tsan_stops_at_the_race);

pub fn build(sanitizer: &str) -> PathBuf {
    tools::compile(host_source("sanitized.c"), &["-w", "-pthread", &format!("-fsanitize={sanitizer}")])
}

pub fn run(program: &Path, arguments: &str, more: Value) -> Editor {
    let mut editor = launch(program, arguments, more);
    editor.go();
    editor
}

fn launch(program: &Path, arguments: &str, more: Value) -> Editor {
    let mut configuration =
        json!({"program": program, "args": arguments, "miDebuggerPath": tools::gdb(), "cwd": host_source("")});
    configuration.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let mut editor = Editor::vscode();
    editor.launch(configuration);
    editor
}

fn record(sanitizer: &str, fault: &str) -> NamedTempFile {
    let log = NamedTempFile::new().unwrap();
    // The sanitizers cannot start under some kernels' address randomisation.
    let mut command = Command::new("setarch");
    command.arg("-R").arg(build(sanitizer)).arg(fault).stderr(File::create(&log).unwrap()).status().unwrap();
    log
}

fn plain_program() -> PathBuf {
    tools::compile(host_source("sanitized.c"), &["-w", "-pthread"])
}

/// Runs a build that has no sanitizer to the finding of one that has.
fn replay(sanitizer: &str, fault: &str) -> (Editor, NamedTempFile) {
    let log = record(sanitizer, fault);
    (run(&plain_program(), fault, json!({"sanitizerReport": log.path()})), log)
}

fn asan_stops_alive_in_the_users_frame(gdb: PathBuf) {
    let mut editor = run(&build("address"), "loop", json!({"miDebuggerPath": gdb}));
    let description = finding_at(&mut editor, 12);
    assert_has(&description, "heap-buffer-overflow");
    assert_has(&description, "sanitized.c:36");
    assert_eq!(editor.locals().named("i").value, "8");
    assert_eq!(value(&mut editor, "cells[7]"), "7");
    assert_eq!(editor.stack()[1].name, "main");
    assert_has(editor.output("stdout"), "WRITE of size 4");
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 1);
}

fn ubsan_stops_and_goes_on(gdb: PathBuf) {
    let mut editor = run(&build("undefined"), "overflow", json!({"miDebuggerPath": gdb}));
    assert_has(finding_at(&mut editor, 20), "signed integer overflow");
    assert_eq!(editor.locals().named("left").value, "2147483647");
    assert_eq!((editor.step("next")["reason"].as_str(), editor.top().line), (Some("step"), 21));
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

fn tsan_stops_at_the_race(gdb: PathBuf) {
    let mut editor = run(&build("thread"), "race", json!({"miDebuggerPath": gdb}));
    assert_has(finding_at(&mut editor, 25), "data race");
    assert_eq!(editor.locals().named("step").value, "3");
}

#[test]
fn an_interceptor_is_not_the_top_frame_and_two_sanitizers_share_a_program() {
    let program = build("address,undefined");
    let mut editor = run(&program, "memset", json!({}));
    finding_at(&mut editor, 16);
    assert_eq!(editor.locals().named("size").value, "40");
    assert_has(finding_at(&mut run(&program, "overflow", json!({})), 20), "overflow");
}

#[test]
fn a_deep_stack_is_whole_without_the_sanitizers_frames_and_can_be_stepped_out_of() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("deep.c");
    let text = "int deep(int n, int x) {\nif (n) return deep(n - 1, x);\nreturn x + 1;\n}\nint main() { deep(60, 0x7fffffff); }\n";
    std::fs::write(&source, text).unwrap();
    let mut editor = run(&tools::compile(&source, &["-fsanitize=undefined"]), "", json!({}));
    finding_at(&mut editor, 3);
    let stack = editor.stack();
    assert_eq!((stack.len(), stack[61].name.as_str()), (62, "main"));
    assert_eq!(editor.watch(&stack[60], "n").value, "60");
    editor.step("stepOut");
    assert_eq!(value(&mut editor, "n"), "1");
}

#[test]
fn a_report_that_is_not_printed_here_still_stops() {
    let folder = tempfile::tempdir().unwrap();
    let to_file = format!("log_path={}/asan", folder.path().display());
    for (options, said) in [(to_file.as_str(), "heap-buffer-overflow"), ("print_summary=0", "AddressSanitizer")] {
        let mut editor = run(&build("address"), "loop", json!({"env": {"ASAN_OPTIONS": options}}));
        assert_has(finding_at(&mut editor, 12), said);
    }
}

#[test]
fn off_leaves_the_program_to_die() {
    let mut editor = run(&build("address"), "loop", json!({"sanitizer": "off"}));
    assert_eq!(editor.event("exited")["exitCode"], 1);
    assert!(!editor.output("console").contains("ASAN_OPTIONS"));
}

#[test]
fn a_log_replays_to_the_guilty_iteration() {
    let (mut editor, _log) = replay("address", "loop");
    assert_has(finding_at(&mut editor, 12), "`cells[i]` is at offset 32");
    assert_eq!(editor.locals().named("i").value, "8");

    let (mut editor, _log) = replay("address", "global");
    assert_has(finding_at(&mut editor, 31), "offset 16 from `table`");
    assert_eq!(editor.locals().named("n").value, "4");

    let (mut editor, _log) = replay("thread", "race");
    assert_has(finding_at(&mut editor, 25), "`*(int *)cell` is at offset 0");
}

#[test]
fn other_logs_replay_to_their_line_and_admit_that_it_is_the_first_hit() {
    for (sanitizer, fault, line) in [("address", "memset", 16), ("undefined", "overflow", 20)] {
        let (mut editor, _log) = replay(sanitizer, fault);
        assert_has(finding_at(&mut editor, line), "first hit. If the line runs again, a later hit may be the bad one");
    }
}

#[test]
fn an_instrumented_program_stops_before_the_access_and_again_at_the_report() {
    let log = record("address", "loop");
    let mut editor = run(&build("address"), "loop", json!({"sanitizerReport": log.path()}));
    assert_has(finding_at(&mut editor, 12), "Stopped before it");
    assert_eq!((editor.locals().named("i").value.as_str(), editor.output("stdout").as_str()), ("8", ""));
    editor.resume("continue");
    finding_at(&mut editor, 12);
    assert_has(editor.output("stdout"), "heap-buffer-overflow");
}

#[test]
fn the_users_breakpoint_on_the_findings_line_keeps_working() {
    let log = record("address", "loop");
    let mut editor = run(&plain_program(), "loop", json!({"sanitizerReport": log.path(), "stopAtEntry": true}));
    editor.stopped();
    editor.break_if(host_source("sanitized.c"), 12, "i % 8 == 0");
    assert_eq!(editor.step("continue")["reason"], "breakpoint");
    editor.resume("continue");
    finding_at(&mut editor, 12);
    assert_eq!(editor.locals().named("i").value, "8");
}

#[test]
fn no_finding_is_bound_in_a_file_that_fits_two() {
    let folder = tempfile::tempdir().unwrap();
    for copy in ["old", "new"].map(|name| folder.path().join(name)) {
        std::fs::create_dir(&copy).unwrap();
        std::fs::copy(host_source("sanitized.c"), copy.join("sanitized.c")).unwrap();
    }
    let log = folder.path().join("assembled.log");
    std::fs::write(&log, [20, 46].map(|line| format!("/far/sanitized.c:{line}:5: runtime error: overflow\n")).concat())
        .unwrap();
    let mut editor = run(&plain_program(), "overflow", json!({"sanitizerReport": log, "cwd": folder.path()}));
    assert_eq!(console_at_end(&mut editor).matches("equally").count(), 2);
}

#[test]
fn a_finding_that_is_never_reached_or_has_no_code_is_named() {
    let log = record("address", "loop");
    let mut editor = run(&plain_program(), "nothing", json!({"sanitizerReport": log.path()}));
    assert_has(console_at_end(&mut editor), "sanitized.c:12) was never reached");

    let mut editor =
        run(&tools::compile(host_source("intel_like.c"), &[]), "x", json!({"sanitizerReport": log.path()}));
    assert_has(console_at_end(&mut editor), "sanitized.c:12) could not be bound");
}
