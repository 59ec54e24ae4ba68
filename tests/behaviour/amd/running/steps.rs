//! Steps and pauses.

use super::*;
use gpusan_dap_tests::{disguise, tools};

/// How often a wave has run into a breakpoint, whether or not the program stopped for it.
fn traps(editor: &mut Editor) -> u64 {
    editor.console("-exec -stand-in-traps").replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap()
}

fn active_lanes(editor: &mut Editor) -> Vec<usize> {
    let top = editor.top();
    let lanes = editor.scope(&top, "Lanes");
    (0..lanes.len()).filter(|&lane| !lanes[lane].value.contains("inactive")).collect()
}

#[test]
fn a_step_traps_no_other_wave_and_lists_the_waves_once() {
    let (mut editor, log) = launch_logged(ROCM_7, "tile 64", json!({}));
    editor.break_at(kernel_source("tile"), &[15, 18]);
    editor.go();
    let wave = editor.stopped()["threadId"].clone();
    assert!(editor.threads().len() > 16);
    let before = traps(&mut editor);
    // Line 17 is a barrier, where the others must run.
    for line in [16, 17, 18, 19] {
        let listings = log.count("-thread-info");
        assert_eq!((&editor.step("next")["threadId"], editor.top().line), (&wave, line));
        editor.threads();
        assert!(log.count("-thread-info") - listings <= 3, "on the way to line {line}");
    }
    assert_eq!(traps(&mut editor), before);
    assert_eq!(editor.step("continue")["reason"], "breakpoint", "the breakpoints are on again");
}

#[test]
fn a_step_over_printf_lets_the_host_answer() {
    let (mut editor, _) = detour_at(ROCM_7, "print", 10, json!({}));
    let wave = editor.thread;
    assert_eq!((&editor.step("next")["threadId"], editor.top().line), (&json!(wave), 11));
}

#[test]
fn pausing_a_step_that_never_ends_stays_with_its_wave() {
    let (mut editor, log) = detour_at(ROCM_7, "spin", 12, json!({}));
    // The pause comes first while the others are held, and then after they have been let go.
    for steps_sent in [1, 3] {
        let wave = editor.thread;
        editor.resume("next");
        until("the step is under way", || log.count("-exec-next") >= steps_sent);
        let stop = pause(&mut editor);
        assert_eq!((&stop["reason"], &stop["threadId"], editor.top().line), (&json!("pause"), &json!(wave), 12));
        assert_has(locking(&mut editor), "off");
    }
}

#[test]
fn a_pause_where_exec_is_borrowed_shows_the_programs_lanes() {
    for rig in [ROCM_7, Rig::StandIn(&["WAVE_SIZE=32"])] {
        let (mut editor, _) = detour_at(rig, "spin", 12, json!({}));
        until("only lane 5 is at work, in one of the two waves that are left", || {
            editor.resume("continue");
            pause(&mut editor);
            editor.console("waves").starts_with("2 waves") && active_lanes(&mut editor) == [5]
        });
        assert_has(editor.console("-exec p/x $exec"), "0xffffffff");
        assert_eq!(value(&mut editor, "tid"), "69");
    }
}

#[test]
fn an_instruction_step_does_not_pass_a_branch_that_the_lane_skips() {
    let mut editor = ROCM_7.tile_at(19, 2);
    editor.break_at(kernel_source("tile"), &[]);
    until("the wave leaves the line", || {
        let thread = editor.thread;
        editor.request("next", json!({"threadId": thread, "granularity": "instruction"}));
        editor.stopped();
        editor.top().line != 19
    });
    assert_eq!(editor.top().line, 20);
    editor.step("next");
    assert_eq!((editor.top().line, value(&mut editor, "gid")), (22, "2".into()), "a line step follows the lane again");
}

#[test]
fn step_out_is_refused_where_the_caller_cannot_be_found() {
    let folder = tempfile::tempdir().unwrap();
    let no_callers = disguise(folder.path(), &tools::stand_in(), r"s/(-stack-list-frames .* 0) [0-9]+$/\1 0/", "");
    let mut editor = ROCM_7.launch_in(Kind::VsCode, "tile", json!({"miDebuggerPath": no_callers}));
    editor.break_at(kernel_source("tile"), &[7]);
    editor.go();
    let thread = editor.stopped()["threadId"].clone();
    assert_has(editor.try_request("stepOut", json!({"threadId": thread})).unwrap_err(), "no unwind information");
    assert_eq!(editor.top().line, 7);

    editor.break_at(kernel_source("tile"), &[23]);
    editor.step("continue");
    editor.resume("stepOut");
    assert_eq!(editor.event("exited")["exitCode"], 0, "a kernel has no caller to find");
}

fn launch_headers(argument: &str) -> (Editor, std::path::PathBuf) {
    let source = kernel_source("headers").with_extension("hip");
    let program = rocgdb_stand_in::build_kernel(&source, &tools::artifacts_dir());
    (
        Rig::StandIn(&["WAVE_SIZE=32"]).launch_in(Kind::VsCode, "tile", json!({"program": program, "args": argument})),
        source,
    )
}

fn place(editor: &mut Editor) -> (String, i64) {
    let top = editor.top();
    (top.name, top.line)
}

#[test]
fn step_into_passes_over_hips_headers() {
    let (mut editor, source) = launch_headers("atomic");
    editor.break_at(&source, &[18]);
    editor.go();
    editor.stopped();
    for line in [19, 20, 21] {
        editor.step("stepIn");
        assert_eq!(place(&mut editor), ("count".into(), line));
    }

    let mut editor = ROCM_7.tile_at(17, 0);
    editor.step("stepIn");
    assert_eq!(place(&mut editor), ("tile_sum".into(), 18), "a barrier");
}

#[test]
fn step_into_enters_a_librarys_header() {
    let (mut editor, source) = launch_headers("library");
    editor.break_at(&source, &[25]);
    editor.go();
    editor.stopped();
    editor.step("stepIn");
    assert_eq!(editor.top().name, "block_load");
}

#[test]
fn a_step_from_a_pause_in_a_header_goes_to_the_users_next_line() {
    for (wave, line, next_line) in [("(0,0,0)/7", 7, 8), ("(0,0,0)/0", 11, 14)] {
        for step in ["next", "stepIn"] {
            let (mut editor, source) = launch_headers("");
            editor.break_at(&source, &[7]);
            editor.go();
            editor.stopped();
            editor.break_at(&source, &[]);
            let is_there = |name: &str| name.contains(wave) && name.ends_with(&format!("headers.hip:{line}"));
            until("the wave waits", || {
                editor.resume("continue");
                std::thread::sleep(std::time::Duration::from_millis(200));
                pause(&mut editor);
                editor.threads().iter().any(|thread| is_there(&thread.name))
            });
            editor.thread = editor.threads().iter().find(|thread| is_there(&thread.name)).unwrap().id;
            let thread = editor.thread;
            editor.console("ready[0] = 1");
            assert_eq!(editor.step(step)["threadId"], thread);
            assert_eq!(place(&mut editor), ("meet".into(), next_line), "{step} in {wave}");
        }
    }
}
