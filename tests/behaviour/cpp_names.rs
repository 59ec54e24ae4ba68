//! A C++ name means what it means in the program, and a row can be watched and copied.

use crate::rig::*;
use gpusan_dap_tests::{Rows, tools};
use serde_json::json;
use std::path::PathBuf;

on_every_gdb!(a_member_is_that_of_the_methods_class, each_row_of_a_derived_object_can_be_watched, a_copy_is_whole);

fn a_member_is_that_of_the_methods_class(gdb: PathBuf) {
    let mut editor = host_at("hidden.cpp", 7, &gdb, json!({}));
    for name in ["id", "this->id", "(*this).id"] {
        assert_eq!(evaluate_for(&mut editor, "hover", name).as_deref(), Ok("1"), "{name}");
    }
}

fn each_row_of_a_derived_object_can_be_watched(gdb: PathBuf) {
    let mut editor = host_at("hidden.cpp", 20, &gdb, json!({}));
    let locals = editor.locals();
    for name in ["shape", "same"] {
        let members = editor.children(locals.named(name));
        let values = ["Shape::id", "Tagged::id", "id", "depth"].map(|name| members.named(name).value.clone());
        assert_eq!(values, ["1", "2", "3", "4"]);
        assert!(assert_evaluate_names_hold(&mut editor, &members, 0) >= 4);
    }
    assert_eq!(value(&mut editor, "shape->id"), "1");
}

fn a_copy_is_whole(gdb: PathBuf) {
    let mut editor = host_at("hidden.cpp", 20, &gdb, json!({}));
    let mut copy = |expression| evaluate_for(&mut editor, "clipboard", expression);
    assert!(copy("text").unwrap().ends_with(&format!("\"{}Z\"", "a".repeat(700))));
    let squares: Vec<_> = (0..300).map(|at| (at * at).to_string()).collect();
    assert_eq!(copy("squares").unwrap(), format!("{{{}}}", squares.join(", ")));
    assert_eq!(copy("&squares[0],300"), copy("squares"));
    assert_eq!(copy("squares,i32"), copy("squares"));
    assert_has(copy("corner.x++").unwrap_err(), "cannot call a function or change a value");
    assert!(value(&mut editor, "squares").ends_with("...}"), "a row stays short");
}

#[test]
fn a_copy_of_a_lanes_value_has_no_summary() {
    assert_eq!(evaluate_for(&mut Rig::Dump.fault("halt"), "clipboard", "threadIdx.x").as_deref(), Ok("33"));
}

#[test]
fn raw_containers_are_explained_once() {
    let mut editor = host_at("hidden.cpp", 20, &tools::gdb_without_python(), json!({}));
    assert_has(&editor.locals().named("sentence").value, "_M_");
    value(&mut editor, "sentence");
    assert_eq!(editor.output("console").matches("has no Python").count(), 1);
}
