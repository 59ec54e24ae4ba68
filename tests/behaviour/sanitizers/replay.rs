//! Report breakpoints in kernels. On a GPU compute-sanitizer makes the log; the stand-in gets a recording of that.

use super::{console_at_end, finding_at, sample};
use crate::rig::{Rig, assert_has, focused_thread_name, kernel_source, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Deadline, Editor};
use serde_json::json;
use std::fs;

while_running!(
    an_overrun_stops_in_the_guilty_thread_before_the_write,
    a_race_reaches_its_line,
    an_assertions_own_message_leads_to_its_thread,
    an_uninitialised_read_reaches_its_thread,
    a_loop_is_run_to_the_logged_offset,
    a_helper_is_stopped_in_the_logged_call,
    a_later_launch_is_reached_by_continuing,
    a_pass_that_cannot_be_told_is_said_to_be_the_first,
    a_breakpoint_on_the_same_line_does_not_hide_the_finding,
);
on_intel!(
    an_overrun_stops_in_the_guilty_thread_before_the_write,
    a_loop_is_run_to_the_logged_offset,
    a_helper_is_stopped_in_the_logged_call,
    a_later_launch_is_reached_by_continuing
);

fn launch(rig: Rig, tool: &str, command: &str) -> Editor {
    let log = sample(&format!("nvidia/{}.log", command.trim_start_matches("bugs ").replace(' ', "-")));
    rig.launch_in(
        Kind::VsCode,
        command,
        if rig == Rig::Gpu { json!({"sanitizer": tool}) } else { json!({"sanitizerReport": log}) },
    )
}

fn check(rig: Rig, tool: &str, command: &str) -> Editor {
    let mut editor = launch(rig, tool, command);
    editor.go();
    editor
}

fn an_overrun_stops_in_the_guilty_thread_before_the_write(rig: Rig) {
    let mut editor = check(rig, "memcheck", "bugs overrun");
    let description = finding_at(&mut editor, 9);
    assert_has(&description, "thread (37,0,0) in block (2,0,0)");
    assert_has(&description, "`data[at]` is at offset 1024");
    assert_has(focused_thread_name(&mut editor), &rig.wave_of(165));
    let [group, item] = rig.coordinates();
    assert_eq!(["at", group, item].map(|name| value(&mut editor, name)), ["256", "2", "37"]);
    editor.resume("continue");
    let said = console_at_end(&mut editor);
    assert!(!said.contains("Finding"), "{said}");
}

fn a_race_reaches_its_line(rig: Rig) {
    let description = finding_at(&mut check(rig, "racecheck", "bugs race"), 23);
    assert!(description.contains("bugs.cu:24") && description.contains("The log names no"), "{description}");
}

/// The log is what the program prints with no sanitizer.
fn an_assertions_own_message_leads_to_its_thread(rig: Rig) {
    let recorded = fs::read_to_string(sample("nvidia/assert.log")).unwrap();
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, recorded.split_inclusive('\n').filter(|line| !line.starts_with('=')).collect::<String>()).unwrap();
    let mut editor = rig.launch_in(Kind::VsCode, "bugs assert", json!({"sanitizerReport": log.path()}));
    editor.go();
    assert_has(finding_at(&mut editor, 19), "assertion `gid != 165` failed, by thread (37,0,0) in block (2,0,0)");
    assert_eq!(value(&mut editor, "gid"), "165");
}

fn an_uninitialised_read_reaches_its_thread(rig: Rig) {
    let mut editor = check(rig, "initcheck", "bugs uninit");
    assert_has(finding_at(&mut editor, 27), "Uninitialized");
    assert_eq!(value(&mut editor, "threadIdx.x"), "3");
}

