//! The ways in which a debugger gives a plausible wrong answer.

use crate::rig::*;
use gpusan_dap_tests::Rows;
use serde_json::json;

and_on_intel!(
    at_faults:
    unreadable_memory_is_not_zeros,
    a_late_fault_says_so_and_names_a_suspect,
    a_failed_assert_names_its_lane,
);

fn unreadable_memory_is_not_zeros(rig: Rig) {
    let mut editor = rig.fault("halt");
    let kernel = kernel_frame(&mut editor);
    let input = editor.watch(&kernel, "in").raw["memoryReference"].as_str().unwrap().to_owned();
    assert_eq!(read_memory(&mut editor, &input, 4, 4), (1f32.to_le_bytes().to_vec(), 0));
    assert_eq!(read_memory(&mut editor, "0x40", 0, 8), (vec![], 8));
    // On a live NVIDIA GPU this is in the range that CUDA reserves, and the debugger says 0.
    let far = if rig.is_nvidia() { 1_000_000 } else { 1 << 40 };
    if rig != Rig::Dump {
        assert_eq!(read_memory(&mut editor, &input, 4 * far, 8), (vec![], 8));
        for watch in ["in[FAR]", "in[FAR] + 1", "in[(int)in[FAR] + 2]", "in[0] + *(in + FAR) == 0"] {
            let shown = editor.try_watch(&kernel, &watch.replace("FAR", &far.to_string()));
            assert_has(shown.map_or_else(|why| why, |row| row.value), "Cannot access memory");
        }
        for address in [format!("(&in[{far}] - in)"), format!("(((float (*)[1])(in + 0))[{far}] - in)")] {
            assert_eq!(own(&editor.watch(&kernel, &address)), far.to_string(), "{address} reads nothing");
        }
        assert_eq!(own(&editor.watch(&kernel, &format!("gid < 0 ? in[{far}] : in[0] + 7"))), "7");
    }
    let zero = if rig.is_intel() { "0 (unreadable in lanes 0, 2-31)" } else { "0" };
    assert_eq!(editor.watch(&kernel, "in[0]").value, zero, "a true zero is kept");

    let last = if rig.is_nvidia() { "local#0x4fc" } else { "local#0xfc" };
    assert_eq!(read_memory(&mut editor, last, 0, 12), (191f32.to_le_bytes().to_vec(), 8));
    assert!(editor.console(&format!("memory {last} 3 f32")).ends_with("00: unreadable"));
}

fn a_late_fault_says_so_and_names_a_suspect(rig: Rig) {
    let (mut editor, stop) = rig.fault_with("bugs wild", json!({}));
    let (description, lane) = (stop["description"].as_str().unwrap(), rig.lane_of(165));
    rig.assert_blames(description, lane, "to = ");
    assert_has(description, "later than the fault");
    assert_eq!(description.contains("approximate"), rig.is_stand_in());
    assert_eq!(description.contains("preciseMemory"), rig.is_amd() && rig.is_stand_in(), "only ROCgdb has it");
    if rig.is_nvidia() {
        assert_eq!(editor.top().line, 14);
        assert!(focused_thread_name(&mut editor).ends_with("bugs.cu:14"));
    }
    let focused = if rig.is_stand_in() { 165 - lane } else { 165 };
    assert_eq!(value(&mut editor, "gid"), focused.to_string(), "a suspect from the source does not get the focus");
    assert_has(&editor.locals().named("to").value, &format!("+4 per lane; lane {lane}: "));
}

fn a_failed_assert_names_its_lane(rig: Rig) {
    let (mut editor, stop) = rig.fault_with("bugs assert", json!({}));
    assert_has(stop["description"].as_str().unwrap(), &format!(" lane {}.", rig.lane_of(165)));
    let top = editor.top();
    assert_eq!((top.name.as_str(), top.line), ("checked", 19));
    // cuda-gdb says 32, which is what `__assert_fail` left in the register.
    let expected = if rig.is_nvidia() { "__assert_fail has overwritten it" } else { "165" };
    assert_has(&editor.locals().named("gid").value, expected);
    assert_has(editor.try_watch(&top, "gid + 0").map_or_else(|why| why, |row| row.value), expected);
    assert_eq!(value(&mut editor, rig.coordinates()[1]), "37");
}

#[test]
fn precise_memory_stops_on_the_access() {
    let (mut editor, stop) = Rig::StandIn(&[]).fault_with("bugs wild", json!({"preciseMemory": "true"}));
    assert_eq!(editor.top().line, 14);
    assert!(!stop["description"].as_str().unwrap().contains("later"), "{stop}");
}

