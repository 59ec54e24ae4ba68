//! The custom requests that the VS Code extension draws.

use crate::rig::*;
use gpusan_dap_tests::{Client, Editor, tools};
use serde_json::{Value, json};

at_faults!(
    a_row_has_a_cell_for_each_lane,
    outliers_and_nans_are_marked,
    a_bad_watch_spoils_only_its_row,
    registers_are_rows_too,
    local_memory_has_its_values,
    small_floats_read_as_numbers_and_nans_are_listed,
    memory_that_cannot_be_read_has_no_numbers,
    the_faulted_wave_is_marked_and_any_wave_can_be_named,
);

on_intel!(the_faulted_wave_is_marked_and_any_wave_can_be_named, local_memory_has_its_values);

mod live {
    use super::*;
    while_running!(changes_are_those_since_the_last_stop, a_running_program_has_no_picture);
}

/// Asks about the kernel's own frame.
fn ask(editor: &mut Editor, name: &str, mut arguments: Value) -> Value {
    arguments["frameId"] = kernel_frame(editor).id.into();
    editor.request(&format!("gpusan/{name}"), arguments)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

fn named<'a>(picture: &'a Value, name: &str) -> &'a Value {
    list(&picture["rows"]).iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {picture}"))
}

fn each(all: &Value, key: &str) -> Vec<Value> {
    list(all).iter().map(|own| own[key].clone()).collect()
}

fn positions(all: &Value, key: &str, value: impl Into<Value>) -> Vec<usize> {
    let value = value.into();
    (0..list(all).len()).filter(|&at| all[at][key] == value).collect()
}

fn a_row_has_a_cell_for_each_lane(rig: Rig) {
    let mut editor = rig.fault("halt");
    let picture = ask(&mut editor, "lanes", json!({"locals": true, "watches": ["gid * 2"]}));
    let items = || (0..rig.width()).map(|lane| 161 - rig.lane_of(161) + lane);
    assert_has(picture["focus"]["wave"].as_str().unwrap(), &rig.wave_of(161));
    assert_eq!(each(&picture["focus"]["lanes"], "item"), numbers(items().map(|item| format!("({item},0,0)"))));
    assert_eq!(each(&picture["rows"][0]["cells"], "text"), numbers(items().map(|item| item * 2)));
    assert_eq!(each(&named(&picture, "p.key")["cells"], "text"), numbers(items()));
    assert_eq!(each(&named(&picture, "scratch[3]")["cells"], "text"), numbers(items().map(|item| item + 3)));
    assert_eq!(
        (&named(&picture, "in")["isUniform"], &named(&picture, "gid")["isUniform"]),
        (&true.into(), &false.into())
    );
}

fn outliers_and_nans_are_marked(rig: Rig) {
    let mut editor = rig.fault("bugs wild");
    let picture = ask(&mut editor, "lanes", json!({"watches": ["to", "gid == 166 ? 0.0 / 0.0 : gid * 0.5"]}));
    let (to, halves, guilty) = (&picture["rows"][0]["cells"], &picture["rows"][1]["cells"], rig.lane_of(165) as usize);
    assert_eq!(positions(to, "isOutlier", true), [guilty]);
    assert_has(to[guilty]["brief"].as_str().unwrap(), "0x40");
    // The wild pointer is not on the scale.
    assert_eq!((&to[0]["heat"], &to[rig.width() as usize - 1]["heat"]), (&json!(0.0), &json!(1.0)));
    assert_eq!(positions(halves, "kind", "nonFinite"), [guilty + 1]);
    assert_eq!((&halves[guilty + 1]["brief"], &halves[guilty + 1]["heat"]), (&json!("NaN"), &Value::Null));
}

