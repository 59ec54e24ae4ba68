//! Lanes that cannot be read, registers that are not lanes', and shared local memory.

use super::*;
use gpusan_dap_tests::Rows;

const INACTIVE: &str = "<unreadable: the lane is inactive>";

#[test]
fn each_simd_width_has_its_lanes() {
    for rig in [Rig::Intel(&["SIMD_WIDTH=8"]), SIMD_16, Rig::Intel(&["SIMD_WIDTH=32", "BEFORE_2025=1"])] {
        let mut editor = rig.tile_at(18, 173);
        assert_has(focused_thread_name(&mut editor), &rig.wave_of(173));
        let (first, locals) = (173 - rig.lane_of(173), editor.locals());
        assert_eq!(locals.named("gid").value, format!("173 ({first} + lane)"));
        assert_eq!(owns(&editor.children(locals.named("gid"))), numbers(first..first + rig.width()));
        editor.console("item 140");
        editor.stopped();
        assert_has(editor.console(":lane"), &format!(" lane {}, item (140,0,0)", rig.lane_of(140)));
    }
}

#[test]
fn the_words_that_are_shown_can_be_typed() {
    let mut editor = rows_at(SIMD_16, 13, "12,5");
    let top = editor.top();
    let dispatch = editor.scope(&top, "Dispatch");
    let shown = ["grid", "work-group size", "work-group", "work-item"].map(|name| dispatch.named(name).value.as_str());
    assert_eq!(shown, ["(2,4,1) work-groups", "(8,4,1)", "(1,1,0)", "(4,1,0)"]);
    assert_has(&dispatch.named("device").value, "Stand-in for an Intel GPU");
    assert_has(editor.console("sub-groups"), "16 sub-groups resident");
    let other = sub_groups(&mut editor).pop().unwrap();
    editor.console(other.rsplit_once(' ').unwrap().0);
    editor.stopped();
    assert_eq!(focused_thread_name(&mut editor), other);
    editor.break_if(kernel_source("rows"), 17, "work-group 0,3");
    editor.step("continue");
    assert_eq!(value(&mut editor, "row / 4"), "3");
}

#[test]
fn a_partial_sub_group_has_only_its_lanes() {
    let mut editor = SIMD_16.fault("shapes");
    assert_has(focused_thread_name(&mut editor), "sub-group (1,0,1)/4");
    assert_has(editor.console(":lane"), "lane 4, item (12,4,3)");
    assert_has(editor.try_console("lane 6").unwrap_err(), "lanes 0-5");
    let top = editor.top();
    let status = editor.scope(&top, "Registers").remove(2);
    assert_eq!(editor.children(&status).named("ce").value, "lane 4 (0x10)");
}

#[test]
fn an_inactive_lane_never_shows_a_value() {
    let mut editor = SIMD_16.tile_at(20, 163);
    let (top, locals) = (editor.top(), editor.locals());
    assert_eq!(locals.named("gid").value, "163 (160 + lane; unreadable in lanes 0, 2, … 14)");
    let watch = editor.watch(&top, "p.key + 1");
    for (row, third) in [(locals.named("gid"), "163"), (&watch, "164")] {
        assert_eq!(owns(&editor.children(row))[2..5], [INACTIVE, third, INACTIVE]);
    }
    let lanes = editor.scope(&top, "Lanes");
    assert_has(&lanes[2].value, "item (162,0,0), inactive");
    assert_eq!(own(editor.children(&lanes[2]).named("p")), INACTIVE);

    editor.console("item 162");
    let top = editor.top();
    assert!(owns(&editor.locals()).iter().all(|value| *value == INACTIVE), "{:?}", editor.locals());
    assert_has(editor.try_watch(&top, "gid").unwrap_err(), "inactive");
    assert_has(editor.try_console("-exec print gid").unwrap_err(), "inactive");
    assert!(editor.scope(&top, "Shared Local Memory").named("tile").value.starts_with("{128, 129,"));
    editor.step("next");
    assert_eq!((editor.top().line, value(&mut editor, "gid")), (22, "162".into()));
}

#[test]
fn a_thread_with_no_active_lane_has_a_stack_and_no_values() {
    let mut editor = Rig::Intel(&["EMPTY_MASKS=1"]).tile_at(18, 0);
    editor.console("sub-group (0,0,0)/1");
    editor.stopped();
    assert_eq!(editor.top().name, "tile_sum");
    let locals = editor.locals();
    assert!(locals.len() > 5 && locals.iter().all(|local| local.value == INACTIVE), "{locals:?}");
    editor.resume("continue");
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

#[test]
fn a_registers_words_are_not_shown_as_lanes() {
    let mut editor = SIMD_16.tile_at(18, 3);
    let top = editor.top();
    let vectors = editor.scope(&top, "Registers").remove(0);
    for packed in [editor.children(&vectors).named("r1").clone(), editor.watch(&top, "$r1")] {
        assert!(packed.value.starts_with("{0x10000, 0x30002,") && packed.value.ends_with("not lanes)"), "{packed:?}");
        assert_eq!(packed.reference, 0);
    }
    assert_eq!(editor.watch(&top, "$r1[1] >> 16").value, "3");
}

#[test]
fn shared_local_memory_is_read_in_its_own_space() {
    let mut editor = rows_at(SIMD_16, 17, "9,4");
    let (top, locals) = (editor.top(), editor.locals());
    let cells = editor.scope(&top, "Shared Local Memory").remove(0);
    assert_eq!((&cells.raw["memoryReference"], &cells.raw["type"]), (&"local#0x0".into(), &"int [32]".into()));
    assert_eq!(owns(&editor.children(&cells))[7..9], ["415", "508"]);
    assert_eq!(value(&mut editor, "cells,2"), "{408, 409}");
    assert_eq!(editor.console("memory &cells[1] 3 i32"), "local#0x4: 409 410 411");

    assert_eq!(locals.named("twin").raw["memoryReference"], "local#0x78", "a generic pointer");
    assert_eq!(read_memory(&mut editor, "local#0x78", 0, 12), ([714, 715].map(i32::to_le_bytes).concat(), 4));
    assert_has(editor.try_console("memory private#0x0").unwrap_err(), "no private addresses");
}

#[test]
fn a_kernels_array_can_be_watched_from_a_callee() {
    let mut editor = SIMD_16.fault("halt");
    assert_eq!(editor.top().name, "scale");
    assert_eq!([value(&mut editor, "tile[5]"), value(&mut editor, "tile[gid - 130]")], ["133", "159"]);
}

#[test]
fn a_search_counts_inactive_lanes_as_unknown() {
    let mut editor = SIMD_16.fault("halt");
    let found = editor.console("find all gid / 2 == 80");
    assert!(found.contains("item (161,0,0)") && !found.contains("item (160,0,0)"), "{found}");
    assert_has(&found, "the lane is inactive");
    for condition in ["blockIdx.x == 1 && threadIdx.x == 6", "$_workitem_global_id[0] == 70"] {
        assert_has(editor.console(&format!("find {condition}")), "item (70,0,0)");
    }
}
