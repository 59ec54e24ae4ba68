//! Stops, steps and the console.

use super::*;
use crate::rig::{assert_has, await_output, exit_code, pause, start};
use gpusan_dap_tests::Deadline;

#[test]
fn stops_in_several_ranks_are_shown_one_at_a_time() {
    let flat = json!({"mpi": null, "mpiLauncher": mpirun(&[]), "mpiRanks": ["0", 3]});
    for (editor, more, repeats) in
        [(Editor::vscode(), json!({}), 0), (Editor::neovim(), json!({}), 0), (Editor::helix(), flat, 1)]
    {
        let keys = with(job("", more), json!({"environment": ["WORD=hello"]}));
        let mut editor = start_breaking_at(editor, "reduce", keys);
        let first = await_both(&mut editor);
        assert_eq!(value(&mut editor, "rank"), first.to_string());
        assert_eq!(editor.take_events("stopped").len(), repeats);
        let names: Vec<_> = editor.threads().into_iter().map(|thread| thread.name).collect();
        assert!(names.iter().all(|name| name.starts_with("rank 0 ") || name.starts_with("rank 3 ")), "{names:?}");

        assert_eq!(editor.step("continue")["reason"], "breakpoint");
        assert_eq!((shown_rank(&mut editor), editor.top().line), (3 - first, line("reduce")));
        editor.resume("continue");
        assert_eq!(exit_code(&mut editor), 0);
        for rank in 0..4 {
            assert_has(&editor.output("stdout"), &[&format!("rank {rank} has 100, hello")]);
        }
        assert!(editor.take_events("stopped").is_empty());
    }
}

#[test]
fn a_step_over_a_collective_takes_the_other_ranks_along() {
    let mut editor = start_breaking_at(Editor::vscode(), "reduce", job("", json!({})));
    let first = await_both(&mut editor);
    assert_eq!(editor.step("next")["reason"], "step");
    assert_eq!((shown_rank(&mut editor), editor.top().line), (first, line("reduced")));
    assert_eq!(value(&mut editor, "total"), "100");
    assert!(editor.console("ranks").contains("reduce.c:"));
}

#[test]
fn the_console_goes_from_rank_to_rank() {
    let mut editor = start_breaking_at(Editor::neovim(), "reduce", job("", json!({})));
    let first = await_both(&mut editor);
    let other = 3 - first;
    assert_eq!([editor.console("rank"), editor.console("rank + 1")], [first.to_string(), (first + 1).to_string()]);
    assert_eq!(editor.console("ranks mine"), "rank 0: 10\nrank 3: 40");
    assert_eq!(editor.console("ranks total"), "ranks 0, 3: 0");
    assert_has(&editor.try_console("rank 1").unwrap_err(), &["Rank 1 is not debugged", "ranks 0, 3"]);

    let old = editor.thread;
    assert_eq!(
        editor.console(&format!("rank {other}")),
        format!("rank {other}: breakpoint at reduce.c:{}", line("reduce"))
    );
    assert_eq!(editor.event("continued")["threadId"], old);
    editor.stopped();
    assert_eq!(value(&mut editor, "rank"), other.to_string());
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 0);
}

#[test]
fn a_pause_shows_who_waits_for_whom() {
    let mut editor = start(Editor::vscode(), job("hang", json!({"mpi": {"launcher": mpirun(&[])}})));
    await_output(&mut editor, "stdout", "hanging");
    let deadline = Deadline::start();
    loop {
        deadline.check("three ranks wait for the fourth");
        pause(&mut editor);
        let places = editor.console("ranks");
        assert!(editor.take_events("stopped").is_empty());
        // The others may still be on their way out of the barrier.
        if places.lines().count() == 2 && places.contains(&format!("at reduce.c:{}", line("hang"))) {
            let waiting = format!("_Allreduce at reduce.c:{}\nrank 3: stopped in ", line("reduce"));
            if places.contains(&waiting) {
                return assert_has(&places, &["ranks 0-2: stopped in "]);
            }
        }
        editor.resume("continue");
    }
}

#[test]
fn a_rank_that_runs_on_is_halted_when_it_is_looked_at() {
    let mut editor = start_breaking_at(Editor::vscode(), "hang", job("hang", json!({})));
    editor.stopped();
    assert_eq!(shown_rank(&mut editor), 3);
    let other = editor.threads().into_iter().find(|thread| thread.name.starts_with("rank 0 ")).unwrap();
    let main = editor.stack_of(other.id).into_iter().find(|frame| frame.name == "main").unwrap();
    assert_eq!(editor.watch(&main, "mine").value, "10");
    assert!(editor.take_events("stopped").is_empty());
}

#[test]
fn all_ranks_stop_at_entry_as_one() {
    let mut editor = start(Editor::vscode(), job("", json!({"stopAtEntry": true})));
    assert_eq!(editor.stopped()["reason"], "entry");
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 0);
    assert!(editor.take_events("stopped").is_empty());
}

#[test]
fn a_fault_names_its_rank() {
    let mut editor = start(Editor::vscode(), job("crash", json!({})));
    let stop = editor.stopped();
    assert_has(stop["description"].as_str().unwrap(), &["rank 3", "SIGSEGV"]);
    assert_eq!((shown_rank(&mut editor), editor.top().line), (3, line("crash")));
}

#[test]
fn a_finding_stops_only_its_own_rank() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let finding = |rank, comment| {
        let at = format!("{}:{}:5", source().display(), line(comment));
        format!("[1,{rank}]<stderr>: {at}: runtime error: load of null pointer of type 'int'\n")
    };
    std::fs::write(&log, finding(3, "ranked") + &finding(1, "reduce")).unwrap();
    let mut editor = start(Editor::vscode(), job("", json!({"sanitizerReport": log})));
    assert_eq!(editor.stopped()["reason"], "exception");
    assert_eq!((shown_rank(&mut editor), editor.top().line), (3, line("ranked")));
    assert_has(&editor.output("console"), &["Finding 2 is in rank 1, which `mpi.ranks` leaves out."]);
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 0);
    assert!(editor.take_events("stopped").is_empty());
}
