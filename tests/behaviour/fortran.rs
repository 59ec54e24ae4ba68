//! Fortran on the host, built by gfortran.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Row, Rows};
use serde_json::json;
use std::path::PathBuf;

on_every_gdb!(
    arrays_expand_with_their_own_bounds,
    elements_and_slices_are_not_calls,
    elements_and_members_can_be_set,
    dummy_arrays_have_the_bounds_that_are_known,
    the_entry_is_the_main_program,
);

fn at_the_call(gdb: PathBuf) -> Editor {
    host_at("arrays.f90", 52, &gdb, json!({}))
}

fn elements(editor: &mut Editor, array: &Row) -> String {
    editor.children(array).iter().map(|row| format!("{}={}", row.name, row.value)).collect::<Vec<_>>().join(" ")
}

fn arrays_expand_with_their_own_bounds(gdb: PathBuf) {
    let mut editor = at_the_call(gdb);
    let locals = editor.locals();
    for (name, expected) in [
        ("shifted", "(-1)=7 (0)=8 (1)=9"),
        ("table", "(1,0)=1 (2,0)=2 (1,1)=3 (2,1)=4 (1,2)=5 (2,2)=6"),
        ("cube", "(1,1,1)=1 (2,1,1)=2 (1,2,1)=3 (2,2,1)=4 (1,1,2)=5 (2,1,2)=6 (1,2,2)=7 (2,2,2)=8"),
        ("heap", "(1)=4 (2)=5 (3)=6"),
        ("odd", "(1)=1 (2)=3"),
    ] {
        assert_eq!(elements(&mut editor, locals.named(name)), expected, "{name}");
    }
    assert_has(&locals.named("missing").value, "not allocated");
    let page = json!({"variablesReference": locals.named("long").reference, "start": 1998, "count": 2});
    assert_eq!(editor.request("variables", page)["variables"][1]["name"], "(2000)");
    let top = editor.children(locals.named("top"));
    assert_eq!(elements(&mut editor, top.named("field")), "(1,1)=1.5 (2,1)=2.5 (1,2)=3.5 (2,2)=4.5");
    let roots = ["top", "current", "cells", "table"].map(|name| locals.named(name).clone());
    assert!(assert_evaluate_names_hold(&mut editor, &roots, 3) > 30);
}

fn elements_and_slices_are_not_calls(gdb: PathBuf) {
    let mut editor = at_the_call(gdb);
    for (expression, expected) in [
        ("shifted(-1)", "7"),
        ("heap(2:3)", "(5, 6)"),
        ("table(2, :)", "(2, 4, 6)"),
        ("cells(2)%id", "2"),
        ("current%corner%weights(2)", "0.25"),
        ("size(table)", "6"),
        ("alias + 1", "4"),
        ("alias > 3 .or. isnan(grid(1, 1))", ".FALSE."),
    ] {
        assert_eq!(evaluate_for(&mut editor, "hover", expression).as_deref(), Ok(expected), "{expression}");
    }
    assert_has(
        evaluate_for(&mut editor, "hover", "bump(calls)").unwrap_err(),
        "cannot call a function or change a value",
    );
    assert_eq!(value(&mut editor, "calls"), "3");
    let top = editor.top();
    let column = editor.watch(&top, "table(:, 1)");
    assert_eq!(elements(&mut editor, &column), "(1)=3 (2)=4");
    assert!(evaluate_for(&mut editor, "clipboard", "long").unwrap().ends_with("1999, 2000)"));
}

fn elements_and_members_can_be_set(gdb: PathBuf) {
    let mut editor = at_the_call(gdb);
    let locals = editor.locals();
    assert_eq!(set(&mut editor, locals.named("table"), "(2,1)", "44"), "44");
    assert_eq!(set(&mut editor, locals.named("long"), "(1500)", "-1"), "-1");
    assert_eq!(set(&mut editor, locals.named("current"), "level", "5"), "5");
    for (expression, to) in [("heap(2)", "50"), ("label", "'hi'")] {
        let frame = editor.top().id;
        editor.request("setExpression", json!({"expression": expression, "value": to, "frameId": frame}));
    }
    let values = ["table(2, 1)", "long(1500)", "top%level", "heap", "label"].map(|name| value(&mut editor, name));
    assert_eq!(values, ["44", "-1", "5", "(4, 50, 6)", "'hi   '"]);
}

fn dummy_arrays_have_the_bounds_that_are_known(gdb: PathBuf) {
    let mut editor = host_at("arrays.f90", 17, &gdb, json!({}));
    let locals = editor.locals();
    assert_eq!(elements(&mut editor, locals.named("shaped")), "(0,1)=1.5 (1,1)=2.5 (0,2)=3.5 (1,2)=4.5");
    assert_has(&locals.named("sized").value, "length unknown: watch `sized,N`");
    assert_eq!(value(&mut editor, "sized,3"), "(1.5, 2.5, 3.5)");
}

fn the_entry_is_the_main_program(gdb: PathBuf) {
    let mut editor = launch_on_host("arrays.f90", &gdb, json!({"stopAtEntry": true}));
    editor.go();
    assert_eq!(editor.stopped()["reason"], "entry");
    assert!(editor.locals().names().contains(&"shifted"));
}
