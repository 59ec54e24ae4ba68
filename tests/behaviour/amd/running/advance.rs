//! A wave that runs alone ends with no record, takes no interrupt, and gets no answer from the host.

use super::*;

fn assert_cleaned_up(editor: &mut Editor) {
    assert_has(locking(editor), "off");
    let table = editor.console("-exec -break-list");
    assert!(table.contains("BreakpointTable") && !table.contains("detour.cu"), "{table}");
}

#[test]
fn a_wave_that_misses_the_line_ends() {
    for (reach, said) in
        [("group", "1 of 2 waves are at line 14. 1 ended"), ("all", "2 of 4 waves are at line 14. 2 ended")]
    {
        let (mut editor, _) = detour_at(ROCM_7, "return", 6, json!({}));
        let wave = editor.thread;
        editor.console(&format!("advance 14 {reach}"));
        assert_eq!(editor.stopped()["threadId"], wave);
        assert_eq!(editor.top().line, 14);
        assert_has(editor.output("console"), said);
        assert_cleaned_up(&mut editor);
        run_to_the_end(&mut editor);
    }
}

#[test]
fn a_wave_that_prints_on_the_way_arrives() {
    let (mut editor, _) = detour_at(ROCM_7, "print", 6, json!({}));
    editor.console("advance 14 all");
    editor.stopped();
    assert_eq!(editor.threads().iter().filter(|thread| thread.name.ends_with("detour.cu:14")).count(), 4);
    assert_cleaned_up(&mut editor);
    run_to_the_end(&mut editor);
}

#[test]
fn a_wave_that_spins_is_given_up() {
    let (mut editor, _) = detour_at(ROCM_7, "spin", 6, json!({}));
    editor.console("advance 14 group");
    assert_eq!(editor.stopped()["reason"], "step");
    assert_eq!(editor.top().line, 14);
    assert_has(editor.output("console"), "1 of 2 waves are at line 14. `waves` shows");
    assert_cleaned_up(&mut editor);
}

#[test]
fn a_pause_reaches_a_wave_that_runs_alone() {
    let (mut editor, log) = detour_at(ROCM_7, "spin", 6, json!({}));
    editor.console("advance 14 all");
    until("a wave runs alone", || log.count("scheduler-locking on") > 0);
    pause(&mut editor);
    assert_eq!(editor.top().name, "detour");
    assert_cleaned_up(&mut editor);
}

#[test]
fn the_users_own_locking_is_put_back_and_its_lone_wave_is_seen_to_end() {
    let (mut editor, _) = detour_at(ROCM_7, "none", 6, json!({}));
    editor.console("-exec set scheduler-locking on");
    editor.console("advance 14 group");
    editor.stopped();
    assert_eq!(editor.top().line, 14);
    assert_has(locking(&mut editor), "on");
    assert_eq!(editor.step("continue")["reason"], "pause");
    assert_has(editor.output("console"), "The wave has ended, and `scheduler-locking` holds everything else.");
}
