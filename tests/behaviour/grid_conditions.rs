//! Conditions on large grids: no hit is missed or false, a slow one shows its progress, and a pause gets through.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;

and_on_intel!(while_running:
    each_wave_where_it_holds_stops_once,
    each_of_several_breakpoints_is_tested,
    a_slow_condition_shows_its_progress_and_can_be_paused_and_changed,
    what_has_no_value_is_neither_counted_nor_logged,
    each_iteration_is_a_hit,
    a_step_keeps_its_wave_and_the_other_hits,
);
on_every_gdb!(a_hosts_slow_condition_shows_its_progress_in_the_console);

pub const IN_LOOP: i64 = 13;
pub const AT_STORE: i64 = 14;

pub fn set_breakpoints(editor: &mut Editor, breakpoints: Value) {
    editor.request("setBreakpoints", json!({"source": {"path": kernel_source("crowd")}, "breakpoints": breakpoints}));
}

fn start(rig: Rig, blocks: usize, breakpoints: Value) -> Editor {
    let mut editor = rig.launch(&format!("crowd {blocks}"));
    set_breakpoints(&mut editor, breakpoints);
    editor.go();
    editor
}

/// The line and `i` of each stop until the program ends, sorted.
pub fn stops(editor: &mut Editor) -> Vec<(i64, i64)> {
    let mut found = Vec::new();
    while editor.take_events("exited").is_empty() {
        let Some(stop) = editor.try_event("stopped", Duration::from_millis(50)) else { continue };
        assert_eq!(stop["reason"], "breakpoint");
        editor.thread = stop["threadId"].as_i64().unwrap();
        found.push((editor.top().line, value(editor, "i").parse().unwrap()));
        editor.request("continue", json!({"threadId": stop["threadId"]}));
    }
    found.sort_unstable();
    found
}

fn each_wave_where_it_holds_stops_once(rig: Rig) {
    for condition in ["i % 1009 == 700", "slot == -1"] {
        let mut editor = start(rig, 48, json!([{"line": AT_STORE, "condition": condition}]));
        assert_eq!(stops(&mut editor), [700, 1709, 2718].map(|i| (AT_STORE, i)), "{condition}");
    }
}

fn each_of_several_breakpoints_is_tested(rig: Rig) {
    let wanted = json!([{"line": 11, "condition": "i > 1000"}, {"line": AT_STORE, "condition": "item 1500"}]);
    assert_eq!(stops(&mut start(rig, 30, wanted)), [(11, 1709), (AT_STORE, 1500)]);
}

fn each_iteration_is_a_hit(rig: Rig) {
    let mut editor = start(rig, 4, json!([{"line": IN_LOOP, "condition": "i == 131", "logMessage": "k is {k}"}]));
    editor.event("exited");
    let console = editor.output("console");
    let logged: Vec<_> = console.lines().filter_map(|line| Some(line.split_once(": k is ")?.1)).collect();
    assert_eq!(logged, ["0", "1", "2"]);
}

fn a_step_keeps_its_wave_and_the_other_hits(rig: Rig) {
    let mut editor = rig.tile_at(16, 161);
    editor.break_if(kernel_source("tile"), 19, "gid == 5");
    for line in [17, 18, 19] {
        if editor.step("next")["reason"] == "step" {
            assert_eq!((editor.top().line, value(&mut editor, "gid")), (line, "161".into()));
        }
    }
    assert_eq!(value(&mut editor, "gid"), "161");
}