#[test]
fn a_fault_in_a_call_that_has_returned_borrows_no_variables() {
    let (mut editor, stop) = Rig::Dump.fault_with("streams", json!({}));
    assert_has(stop["description"].as_str().unwrap(), "Suspect: lane 9, where to = 0x40");
    let stack = editor.stack();
    assert_eq!(
        stack.iter().map(|frame| (frame.name.as_str(), frame.line)).collect::<Vec<_>>(),
        [("store", 10), ("writer", 19)]
    );
    assert_has(&editor.locals()[0].value, "has returned");
    assert_has(editor.try_watch(&stack[0], "to").unwrap_err(), "has returned");
    assert_eq!(own(&editor.watch(&stack[1], "gid")), "32");
}

#[test]
fn a_fault_in_an_inlined_call_keeps_that_frame_and_skips_exited_lanes() {
    let (mut editor, stop) = Rig::Dump.fault_with("inlined", json!({}));
    Rig::Dump.assert_blames(stop["description"].as_str().unwrap(), 20, "row = 268435461.");
    let stack = editor.stack();
    let places: Vec<_> = stack.iter().map(|frame| (frame.name.as_str(), frame.line)).collect();
    assert_eq!(places, [("grid::View<double>::at", 8), ("grid::blur<double>", 23)]);
    let column = editor.watch(&stack[1], "column");
    assert_eq!(column.value, "20 (16 + threadIdx.x)");
    assert_eq!(owns(&editor.children(&column)), numbers((16..28).chain(16..28)));
}

#[test]
fn a_lane_in_another_call_shows_none_of_its_variables() {
    let mut editor = Rig::Dump.fault("calls");
    let stack = editor.stack();
    assert_eq!(stack.iter().map(|frame| frame.name.as_str()).collect::<Vec<_>>(), ["descend", "descend", "fork_calls"]);
    let depth = editor.watch(&stack[1], "depth");
    let lanes = editor.children(&depth);
    // Lane 1 is a level deeper in the same call. Lane 2 called `descend` from another line, and lane 0 not at all.
    assert_eq!(
        owns(&lanes[..6]),
        ["<not in this call>", "2", "<not in this call>", "<not in this call>", "<not in this call>", "1"]
    );

    editor.console("lane 0");
    assert_has(editor.try_watch(&stack[1], "tid").unwrap_err(), "not in this call");
}

#[test]
fn an_inactive_lane_is_marked_and_never_blamed() {
    let mut editor = Rig::StandIn(&[]).fault("halt");
    let locals = editor.locals();
    // Even lanes never entered `scale`, so there its arguments are leftovers.
    assert_eq!(locals.named("gid").value, "161 (63 lanes inactive)");
    let lanes = editor.children(locals.named("gid"));
    assert_eq!(lanes[33].value, "161");
    assert!(lanes[2].value.ends_with("(inactive: may be stale)"), "{:?}", lanes[2]);
    assert_has(editor.console("lane 2"), "inactive");
    assert_has(&editor.locals().named("gid").value, "(inactive: may be stale");
}

#[test]
fn variables_that_the_compiler_put_at_one_address_are_not_shown() {
    let mut editor = Rig::StandIn(&["LDS_AT_ZERO=1"]).fault("shapes");
    let kernel = kernel_frame(&mut editor);
    for scope in ["Locals", "Local Memory"] {
        let rows = editor.scope(&kernel, scope);
        for name in ["plane", "cells"] {
            assert!(rows.named(name).value.starts_with("<unreliable") && rows.named(name).reference == 0, "{rows:?}");
        }
    }
    assert_has(editor.try_watch(&kernel, "cells[1].mass").unwrap_err(), "unreliable");
    let scope = editor.scope(&kernel, "Local Memory");
    assert!(editor.children(scope.named("(raw)")).iter().any(|word| word.value.ends_with("f32 412)")));
}

#[test]
fn the_last_lane_read_does_not_become_the_one_that_steps() {
    let mut editor = Rig::StandIn(&[]).tile_at(19, 130);
    // This ends on lane 63, which takes the other branch.
    editor.locals();
    editor.step("next");
    assert_eq!((editor.top().line, value(&mut editor, "gid")), (22, "130".into()));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_host_frame_reads_gpu_memory_truly() {
    let mut editor = Rig::Gpu.launch("tile");
    editor.break_at(kernel_source("tile"), &[35]);
    editor.go();
    editor.stopped();
    assert_eq!(
        ["in[0]", "in[3]", "in,3", "host[1]"].map(|watch| value(&mut editor, watch)),
        ["0", "3", "{0, 1, 2}", "189.5"]
    );
    assert_eq!(value(&mut editor, "in[0] + in[3] * in[(int)in[2]] + 1"), "7");
    assert_has(value(&mut editor, "in[(int)in[2] * 500000] + 1"), "Cannot access memory");
    assert_eq!(value(&mut editor, "((int **)in)[1]"), "0x4040000040000000", "a pointer is read there too");
    assert_has(editor.console("memory in 3 f32"), ": 0 1 2");
    assert_has(editor.console("memory &blocks 1 i32"), ": 4");
}
