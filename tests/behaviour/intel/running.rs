//! Hardware threads that are idle or used again, steps, and reports.

use super::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Deadline, Rows};
use serde_json::json;

#[test]
fn thousands_of_idle_threads_are_not_listed() {
    let mut editor = rows_at(Rig::Intel(&["HARDWARE_THREADS=4096"]), 13, "0");
    for _ in 0..2 {
        let threads = editor.threads();
        assert_eq!(sub_groups(&mut editor).len(), 16);
        assert!(threads[16..].iter().all(|host| host.name.starts_with("rows ")) && threads.len() < 20, "{threads:?}");
        editor.step("next");
    }
    assert_has(editor.try_console("-exec thread 2.4000").unwrap_err(), "idle hardware thread");
    assert_eq!(value(&mut editor, "rank"), "0");
    assert_eq!(editor.take_events("continued").len(), 0);
    assert_eq!(editor.output("console").matches("never run on Intel hardware").count(), 1);
}

#[test]
fn a_hardware_thread_gets_a_new_id_with_each_work_group() {
    let mut editor = Rig::Intel(&["SIMD_WIDTH=32", "RESIDENT_WAVES=1"]).launch("rows");
    editor.break_at(kernel_source("rows"), &[13]);
    editor.go();
    editor.stopped();
    let (old, old_name) = (editor.thread, focused_thread_name(&mut editor));
    editor.step("continue");
    assert_eq!(focused_thread_name(&mut editor), old_name.replace("(0,0,0)", "(1,0,0)"), "it has the same #N");
    assert_ne!(editor.thread, old);
    assert_eq!(value(&mut editor, "column"), "8");
    assert_eq!(editor.stack_of(old)[0].name, "<That sub-group has ended>");
}

#[test]
fn a_step_off_the_end_does_not_go_on_in_the_next_work_group() {
    let mut editor = rows_at(Rig::Intel(&["SIMD_WIDTH=32", "RESIDENT_WAVES=1"]), 17, "0");
    let stepped = editor.thread;
    assert!((0..3).any(|_| editor.step("next")["threadId"] != stepped));
    assert_has(editor.output("console"), "The sub-group that was stepped has ended");
}

#[test]
fn a_step_holds_the_other_sub_groups() {
    let mut editor = rows_at(SIMD_16, 11, "0");
    editor.break_at(kernel_source("rows"), &[12]);
    let others = sub_groups(&mut editor).split_off(1);
    editor.step("next");
    editor.step("next");
    assert_eq!(editor.top().line, 13);
    assert_eq!(sub_groups(&mut editor)[1..], others);
    editor.step("continue");
    assert_eq!(editor.top().line, 12, "they are free again");
}

#[test]
fn a_step_over_a_call_with_a_barrier_lets_the_others_come() {
    let mut editor = rows_at(SIMD_16, 12, "3,1");
    editor.break_at(kernel_source("rows"), &[]);
    let stepped = editor.thread;
    for line in [13, 14, 15] {
        let stop = editor.step("next");
        assert_eq!((&stop["reason"], &stop["threadId"], editor.top().line), (&json!("step"), &json!(stepped), line));
    }
    assert_eq!([value(&mut editor, "rank"), value(&mut editor, "cells[31]")], ["11", "307"]);
}

#[test]
fn a_step_passes_over_the_other_side_of_a_branch() {
    let mut editor = SIMD_16.tile_at(19, 130);
    editor.step("next");
    assert_eq!((editor.top().line, value(&mut editor, "gid")), (22, "130".into()));
}

#[test]
fn a_pause_that_finds_its_thread_idle_goes_to_a_sub_group_at_work() {
    let (source, log) = (kernel_source("straggler"), tempfile::NamedTempFile::new().unwrap());
    let mut editor = SIMD_16.launch_in(Kind::VsCode, "straggler", json!({"logFile": log.path()}));
    editor.break_if(&source, 3, "item 0");
    editor.go();
    editor.stopped();
    let idle_stops = || std::fs::read_to_string(log.path()).unwrap().matches("*stopped,reason=\"unavailable\"").count();
    let pause = |editor: &mut Editor| {
        let thread = editor.thread;
        editor.request("pause", json!({"threadId": thread}));
        assert_eq!(editor.stopped()["reason"], "pause");
    };
    let deadline = Deadline::start();
    while sub_groups(&mut editor).len() > 1 {
        deadline.check("only one sub-group is left");
        editor.resume("continue");
        pause(&mut editor);
    }
    assert_eq!((value(&mut editor, "group"), idle_stops()), ("3".into(), 1));

    editor.resume("continue");
    assert_eq!(editor.break_at(&source, &[13])[0]["verified"], true, "this interrupts too, unseen");
    pause(&mut editor);
    assert_eq!((value(&mut editor, "group"), idle_stops()), ("3".into(), 3));
    assert_eq!(editor.take_events("stopped").len(), 0);
}

