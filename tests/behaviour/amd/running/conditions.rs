//! Conditions on coordinates, whether or not ROCgdb knows `threadIdx` and its kin.

use super::*;

fn first_hit(rig: Rig, command: &str, line: i64, condition: &str) -> (Editor, Log) {
    let (mut editor, log) = launch_logged(rig, command, json!({}));
    editor.break_if(kernel_source(command.split(' ').next().unwrap()), line, condition);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint", "{condition}");
    (editor, log)
}

fn the_debugger_passes_over_other_waves(rig: Rig) {
    for (condition, gid) in [("blockIdx.x == 41 && threadIdx.x == 33", "2657"), ("item 5", "5"), ("group 41", "2624")] {
        let (mut editor, log) = first_hit(rig, "tile 48", 18, condition);
        assert_eq!(value(&mut editor, "gid"), gid, "{condition}");
        run_to_the_end(&mut editor);
        let stops = log.count("*stopped,reason=\"breakpoint-hit\"");
        assert!(stops < 8, "{condition}: {stops} stops");
    }
}

#[test]
fn an_old_release_passes_over_other_waves() {
    the_debugger_passes_over_other_waves(ROCM_7);
}

#[test]
fn a_new_release_passes_over_other_waves() {
    the_debugger_passes_over_other_waves(ROCM_10);
}

#[test]
fn any_condition_on_coordinates_holds_on_an_old_release() {
    for (condition, gid) in [
        ("blockIdx.x * blockDim.x + threadIdx.x > 160", "161"),
        ("blockIdx.x == 3 && gid == 200 || threadIdx.x == 7 && blockIdx.x == gridDim.x - 2", "135"),
        ("threadIdx.y == 0 && 2 == blockIdx.x && threadIdx.x == 010", "136"),
    ] {
        assert_eq!(value(&mut first_hit(ROCM_7, "tile", 18, condition).0, "gid"), gid, "{condition}");
    }
}

#[test]
fn a_work_item_is_found_in_a_late_workgroup_and_in_two_dimensions() {
    assert_eq!(value(&mut first_hit(ROCM_7, "tile 14", 18, "item 801").0, "gid"), "801");
    let mut editor = first_hit(ROCM_7, "rows", 13, "item 12,5").0;
    assert_eq!([value(&mut editor, "column"), value(&mut editor, "row")], ["12", "5"]);
}

#[test]
fn a_function_in_another_language_lacks_the_built_ins_on_any_release() {
    for condition in ["blockIdx.x == 2 && threadIdx.x == 33", "item 161"] {
        // The first stop is in a frame that has them.
        let mut editor = Rig::StandIn(&["ROCM=10.2", "NOT_HIP=scale"]).tile_at(18, 0);
        editor.break_if(kernel_source("tile"), 7, condition);
        assert_eq!(editor.step("continue")["reason"], "breakpoint");
        assert_has(editor.console(":lane"), "item (161,0,0)");
    }
}
