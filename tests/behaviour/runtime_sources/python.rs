//! Kernels that are written in Python files: a real Python under each debugger, and Triton's real dumps.

use super::{Home, assert_ends, bound_line, break_on_function, line_of, position, read};
use crate::rig::{Rig, assert_has, host_source, value};
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, Rows, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

on_every_gdb!(an_extensions_strings_take_breakpoints_in_every_run, a_step_passes_over_tritons_own_lines);

const PRINT_VARIABLES: &str = r#"import os
KERNEL = """
cupy
triton
"""
print([os.environ.get(name) for name in ["PTXAS_OPTIONS", "CUPY_CACHE_IN_MEMORY", "AMD_COMGR_CACHE"]])
"#;

fn launch(home: &Home, gdb: &Path, mut keys: Value) -> Editor {
    (keys["program"], keys["miDebuggerPath"]) = (json!(tools::python("3.12")), json!(gdb));
    home.launch(keys)
}

fn script(home: &Home, name: &str) -> PathBuf {
    home.write(name, &read(host_source(&format!("python/{name}"))))
}

fn an_extensions_strings_take_breakpoints_in_every_run(gdb: PathBuf) {
    let home = Home::new();
    let script = script(&home, "extension.py");
    let lines = ["return twice", "x[1] = 2"].map(|text| line_of(&script, text));
    for _ in 0..2 {
        let mut editor = launch(&home, &gdb, json!({"args": [script]}));
        let breakpoints = editor.break_at(&script, &lines);
        editor.go();
        assert_eq!(editor.stopped()["reason"], "breakpoint");
        assert_eq!((position(&mut editor), value(&mut editor, "twice")), ((script.clone(), lines[0]), "42".into()));
        assert!(editor.stack().iter().any(|frame| frame.name == "ffi_call"), "other libraries have their symbols");
        editor.step("continue");
        editor.console(&format!("-exec add-symbol-file {} -o 0x10000000", home.path("work/build/kernel.so").display()));
        assert_eq!(bound_line(&mut editor, &breakpoints[1]), lines[1]);
        editor.disconnect();
    }
}

fn a_step_passes_over_tritons_own_lines(gdb: PathBuf) {
    let home = Home::new();
    let program = tools::compile(host_source("python/inlined.cpp"), &[]);
    let mut editor = home.launch(json!({"program": program, "miDebuggerPath": gdb}));
    break_on_function(&mut editor, "main");
    editor.go();
    editor.stopped();
    assert_eq!(editor.top().line, 9);
    for (step, line, stored) in [("next", 10, "4"), ("stepIn", 11, "6")] {
        editor.step(step);
        assert_eq!((editor.top().line, value(&mut editor, "x")), (line, stored.into()));
    }
}

#[test]
fn a_compiler_that_python_loads_is_followed() {
    let home = Home::new();
    let script = script(&home, "compile.py");
    let mut editor = launch(&home, &tools::cuda_gdb(), json!({"args": [script, tools::nvrtc()]}));
    editor.break_at(&script, &[line_of(&script, "*= 2")]);
    editor.go();
    editor.stopped();
    assert_has(editor.console("-exec info breakpoints"), "-source default_program -line 3");
}

/// What the program printed, and what the console says.
fn variables_with(line: i64, mut keys: Value) -> (String, String) {
    let home = Home::new();
    let script = home.write("show.py", PRINT_VARIABLES);
    keys["args"] = json!([script]);
    let mut editor = launch(&home, &tools::cuda_gdb(), keys);
    editor.break_at(&script, &[line]);
    editor.go();
    assert_ends(&mut editor);
    (editor.output("stdout"), editor.output("console"))
}