/// The source is C++ under another name: this shows only that no condition in C is sent.
#[test]
fn a_work_item_in_a_fortran_file_is_found_without_a_condition() {
    let folder = tempfile::tempdir().unwrap();
    let (source, log) = (folder.path().join("rows.F90"), folder.path().join("log"));
    std::fs::copy(kernel_source("rows"), &source).unwrap();
    let program = rocgdb_stand_in::build_kernel(&source, folder.path());
    let mut editor = SIMD_16.launch_in(Kind::VsCode, "rows", json!({"program": program, "logFile": log}));
    editor.break_if(&source, 13, "item 12,5");
    editor.go();
    editor.stopped();
    assert_eq!([value(&mut editor, "column"), value(&mut editor, "row")], ["12", "5"]);
    assert!(!std::fs::read_to_string(log).unwrap().contains("$_workitem_global_id["));
}

/// The log is assembled. Its run had other work-groups, so only its GID fits this one.
#[test]
fn a_report_is_replayed_to_its_global_id() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let text = "====ERROR: DeviceSanitizer: out-of-bounds-access on Device USM (0xff00)\n\
                WRITE of size 4 at kernel <typeinfo name for mirror> LID(12, 1, 0) GID(12, 5, 0)\n  #0 mirror /far/rows.cu:17\n";
    std::fs::write(&log, text).unwrap();
    for rig in [Rig::Intel(&["SIMD_WIDTH=8"]), Rig::Intel(&["BEFORE_2025=1", "RESIDENT_WAVES=4"])] {
        let (mut editor, stop) = rig.fault_with("rows wrong", json!({"sanitizerReport": log.path()}));
        let place = format!("sub-group (1,1,0)/{}", 12 / rig.width());
        assert_has(stop["description"].as_str().unwrap(), &format!("Stopped before it, at rows.cu:17, in {place}"));
        assert_eq!(["column", "row", "at"].map(|name| value(&mut editor, name)), ["12", "5", "256"]);
        let top = editor.top();
        assert_eq!(editor.scope(&top, "Dispatch").named("global id").value, "(12,5,0)");
    }
}

#[test]
fn a_condition_that_is_set_at_a_host_stop_holds_in_the_kernel() {
    for condition in ["tid == 33 && sum == 0 && out != 0", "item 33"] {
        let (mut editor, source) = (SIMD_16.launch("detour none"), kernel_source("detour"));
        editor.break_at(&source, &[26]);
        editor.go();
        editor.stopped();
        assert_eq!(editor.break_if(&source, 14, condition)["verified"], true, "{condition}");
        editor.step("continue");
        assert_eq!((editor.top().line, value(&mut editor, "tid")), (14, "33".into()), "{condition}");
    }
}

#[test]
fn a_step_in_a_kernel_leaves_the_hosts_conditions_alone() {
    let (source, log) = (kernel_source("tile"), tempfile::NamedTempFile::new().unwrap());
    let mut editor = SIMD_16.launch_in(Kind::VsCode, "tile", json!({"logFile": log.path()}));
    let wanted = json!([{"line": 17}, {"line": 35, "condition": "blocks == 4"}]);
    editor.request("setBreakpoints", json!({"source": {"path": source}, "breakpoints": wanted}));
    editor.go();
    editor.stopped();
    let times_set = || {
        let text = std::fs::read_to_string(log.path()).unwrap();
        text.lines().filter(|line| line.contains("-break-condition") && line.contains("blocks")).count()
    };
    let before = times_set();
    // At a barrier the other sub-groups run, and breakpoints are guarded.
    editor.step("next");
    assert_eq!((editor.top().line, before, times_set()), (18, 1, 1));
    editor.console("leave");
    editor.stopped();
    assert_eq!(editor.top().line, 35);
}
