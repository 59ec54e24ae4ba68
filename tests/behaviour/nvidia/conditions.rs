//! cuda-gdb reports one warp of all that have hit a breakpoint, and the adapter has to find the hits among the rest.

use super::recording::{Build, Scene};
use crate::grid_conditions::{AT_STORE, set_breakpoints, stops};
use crate::rig::{Rig, assert_has, kernel_source, value};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::path::PathBuf;

const CROWD: Build = Build("../crowd.cu", &["-g", "-G"]);

fn an_index_is_tested_in_every_warp_without_being_read(is_live: bool) {
    let scene = Scene::new("crowd", is_live);
    let (mut editor, mut keys) = scene.editor(json!({"program": scene.program(&CROWD), "args": ["48"], "maxWaves": 2}));
    let log = PathBuf::from(keys["logFile"].as_str().unwrap());
    if !is_live {
        keys["sourceFileMap"] = json!({log.parent().unwrap().to_str().unwrap(): tools::repo_root()});
    }
    editor.launch(keys);
    set_breakpoints(&mut editor, json!([{"line": AT_STORE, "condition": "i == 700 || back == rounds"}]));
    editor.go();
    assert_eq!(stops(&mut editor), [(AT_STORE, 700), (AT_STORE, 48 * 64 - 3)]);
    let lanes_read = std::fs::read_to_string(log).unwrap().matches("back == rounds) ?").count();
    assert!(lanes_read <= 10 * 32, "{lanes_read}");
    scene.keep();
}

#[test]
fn a_recorded_index_is_tested_in_every_warp_without_being_read() {
    an_index_is_tested_in_every_warp_without_being_read(false);
}

mod gpu {
    use super::*;

    fn start(blocks: i64, breakpoint: serde_json::Value) -> Editor {
        let mut editor = Rig::Gpu.launch(&format!("crowd {blocks}"));
        set_breakpoints(&mut editor, json!([breakpoint]));
        editor.go();
        editor
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn an_index_is_tested_in_every_warp_without_being_read() {
        super::an_index_is_tested_in_every_warp_without_being_read(true);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn in_a_grid_that_is_larger_than_the_gpu_no_hit_is_repeated_or_missed_in_silence() {
        let mut editor =
            start(12_000, json!({"line": AT_STORE, "condition": "i % 10007 == 9", "logMessage": "at {i / 32}"}));
        editor.event("exited");
        let console = editor.output("console");
        let mut warps: Vec<i64> = console.lines().filter_map(|line| line.split_once(": at ")?.1.parse().ok()).collect();
        warps.sort_unstable();
        let mut expected = Vec::from_iter((9..12_000 * 64).step_by(10007).map(|i| i / 32));
        if let Some((_, rest)) = console.split_once(", the first being (") {
            let first_missed: i64 = rest.split(',').next().unwrap().parse().unwrap();
            expected.retain(|warp| warp / 2 < first_missed || warps.contains(warp));
        }
        assert_eq!(warps, expected);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn a_warp_that_a_barrier_holds_has_not_hit_the_line_after_it() {
        let mut editor = Rig::Gpu.launch("crowd 8 late");
        editor.break_if(kernel_source("crowd"), 39, "threadIdx.x == 0 && (blockIdx.x == 7 || flag != 1)");
        editor.go();
        editor.stopped();
        assert_eq!([value(&mut editor, "blockIdx.x"), value(&mut editor, "flag")], ["7", "1"]);
        editor.resume("continue");
        editor.event("exited");
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn a_value_that_the_user_has_set_is_believed() {
        let mut editor = start(48, json!({"line": 9, "condition": "item 3000"}));
        editor.stopped();
        editor.console("i = 7");
        editor.break_if(kernel_source("crowd"), AT_STORE, "i == 7 && blockIdx.x > 0");
        assert_eq!(editor.step("continue")["reason"], "breakpoint");
        assert_eq!(value(&mut editor, "blockIdx.x * 64 + threadIdx.x"), "3000");
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn a_variable_that_triton_describes_is_not_believed() {
        let (script, cache) = (crate::nvidia::kernels().join("tri.py"), tempfile::tempdir().unwrap());
        let mut editor = Editor::vscode();
        let env = json!({"LLVM_EXTRACT_DI_LOCAL_VARIABLES": "1", "TRITON_CACHE_DIR": cache.path()});
        editor.launch(json!({"program": "python3", "args": [script, "ok"], "env": env}));
        editor.break_if(&script, 13, "row == 77");
        editor.go();
        editor.stopped();
        assert_has(editor.output("console"), "so it may not hold here: `row`: Triton describes its variables wrongly");
    }
}
