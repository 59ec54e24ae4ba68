//! Breakpoints, steps and writes in a running kernel.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Deadline, Editor, Rows};
use serde_json::json;

and_on_intel!(
    while_running:
    a_line_breakpoint_binds_when_the_kernel_loads,
    a_function_breakpoint_stops_in_the_kernel,
    a_breakpoint_in_a_device_function_waits_for_its_code,
    a_step_follows_the_focused_lane_through_a_branch,
    a_step_passes_a_barrier_and_keeps_its_wave,
    a_step_off_the_kernels_end_lands_somewhere,
    one_lanes_variable_can_be_set,
    a_work_item_is_found_in_a_large_grid,
    a_condition_picks_its_lane_or_workgroup,
    a_spinning_kernel_can_be_paused_and_given_a_breakpoint,
    advance_brings_waves_to_a_line,
    a_debugger_command_that_resumes_moves_the_editor,
);

fn at_first_hit(rig: Rig, line: i64) -> Editor {
    let mut editor = rig.launch("tile");
    let id = editor.break_at(kernel_source("tile"), &[line])[0]["id"].clone();
    editor.go();
    assert_eq!(editor.stopped()["hitBreakpointIds"], json!([id]));
    editor
}

fn run_to_the_end(editor: &mut Editor, printed: &str) {
    editor.break_at(kernel_source("tile"), &[]);
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 0);
    assert_eq!(editor.output("stdout"), printed);
    editor.event("terminated");
    editor.disconnect();
}

fn a_line_breakpoint_binds_when_the_kernel_loads(rig: Rig) {
    let mut editor = at_first_hit(rig, 18);
    let changes = editor.take_events("breakpoint");
    assert_eq!(changes.last().unwrap()["breakpoint"]["verified"], true);
    assert!(changes.iter().all(|change| change["breakpoint"]["line"] == 18), "{changes:?}");
    assert_eq!(editor.top().line, 18);
    assert_has(editor.console(":lane"), " lane 0,");
    run_to_the_end(&mut editor, "out[1] = 189.5\n");
}

#[test]
fn a_breakpoint_that_slid_to_the_host_does_not_stop_there() {
    let mut editor = at_first_hit(Rig::StandIn(&["SLIDING_BREAKPOINTS=1"]), 18);
    let top = editor.top();
    assert_eq!((top.name.as_str(), top.line), ("tile_sum", 18));
}

fn a_breakpoint_in_a_device_function_waits_for_its_code(rig: Rig) {
    let mut editor = rig.launch("tile");
    let early = editor.break_if(kernel_source("tile"), 7, "item 161");
    assert_has(early["message"].as_str().unwrap(), "Pending");
    assert_eq!(early["line"], 7);
    editor.go();
    editor.stopped();
    assert_eq!(editor.top().line, 7);
    assert_has(editor.console(":lane"), "item (161,0,0)");
}

fn a_function_breakpoint_stops_in_the_kernel(rig: Rig) {
    let mut editor = rig.launch("tile");
    editor.request("setFunctionBreakpoints", json!({"breakpoints": [{"name": "scale"}]}));
    editor.go();
    assert_eq!(editor.stopped()["reason"], "function breakpoint");
    assert_eq!(editor.top().name, "scale");
    assert_has(editor.console(":lane"), " lane 1,");
}

fn a_step_follows_the_focused_lane_through_a_branch(rig: Rig) {
    let mut editor = rig.tile_at(18, 161);
    let wave = editor.thread;
    let mut lines = Vec::new();
    for step in ["next", "next", "stepIn", "stepOut"] {
        let stop = editor.step(step);
        assert_eq!((&stop["reason"], &stop["threadId"]), (&json!("step"), &json!(wave)));
        lines.push(editor.top().line);
    }
    assert_eq!(lines, [19, 20, 7, 20]);
    editor.step("next");
    assert_eq!(
        (editor.top().line, value(&mut editor, "sum"), value(&mut editor, "gid")),
        (23, "523.5".into(), "161".into())
    );
}

fn a_step_passes_a_barrier_and_keeps_its_wave(rig: Rig) {
    let rig = rig.narrowed();
    let mut editor = at_first_hit(rig, 16);
    let wave = editor.thread;
    for line in [17, 18, 19] {
        assert_eq!(editor.step("next")["threadId"], wave);
        assert_eq!(editor.top().line, line);
        assert!(focused_thread_name(&mut editor).ends_with(&format!("tile.cu:{line}")));
    }
}

fn a_step_off_the_kernels_end_lands_somewhere(rig: Rig) {
    let mut editor = at_first_hit(rig, 23);
    let wave = editor.thread;
    let has_left = (0..3).any(|_| editor.step("next")["threadId"] != wave);
    assert!(has_left && !editor.stack().is_empty());
    assert_has(editor.output("console"), "that was stepped has ended");
    run_to_the_end(&mut editor, "out[1] = 189.5\n");
}

fn one_lanes_variable_can_be_set(rig: Rig) {
    let mut editor = rig.tile_at(19, 0);
    let (top, locals) = (editor.top(), editor.locals());
    assert_eq!(set(&mut editor, locals.named("sum"), "lane 1", "10"), "10");
    assert_has(&editor.locals().named("sum").value, "63 (63 - 0.5 × lane; lane 1: 10)");
    let tile = editor.scope(&top, rig.local_memory()).remove(0);
    assert_eq!(set(&mut editor, &tile, "[3]", "9.5"), "9.5");
    assert_eq!(set(&mut editor, locals.named("p"), "key", "99 (lane)"), "99 (lane; lane 0: 99)");
    run_to_the_end(&mut editor, "out[1] = 32\n");
}

