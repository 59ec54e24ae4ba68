//! What programs print, and programs that are several.

use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;

#[test]
fn output_that_imitates_the_debugger_is_only_output() {
    let mut editor = stopped_at(Editor::vscode(), "imitated", doing("imitate", json!({})));
    assert_eq!(editor.output("stdout"), IMITATION);
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 3);
}

#[test]
fn a_flood_arrives_whole_before_the_exit() {
    let mut editor = start(Editor::vscode(), doing("flood 100000", json!({})));
    editor.event("exited");
    let output = editor.output("stdout");
    assert_eq!(output.lines().count(), 100_000);
    assert!(output.lines().enumerate().all(|(at, line)| line.starts_with(&format!("{at:07} é."))));
}

fn bytes_written(process: u32) -> u64 {
    let counters = std::fs::read_to_string(format!("/proc/{process}/io")).unwrap();
    counters.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap()
}

#[test]
fn an_endless_flood_can_be_paused() {
    for shown in [true, false] {
        let mut editor = start(Editor::vscode(), doing("flood -1", json!({"logging": {"programOutput": shown}})));
        // A terminal holds far less than this, so the adapter has been reading.
        let program = program_id(&mut editor);
        eventually("the flood is under way", || bytes_written(program) > 256 << 10);
        if shown {
            await_output(&mut editor, "stdout", "é");
        }
        pause(&mut editor);
        assert_eq!(editor.output("stdout").is_empty(), !shown);
        editor.disconnect();
    }
}

#[test]
fn the_session_outlives_one_of_its_processes() {
    let both = ["set detach-on-fork off", "set schedule-multiple on"];
    for gdb in both_gdbs() {
        for setup in [&[][..], &both] {
            let keys = json!({"miDebuggerPath": gdb, "setupCommands": setup});
            let mut editor = stopped_at(Editor::vscode(), "outlived", doing("fork", keys));
            // gdb reports the hit again if it learns of the child's exit while the parent is at the breakpoint.
            editor.break_at(source(), &[]);
            editor.resume("continue");
            assert_eq!(exit_code(&mut editor), 5);
        }
    }
}

#[test]
fn the_exit_code_is_the_programs_even_if_its_child_ends_last() {
    let keys = json!({"setupCommands": ["set detach-on-fork off", "set schedule-multiple on"]});
    assert_eq!(exit_code(&mut start(Editor::vscode(), doing("orphan", keys))), 5);
}

#[test]
fn without_debugging_nothing_stops_the_program() {
    let mut editor = Editor::vscode();
    editor.launch(doing("imitate", json!({"noDebug": true, "stopAtEntry": true, "miDebuggerPath": "/no/such/gdb"})));
    editor.break_at(source(), &[line("imitated")]);
    editor.go();
    assert_eq!(exit_code(&mut editor), 3);
    assert_eq!(editor.output("stdout"), IMITATION);
    assert_eq!(exit_code(&mut start(Editor::vscode(), doing("crash", json!({"noDebug": true})))), 139);
}
