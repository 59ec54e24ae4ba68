//! Pointers, references, `this` and captures, which ROCgdb follows into local and private memory only from ROCm 10.2.

use crate::rig::{Rig, assert_evaluate_names_hold, assert_has, evaluate_for, kernel_source, own, read_memory, set};
use gpusan_dap_tests::{Editor, Row, Rows};
use serde_json::json;

on_every_rocm!(
    a_functor_shows_this_and_its_references_in_all_lanes,
    a_lambda_shows_its_captures_in_all_lanes,
    captures_by_reference_are_followed,
    pointers_compare_whatever_their_spaces,
    a_bad_access_through_a_captured_view_has_its_suspect,
    find_reads_through_references,
    memory_is_viewed_and_set_through_pointers,
    a_condition_reads_through_a_reference,
);

const IN_FUNCTOR: i64 = 11;
const IN_INNER_LAMBDA: i64 = 42;
const IN_LAMBDA: i64 = 44;

fn functors_at(rig: Rig, line: i64) -> Editor {
    let mut editor = rig.launch("functors");
    editor.break_at(kernel_source("functors"), &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor
}

fn watch(editor: &mut Editor, expression: &str) -> Row {
    let top = editor.top();
    editor.watch(&top, expression)
}

#[track_caller]
fn assert_lanes(rig: Rig, editor: &mut Editor, row: &Row, value: impl Fn(i32) -> i32) {
    let lanes = editor.children(row);
    let expected: Vec<_> = (0..rig.width() as i32).map(|lane| value(lane).to_string()).collect();
    assert_eq!(lanes.iter().map(own).collect::<Vec<_>>(), expected, "{}", row.name);
}

fn a_functor_shows_this_and_its_references_in_all_lanes(rig: Rig) {
    let mut editor = functors_at(rig, IN_FUNCTOR);
    let locals = editor.locals();
    assert_eq!(locals.named("at").value, "0 (lane)");
    assert_lanes(rig, &mut editor, locals.named("sum"), |lane| 1000 + 4 * lane);
    assert_has(&locals.named("view").value, "rows = 64, padded = 5");
    let view = editor.children(locals.named("view"));
    assert_eq!((&*view.named("rows").value, &*view.named("padded").value), ("64", "5"));
    for (expression, value) in [
        ("factor", "2"),
        ("shift", "9"),
        ("*this", "{factor = 2, mode = 1, shift = 9}"),
        ("this->mode", "1"),
        ("staged[at]", "1000 (1000 + lane)"),
        ("staged[threadIdx.x]", "1000 (1000 + lane)"),
        ("factor * view.data[at]", "0 (2 × lane)"),
        ("fabs(staged[at + 0] - sum)", "0 (3 × lane)"),
        ("sizeof(staged[at + 1]) + sizeof(view) + sizeof(Axpy)", "28"),
        ("staged,3", "{1000, 1001, 1002}"),
    ] {
        assert_eq!(watch(&mut editor, expression).value, value, "{expression}");
    }
    assert_eq!(evaluate_for(&mut editor, "hover", "view.rows").unwrap(), "64");
    let this = watch(&mut editor, "this");
    let lane = editor.children(&this).named(&format!("lane {}", rig.width() - 1)).clone();
    assert_eq!(editor.children(&lane).iter().map(own).collect::<Vec<_>>(), ["2", "1", "9"]);
    assert!(assert_evaluate_names_hold(&mut editor, &view, 0) >= 3);
}

fn a_lambda_shows_its_captures_in_all_lanes(rig: Rig) {
    let mut editor = functors_at(rig, IN_LAMBDA);
    let element = watch(&mut editor, "view.data[item]");
    assert_lanes(rig, &mut editor, &element, |lane| lane);
    assert_eq!(watch(&mut editor, "axpy.factor + functor.shift").value, "11");
    let mixed = watch(&mut editor, "*mixed");
    assert_lanes(rig, &mut editor, &mixed, |lane| if lane % 3 == 1 { 1000 + lane } else { lane });
    let locals = editor.locals();
    let this = editor.children(locals.named("this")).named("lane 7").clone();
    let captures = editor.children(&this);
    assert_eq!(captures.named("axpy").value, "{factor = 2, mode = 1, shift = 9}");
    let data = editor.children(captures.named("view")).named("data").clone();
    assert_eq!(own(&editor.children(&data)[0]), "0");
}

fn captures_by_reference_are_followed(rig: Rig) {
    let mut editor = functors_at(rig, IN_INNER_LAMBDA);
    let total = watch(&mut editor, "target");
    assert_lanes(rig, &mut editor, &total, |lane| 1000 + 4 * lane);
    assert_eq!(watch(&mut editor, "this->at + 1").value, "1 (1 + lane)");
    let closure = watch(&mut editor, "*this");
    assert_eq!(editor.children(&closure).named("target").value, "1000 (1000 + 4 × lane)");
}

fn pointers_compare_whatever_their_spaces(rig: Rig) {
    let mut editor = functors_at(rig, IN_LAMBDA);
    assert_has(editor.console("find all &functor == &axpy"), "64 of 64 lanes");
    assert_has(editor.console("find all mixed == staged + item"), "21 of 64 lanes");
    assert_has(editor.console("find all mixed == &total"), "21 of 64 lanes");
    assert_eq!(watch(&mut editor, "staged + item - tile").value, "2 (lane)");
    assert_eq!(watch(&mut editor, "tile == staged").value, "true");
}

fn a_bad_access_through_a_captured_view_has_its_suspect(rig: Rig) {
    let (_editor, stop) = rig.fault_with("functors stray", json!({"preciseMemory": true}));
    assert_has(stop["description"].as_str().unwrap(), "Suspect: lane 37");
}

fn find_reads_through_references(rig: Rig) {
    let mut editor = functors_at(rig, IN_FUNCTOR);
    let found = editor.console("find all sum > 1246 && staged[at] > factor");
    assert_has(&found, "2 of 64 lanes match");
    assert_has(&found, "item (63,0,0), at functors.cu:11: sum = 1252, staged[at] = 1063, factor = 2");
}

fn memory_is_viewed_and_set_through_pointers(rig: Rig) {
    let mut editor = functors_at(rig, IN_FUNCTOR);
    editor.console("lane 5");
    let mut float_at = |pointer: &str, space: &str| {
        let reference = watch(&mut editor, pointer).raw["memoryReference"].as_str().unwrap().to_owned();
        assert!(reference.starts_with(space), "{pointer}: {reference}");
        assert_eq!(reference.contains('@'), space == "private#", "{pointer}: {reference}");
        f32::from_le_bytes(read_memory(&mut editor, &reference, 0, 4).0.try_into().unwrap())
    };
    assert_eq!(float_at("staged + at", "local#0x14"), 1005.0);
    assert_eq!(float_at("&sum", "private#"), 1020.0);
    assert_eq!(float_at("view.data + at", "0x"), 5.0);
    assert_has(editor.console("memory 0x1000000000008 2 f32"), "1002");

    let top = editor.top();
    let scopes = editor.scopes(&top);
    assert_has(set(&mut editor, scopes.named("Locals"), "sum", "7"), "7");
    editor.console("staged[at] = 3");
    let lambda = editor.stack()[1].clone();
    assert_eq!(own(&editor.watch(&lambda, "total + tile[5]")), "10");
}

fn a_condition_reads_through_a_reference(rig: Rig) {
    let mut editor = rig.launch("functors");
    editor.break_if(kernel_source("functors"), IN_FUNCTOR, "at == 37 && factor == 2");
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(own(&watch(&mut editor, "at")), "37");
}