#[test]
fn one_lane_of_a_vector_register_can_be_set() {
    let mut editor = Rig::StandIn(&[]).tile_at(19, 0);
    let top = editor.top();
    let register = editor.watch(&top, "$v0");
    assert_eq!(set(&mut editor, &register, "lane 5", "42"), "42");
    assert_eq!(editor.watch(&top, "$v0").value, "0 (lane; lane 5: 42)");
}

fn a_work_item_is_found_in_a_large_grid(rig: Rig) {
    let mut editor = rig.launch("tile 1000");
    editor.break_if(kernel_source("tile"), 18, "item 161");
    editor.go();
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), &rig.wave_of(161));
    assert_eq!(value(&mut editor, "gid"), "161");
    run_to_the_end(&mut editor, "out[1] = 189.5\n");
}

#[test]
fn a_work_item_is_found_by_a_release_with_hip_built_ins() {
    assert_eq!(value(&mut Rig::StandIn(&["ROCM=10.2"]).tile_at(18, 161), "gid"), "161");
}

fn a_condition_picks_its_lane_or_workgroup(rig: Rig) {
    for (condition, gid) in [("gid == 77", 77..78), ("group 3,0,0", 192..256)] {
        let mut editor = rig.launch("tile");
        editor.break_if(kernel_source("tile"), 19, condition);
        editor.go();
        editor.stopped();
        assert!(gid.contains(&value(&mut editor, "gid").parse().unwrap()), "{condition}");
    }
}

fn a_spinning_kernel_can_be_paused_and_given_a_breakpoint(rig: Rig) {
    let mut editor = rig.launch("bugs spin");
    editor.go();
    let deadline = Deadline::start();
    let wave = loop {
        deadline.check("a pause finds the kernel");
        std::thread::sleep(std::time::Duration::from_millis(500));
        editor.thread = editor.threads()[0].id;
        let thread = editor.thread;
        editor.request("pause", json!({"threadId": thread}));
        assert_eq!(editor.stopped()["reason"], "pause");
        match editor.threads().into_iter().find(|thread| thread.name.ends_with("bugs.cu:30")) {
            Some(wave) => break wave,
            None => editor.resume("continue"),
        };
    };
    assert_eq!((wave.id, editor.top().name.as_str()), (editor.thread, "spin"));

    editor.resume("continue");
    assert_eq!(editor.break_at(kernel_source("bugs"), &[43])[0]["verified"], true);
    assert_eq!(editor.try_event("stopped", std::time::Duration::from_millis(500)), None);
    editor.disconnect();
}

fn waves_at(editor: &mut Editor, line: i64) -> Vec<String> {
    editor
        .threads()
        .into_iter()
        .map(|thread| thread.name)
        .filter(|name| name.ends_with(&format!("tile.cu:{line}")))
        .collect()
}

fn advance_brings_waves_to_a_line(rig: Rig) {
    let rig = rig.narrowed();
    let mut editor = at_first_hit(rig, 13);
    let (wave, lane, per_group) = (editor.thread, 3, 64 / rig.width() as usize);
    editor.console(&format!("lane {lane}"));
    for (line, reach, count) in [(15, "all", 4 * per_group), (18, "group", per_group), (20, "wave", 1)] {
        editor.console(&format!("advance {line} {reach}"));
        assert_eq!(editor.stopped()["threadId"], wave);
        assert_eq!(editor.top().line, line);
        assert_has(editor.console(":lane"), &format!(" lane {lane},"));
        let arrived = waves_at(&mut editor, line);
        assert!(arrived.len() >= count, "{reach}: {arrived:?}");
    }
    run_to_the_end(&mut editor, "out[1] = 189.5\n");
}

fn a_debugger_command_that_resumes_moves_the_editor(rig: Rig) {
    let mut editor = at_first_hit(rig, 13);
    editor.break_at(kernel_source("tile"), &[]);
    let numbers: Vec<_> = editor
        .threads()
        .iter()
        .filter_map(|thread| thread.name.split([' ', '#']).nth(3)?.parse::<u32>().ok())
        .collect();
    if rig.is_amd() {
        editor.console("-exec set scheduler-locking on");
        editor.console(&format!(
            "-exec thread apply {}-{} -- advance 16",
            numbers.iter().min().unwrap(),
            numbers.iter().max().unwrap()
        ));
    } else {
        editor.console("-exec advance 16");
    }
    editor.event("continued");
    editor.stopped();
    assert_eq!(editor.top().line, 16);
    assert!(!rig.is_amd() || waves_at(&mut editor, 16).len() as i64 == 256 / rig.width());
    assert_eq!(editor.try_event("stopped", std::time::Duration::from_millis(300)), None);
}

#[test]
fn break_gives_a_condition_to_an_editor_that_sends_none() {
    let mut editor = Rig::StandIn(&[]).launch_in(Kind::Helix, "tile", json!({}));
    editor.break_at(kernel_source("tile"), &[18]);
    editor.console("break tile.cu:18 item 200");
    editor.go();
    editor.stopped();
    assert_eq!(value(&mut editor, "gid"), "200");
    editor.console("unbreak tile.cu:18");
    run_to_the_end(&mut editor, "out[1] = 189.5\n");
}
