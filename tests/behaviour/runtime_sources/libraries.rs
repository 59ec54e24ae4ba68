//! A program that compiles a temporary file with the host's compiler, and loads the result.

use super::{Home, assert_ends, bound_line, break_on_function, line_of, position, read};
use crate::rig::{assert_has, host_source, value};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::path::{Path, PathBuf};

on_every_gdb!(
    a_file_is_debugged_in_place_after_a_prologue,
    a_string_literal_is_debugged_in_its_host_source,
    texts_compiled_through_one_path_stay_distinct,
    a_recompile_at_the_same_address_is_not_its_predecessor,
    a_source_with_no_original_keeps_its_breakpoints,
    a_changed_file_is_not_passed_off_as_the_source,
    an_overwritten_source_is_not_shown,
    loading_a_library_ends_no_step,
    a_pending_condition_outlives_other_libraries,
);

fn launch(home: &Home, gdb: &Path, kernels: &str) -> Editor {
    let program = tools::compile(host_source("jit/host.cpp"), &["-ldl"]);
    home.launch(json!({"program": program, "args": kernels, "miDebuggerPath": gdb}))
}

fn home_with_kernel() -> (Home, PathBuf) {
    let home = Home::new();
    let kernel = home.write("mine.c", &read(host_source("jit/kernel.c")));
    (home, kernel)
}

fn a_file_is_debugged_in_place_after_a_prologue(gdb: PathBuf) {
    let (home, kernel) = home_with_kernel();
    let mut editor = launch(&home, &gdb, "defines:mine.c");
    let breakpoint = editor.break_at(&kernel, &[2]).remove(0);
    assert_eq!(breakpoint["verified"], false);
    editor.go();
    assert_eq!(editor.stopped()["hitBreakpointIds"], json!([breakpoint["id"]]));
    assert_eq!(bound_line(&mut editor, &breakpoint), 2);
    let stack = editor.stack();
    assert_eq!([0, 1].map(|at| (stack[at].path.as_deref(), stack[at].line)), [2, 6].map(|at| (kernel.to_str(), at)));

    let pc = &stack[0].raw["instructionPointerReference"];
    let code = editor.request("disassemble", json!({"memoryReference": pc, "instructionCount": 1}));
    assert_eq!(
        (&code["instructions"][0]["location"]["path"], &code["instructions"][0]["line"]),
        (&json!(kernel), &json!(2))
    );
    let lines = editor.request("breakpointLocations", json!({"source": {"path": kernel}, "line": 3, "endLine": 5}));
    assert_eq!(lines["breakpoints"], json!([{"line": 3}, {"line": 5}]));
    let sources = editor.request("loadedSources", json!({}));
    assert!(sources["sources"].as_array().unwrap().iter().any(|source| source["path"] == json!(kernel)));

    editor.step("stepOut");
    editor.console("advance 7");
    editor.stopped();
    assert_eq!(position(&mut editor), (kernel.clone(), 7));
    assert_has(editor.console("break mine.c:8"), "mine.c:8.");
    editor.step("continue");
    assert_eq!((position(&mut editor), value(&mut editor, "result")), ((kernel, 8), "21".into()));
}

fn a_string_literal_is_debugged_in_its_host_source(gdb: PathBuf) {
    let (home, host) = (Home::new(), host_source("jit/host.cpp"));
    let line = line_of(&host, "int square");
    let mut editor = launch(&home, &gdb, "literal");
    assert_eq!(editor.break_at(&host, &[line])[0]["verified"], false);
    editor.go();
    editor.stopped();
    assert_eq!((editor.top().name, position(&mut editor)), ("kernel".into(), (host.clone(), line)));
    editor.step("next");
    assert_eq!((position(&mut editor), value(&mut editor, "square")), ((host.clone(), line + 1), "100".into()));

    // With no breakpoint in it, the file is found as that of the caller.
    let mut editor = launch(&home, &gdb, "literal");
    break_on_function(&mut editor, "kernel");
    editor.go();
    editor.stopped();
    assert_eq!(position(&mut editor), (host, line));
}

