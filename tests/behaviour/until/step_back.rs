//! Recorded stops.

use super::{in_kernel, line, until};
use crate::rig::{Rig, assert_has, focused_thread_name, kernel_source, own, owns, value};
use gpusan_dap_tests::Rows;
use serde_json::json;

while_running!(steps_are_recorded_with_every_lanes_locals);

fn steps_are_recorded_with_every_lanes_locals(rig: Rig) {
    let mut editor = in_kernel(rig, "endless");
    assert_eq!(editor.capabilities["supportsStepBack"], true);
    let mut seen = Vec::new();
    for step in 0..5 {
        // An editor whose pane is closed reads no locals.
        seen.push((editor.top().line, (step % 2 == 0).then(|| editor.locals().named("sum").value.clone())));
        editor.step("next");
    }
    let (present, sum) = (editor.top().line, value(&mut editor, "sum"));
    for (line, sum) in seen.iter().rev() {
        assert_has(editor.step("stepBack")["description"].as_str().unwrap(), "Recorded stop");
        let (top, locals) = (editor.top(), editor.locals());
        assert_eq!((top.line, top.name.ends_with("[recorded]")), (*line, true));
        assert!(sum.as_ref().is_none_or(|sum| *sum == locals.named("sum").value), "{sum:?}");
    }
    assert_has(focused_thread_name(&mut editor), "[recorded, 5 steps back]");
    editor.step("stepBack");
    assert_has(editor.output("console"), "This is the first recorded stop.");

    editor.step("next");
    let locals = editor.locals();
    assert_eq!(owns(&editor.children(locals.named("sum")))[..3], ["0", "1", "2"]);
    for _ in 0..4 {
        editor.step("next");
    }
    let top = editor.top();
    assert_eq!((top.line, top.name.contains("recorded"), value(&mut editor, "sum")), (present, false, sum));
    editor.step("reverseContinue");
    assert_eq!(editor.top().line, line("endless"));
}

#[test]
fn a_recorded_stop_has_parts_and_lanes_and_says_what_it_lacks() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "parts");
    until(&mut editor, "nan");
    editor.step("stepBack");
    let (top, locals) = (editor.top(), editor.locals());
    assert_eq!(own(editor.children(locals.named("moments")).named("mean")), "2");
    assert_eq!(editor.children(locals.named("steps")).len(), 300);
    assert_eq!(editor.watch(&top, "moments.spread[moments.count]").value, "0");
    assert_has(editor.console("lanes moments.mean"), "lane 31: 31");
    let lanes = editor.scope(&top, "Lanes");
    assert_eq!(editor.children(lanes.named("lane 9")).named("x").value, "9");
    editor.console("lane 12");
    assert_eq!(value(&mut editor, "x"), "12");

    assert_eq!(editor.scope(&top, "Registers")[0].value, "<not recorded>");
    assert_has(editor.try_watch(&top, "in[3]").unwrap_err(), "not recorded");
    let memory = json!({"memoryReference": "local#0x0", "count": 4});
    assert_has(editor.try_request("readMemory", memory).unwrap_err(), "not recorded");
    for line in ["x = 1", "until nan", "-exec next", "waves"] {
        assert_has(editor.try_console(line).unwrap_err(), "Continue returns to the present");
    }
    let scope = editor.scopes(&top).named("Locals").reference;
    let set = json!({"variablesReference": scope, "name": "x", "value": "1"});
    assert_has(editor.try_request("setVariable", set).unwrap_err(), "nothing can be set");

    editor.step("continue");
    assert_eq!((editor.top().line, value(&mut editor, "x")), (line("in a member"), "2".into()));
}

#[test]
fn a_stop_is_recorded_as_it_was_left() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "call");
    editor.step("next");
    editor.locals();
    editor.console("x = 50");
    assert_eq!(value(&mut editor, "in[2]"), "2");
    editor.step("stepIn");
    editor.step("next");
    editor.step("stepBack");
    let caller = editor.stack()[1].clone();
    assert_eq!(editor.scope(&caller, "Locals")[0].value, "<not recorded>");
    editor.step("stepBack");
    assert_eq!((value(&mut editor, "x"), value(&mut editor, "in[2]")), ("50".into(), "2".into()));
}

#[test]
fn continue_clears_the_recording() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "endless");
    let step_back = json!({"threadId": editor.thread});
    assert_has(editor.try_request("stepBack", step_back.clone()).unwrap_err(), "Nothing has been recorded");
    editor.step("next");
    editor.break_at(kernel_source("nans"), &[line("counting")]);
    editor.step("continue");
    assert_has(editor.try_request("stepBack", step_back).unwrap_err(), "Nothing has been recorded");
}

#[test]
fn a_wave_that_has_ended_can_still_be_stepped_back() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "call");
    let wave = editor.thread;
    until(&mut editor, "x < 0");
    assert_ne!(editor.step("next")["threadId"], wave);
    assert_eq!(editor.step("stepBack")["threadId"], wave);
    assert_has(&editor.locals().named("inner").value, "NaN in lane 9");
}
