//! Hit counts, logpoints, and breakpoints on data, instructions and exceptions.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

on_every_gdb!(
    a_template_has_one_breakpoint_and_two_hits,
    a_hit_count_picks_the_pass,
    a_logpoint_prints_and_lets_a_step_finish,
    a_data_breakpoint_stops_at_the_write,
    a_data_breakpoint_too_many_is_not_verified,
    exception_filters_stop_at_throw_and_catch,
    a_breakpoint_added_while_running_binds_without_a_stop,
);
and_on_intel!(
    while_running:
    a_logpoint_gives_a_line_per_wave,
    a_hit_count_counts_waves,
    a_crowded_breakpoint_is_left_in_one_action,
    break_on_launch_stops_at_the_kernels_entry,
);

fn set_one(editor: &mut Editor, source: &Path, breakpoint: Value) -> Value {
    editor.request("setBreakpoints", json!({"source": {"path": source}, "breakpoints": [breakpoint]}))["breakpoints"][0]
        .clone()
}

fn objects(gdb: &Path) -> (Editor, PathBuf) {
    (launch_on_host("objects.cpp", gdb, json!({})), host_source("objects.cpp"))
}

fn a_template_has_one_breakpoint_and_two_hits(gdb: PathBuf) {
    let (mut editor, source) = objects(&gdb);
    let ids = json!([editor.break_at(source, &[13])[0]["id"]]);
    editor.go();
    assert_eq!(editor.stopped()["hitBreakpointIds"], ids);
    let first = editor.top().name;
    assert_eq!(editor.step("continue")["hitBreakpointIds"], ids);
    assert_eq!([first, editor.top().name], ["twice<int>", "twice<double>"]);
}

fn a_hit_count_picks_the_pass(gdb: PathBuf) {
    let (mut editor, source) = objects(&gdb);
    let wrong = set_one(&mut editor, &source, json!({"line": 18, "hitCondition": "often"}));
    assert_eq!((&wrong["verified"], &wrong["line"]), (&json!(false), &json!(18)));
    set_one(&mut editor, &source, json!({"line": 18, "hitCondition": "% 2", "condition": "i > 0"}));
    editor.go();
    editor.stopped();
    assert_eq!(value(&mut editor, "i"), "2");
    editor.step("continue");
    assert_eq!(value(&mut editor, "i"), "4");
}

fn a_logpoint_prints_and_lets_a_step_finish(gdb: PathBuf) {
    let (mut editor, source) = objects(&gdb);
    let breakpoints =
        json!([{"line": 30}, {"line": 18, "logMessage": r"\{i\} is {i}, 100%s {nothing}", "condition": "i >= 4"}]);
    editor.request("setBreakpoints", json!({"source": {"path": source}, "breakpoints": breakpoints}));
    editor.go();
    editor.stopped();
    assert_eq!(editor.step("next")["reason"], "step");
    assert_eq!((editor.top().line, value(&mut editor, "sum")), (31, "15".into()));
    let unknown = "<No symbol \"nothing\" in current context.>";
    assert_has(editor.output("console"), &format!("{{i}} is 4, 100%s {unknown}\n{{i}} is 5, 100%s {unknown}\n"));
}

fn a_data_breakpoint_stops_at_the_write(gdb: PathBuf) {
    let (mut editor, source) = objects(&gdb);
    editor.break_at(source, &[28]);
    editor.go();
    editor.stopped();
    let part = editor.locals().named("part").reference;
    let member = editor.request("dataBreakpointInfo", json!({"variablesReference": part, "name": "whole"}));
    let global = editor.request("dataBreakpointInfo", json!({"name": "counter"}));
    assert_eq!(editor.request("dataBreakpointInfo", json!({"name": "1 + 1"}))["dataId"], Value::Null);
    let set = editor.request("setDataBreakpoints", json!({"breakpoints": [{"dataId": member["dataId"]}, {"dataId": global["dataId"], "condition": "counter > 5"}]}));
    for (breakpoint, change) in set["breakpoints"].as_array().unwrap().iter().zip([" to 5.", "from 3 to 6."]) {
        let stop = editor.step("continue");
        assert_eq!(
            (&stop["reason"], &stop["hitBreakpointIds"][0], &breakpoint["verified"]),
            (&json!("data breakpoint"), &breakpoint["id"], &json!(true))
        );
        assert_has(stop["description"].as_str().unwrap(), change);
    }
}

fn a_data_breakpoint_too_many_is_not_verified(gdb: PathBuf) {
    let (mut editor, source) = objects(&gdb);
    editor.break_at(source, &[28]);
    editor.go();
    editor.stopped();
    let one = |index| {
        let info = editor.request("dataBreakpointInfo", json!({"name": format!("(&counter)[{}]", 4 * index)}));
        json!({"dataId": info["dataId"]})
    };
    let wanted: Vec<_> = (0..5).map(one).collect();
    let set = editor.request("setDataBreakpoints", json!({"breakpoints": wanted}))["breakpoints"].clone();
    assert_eq!([&set[3]["verified"], &set[4]["verified"]], [true, false], "{set}");
    assert_has(set[4]["message"].as_str().unwrap(), "no watchpoint left");
    assert_eq!(editor.step("continue")["reason"], "data breakpoint");
}