fn a_bad_watch_spoils_only_its_row(rig: Rig) {
    let mut editor = rig.fault("bugs wild");
    let picture = ask(&mut editor, "lanes", json!({"watches": ["nothing", "gid++", "*to", "gid"]}));
    assert_eq!(positions(&picture["rows"], "isError", true), [0, 1]);
    assert_has(picture["rows"][0]["summary"].as_str().unwrap(), "nothing");
    let wild = &named(&picture, "*to")["cells"][rig.lane_of(165) as usize];
    assert_eq!((&wild["kind"], &wild["brief"], &wild["heat"]), (&json!("unreadable"), &json!("?"), &Value::Null));
    assert_eq!(named(&picture, "gid")["cells"][rig.lane_of(165) as usize]["text"], "165");
}

fn registers_are_rows_too(rig: Rig) {
    let mut editor = rig.fault("bugs wild");
    let picture = ask(&mut editor, "lanes", json!({"registers": "x32"}));
    let row =
        list(&picture["rows"]).iter().find(|row| row["isUniform"] == false && row["cells"][0].is_object()).unwrap();
    let frame = kernel_frame(&mut editor);
    let watch = editor.watch(&frame, &format!("${},x32", row["name"].as_str().unwrap()));
    assert_eq!(each(&row["cells"], "text"), owns(&editor.children(&watch)));
    assert_has(editor.try_request("gpusan/lanes", json!({"registers": "f33"})).unwrap_err(), "`f33` is not a type");
}

fn local_memory_has_its_values(rig: Rig) {
    let mut editor = rig.fault("halt");
    // From the innermost frame, which does not declare it.
    let picture = editor.request("gpusan/memory", json!({}));
    let field = &picture["field"];
    assert_has(picture["title"].as_str().unwrap(), "(2,0,0)");
    assert_eq!((&field["source"], &field["type"], &field["shape"]), (&json!("tile"), &json!("f32"), &json!([64])));
    assert_eq!(list(&field["values"]), numbers(128..192));
    assert_eq!((&field["heats"][0], &field["heats"][63]), (&json!(0.0), &json!(1.0)));
    let raw = ask(&mut editor, "memory", json!({"source": field["address"], "type": "bf16", "count": 4}));
    assert_eq!(raw["field"]["values"], json!(["0", "128", "0", "129"]));
}

fn small_floats_read_as_numbers_and_nans_are_listed(rig: Rig) {
    let mut editor = rig.fault("numbers");
    for (source, kind, third) in [("halves", "f16", "1"), ("counters", "i32", "20"), ("dynamic", "f32", "2.5")] {
        let field = &ask(&mut editor, "memory", json!({"source": source}))["field"];
        assert_eq!((&field["type"], &field["values"][2]), (&json!(kind), &json!(third)), "{source}");
    }
    // In this type, the byte 0x80 is a NaN.
    let bytes = &ask(&mut editor, "memory", json!({"source": "halves", "type": "e4m3fnuz"}))["field"];
    let nans: Vec<_> = (0..64).filter(|&at| bytes["values"][at] == "NaN").collect();
    assert!(!nans.is_empty() && nans.iter().all(|&at| bytes["heats"][at].is_null()), "{bytes}");
    assert_eq!(bytes["nonFinite"], json!(nans));
}

fn memory_that_cannot_be_read_has_no_numbers(rig: Rig) {
    let mut editor = rig.fault("halt");
    for (source, why) in [("0x40", "0x40"), ("nothing", "nothing"), ("local#zz", "SPACE#OFFSET"), ("in++", "change")] {
        let picture = ask(&mut editor, "memory", json!({"source": source}));
        assert_eq!((&picture["field"], &picture["choices"][0]["source"]), (&Value::Null, &json!("tile")));
        assert_has(picture["problem"].as_str().unwrap(), why);
    }
    let field = &ask(&mut editor, "memory", json!({"source": "tile", "count": 20_000}))["field"];
    assert_eq!((list(&field["values"]).len(), &field["unreadable"], &field["pages"]), (64, &json!(16_320), &json!(2)));
    assert_eq!(field["remark"], "tile ends after 64 values.");
}