fn a_slow_condition_shows_its_progress_and_can_be_paused_and_changed(rig: Rig) {
    let blocks = if rig.is_stand_in() { 20_000 } else { 100_000 };
    let mut editor = start(rig, blocks, json!([{"line": AT_STORE, "condition": "slot == -2"}]));
    let start = editor.event_where("progressStart", |event| event["title"] == "Testing `slot == -2` at crowd.cu:14");
    let is_of_it = |event: &Value| event["progressId"] == start["progressId"];
    let update = editor.event_where("progressUpdate", is_of_it);
    assert_has(update["message"].as_str().unwrap(), &format!(" of {blocks}, slot = "));
    assert!(update["percentage"].as_u64().unwrap() < 100);

    let thread = editor.threads()[0].id;
    editor.request("pause", json!({"threadId": thread}));
    assert_eq!(editor.stopped()["reason"], "pause");
    editor.event_where("progressEnd", is_of_it);
    assert!(focused_thread_name(&mut editor).starts_with(rig.word()));

    editor.resume("continue");
    set_breakpoints(&mut editor, json!([{"line": AT_STORE, "condition": "slot == -1"}]));
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(value(&mut editor, "i % 1009"), "700");
}

fn what_has_no_value_is_neither_counted_nor_logged(rig: Rig) {
    let condition = "i == 70 && 1 / (i - 70)";
    let wanted = json!([{"line": AT_STORE, "condition": condition, "hitCondition": "2", "logMessage": "it holds"}]);
    let mut editor = start(rig, 2, wanted);
    let said = format!("The condition `{condition}` cannot be evaluated in lane 6 of {}", rig.wave_of(70));
    assert_has(editor.stopped().to_string(), &said);
    assert_eq!(value(&mut editor, "i"), "70");
    let console = editor.output("console");
    assert_has(&console, &said);
    assert_has(&console, ", so it may not hold here: Division by zero");
    assert!(!console.contains("it holds"), "{console}");
}

#[test]
fn a_variable_that_the_debugger_misplaces_is_not_believed() {
    let mut editor = Rig::StandIn(&["LDS_AT_ZERO=1"]).launch("shapes");
    editor.break_if(kernel_source("shapes"), 24, "cells[0].id == 77");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_has(editor.output("console"), "so it may not hold here: `cells` is unreliable");
}

#[test]
fn a_variable_of_a_triton_kernel_is_not_believed() {
    // The stand-in runs C++, which here claims to come from a Python file.
    let folder = tempfile::tempdir().unwrap();
    let (script, kernel) = (folder.path().join("kernel.py"), folder.path().join("from_python.cu"));
    std::fs::write(&script, "import triton\ndef fill(out):\n    i = ...\n    store(out + i, i)\n").unwrap();
    let source = format!(
        "#line 2 {script:?}\nextern \"C\" __global__ void fill(int *out) {{\nint i = threadIdx.x;\nout[i] = i;\n}}\n\
         #line 6 {kernel:?}\nint main() {{ int *out; cudaMalloc(&out, 256); fill<<<1, 64>>>(out); cudaDeviceSynchronize(); }}\n"
    );
    std::fs::write(&kernel, source).unwrap();
    let program = rocgdb_stand_in::build_kernel(&kernel, folder.path());
    for condition in ["i == 5", "i == 500"] {
        let mut editor = Editor::vscode();
        editor.launch(json!({"program": program, "miDebuggerPath": tools::stand_in()}));
        editor.break_if(&script, 4, condition);
        editor.go();
        editor.stopped();
        assert_has(editor.output("console"), "so it may not hold here: `i`: Triton describes its variables wrongly");
    }
}

fn a_hosts_slow_condition_shows_its_progress_in_the_console(gdb: PathBuf) {
    let mut editor = Editor::new(Kind::Helix, gpusan_dap_tests::Client::start());
    editor.launch(json!({"program": tools::compile(host_source("long_loop.c"), &[]), "miDebuggerPath": gdb}));
    editor.break_if(host_source("long_loop.c"), 6, "i < 0");
    editor.go();
    let is_progress = |line: &str| line.starts_with("Testing `i < 0` at long_loop.c:6: i = ");
    editor.event_where("output", |event| event["output"].as_str().is_some_and(is_progress));
    editor.break_if(host_source("long_loop.c"), 6, "i % 100 == 0");
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(value(&mut editor, "i % 100"), "0");
}