fn exception_filters_stop_at_throw_and_catch(gdb: PathBuf) {
    let (mut editor, _) = objects(&gdb);
    let filters: Vec<_> = editor.capabilities["exceptionBreakpointFilters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|filter| filter["filter"].clone())
        .collect();
    editor.request("setExceptionBreakpoints", json!({"filters": filters}));
    editor.go();
    for (verb, line) in [("thrown", 34), ("caught", 35)] {
        let stop = editor.stopped();
        assert_eq!(stop["reason"], "exception");
        assert_has(
            editor.request("exceptionInfo", json!({"threadId": stop["threadId"]}))["description"].as_str().unwrap(),
            verb,
        );
        assert_eq!(editor.stack().last().unwrap().line, line);
        editor.resume("continue");
    }
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

fn a_breakpoint_added_while_running_binds_without_a_stop(gdb: PathBuf) {
    let mut editor = launch_on_host("plain.c", &gdb, json!({"args": "spin"}));
    editor.go();
    editor.event_where("output", |body| body["category"] == "stdout");
    assert_eq!(editor.break_at(host_source("plain.c"), &[7])[0]["verified"], true);
    assert_eq!(editor.break_at(host_source("plain.c"), &[7, 29])[1]["verified"], true);
    assert_eq!(editor.stopped()["reason"], "breakpoint", "the first stop is the breakpoint's own");
    assert_eq!(editor.top().line, 29);
}

#[test]
fn optimised_locals_get_one_piece_of_advice() {
    let source = host_source("plain.c");
    let mut editor = Editor::vscode();
    editor.launch(json!({"program": tools::compile(&source, &["-O2"])}));
    editor.break_at(source, &[27]);
    editor.go();
    editor.stopped();
    assert_eq!(editor.locals().named("i").value, "<optimized out>");
    editor.step("next");
    editor.locals();
    editor.resume("continue");
    editor.event("terminated");
    assert_eq!(editor.output("console").matches("optimised out. Build with -g -O0").count(), 1);
}

fn a_logpoint_gives_a_line_per_wave(rig: Rig) {
    let mut editor = rig.launch("tile");
    set_one(
        &mut editor,
        &kernel_source("tile"),
        json!({"line": 18, "logMessage": "gid is {gid}", "condition": "gid >= 66"}),
    );
    editor.go();
    editor.event("exited");
    let console = editor.output("console");
    assert_eq!(console.matches("gid is ").count() as i64, 192 / rig.width(), "{console}");
    assert_has(&console, " lane 2: gid is 66 (64 + lane)\n");
    assert!(
        console.lines().any(|line| line.starts_with(&rig.wave_of(192)) && line.ends_with("gid is 192 (192 + lane)")),
        "{console}"
    );
}

fn a_hit_count_counts_waves(rig: Rig) {
    for (count, stops) in [(256 / rig.width(), true), (256 / rig.width() + 1, false)] {
        let mut editor = rig.launch("tile");
        set_one(&mut editor, &kernel_source("tile"), json!({"line": 18, "hitCondition": count.to_string()}));
        editor.go();
        if stops {
            editor.stopped();
            assert_eq!(editor.top().line, 18);
        } else {
            editor.event("exited");
            assert_eq!(editor.take_events("stopped").len(), 0);
        }
    }
}

fn a_crowded_breakpoint_is_left_in_one_action(rig: Rig) {
    for action in ["leave", "stepOut"] {
        let mut editor = rig.launch(if rig.is_stand_in() { "tile 200" } else { "tile 20000" });
        editor.break_at(kernel_source("tile"), &[18, 35]);
        editor.go();
        editor.stopped();
        if action == "leave" {
            editor.console(action);
        } else {
            editor.resume(action);
        }
        editor.stopped();
        assert_eq!(editor.top().line, 35, "{action}");
    }
}

fn break_on_launch_stops_at_the_kernels_entry(rig: Rig) {
    let mut editor = rig.launch_in(gpusan_dap_tests::editor::Kind::VsCode, "tile", json!({"breakOnLaunch": true}));
    editor.go();
    editor.stopped();
    let top = editor.top();
    assert_eq!((top.name.as_str(), top.line), ("tile_sum", 12));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_failed_gpu_call_stops_if_asked() {
    let (mut editor, stop) = Rig::Gpu.fault_with("tile -1", json!({"onAPIError": "stop"}));
    assert_has(stop["description"].as_str().unwrap_or_default(), "cuda");
    assert_eq!(editor.stack().last().unwrap().name, "main");
}