#[test]
fn python_on_nvidia_gets_only_the_variables_that_it_may_need() {
    let (printed, said) = variables_with(3, json!({}));
    assert_has(printed, "['--make-errors-visible-at-exit', '1', None]");
    assert!(said.contains("PTXAS_OPTIONS=") && said.contains("CUPY_CACHE") && !said.contains("HIPRTC"), "{said}");
    assert_has(variables_with(6, json!({"env": {"PTXAS_OPTIONS": "-v"}})).0, "['-v', None, None]");
    assert_has(variables_with(3, json!({"runtimeSources": false})).0, "[None, None, None]");
}

#[test]
fn a_breakpoint_that_never_binds_gets_its_frameworks_advice() {
    let said = variables_with(6, json!({})).1;
    assert_has(&said, "breakpoint at show.py:6. In a Python file only a kernel's lines");
    assert!(said.contains("CuPy's kernel") && !said.contains("nvcc") && !said.contains("Numba"), "{said}");
}

#[test]
fn libraries_symbols_wait_until_something_needs_them() {
    let home = Home::new();
    let script = home.write("stop.py", "import ctypes, os, signal\nos.kill(os.getpid(), signal.SIGTRAP)\n");
    let log = home.path("log");
    let mut editor = launch(&home, &tools::cuda_gdb(), json!({"args": [script], "logFile": log}));
    editor.go();
    editor.stopped();
    assert_has(editor.console("-exec info address ffi_call"), "is at 0x");
    editor.disconnect();
    assert_has(read(&log), "auto-solib-add off");

    let mut editor = launch(&home, &tools::cuda_gdb(), json!({"args": ["-c", "import ctypes; ctypes.string_at(b'')"]}));
    break_on_function(&mut editor, "ffi_call");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "function breakpoint");
}

#[test]
fn a_host_thread_shows_pythons_frames_and_not_the_interpreters() {
    let home = Home::new();
    let text = "import os, signal\ndef step(_):\n    os.kill(os.getpid(), signal.SIGTRAP)\ndef train():\n    list(map(step, [1]))\ntrain()\n";
    let script = home.write("train.py", text);
    for version in tools::PYTHONS {
        let mut editor =
            home.launch(json!({"program": tools::python(version), "args": [script], "miDebuggerPath": tools::gdb()}));
        editor.go();
        editor.stopped();
        let stack = editor.stack();
        let own: Vec<_> = stack.iter().filter(|frame| frame.path.as_deref() == script.to_str()).collect();
        let places: Vec<_> = own.iter().map(|frame| (frame.name.as_str(), frame.line)).collect();
        assert_eq!(places, [("step", 3), ("train", 5), ("<module>", 6)], "{version}");
        assert!(stack[0].name.contains("kill") && stack.iter().all(|frame| frame.name != "_PyEval_EvalFrameDefault"));
        assert_eq!(editor.request("scopes", json!({"frameId": own[0].id}))["scopes"], json!([]));
        assert_has(editor.try_watch(own[1], "environ").unwrap_err(), "Python's variables");
        editor.disconnect();
    }
}

#[test]
fn tritons_variables_are_not_shown_as_right() {
    for dump in ["triton-oob-di", "triton-oob"] {
        let sources = tools::repo_root().join("tests/kernels/optimised");
        let keys = json!({"coreDumpPath": tools::core(&format!("optimised/{dump}")), "cwd": sources});
        let mut editor = Rig::Dump.launch_in(Kind::VsCode, "halt", keys);
        editor.go();
        editor.stopped();
        let (top, locals) = (editor.top(), editor.locals());
        assert_has(&locals.named("variables").value, "Triton describes its variables wrongly");
        assert!(locals.iter().all(|row| row.name == "variables" || row.name.starts_with("argument")), "{locals:?}");
        assert_has(editor.try_watch(&top, "v + 1").map_or_else(|why| why, |row| row.value), "`v`: Triton describes");
        assert_has(editor.try_console("find idx > 0").unwrap_or_else(|why| why), "`idx`: Triton describes");
        assert_has(editor.watch(&top, "blockIdx.x").value, "3");
        let said = editor.output("console");
        assert!(said.contains("tl.device_print") && !said.contains("nvcc"), "{said}");
    }
}
