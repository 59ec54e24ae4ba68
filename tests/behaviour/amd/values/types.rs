//! HIP's number types, and arrays that are not in memory. Real gdb prints these as ROCgdb does.

use crate::rig::{host_at, host_source, launch_on_host, set, value};
use gpusan_dap_tests::{Rows, tools};
use serde_json::json;

#[test]
fn hips_raw_tiny_and_complex_types_read_as_numbers() {
    let mut editor = host_at("hip_types.cpp", 36, &tools::gdb_18(), json!({}));
    let locals = editor.locals();
    let expected = [
        ("raw", "1.5"),
        ("raws", "{1.5, -3}"),
        ("brain", "6"),
        ("brains", "{6, -1}"),
        ("four", "-3"),
        ("fours", "{0.5, 6}"),
        ("more_fours", "{1, 2, 1.5, -6}"),
        ("six", "7.5"),
        ("sixes", "{0.0625, -28}"),
        ("scale", "8"),
        ("z", "{x = 1, y = -2}"),
        ("wide", "{{x = 0.5, y = 4}, {x = 3, y = 0}}"),
        ("level", "2.5"),
        ("bin", "{sum = {x = 1, y = -2}, weight = 2.5}"),
    ];
    assert_eq!(expected.map(|(name, _)| (name, &*locals.named(name).value)), expected);
    assert_eq!(value(&mut editor, "four * scale + six + raw + level"), "-12.5");
    assert_eq!(value(&mut editor, "&more_fours,2,e2m1x2"), "{{1, 2}, {1.5, -6}}");

    let top = editor.top();
    let scopes = editor.scopes(&top);
    for (name, typed, nearest) in [("four", "4.4", "4"), ("six", "-0.13", "-0.125"), ("scale", "0.25", "0.25")] {
        assert_eq!(set(&mut editor, scopes.named("Locals"), name, typed), nearest, "{name}");
    }
}

#[test]
fn an_array_that_is_not_in_memory_is_optimised_out_or_has_its_elements() {
    let source = host_source("optimised_arrays.c");
    let program = tools::compile(&source, &["-O2"]);
    let mut editor = launch_on_host("optimised_arrays.c", &tools::gdb_18(), json!({"program": program}));
    editor.break_at(source, &[10]);
    editor.go();
    editor.stopped();
    let gone = editor.locals().named("gone").clone();
    assert_eq!(gone.value, "<optimized out>");
    assert_eq!(editor.children(&gone)[99].value, "<optimized out>");
    assert_eq!(value(&mut editor, "held,2"), "{1, 2}");
}
