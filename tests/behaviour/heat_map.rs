//! The data of the heat map.

use crate::rig::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::Path;

const REQUEST: &str = "gpusan/heatMap";
const NON_FINITE: u8 = 1;
const DIFFERS: u8 = 2;
const OUTLIER: u8 = 4;
const UNREADABLE: u8 = 8;
const NO_HEAT: u8 = 255;

at_faults!(
    the_first_shared_array_is_shown_from_any_frame,
    a_listed_variable_is_not_its_namesake,
    a_bad_source_says_why,
    what_lies_past_shared_memory_has_no_colour,
);

on_intel!(the_first_shared_array_is_shown_from_any_frame);

mod large {
    use super::*;

    #[test]
    fn in_a_dump() {
        one_nan_among_16_million_is_in_every_picture(Rig::Dump);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn gpu() {
        one_nan_among_16_million_is_in_every_picture(Rig::Gpu);
    }
}

mod live {
    use super::*;
    while_running!(a_value_that_is_set_changes_the_map);
}

/// Asks in the kernel's own frame.
fn ask(editor: &mut Editor, mut arguments: Value) -> Value {
    arguments["frameId"] = kernel_frame(editor).id.into();
    editor.request(REQUEST, arguments)
}

fn map(editor: &mut Editor, arguments: Value) -> Value {
    let mut picture = ask(editor, arguments);
    assert_eq!(picture["problem"], Value::Null);
    picture["map"].take()
}

fn problem(editor: &mut Editor, arguments: Value) -> String {
    let picture = ask(editor, arguments);
    assert_eq!(picture["map"], Value::Null);
    picture["problem"].as_str().unwrap().to_owned()
}

fn values(map: &Value) -> Vec<&str> {
    map["page"]["cells"].as_array().unwrap().iter().map(|cell| cell["value"].as_str().unwrap()).collect()
}

fn cell(map: &Value, row: u64, column: u64) -> &Value {
    let of = |key: &str| map["page"]["area"][key].as_u64().unwrap();
    &map["page"]["cells"][((row - of("row")) * of("columns") + column - of("column")) as usize]
}

fn dots(map: &Value, key: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(map["dots"][key].as_str().unwrap()).unwrap()
}

fn dots_with(map: &Value, mark: u8) -> Vec<usize> {
    dots(map, "marks").iter().enumerate().filter(|(_, marks)| *marks & mark != 0).map(|(at, _)| at).collect()
}

fn ends(map: &Value) -> [&str; 2] {
    ["least", "greatest"].map(|end| map["scale"][end]["text"].as_str().unwrap())
}

fn the_first_shared_array_is_shown_from_any_frame(rig: Rig) {
    let picture = rig.fault("halt").request(REQUEST, json!({}));
    let (map, first) = (&picture["map"], &picture["choices"][0]);
    assert!(picture["title"].as_str().unwrap().ends_with(" (2,0,0)"), "{picture}");
    assert_eq!((&first["source"], &first["isShown"]), (&json!("tile"), &json!(true)));
    assert_eq!((&map["type"], &map["shape"], ends(map)), (&json!("f32"), &json!([64]), ["128", "191"]));
    assert_eq!(values(map), numbers(128..192));
    let heats = dots(map, "heats");
    assert!(heats.is_sorted() && (heats.len(), heats[0], heats[63]) == (64, 0, 254), "{heats:?}");
}

fn a_listed_variable_is_not_its_namesake(rig: Rig) {
    let mut editor = rig.fault("shapes");
    let listed = editor.request(REQUEST, json!({}));
    assert_eq!(listed["map"]["name"], "plane", "numbers come before structs");
    let words = map(&mut editor, json!({"source": "cells"}));
    assert_eq!((&words["name"], &words["count"]), (&json!("(cells as x32)"), &json!(8)));
    let choice = listed["choices"].as_array().unwrap().iter().find(|own| own["source"] == "plane").unwrap();
    let chosen = editor.request(REQUEST, json!({"source": "plane", "variable": choice["variable"]}));
    assert_eq!((&chosen["map"]["address"], &chosen["map"]["shape"]), (&choice["variable"], &json!([5, 7])));
    let released = editor.request("gpusan/memory", json!({"source": "plane"}));
    assert_eq!(released["field"]["address"], choice["variable"]);
    assert!(!chosen["title"].as_str().unwrap().contains("lane"), "{chosen}");

    let parameter = editor.request(REQUEST, json!({"source": "plane"}));
    assert_has(parameter["title"].as_str().unwrap(), " in pick");
    assert!(parameter["choices"].as_array().unwrap().iter().all(|own| own["isShown"] == false), "{parameter}");
    // The top frame has a `row`, but no shared variable of that name.
    let stranger = editor.request(REQUEST, json!({"source": "row", "variable": choice["variable"]}));
    assert_has(stranger["problem"].as_str().unwrap(), "is not in this");
}

fn a_bad_source_says_why(rig: Rig) {
    let mut editor = rig.fault("halt");
    for (arguments, why) in [
        (json!({"source": "0x40,16"}), "0x40"),
        (json!({"source": "nothing"}), "nothing"),
        (json!({"source": "local#zz"}), "SPACE#OFFSET"),
        (json!({"shape": "65"}), "only 64"),
        (json!({"source": "in,0"}), "no elements"),
        (json!({"source": "in++,4"}), "change"),
        (json!({"source": "in", "lane": 99}), "no lane 99"),
        (json!({"type": "f33"}), "`f33` is not a type"),
        (json!({"shape": "8 by 8"}), "`8 by 8` is not a shape"),
        (json!({"shape": "0x"}), "not a shape"),
        (json!({"reference": "missing.npy"}), "missing.npy"),
    ] {
        assert_has(problem(&mut editor, arguments), why);
    }
    let far = json!({"row": u64::MAX, "column": u64::MAX, "rows": u64::MAX, "columns": 0});
    let fitted = map(&mut editor, json!({"at": u64::MAX, "zoom": far, "axes": [7, 9], "columns": u64::MAX}));
    assert_eq!(values(&fitted), numbers(128..192));
}

fn what_lies_past_shared_memory_has_no_colour(rig: Rig) {
    let map = map(&mut rig.fault("halt"), json!({"source": "&tile[0],4x64"}));
    assert_eq!(map["marked"]["unreadable"], json!({"count": 192, "at": [64]}));
    assert_eq!(dots_with(&map, UNREADABLE), Vec::from_iter(64..256));
    assert_eq!((&dots(&map, "heats")[64..], ends(&map)), (&[NO_HEAT; 192][..], ["128", "191"]));
    assert_eq!(cell(&map, 1, 0), &json!({"value": "<unreadable>", "brief": "?", "marks": UNREADABLE}));
}

fn a_value_that_is_set_changes_the_map(rig: Rig) {
    let mut editor = rig.fault("halt");
    assert_eq!(ends(&map(&mut editor, json!({}))), ["128", "191"]);
    editor.console("tile[3] = 100");
    let changed = map(&mut editor, json!({}));
    assert_eq!((ends(&changed), dots(&changed, "heats")[3]), (["100", "191"], 0));
}

#[test]
fn an_optimised_kernel_says_why_it_has_no_arrays() {
    let mut editor = Rig::Dump.fault("bugs halt-optimised");
    let raw = map(&mut editor, json!({}));
    assert_has(raw["remark"].as_str().unwrap(), "no debug information for one, so this is the raw segment");
    let tile = map(&mut editor, json!({"source": "local#0x400,8x8,f32"}));
    assert_eq!((ends(&tile), &tile["remark"]), (["128", "191"], &Value::Null));
}

#[test]
fn large_integers_differ_by_one() {
    let (mut editor, folder) = (Rig::Dump.fault("buffers"), tempfile::tempdir().unwrap());
    let file = folder.path().join("ids.npy");
    save(&file, "numpy.array([0xffffffffffffff00 + i + (i == 7) for i in range(64)], 'u8')");
    let compared = map(&mut editor, json!({"source": "ids", "reference": file, "rtol": 0}));
    assert_eq!(compared["marked"]["differs"], json!({"count": 1, "at": [7]}));
    assert_eq!(cell(&compared, 0, 7)["difference"], "-1");
}

fn one_nan_among_16_million_is_in_every_picture(rig: Rig) {
    let mut editor = rig.fault("matrix");
    let (source, nan) = ("M,4096x4096", 3000 * 4096 + 1234);
    let whole = map(&mut editor, json!({"source": source}));
    assert_eq!((&whole["marked"]["nonFinite"], ends(&whole)), (&json!({"count": 1, "at": [nan]}), ["-127", "255"]));
    assert_eq!(dots_with(&whole, u8::MAX), [3000 / 16 * 256 + 1234 / 16]);
    let heats = dots(&whole, "heats");
    assert_eq!((heats.len(), heats[255], heats[255 * 256]), (256 * 256, 0, 254));

    let zoom = json!({"row": 2900, "column": 1200, "rows": 200, "columns": 100});
    let near = map(&mut editor, json!({"source": source, "at": nan, "zoom": zoom}));
    assert_eq!(dots_with(&near, NON_FINITE), [100 * 100 + 34]);
    assert_eq!((&cell(&near, 3000, 1234)["brief"], &cell(&near, 3008, 1248)["value"]), (&json!("NaN"), &json!("149")));
}

#[test]
fn any_two_axes_make_a_slice() {
    let mut editor = Rig::Dump.fault("matrix");
    let index = |slice: usize, row: usize, column: usize| (slice * 96 + row) * 160 + column;
    let first = map(&mut editor, json!({"source": "V,4x96x160"}));
    assert_eq!(first["marked"]["nonFinite"]["at"], json!([index(2, 10, 20), index(2, 80, 150)]));
    assert_eq!((&first["marked"]["outlier"]["at"], ends(&first)), (&json!([index(1, 50, 70)]), ["0", "320"]));
    assert_eq!(dots_with(&first, u8::MAX), [0; 0]);
    let third = map(&mut editor, json!({"source": "V,4x96x160", "at": index(2, 0, 0)}));
    assert_eq!(dots_with(&third, NON_FINITE), [10 * 160 + 20, 80 * 160 + 150]);
    let side = map(&mut editor, json!({"source": "V,4x96x160", "axes": [0, 1], "at": index(0, 0, 70)}));
    assert_eq!((dots_with(&side, OUTLIER), &cell(&side, 3, 95)["value"]), (vec![96 + 50], &json!("315")));
    let array = map(&mut editor, json!({"source": "grid", "at": 70}));
    assert_eq!(
        (&array["shape"], values(&array)),
        (&json!([3, 5, 7]), numbers(70..105).iter().map(String::as_str).collect())
    );
}

fn save(path: &Path, array: &str) {
    let script = format!("import numpy, sys; numpy.save(sys.argv[1], {array})");
    assert!(std::process::Command::new(tools::numpy()).args(["-c", &script]).arg(path).status().unwrap().success());
}

#[test]
fn a_reference_gives_the_shape_and_is_judged_as_compare_does() {
    let (mut editor, folder) = (Rig::Dump.fault("halt"), tempfile::tempdir().unwrap());
    let file = folder.path().join("ref.npy");
    save(&file, "(numpy.arange(128, 192) + 0.5 * (numpy.arange(64) == 19)).astype('f4').reshape(8, 8)");
    let compared = map(&mut editor, json!({"source": "&tile[0]", "reference": file}));
    assert_eq!((&compared["shape"], ends(&compared)), (&json!([8, 8]), ["0", "0.5"]));
    assert_eq!(
        (&compared["marked"]["differs"], dots_with(&compared, DIFFERS)),
        (&json!({"count": 1, "at": [19]}), vec![19])
    );
    let texts = ["value", "expected", "difference"].map(|key| cell(&compared, 2, 3)[key].as_str().unwrap());
    assert_eq!(texts, ["147", "147.5", "-0.5"]);
    assert_has(editor.console(&format!("compare {} &tile[0]", file.display())), "1 of 64");

    let differing = |editor: &mut Editor, atol: f64| {
        map(editor, json!({"source": "&tile[0]", "reference": file, "atol": atol}))["marked"]["differs"]["count"].take()
    };
    assert_eq!(differing(&mut editor, 0.5), 0);
    save(&file, "numpy.zeros(64, 'f4')");
    assert_eq!(differing(&mut editor, 0.5), 64, "the file is read again");
    let refusal = problem(&mut editor, json!({"source": "tile,32", "reference": file}));
    assert!(refusal.contains("32") && refusal.contains("64"), "{refusal}");
}

#[test]
fn a_slow_read_shows_progress_and_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("vast.c");
    std::fs::write(&source, "float vast[1 << 28];\nint three[] = {7, 8, 9};\nint main() { return vast[1]; }\n")
        .unwrap();
    let mut editor = Editor::vscode();
    editor
        .launch(json!({"program": tools::compile(&source, &[]), "miDebuggerPath": tools::gdb(), "stopAtEntry": true}));
    editor.go();
    editor.stopped();
    assert_has(problem(&mut editor, json!({})), "host thread");
    let seq = editor.send(REQUEST, json!({"source": "vast"}));
    editor.event_where("progressUpdate", |update| update["progressId"] == json!(seq.to_string()));
    editor.request("cancel", json!({"requestId": seq}));
    assert_eq!(editor.try_result(seq).unwrap_err(), "cancelled");
    assert_eq!(values(&map(&mut editor, json!({"source": "three"}))), ["7", "8", "9"]);
}
