//! `find`: a condition in every lane of the GPU.

use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Editor, tools};
use regex::Regex;
use serde_json::json;
use std::path::Path;

at_faults!(
    the_first_match_is_named_and_focused,
    lanes_without_an_answer_are_counted,
    a_bad_condition_is_explained,
    small_floats_and_special_values_are_found,
    both_ways_agree_in_diverged_lanes,
    both_ways_agree_on_every_type,
);

/// Some lanes of `calls.cu` spin while another goes on to trap. On an AMD GPU they would hold up their wave for ever.
mod in_different_calls {
    use super::{both_ways_agree_in_callers, each_lane_is_searched_in_its_innermost_frame_that_has_the_names};
    at_faults!(
        without_rocgdb: both_ways_agree_in_callers,
        each_lane_is_searched_in_its_innermost_frame_that_has_the_names,
    );
}

mod live {
    use super::a_bad_address_is_not_taken_for_zero;
    while_running!(a_bad_address_is_not_taken_for_zero);
}

/// The reply without what depends on the condition's wording: the values.
pub fn outcome(editor: &mut Editor, condition: &str) -> String {
    let reply = editor.try_console(&format!("find all {condition}")).unwrap_or_else(|why| why);
    Regex::new(r"(?m)(, at \S+): .*$").unwrap().replace_all(&reply, "$1").into_owned()
}

pub fn items(editor: &mut Editor, condition: &str) -> Vec<i64> {
    let reply = outcome(editor, condition);
    Regex::new(r"item \((\d+),").unwrap().captures_iter(&reply).map(|item| item[1].parse().unwrap()).collect()
}

/// Only the debugger knows `$pc`, so every lane is left to it.
fn lane_by_lane(condition: &str) -> String {
    format!("$pc && ({condition})")
}

pub fn assert_both_ways_agree(editor: &mut Editor, conditions: &[&str]) {
    for condition in conditions {
        let (fast, slow) = (outcome(editor, condition), outcome(editor, &lane_by_lane(condition)));
        assert!(fast.contains(" match"), "{condition}: {fast}");
        assert_eq!(fast, slow, "{condition}");
    }
}

fn commands_for(editor: &mut Editor, log: &Path, line: &str) -> usize {
    let sent = || std::fs::read_to_string(log).unwrap().lines().filter(|line| line.contains("mi: -> ")).count();
    let before = sent();
    editor.console(line);
    sent() - before
}

fn the_first_match_is_named_and_focused(rig: Rig) {
    let mut editor = rig.fault("halt");
    let reply = editor.console("find p.key > 72 && threadIdx.x % 8 == 2");
    let name = format!("{} lane 10", rig.wave_of(74));
    assert!(reply.starts_with(&name), "{reply}");
    assert_has(&reply, "p.key = 74");
    editor.stopped();
    assert_eq!(value(&mut editor, "gid"), "74");
    editor.console("item 0");
    editor.stopped();
    editor.console(reply.split(", item").next().unwrap());
    editor.stopped();
    assert_eq!(value(&mut editor, "gid"), "74", "the name can be pasted");
    assert_has(editor.console("find gid < 0"), "No match in 256 lanes");
    assert_eq!(value(&mut editor, "gid"), "74");
    assert_eq!(items(&mut editor, "tile[tid] == 200 || scratch[3] == 10"), [7, 200]);
    assert_has(editor.console("find all gid >= 6"), &format!("{} lanes 6-{}", rig.wave_of(6), rig.width() - 1));
}

fn each_lane_is_searched_in_its_innermost_frame_that_has_the_names(rig: Rig) {
    let mut editor = rig.fault("calls");
    assert_eq!(items(&mut editor, "value == 5"), [5]);
    assert_eq!(items(&mut editor, "value == -5"), [0; 0]);
    assert_eq!(items(&mut editor, "value == -13 && out"), [13], "only the kernel has `out`");
    assert_has(editor.try_console("find depth == 0 && out").unwrap_err(), "could not be evaluated in 32 lanes");
}

fn lanes_without_an_answer_are_counted(rig: Rig) {
    let mut editor = rig.fault("halt");
    let outside = if rig.is_amd() { 256 - rig.width() } else { 240 };
    assert_has(editor.console("find value < -1e30"), &format!("could not be evaluated in {outside} lanes"));
    let reply = editor.console("find 1000 / (gid % 128) < 0");
    for part in ["No match in 254 lanes", "evaluated in 2 lanes", "(0,0,0)/0 lane 0", "Division by zero"] {
        assert_has(&reply, part);
    }
}

fn a_bad_address_is_not_taken_for_zero(rig: Rig) {
    let mut editor = rig.fault("halt");
    // On a live NVIDIA GPU this is in the range that CUDA reserves, and the debugger says 0.
    let far: i64 = if rig.is_nvidia() { 1_000_000 } else { 1 << 40 };
    let reply = editor.console(&format!("find all gid < 8 && in[gid % 2 * {far}] == 0"));
    for part in ["4 of 252 lanes match", "could not be evaluated in 4 lanes", "Cannot access memory"] {
        assert_has(&reply, part);
    }
}

