//! NVRTC's kernels on a GPU, under cuda-gdb.

use super::{Home, assert_ends, line_of, position, read};
use crate::rig::{assert_has, focused_thread_name, value};
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;

fn launch(home: &Home, name: &str) -> (Editor, PathBuf) {
    let (source, program) = (tools::repo_root().join("tests/kernels").join(name), home.path("program"));
    let built = Command::new("nvcc").args(["-g", "-o"]).args([&program, &source]).args(["-lnvrtc", "-lcuda"]).status();
    assert!(built.expect("nvcc is on PATH").success());
    (home.launch(json!({"program": program})), source)
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_breakpoint_inside_a_string_stops_there() {
    let home = Home::new();
    let (mut editor, source) = launch(&home, "rtc.cpp");
    let line = line_of(&source, "int square");
    editor.break_if(&source, line, "item 70");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!((position(&mut editor), value(&mut editor, "gid")), ((source.clone(), line), "70".into()));
    assert_has(focused_thread_name(&mut editor), &format!("rtc.cpp:{line}"));
    let top = editor.top();
    assert_has(&editor.scope(&top, "Lanes").named("lane 6").value, &format!("rtc.cpp:{line}"));
    editor.break_at(&source, &[]);
    editor.console(&format!("advance {}", line + 1));
    editor.stopped();
    assert_eq!((position(&mut editor), value(&mut editor, "square")), ((source, line + 1), "4900".into()));
    editor.resume("continue");
    assert_ends(&mut editor);
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn two_kernels_of_one_name_stay_distinct_up_to_a_fault() {
    let home = Home::new();
    let (mut editor, source) = launch(&home, "rtc_twice.cpp");
    let line = line_of(&source, "int square");
    editor.break_at(&source, &[line]);
    editor.go();
    editor.stopped();
    assert_eq!(position(&mut editor), (source.clone(), line));
    editor.step("next");
    assert_eq!(position(&mut editor), (source, line + 1));
    let fault = editor.step("continue");
    assert_eq!(fault["reason"], "exception", "{fault}");
    let (copy, line) = position(&mut editor);
    assert!(copy.starts_with(home.path("cache")), "{copy:?}");
    assert_has(read(copy).lines().nth(line as usize - 1).unwrap(), "*(int *)8");
}