fn the_faulted_wave_is_marked_and_any_wave_can_be_named(rig: Rig) {
    let mut editor = rig.fault("halt");
    let picture = editor.request("gpusan/dispatch", json!({}));
    let (grid, per_group) = (&picture["grids"][0], 64 / rig.width() as usize);
    assert_eq!((&grid["title"], &grid["slots"]), (&json!("tile_sum: grid (4,1,1)"), &json!(4)));
    assert_eq!(each(&grid["groups"], "slot"), [0, 1, 2, 3]);
    let waves: Value = list(&grid["groups"]).iter().flat_map(|group| list(&group["waves"]).to_vec()).collect();
    let faulted = 161 / rig.width() as usize;
    assert_eq!((list(&waves).len(), positions(&waves, "hasFaulted", true)), (4 * per_group, vec![faulted]));
    let line = &picture["lines"][waves[faulted]["line"].as_u64().unwrap() as usize];
    assert_eq!((&line["label"], &line["count"]), (&json!("halt.cu:8"), &json!(1)));

    editor.console(&format!(":{}", waves[0]["name"].as_str().unwrap()));
    assert_eq!(editor.request("gpusan/focus", json!({}))["focus"]["wave"], waves[0]["name"]);
    assert_eq!(editor.request("gpusan/dispatch", json!({}))["grids"][0]["groups"][0]["waves"][0]["isFocused"], true);
}

fn changes_are_those_since_the_last_stop(rig: Rig) {
    let mut editor = rig.tile_at(19, 128);
    let changed = |editor: &mut Editor| {
        let cells = ask(editor, "lanes", json!({"watches": ["sum"]}))["rows"][0]["cells"].clone();
        (list(&cells).iter().filter(|cell| cell["was"].is_string()).count(), cells[0]["was"].clone())
    };
    assert_eq!(changed(&mut editor), (0, Value::Null));
    editor.break_if(kernel_source("tile"), 23, "item 128");
    editor.step("continue");
    let (count, was) = changed(&mut editor);
    assert!(count >= rig.width() as usize / 2 && was == "191", "{count} {was}");
    editor.console("lane 2");
    assert_eq!(changed(&mut editor), (count, was));
}

fn a_running_program_has_no_picture(rig: Rig) {
    let mut editor = rig.launch("bugs spin");
    editor.go();
    for name in ["focus", "lines", "lanes", "memory", "dispatch"] {
        assert_has(editor.try_request(&format!("gpusan/{name}"), json!({})).unwrap_err(), "running");
    }
}

#[test]
fn values_from_before_the_last_stop_are_not_called_its_values() {
    let mut editor = Rig::StandIn(&[]).tile_at(22, 128);
    ask(&mut editor, "lanes", json!({"watches": ["sum"]}));
    editor.step("next");
    ask(&mut editor, "focus", json!({}));
    editor.step("next");
    let cell = &ask(&mut editor, "lanes", json!({"watches": ["sum"]}))["rows"][0]["cells"][0];
    assert_eq!((&cell["text"], &cell["was"]), (&json!("-191"), &Value::Null));
}

fn lines(editor: &mut Editor) -> Vec<String> {
    let lines = editor.request("gpusan/lines", json!({}));
    list(&lines["lines"]).iter().map(|own| format!("{}: {}", own["line"], own["text"].as_str().unwrap())).collect()
}

#[test]
fn diverged_lanes_are_on_their_own_lines_and_have_only_their_own_calls() {
    let mut editor = Rig::Dump.fault("halt");
    let expected = ["8: lane 1; lanes 3, 5, … 31 waiting", "24: lanes 0, 2, … 30 waiting; lanes 1, 3, … 31 in scale"];
    assert_eq!(lines(&mut editor), expected);
    let picture = editor.request("gpusan/lanes", json!({"locals": true}));
    assert_eq!(positions(&named(&picture, "value")["cells"], "kind", "absent"), Vec::from_iter((0..32).step_by(2)));
}

#[test]
fn a_register_that_holds_a_variable_is_listed_once() {
    let mut editor = Rig::Dump.fault("halt");
    let picture = editor.request("gpusan/lanes", json!({"locals": true, "registers": "i32"}));
    assert_eq!(positions(&picture["rows"], "name", "R16").len(), 1);
}