fn texts_compiled_through_one_path_stay_distinct(gdb: PathBuf) {
    let (home, kernel) = home_with_kernel();
    let other = home.write("other.c", &read(&kernel).replace("+ 1", "+ 2"));
    let mut editor = launch(&home, &gdb, "other.c mine.c defines:mine.c mine.c other.c");
    editor.break_if(&kernel, 7, "input != 11");
    editor.go();
    for input in ["12", "13"] {
        editor.stopped();
        assert_eq!((position(&mut editor), value(&mut editor, "input")), ((kernel.clone(), 7), input.into()));
        if input == "13" {
            editor.break_at(&kernel, &[]);
            break_on_function(&mut editor, "kernel");
        }
        editor.resume("continue");
    }
    editor.stopped();
    assert_eq!(position(&mut editor), (other, 6));
}

fn a_recompile_at_the_same_address_is_not_its_predecessor(gdb: PathBuf) {
    let (home, kernel) = home_with_kernel();
    home.write("other.c", &read(&kernel).replace("+ 1", "+ 2"));
    let mut editor = launch(&home, &gdb, "mine.c unload other.c unload mine.c");
    editor.break_at(&kernel, &[8]);
    editor.go();
    for result in ["1", "21"] {
        editor.stopped();
        assert_eq!((position(&mut editor), value(&mut editor, "result")), ((kernel.clone(), 8), result.into()));
        editor.resume("continue");
    }
    assert_ends(&mut editor);
}

fn a_source_with_no_original_keeps_its_breakpoints(gdb: PathBuf) {
    let home = Home::new();
    let mut editor = launch(&home, &gdb, "made:8");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "exception");
    let (copy, line) = position(&mut editor);
    assert!(copy.starts_with(home.path("cache")) && copy.metadata().unwrap().permissions().readonly(), "{copy:?}");
    assert_eq!(line, line_of(&copy, "*(int *)8"));

    let mut editor = launch(&home, &gdb, "made:&input made:8");
    editor.break_at(&copy, &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!((position(&mut editor), value(&mut editor, "input")), ((copy, line), "11".into()));
}

fn a_changed_file_is_not_passed_off_as_the_source(gdb: PathBuf) {
    let (home, kernel) = home_with_kernel();
    let compiled = read(&kernel);
    let mut editor = launch(&home, &gdb, "mine.c");
    editor.break_at(&kernel, &[6]);
    editor.go();
    editor.stopped();
    home.write("mine.c", &compiled.replace("int doubled", "// A remark.\n  int doubled"));
    editor.step("next");
    let (shown, line) = position(&mut editor);
    assert_eq!((read(shown), line), (compiled, 7));
}

fn an_overwritten_source_is_not_shown(gdb: PathBuf) {
    let (home, _) = home_with_kernel();
    let mut editor = launch(&home, &gdb, "overwritten:mine.c");
    break_on_function(&mut editor, "kernel");
    editor.go();
    editor.stopped();
    assert_eq!((editor.top().name, editor.top().path), ("kernel".into(), None));
}

fn a_pending_condition_outlives_other_libraries(gdb: PathBuf) {
    let (home, kernel) = home_with_kernel();
    let mut editor = launch(&home, &gdb, "literal mine.c mine.c");
    editor.request("setFunctionBreakpoints", json!({"breakpoints": [{"name": "twice", "condition": "value == 12"}]}));
    editor.go();
    editor.stopped();
    assert_eq!((position(&mut editor), value(&mut editor, "value")), ((kernel, 2), "12".into()));
}

fn loading_a_library_ends_no_step(gdb: PathBuf) {
    let (home, host) = (Home::new(), host_source("jit/host.cpp"));
    let line = line_of(&host, "= dlopen");
    let mut editor = launch(&home, &gdb, "literal literal");
    editor.break_at(&host, &[line]);
    editor.go();
    editor.stopped();
    assert_eq!(editor.step("next")["reason"], "step");
    assert_eq!(position(&mut editor), (host.clone(), line + 1));
    editor.step("continue");
    editor.break_at(&host, &[]);
    editor.console("-exec continue");
    assert_ends(&mut editor);
}
