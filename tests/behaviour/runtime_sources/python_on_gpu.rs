//! Triton, PyTorch's extensions, CuPy and Numba on a GPU. The `python3` on PATH must have them.

use super::{Home, assert_ends, line_of, position, read};
use crate::rig::{assert_has, value};
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

fn script(home: &Home, path: &str) -> PathBuf {
    home.write(path.rsplit('/').next().unwrap(), &read(tools::repo_root().join("tests/kernels").join(path)))
}

fn launch(home: &Home, script: &Path, arguments: &[&str], mut keys: Value) -> Editor {
    keys["program"] = json!("python3");
    keys["args"] = json!([&[script.to_str().unwrap()], arguments].concat());
    keys["env"] = json!({"CUPY_CACHE_DIR": home.path("cache/cupy"), "TRITON_CACHE_DIR": home.path("cache/triton")});
    home.launch(keys)
}

/// Runs to the line that has `text`.
fn stop_at(home: &Home, script: &Path, arguments: &[&str], text: &str) -> Editor {
    let (mut editor, line) = (launch(home, script, arguments, json!({})), line_of(script, text));
    editor.break_at(script, &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(position(&mut editor), (script.to_owned(), line));
    editor.break_at(script, &[]);
    editor
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_step_stays_in_a_triton_kernel() {
    let home = Home::new();
    let script = script(&home, "optimised/tri.py");
    let mut editor = stop_at(&home, &script, &["ok"], "x = tl.load");
    assert_has(&editor.locals().named("variables").value, "Triton");
    let last = line_of(&script, "y = e / total");
    // The optimiser interleaves lines, so a step can go back to an earlier one.
    let reaches_the_end = (0..40).any(|_| {
        editor.step("next");
        let (file, line) = position(&mut editor);
        assert_eq!(file, script);
        line >= last
    });
    assert!(reaches_the_end);
    editor.resume("continue");
    assert_ends(&mut editor);
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_triton_kernels_last_store_is_stopped_at() {
    let home = Home::new();
    let script = script(&home, "optimised/tstore.py");
    let mut editor = launch(&home, &script, &[], json!({}));
    editor.go();
    assert_has(editor.stopped()["description"].as_str().unwrap(), "tstore.py:7");
    assert!(editor.threads().iter().any(|thread| thread.name.starts_with("warp")));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_cupy_kernel_stops_in_every_run() {
    let home = Home::new();
    let script = script(&home, "python/raw_kernel.py");
    let mut filling_the_cache = launch(&home, &script, &["G", "ok"], json!({"noDebug": true}));
    filling_the_cache.go();
    assert_ends(&mut filling_the_cache);
    let mut editor = stop_at(&home, &script, &["G", "ok"], "= v;");
    assert_has(value(&mut editor, "v - 2 * i"), "0");
    assert!(!editor.output("console").contains("HIPRTC"));
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_load_inline_kernel_stops_in_every_run() {
    let home = Home::new();
    let script = script(&home, "python/inline.py");
    for _ in 0..2 {
        let mut editor = stop_at(&home, &script, &["-lineinfo"], "float value");
        editor.locals();
        assert_has(editor.output("console"), "give `load_inline`");
        editor.disconnect();
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_load_inline_debug_build_has_variables() {
    let home = Home::new();
    let script = script(&home, "python/inline.py");
    let mut editor = stop_at(&home, &script, &["-g", "-G"], "value + 1");
    assert_eq!(value(&mut editor, "count"), "1000");
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn memcheck_finds_an_overrun_that_pytorchs_allocator_would_hide() {
    let home = Home::new();
    let script = script(&home, "python/inline.py");
    let mut editor = launch(&home, &script, &["-G"], json!({"sanitizer": "memcheck"}));
    editor.go();
    let launch_line = format!("inline.py:{}", line_of(&script, "library.run"));
    assert_has(editor.stopped()["description"].as_str().unwrap(), &launch_line);
    assert_eq!(position(&mut editor), (script.clone(), line_of(&script, "float value")));
    assert_has(value(&mut editor, "i"), "1000");
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_numba_kernel_has_its_variables() {
    let home = Home::new();
    let script = script(&home, "python/stencil.py");
    let mut editor = stop_at(&home, &script, &["ok"], "total = left");
    assert_has(value(&mut editor, "mid - i"), "0");
    assert_eq!(["a[3]", "a[-1]", "a[i] - mid"].map(|watch| value(&mut editor, watch)), ["3", "255", "0"]);
    let name = editor.top().name;
    assert!(name.ends_with("stencil"), "{name}");
    editor.step("next");
    assert_eq!(position(&mut editor), (script.clone(), line_of(&script, "j = i")));
}