fn a_bad_condition_is_explained(rig: Rig) {
    let mut editor = rig.fault("halt");
    for (condition, cause) in [
        ("gidd == 1", "No symbol \"gidd\""),
        ("p.kee == 1", "no member named kee"),
        ("gid ==", "syntax error"),
        ("scale == 0", "No variable \"scale\""),
        ("gid = 1", "cannot assign"),
        ("sqrt(sum) > 1", "call a function"),
        ("isnan(sum", "has no `)`"),
        ("isnan(p)", "could not be evaluated in 256 lanes"),
        ("all", "Usage: find"),
    ] {
        assert_has(editor.try_console(&format!("find {condition}")).unwrap_err(), cause);
    }
    assert_eq!(value(&mut editor, "gid"), "161");
}

fn small_floats_and_special_values_are_found(rig: Rig) {
    let mut editor = rig.fault("numbers");
    assert_eq!(items(&mut editor, "isnan(ratio)"), [4, 20]);
    assert_eq!(items(&mut editor, "isinf(1 / ratio)"), [3]);
    assert_eq!(items(&mut editor, "fabs(ratio) == 2"), [1, 5]);
    assert_eq!(items(&mut editor, "h == 4.5 || b > 60 || isnan(sample.level)"), [9, 31]);
    assert_eq!(items(&mut editor, "sample.slot == nullptr || phase == Reduce"), [7, 9]);
}

fn both_ways_agree_in_diverged_lanes(rig: Rig) {
    let conditions = [
        "gid % 3 == 1 && p.weight * 2 < tid + 1",
        "sum > 16.25f && scratch[2] % 5 == 0",
        "value > 170",
        "began > 0 && (threadIdx.x - 40 < 5 || blockIdx.x * blockDim.x == 192) && out != in",
    ];
    assert_both_ways_agree(&mut rig.fault("halt"), &conditions);
}

fn both_ways_agree_in_callers(rig: Rig) {
    assert_both_ways_agree(
        &mut rig.fault("calls"),
        &["value % 3 == 1", "out && (value + tid) % 8 == 0 && tid > 4", "depth == 0"],
    );
}

fn both_ways_agree_on_every_type(rig: Rig) {
    assert_both_ways_agree(&mut rig.fault("references"), &["mine > 105", "body.mass * level > 160", "slot < 2"]);
    let types =
        ["wide - 0x100000000 > 9", "letter == 'b'", "colour.w + colour.x > 260", "total > 3 * tid", "h * 2 > v.x - 1"];
    assert_both_ways_agree(&mut rig.fault("numbers"), &types);
}

#[test]
fn both_ways_agree_in_the_other_dumps() {
    assert_both_ways_agree(
        &mut Rig::Dump.fault("shapes"),
        &["x + y * z == 9 && lane > 40", "threadIdx.z && cells[1].id && x == 3"],
    );
    assert_both_ways_agree(
        &mut Rig::Dump.fault("inlined"),
        &["flags.low == 3", "row > in.stride", "stride > column", "ends[1] == 0"],
    );
    assert_both_ways_agree(&mut Rig::Dump.fault("streams"), &["ticket % 7 == 0", "to == 0x40", "threadIdx.x == 5"]);
}

#[test]
fn what_the_debugger_would_get_wrong_is_not_searched() {
    let reply = Rig::Dump.fault("bugs assert").try_console("find all gid == 32").unwrap_or_else(|why| why);
    assert_has(reply, "has overwritten it");
    let (mut editor, _) = Rig::Dump.fault_with("halt", json!({"coreDumpPath": tools::core("halt-optimised")}));
    assert_has(editor.try_console("find gid == 1").unwrap_err(), "could not be evaluated in 256 lanes");
    assert_eq!(items(&mut editor, "blockIdx.x == 1 && threadIdx.x == 2"), [66]);
}

#[test]
fn variables_are_read_once_a_wave_and_not_once_a_lane() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    for (rig, command) in [(Rig::Dump, "halt"), (Rig::StandIn(&[]), "halt"), (Rig::StandIn(&["WAVE_SIZE=32"]), "halt")]
    {
        let (mut editor, _) = rig.fault_with(command, json!({"logFile": log}));
        let condition = "p.key < 0";
        let lane_by_lane = commands_for(&mut editor, &log, &format!("find {}", lane_by_lane(condition)));
        let fast = commands_for(&mut editor, &log, &format!("find {condition}"));
        let per_lane = if rig.is_amd() { 1 } else { 3 };
        assert!(lane_by_lane - fast > 128 * per_lane, "{fast} commands against {lane_by_lane}");
    }
}