#[test]
fn masked_lanes_are_on_no_line_and_have_no_colour() {
    let mut editor = Rig::StandIn(&[]).tile_at(20, 129);
    assert_eq!(lines(&mut editor), ["20: lanes 1, 3, … 63 (32 inactive)"]);
    let cells = &ask(&mut editor, "lanes", json!({"watches": ["sum"]}))["rows"][0]["cells"];
    assert_eq!(positions(cells, "mayBeStale", true), Vec::from_iter((0..64).step_by(2)));
    assert_eq!(positions(cells, "heat", Value::Null), positions(cells, "mayBeStale", true));
}

#[test]
fn masked_lanes_that_cannot_be_read_have_no_numbers() {
    let mut editor = Rig::Intel(&[]).tile_at(20, 129);
    assert_eq!(lines(&mut editor), ["20: lanes 1, 3, … 15 (8 inactive)"]);
    let picture = ask(&mut editor, "lanes", json!({"locals": true}));
    let cells = &named(&picture, "gid")["cells"];
    assert_eq!(positions(cells, "kind", "unreadable"), Vec::from_iter((0..16).step_by(2)));
    assert_eq!(cells[15]["text"], "143");
}

#[test]
fn a_grid_keeps_its_rows_and_waves_without_coordinates_have_a_square_each() {
    let grid = |mut editor: Editor| editor.request("gpusan/dispatch", json!({}))["grids"][0].clone();
    let shaped = grid(Rig::Dump.fault("shapes"));
    assert_eq!((&shaped["slots"], &shaped["columns"]), (&json!(8), &json!(2)), "{shaped}");
    let unknown = grid(Rig::StandIn(&["UNKNOWN_COORDINATES=1", "WAVE_SIZE=32"]).fault("halt"));
    assert_eq!((&unknown["slots"], &unknown["title"]), (&json!(8), &json!("tile_sum: coordinates unknown")));
}

#[test]
fn a_host_thread_has_memory_and_no_lanes() {
    let mut editor = launch_on_host("plain.c", &tools::gdb(), json!({}));
    editor.break_at(host_source("plain.c"), &[27]);
    editor.go();
    editor.stopped();
    assert_eq!(editor.request("gpusan/focus", json!({})), json!({}));
    assert_has(editor.try_request("gpusan/lanes", json!({})).unwrap_err(), "host thread");
    for (source, kind, values) in [("three", "i32", json!(["7", "8", "9"])), ("corner", "x32", json!(["0x3", "0x4"]))] {
        let field = &editor.request("gpusan/memory", json!({"source": source}))["field"];
        assert_eq!((&field["type"], &field["values"]), (&json!(kind), &values));
    }
}

#[test]
fn findings_need_no_launch_and_are_placed_in_this_machines_files() {
    let (mut client, log) = (Client::start(), tools::repo_root().join("reports/tests/logs/nvidia/overrun.log"));
    let configuration = |log| json!({"sanitizerReport": log, "cwd": kernel_source("bugs").parent()});
    let report = client.request("gpusan/findings", json!({"configuration": configuration(log.clone())}));
    let first = &report["findings"][0];
    assert_eq!(first["place"], json!({"path": kernel_source("bugs"), "line": 9}));
    assert_eq!((&first["logLine"], &first["related"][0]["place"]["line"]), (&json!(2), &json!(37)));
    assert_eq!(each(&report["findings"], "severity"), ["error", "note", "note"]);

    let output = std::fs::read_to_string(&log).unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    let report =
        client.request("gpusan/findings", json!({"configuration": {"cwd": elsewhere.path()}, "output": output}));
    assert_eq!((&report["findings"][0]["message"], &report["findings"][0]["place"]), (&first["message"], &Value::Null));
    let missing = client.try_request("gpusan/findings", json!({"configuration": configuration("/no/such.log".into())}));
    assert_has(missing.unwrap_err(), "/no/such.log");
}
