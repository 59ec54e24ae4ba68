//! The thread list.

use crate::rig::*;
use gpusan_dap_tests::{Rows, tools};
use serde_json::json;

and_on_intel!(at_faults: a_short_list_says_so_and_grows_on_request, two_dispatches_are_told_apart);

fn a_short_list_says_so_and_grows_on_request(rig: Rig) {
    let (mut editor, _) = rig.fault_with("halt", json!({"maxWaves": 2}));
    let is_wave = |name: &str| name.starts_with(rig.word());
    let before = editor.threads();
    assert_eq!(before.iter().filter(|thread| is_wave(&thread.name)).count(), 2);
    assert!(before[0].name.ends_with(":8") && before[1].name.ends_with(":25"), "{before:?}");
    assert!(before[2..].iter().all(|thread| !is_wave(&thread.name)) && (rig == Rig::Dump) == (before.len() == 2));
    editor.event_where("output", |body| {
        body["output"].as_str().unwrap().starts_with(&format!("{} {}s are resident", 256 / rig.width(), rig.word()))
    });

    editor.console("wave (3,0,0)/0");
    editor.stopped();
    assert_has(focused_thread_name(&mut editor), "(3,0,0)/0");
    let after = editor.threads();
    assert!(before.iter().all(|thread| after.contains(thread)), "ids are stable");
    for thread in after {
        assert!(!editor.stack_of(thread.id).is_empty());
    }
    assert_eq!(editor.take_events("thread"), [] as [serde_json::Value; 0]);
}

fn two_dispatches_are_told_apart(rig: Rig) {
    let mut editor = rig.fault("streams");
    let names: Vec<_> = editor
        .threads()
        .into_iter()
        .map(|thread| thread.name)
        .filter(|name| name.contains("(1,0,0)/0 dispatch "))
        .collect();
    assert_eq!(names.len(), 2, "{names:?}");
    let waiter = names[1].split(' ').take(4).collect::<Vec<_>>().join(" ");
    editor.console(&waiter);
    editor.stopped();
    assert_eq!(value(&mut editor, "ticket"), "7032");
    editor.console("item 5");
    editor.stopped();
    assert_eq!(value(&mut editor, "ticket"), "7005", "the focused dispatch is meant");
}

#[test]
fn waves_with_unknown_coordinates_go_by_number() {
    let mut editor = Rig::StandIn(&["UNKNOWN_COORDINATES=1"]).fault("halt");
    let other = editor.threads().remove(1).name;
    let number = other.strip_prefix("wave (?,?,?)/? ").unwrap().split(' ').next().unwrap();
    editor.console(&format!("wave {number}"));
    editor.stopped();
    assert_eq!(focused_thread_name(&mut editor), other);
    let top = editor.top();
    assert_has(&editor.scope(&top, "Dispatch").named("workgroup").value, "HSA_ENABLE_DEBUG");
    assert_has(editor.try_console("item 5").unwrap_err(), "HSA_ENABLE_DEBUG");
}

#[test]
fn waves_of_32_lanes_are_indexed_within_their_workgroup() {
    let mut editor = Rig::StandIn(&["WAVE_SIZE=32"]).fault("halt");
    assert_has(focused_thread_name(&mut editor), "wave (2,0,0)/1 #");
    assert_has(editor.console(":lane"), "lane 1, item (161,0,0)");
}

#[test]
fn a_dump_of_an_optimised_build_has_its_line_and_registers() {
    let (mut editor, _) = Rig::Dump.fault_with("halt", json!({"coreDumpPath": tools::core("halt-optimised")}));
    assert_eq!(editor.top().path.unwrap(), kernel_source("halt").to_str().unwrap());
    assert_has(editor.console("registers"), "R0 = ");
    assert_has(editor.try_request("continue", json!({"threadId": 1})).unwrap_err(), "core dump");
}
