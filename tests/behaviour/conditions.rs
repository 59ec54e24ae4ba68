//! Breakpoint conditions, logpoints and hovers understand what `find` does.

use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;
use std::path::{Path, PathBuf};

on_every_gdb!(a_host_stops_where_c_would, a_condition_without_a_value_stops_and_says_why);
and_on_intel!(while_running: a_wave_stops_in_the_lane_that_is_meant);

#[test]
fn a_hover_knows_the_same_functions_and_types() {
    let mut editor = Rig::Dump.fault("numbers");
    let kernel = kernel_frame(&mut editor).id;
    for (expression, expected) in [
        ("isnan(ratio)", "lane 4: true; lane 20: true"),
        ("(float)h * 2", "3 (lane)"),
        ("halves[tid] + 0", "1.5 (0.5 × lane)"),
        ("abs(tid - 40) + threadIdx.x", "40"),
        ("tid < 5 || tid > (9)", "false in lanes 5-9"),
    ] {
        let body = editor.request("evaluate", json!({"expression": expression, "frameId": kernel, "context": "hover"}));
        assert_has(body["result"].as_str().unwrap(), expected);
    }
}

fn sieve(gdb: &Path, condition: &str) -> Editor {
    let mut editor = launch_on_host("sieve.cpp", gdb, json!({}));
    assert_eq!(editor.break_if(host_source("sieve.cpp"), 12, condition)["verified"], true);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor
}

fn a_host_stops_where_c_would(gdb: PathBuf) {
    for (condition, pass) in [
        ("isnan(ratio)", "5"),
        ("fabs(ratio) < 2.5", "4"),
        ("level > 1.6", "3"),
        ("(float)level == 1.5", "2"),
        ("i == blockDim.x + 2", "6"),
    ] {
        assert_eq!(value(&mut sieve(&gdb, condition), "i"), pass, "{condition}");
    }
}

fn a_condition_without_a_value_stops_and_says_why(gdb: PathBuf) {
    let mut editor = sieve(&gdb, "i > 1 && *missing");
    assert_eq!(value(&mut editor, "i"), "2");
    assert_has(editor.output("console"), "Cannot access memory at address 0x0");
}

fn a_wave_stops_in_the_lane_that_is_meant(rig: Rig) {
    for (condition, item) in [("isnan(ratio)", "11"), ("threadIdx.x == 50 && blockDim.x == 64", "50")] {
        let mut editor = rig.launch("fragments");
        editor.break_if(kernel_source("fragments"), 22, condition);
        editor.go();
        assert_eq!(editor.stopped()["reason"], "breakpoint");
        assert_eq!([value(&mut editor, "tid"), value(&mut editor, "threadIdx.x")], [item; 2], "{condition}");
    }
}
