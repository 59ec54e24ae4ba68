//! ROCm's device AddressSanitizer on the stand-in: live, and replayed from AMD's real logs.

use super::{console_at_end, finding_at, labelled_logs};
use crate::rig::{Rig, assert_has, focused_thread_name, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, tools};
use rocgdb_stand_in::Asan;
use serde_json::{Value, json};

const CURRENT: Rig = Rig::StandIn(&[]);
const OLD: Rig = Rig::StandIn(&["SLIDING_BREAKPOINTS=1", "WAVE_SIZE=32"]);

fn probe(rig: Rig, asan: Asan, fault: &str, mut more: Value) -> Editor {
    let source = tools::repo_root().join("tests/kernels/asan_probe.hip");
    more["program"] = json!(rocgdb_stand_in::build_checked_kernel(&source, &tools::artifacts_dir(), asan));
    let mut editor = rig.launch_in(Kind::VsCode, &format!("bugs {fault}"), more);
    editor.go();
    editor
}

fn replay(rig: Rig, fault: &str, log: &str) -> Editor {
    probe(rig, Asan::Off, fault, json!({"sanitizerReport": labelled_logs().join("amd").join(log)}))
}

#[test]
fn a_failed_check_stops_in_the_guilty_lane_before_the_report() {
    for (rig, asan, wave) in [
        (CURRENT, Asan::Inline, "wave (3,0,0)/3"),
        (OLD, Asan::Inline, "wave (3,0,0)/7"),
        (CURRENT, Asan::OutOfLine, "wave (3,0,0)/3"),
    ] {
        let mut editor = probe(rig, asan, "overflow", json!({}));
        let description = finding_at(&mut editor, 51);
        assert_has(&description, "heap-buffer-overflow: write of size 4");
        let address = value(&mut editor, "(unsigned long)&data[gid]").parse::<u64>().unwrap();
        assert_has(&description, &format!("on address {address:#x} "));
        assert_has(&description, &format!("lane {}.", rig.lane_of(232)));
        assert_has(focused_thread_name(&mut editor), wave);
        assert_eq!([value(&mut editor, "gid"), value(&mut editor, "data[gid]")], ["1000", "0"]);
        assert_has(editor.output("console"), "HSA_XNACK=1");

        editor.resume("continue");
        assert_eq!(editor.event("exited")["exitCode"], 1);
        assert_has(editor.output("stdout"), "232 : 0x");
        assert!(!console_at_end(&mut editor).contains("No code was ever found"));
    }
}

#[test]
fn a_whole_wave_can_be_guilty() {
    let description = finding_at(&mut probe(CURRENT, Asan::Inline, "freed", json!({})), 45);
    assert!(description.contains("heap-use-after-free") && description.contains("lanes 0-63"), "{description}");
}

#[test]
fn without_the_environment_nothing_is_found() {
    let mut editor = probe(CURRENT, Asan::Inline, "overflow", json!({"sanitizer": "off"}));
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

#[test]
#[cfg_attr(not(labelled_logs), ignore = "needs the labelled logs: set GPUSAN_SHARED")]
fn a_real_log_replays_to_its_flat_id_although_y_and_z_are_garbage() {
    for rig in [CURRENT, OLD] {
        let mut editor = replay(rig, "overflow", "asan-heap-overflow-garbage-z.log");
        assert_has(finding_at(&mut editor, 51), "offset 4000 from `data`");
        assert_eq!([value(&mut editor, "gid"), value(&mut editor, "data[gid]")], ["1000", "0"]);

        let mut editor = replay(rig, "freed", "asan-use-after-free-whole-wave.log");
        assert_has(finding_at(&mut editor, 45), "heap-use-after-free");
        assert_eq!(value(&mut editor, "gid"), "192");
    }
}

#[test]
#[cfg_attr(not(labelled_logs), ignore = "needs the labelled logs: set GPUSAN_SHARED")]
fn a_real_log_that_lost_its_line_stops_at_the_function() {
    let mut editor = replay(CURRENT, "set1", "asan-line-zero.log");
    assert_has(finding_at(&mut editor, 38), "lost the line");
    assert_eq!([value(&mut editor, "blockIdx.x"), value(&mut editor, "threadIdx.x")], ["10", "0"]);
}

#[test]
#[cfg_attr(not(labelled_logs), ignore = "needs the labelled logs: set GPUSAN_SHARED")]
fn a_real_log_and_the_live_check_agree_on_the_work_item() {
    let log = labelled_logs().join("amd/asan-heap-overflow-garbage-z.log");
    let mut editor = probe(CURRENT, Asan::Inline, "overflow", json!({"sanitizerReport": log}));
    for said in ["Stopped before it", "AddressSanitizer: heap-buffer-overflow: write"] {
        assert_has(finding_at(&mut editor, 51), said);
        assert_eq!(value(&mut editor, "gid"), "1000");
        editor.resume("continue");
    }
    editor.event("terminated");
}

#[test]
#[cfg_attr(not(labelled_logs), ignore = "needs the labelled logs: set GPUSAN_SHARED")]
fn a_real_log_that_does_not_fit_the_run_says_so() {
    let mut editor = replay(CURRENT, "none", "asan-heap-overflow-garbage-z.log");
    assert_has(console_at_end(&mut editor), "was never reached by work-item 232");
    let mut editor = replay(CURRENT, "none", "runtime-hostcall-report-lost.log");
    let said = console_at_end(&mut editor);
    assert!(said.contains("cannot be bound") && said.contains("LD_LIBRARY_PATH"), "{said}");
}