fn a_loop_is_run_to_the_logged_offset(rig: Rig) {
    let mut editor = check(rig, "memcheck", "sweep loop");
    assert_has(finding_at(&mut editor, 8), "`row[i]` is at offset 1024 from `data`");
    assert_eq!([value(&mut editor, rig.coordinates()[1]), value(&mut editor, "i")], ["63", "4"]);

    let mut editor = check(rig, "memcheck", "sweep gather");
    let description = finding_at(&mut editor, 14);
    assert_eq!(value(&mut editor, "i"), "5", "{description}");
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn on_a_gpu_a_loop_is_run_to_the_logged_address_in_shared_memory() {
    let mut editor = check(Rig::Gpu, "memcheck", "sweep shared");
    assert_has(finding_at(&mut editor, 36), "from `__shared__`, as in the log");
    assert_eq!(value(&mut editor, "i"), "1");
}

fn a_helper_is_stopped_in_the_logged_call(rig: Rig) {
    let mut editor = check(rig, "memcheck", "sweep callers");
    finding_at(&mut editor, 19);
    assert_eq!((value(&mut editor, "at").as_str(), editor.stack()[1].line), ("256", 23));
}

fn a_later_launch_is_reached_by_continuing(rig: Rig) {
    let mut editor = check(rig, "memcheck", "sweep launches");
    assert_has(finding_at(&mut editor, 26), "its offset is not the log's");
    editor.resume("continue");
    assert_has(finding_at(&mut editor, 26), "as in the log");
    assert_eq!(value(&mut editor, "step"), "2");
}

fn a_pass_that_cannot_be_told_is_said_to_be_the_first(rig: Rig) {
    let mut editor = check(rig, "memcheck", "sweep opaque");
    assert_has(finding_at(&mut editor, 30), "in a loop: this is the first iteration, and not necessarily the bad one");
    assert_eq!(value(&mut editor, "i"), "254");
}

fn a_breakpoint_on_the_same_line_does_not_hide_the_finding(rig: Rig) {
    let mut editor = launch(rig, "memcheck", "bugs overrun");
    editor.break_at(kernel_source("bugs"), &[9]);
    editor.go();
    let deadline = Deadline::start();
    while editor.stopped()["reason"] == "breakpoint" {
        deadline.check("the finding is shown");
        editor.resume("continue");
    }
    assert_eq!(value(&mut editor, "at"), "256");
}

/// Each assembled log blames the work-item of `overrun` in another vendor's way.
#[test]
fn each_vendors_coordinates_lead_to_the_same_work_item() {
    let logs = [
        "====ERROR: DeviceSanitizer: out-of-bounds-access on Device USM (0xff00)\n\
         WRITE of size 4 at kernel <overrun> LID(5, 0, 0) GID(165, 0, 0)\n  #0 overrun /far/bugs.cu:9\n",
        "==7==ERROR: AddressSanitizer: heap-buffer-overflow on amdgpu device 0 at pc 0x10\n\
         WRITE of size 4 in workgroup id (2,7,1)\n  #0 0x10 in store at /opt/rocm/include/hip/amd_hip_atomic.h:80:3\n \
         (inlined by) overrun(int*) at /far/bugs.cu:9:3\n\nThread ids and accessed addresses:\n37 : 0x400\n",
        "========= Invalid __global__ write of size 4 bytes\n=========     at overrun+0x310 in bugs.cuf:0\n\
         =========     by thread (38,1,1) in block (3,1,1)\n",
    ];
    for text in logs {
        let log = tempfile::NamedTempFile::new().unwrap();
        fs::write(&log, text).unwrap();
        let (mut editor, _) = Rig::StandIn(&[]).fault_with("bugs overrun", json!({"sanitizerReport": log.path()}));
        assert_eq!([value(&mut editor, "blockIdx.x"), value(&mut editor, "threadIdx.x")], ["2", "37"], "{text}");
    }
}

#[test]
fn a_wave_with_unknown_coordinates_is_not_passed_off_as_guilty() {
    let mut editor = check(Rig::StandIn(&["UNKNOWN_COORDINATES=1"]), "memcheck", "bugs overrun");
    assert_has(finding_at(&mut editor, 9), "cannot tell");
}
