//! What `until` finds, and what it does not take for a find.

use super::{assert_finds, in_kernel, line, until};
use crate::rig::{Rig, assert_has, value};

while_running!(
    the_side_of_a_branch_that_the_focused_lane_does_not_take_is_watched,
    a_nan_is_found_in_a_callee_and_in_what_one_returns,
    a_barrier_is_passed,
    garbage_and_an_old_nan_do_not_count,
    members_elements_halves_and_memory_are_watched,
    a_condition_counts_where_it_becomes_true,
    a_condition_waits_for_its_variables,
);
on_intel!(the_side_of_a_branch_that_the_focused_lane_does_not_take_is_watched);

fn the_side_of_a_branch_that_the_focused_lane_does_not_take_is_watched(rig: Rig) {
    let mut editor = in_kernel(rig, "branch");
    let reply = assert_finds(&mut editor, "nan", "on the other side", "`y` a NaN in lane 7 of");
    assert_has(reply, "in lane 7: gap = 0");
    assert_eq!(value(&mut editor, "lane"), "7");
}

fn a_nan_is_found_in_a_callee_and_in_what_one_returns(rig: Rig) {
    let mut editor = in_kernel(rig, "call");
    assert_has(assert_finds(&mut editor, "nan", "from a return", "`returned` a NaN in lane 3 of"), "x = 3");
    assert_has(assert_finds(&mut editor, "nan", "in a callee", "`share` a NaN in lane 9 of"), "top = 0, bottom = 0");
    assert_has(editor.top().name, "[this line has run]");

    // The first step is to the line that the wave is really at.
    editor.step("next");
    let top = editor.top();
    assert_eq!((top.line, top.name.contains('[')), (line("in a callee") + 1, false));
}

fn a_barrier_is_passed(rig: Rig) {
    let mut editor = in_kernel(rig, "barrier");
    let wave = editor.thread;
    assert_finds(
        &mut editor,
        "nan",
        "past the barrier",
        &format!("`scaled` a NaN in lane 4 of {} (0,0,0)/0", rig.word()),
    );
    assert_eq!(editor.thread, wave);
}

fn garbage_and_an_old_nan_do_not_count(rig: Rig) {
    let mut editor = in_kernel(rig, "stale");
    if rig.is_stand_in() {
        // What an earlier kernel might have left there.
        (0..2).for_each(|_| drop(editor.step("next")));
        editor.console("lane 4");
        editor.console("late = scratch[1] = old");
        assert_has(value(&mut editor, "late"), "nan");
    }
    let reply = assert_finds(&mut editor, "nan", "in the second round", "`late` a NaN in lane 4 of");
    assert_has(reply, "round = 1, x = 6");
}

fn members_elements_halves_and_memory_are_watched(rig: Rig) {
    let mut editor = in_kernel(rig, "parts");
    assert_finds(&mut editor, "nan", "in a member", "`moments.spread[1]` a NaN in lane 2 of");
    assert_finds(&mut editor, "nan", "in an element", "`steps[250]` a NaN in lane 4 of");
    assert_finds(&mut editor, "inf", "too much for a half", "`small` an infinity in lane 6 of");
    assert_finds(&mut editor, "nan", "in memory", "`out[threadIdx.x]` a NaN in lane 8 of");

    let reply = until(&mut editor, "nan");
    assert_has(&reply, "is at the end of parts. No new NaN was seen in 1 step.");
    assert_eq!(editor.top().line, line("in memory") + 2);
}

fn a_condition_counts_where_it_becomes_true(rig: Rig) {
    let mut editor = in_kernel(rig, "endless");
    assert_finds(&mut editor, "sum == 31", "endless", "`sum == 31` true in lane 31 of");
    let reply = assert_finds(&mut editor, "sum >= 30", "counting", "`sum >= 30` true in lane 29 of");
    assert_has(&reply, "Before that line, in lane 29: sum = 29\nAfter it, in lane 29: sum = 30");
    assert_has(&reply, "It held from the start in lanes 30, 31, which does not count.");
    assert_has(until(&mut editor, "sum > 0"), "holds already in every active lane");
    assert_eq!(value(&mut editor, "sum"), "30");
}

fn a_condition_waits_for_its_variables(rig: Rig) {
    let mut editor = in_kernel(rig, "stale");
    assert_finds(&mut editor, "isnan(late)", "in the second round", "`isnan(late)` true in lane 4 of");
}

#[test]
fn a_goal_that_cannot_be_reached_moves_nothing() {
    let mut editor = in_kernel(Rig::StandIn(&[]), "call");
    let refusals = [
        ("until", "Usage: until"),
        ("until 54", "`advance LINE`"),
        ("until retruned > 1", "There is no `retruned`"),
        ("until x = 1", "assigns or calls"),
        ("until ratio(x, 1) > 1", "assigns or calls"),
        ("until x >", "cannot be evaluated"),
    ];
    for (command, why) in refusals {
        assert_has(editor.try_console(command).unwrap_err(), why);
    }
    assert_eq!(editor.top().line, line("call"));
}

#[test]
fn a_dump_cannot_be_stepped_either_way() {
    let mut editor = Rig::Dump.fault("halt");
    assert_has(editor.try_console("until nan").unwrap_err(), "core dump");
    let arguments = serde_json::json!({"threadId": editor.thread});
    assert_has(editor.try_request("stepBack", arguments).unwrap_err(), "core dump");
}