#[test]
fn a_variable_in_a_vector_register_is_read_once_a_wave() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    for options in [&["IN_V0=tid"][..], &["IN_V0=tid", "WAVE_SIZE=32"]] {
        let (mut editor, _) = Rig::StandIn(options).fault_with("halt", json!({"logFile": log}));
        assert_eq!(items(&mut editor, "tid == 63"), [63, 127, 191, 255]);
        assert_both_ways_agree(&mut editor, &["tid % 9 == 4 && gid > 100"]);
        let start = std::fs::read_to_string(&log).unwrap().len();
        let lane_by_lane = commands_for(&mut editor, &log, &format!("find {}", lane_by_lane("tid < 0")));
        let fast = commands_for(&mut editor, &log, "find tid < 0");
        assert!(lane_by_lane - fast > 128, "{fast} commands against {lane_by_lane}");
        assert_has(&std::fs::read_to_string(&log).unwrap()[start..], "output/x $v0");
    }
}

#[test]
fn coordinates_work_where_the_debugger_lacks_them() {
    let mut editor = Rig::StandIn(&[]).fault("halt");
    assert_eq!(items(&mut editor, "blockIdx.x == 3 && tile[threadIdx.x] == 200"), [200]);
}

#[test]
fn an_inactive_lane_is_searched_in_a_call_that_it_has_entered_and_is_marked() {
    let reply = Rig::StandIn(&[]).fault("halt").console("find gid == 162");
    assert_has(reply, "at halt.cu:24: gid = 162 (inactive");
}

#[test]
fn intels_inactive_lanes_are_counted_and_not_searched() {
    let mut editor = Rig::Intel(&[]).fault("halt");
    assert_eq!(items(&mut editor, "gid == 70 || blockIdx.x == 3 && threadIdx.x == 1"), [70, 193]);
    let reply = editor.console("find gid == 162");
    for part in ["No match", "could not be evaluated in 23 lanes", "the lane is inactive"] {
        assert_has(&reply, part);
    }
}

/// Every operator, on every kind of operand.
fn random_condition(seed: &mut u64, depth: u32) -> String {
    let mut pick = |choices: &'static str| {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let choices: Vec<_> = choices.split(' ').collect();
        choices[(*seed >> 33) as usize % choices.len()]
    };
    if depth == 0 {
        return pick("tid ratio wide letter phase colour.x v.x h threadIdx.x 0 3 -7 2u 5L 0x80000000 0.1f 2.5 1e30f")
            .into();
    }
    let (prefix, operator) =
        (pick("+ + - ! ~ (int) (unsigned) (float) (short) fabs"), pick("+ - * / % << >> & | ^ < <= > >= == != && ||"));
    format!(
        "{prefix}(({}) {operator} ({}))",
        random_condition(seed, depth - 1),
        random_condition(seed, (depth - 1) / 2)
    )
}

#[test]
fn both_ways_agree_on_random_arithmetic() {
    let (mut editor, mut seed) = (Rig::Dump.fault("numbers"), 1);
    let cases = std::env::var("PROPTEST_CASES").map_or(1024, |cases| cases.parse::<u32>().unwrap()) / 32;
    for _ in 0..cases {
        let condition = format!("{} < {}", random_condition(&mut seed, 2), random_condition(&mut seed, 1));
        let [fast, slow] = [condition.clone(), lane_by_lane(&condition)].map(|way| outcome(&mut editor, &way));
        // Unlike C, gdb will not add or negate truth values.
        if !slow.contains("Invalid operation on booleans") {
            // A lane with two faults may be given either as its reason, and those are the indented lines.
            assert_eq!(fast.split("\n  ").next(), slow.split("\n  ").next(), "{condition}: {slow}");
        }
    }
}

#[test]
fn helix_is_moved_to_the_match() {
    let mut editor = Rig::Dump.launch_in(Kind::Helix, "halt", json!({}));
    editor.go();
    assert_eq!(editor.stopped(), editor.stopped());
    assert_has(editor.console("find gid == 9"), "(0,0,0)/0 lane 9");
    editor.stopped();
    assert_eq!(value(&mut editor, "gid"), "9");
}

#[test]
fn a_long_search_shows_progress_and_ends_when_told() {
    let mut editor = Rig::StandIn(&["RESIDENT_WAVES=256"]).fault("halt 256");
    let search = json!({"expression": format!("find {}", lane_by_lane("gid < 0")), "context": "repl"});
    let first = editor.send("evaluate", search.clone());
    let id = editor.event_where("progressStart", |start| start["title"] == "Searching")["progressId"].clone();
    assert_has(editor.event("progressUpdate")["message"].as_str().unwrap(), " of 256");
    assert_eq!(value(&mut editor, "gid"), "161", "other requests are answered meanwhile");
    editor.request("cancel", json!({"progressId": id}));
    assert_eq!(editor.try_result(first), Err("cancelled".into()));
    let [replaced, outrun] = [(); 2].map(|()| editor.send("evaluate", search.clone()));
    assert_eq!(editor.try_result(replaced), Err("cancelled".into()));
    editor.resume("continue");
    assert_eq!(editor.try_result(outrun), Err("cancelled".into()));
}
