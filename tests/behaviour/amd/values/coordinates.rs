//! `threadIdx` and its kin, which ROCgdb has only from ROCm 7.11, and then only in frames that are written in HIP.

use crate::rig::{Rig, assert_has, evaluate_for, kernel_source, own, value};
use gpusan_dap_tests::Rows;
use serde_json::json;

on_every_rocm!(coordinates_can_be_hovered_and_watched, a_logpoint_prints_coordinates);

fn coordinates_can_be_hovered_and_watched(rig: Rig) {
    let mut editor = rig.tile_at(18, 133);
    let (top, width) = (editor.top(), rig.width().to_string());
    for (expression, expected) in [
        ("threadIdx.x", "5 (lane)"),
        ("blockIdx", "{x = 2, y = 0, z = 0}"),
        ("blockDim.x", "64"),
        ("gridDim.y", "1"),
        ("warpSize", &width),
        ("threadIdx.x % warpSize + 1", "6 (1 + lane)"),
        ("in[blockIdx.x * blockDim.x + threadIdx.x]", "133 (128 + lane)"),
    ] {
        assert_eq!(editor.watch(&top, expression).value, expected, "{expression}");
        assert_eq!(evaluate_for(&mut editor, "hover", expression).unwrap(), expected, "{expression}");
    }
    let vector = editor.watch(&top, "threadIdx");
    assert_eq!(own(editor.children(&vector).named("x")), "5");
    editor.console("out[threadIdx.x] = warpSize");
    assert_eq!(value(&mut editor, "out[5]"), width);
}

fn a_logpoint_prints_coordinates(rig: Rig) {
    let mut editor = rig.launch("tile");
    let logpoint = json!({"line": 18, "condition": "item 133", "logMessage": "{blockIdx.x}/{threadIdx.x}/{warpSize}"});
    editor.request("setBreakpoints", json!({"source": {"path": kernel_source("tile")}, "breakpoints": [logpoint]}));
    editor.go();
    let line = editor.event_where("output", |body| body["output"].as_str().unwrap().contains(" lane 5: "));
    assert_has(line["output"].as_str().unwrap(), &format!(" lane 5: 2/5 (lane)/{}\n", rig.width()));
}

#[test]
fn find_lists_the_lanes_of_only_a_few_waves() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let (mut editor, _) = Rig::StandIn(&["RESIDENT_WAVES=32"]).fault_with("halt 32", json!({"logFile": log.path()}));
    let listings = || std::fs::read_to_string(log.path()).unwrap().matches("-lane-info").count();
    let before = listings();
    assert_has(editor.console("find all gid < 0 || threadIdx.x > 63"), "2048 lanes");
    assert!(listings() - before <= 4, "{} listings for 32 waves", listings() - before);
    assert_has(editor.console("find all gid == 162"), "gid = 162 (inactive");
}
