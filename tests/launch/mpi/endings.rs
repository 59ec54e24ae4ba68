//! Ranks that exit, jobs that do not start, and what is left afterwards.

use super::*;
use crate::processes::{descendants, signal};
use crate::rig::{assert_has, await_output, exit_code, pause, refusal, script, start};

#[test]
fn one_ranks_exit_does_not_end_the_session() {
    let mut editor = start_breaking_at(Editor::vscode(), "last", job("", json!({})));
    editor.stopped();
    await_output(&mut editor, "console", "Rank 0 exited with 0.");
    assert_eq!(value(&mut editor, "total"), "100");
    assert!(editor.take_events("terminated").is_empty());
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 0);
}

#[test]
fn the_others_can_be_looked_at_after_a_rank_has_failed() {
    let mut editor = start(Editor::vscode(), job("quit", json!({})));
    await_output(&mut editor, "console", "Rank 3 exited with 5.");
    pause(&mut editor);
    assert_eq!(shown_rank(&mut editor), 0);
    assert_has(&editor.console("ranks"), &["rank 3: exited with 5"]);
}

#[test]
fn the_session_ends_with_the_launchers_exit_code() {
    let mut editor = start(Editor::vscode(), job("quit", json!({"mpi": {"launcher": mpirun(&[]), "ranks": [3]}})));
    assert_eq!(exit_code(&mut editor), 5);
}

#[test]
fn a_job_that_its_launcher_ends_says_so() {
    let keys = job("quit", json!({"mpi": {"launcher": mpirun(&[]), "ranks": [0]}}));
    let mut editor = start(Editor::vscode(), keys);
    assert_eq!(exit_code(&mut editor), 5);
    assert_has(&editor.output("console"), &["mpirun exited with 5."]);
}

#[test]
fn nothing_outlives_the_adapter() {
    for is_killed in [false, true] {
        let mut editor = start_breaking_at(Editor::vscode(), "hang", job("hang", json!({})));
        editor.stopped();
        let processes = descendants(editor.pid());
        if is_killed {
            signal(editor.pid(), "KILL")
        } else {
            editor.disconnect()
        }
        assert_gone(&processes);
    }
}

#[test]
fn a_restart_runs_a_new_job() {
    let mut editor = start_breaking_at(Editor::neovim(), "last", job("", json!({})));
    editor.stopped();
    let before = descendants(editor.pid());
    editor.request("restart", json!({}));
    assert_gone(&before);
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(value(&mut editor, "rank"), "3");
    assert!(editor.take_events("terminated").is_empty());
}

#[test]
fn without_debugging_the_job_just_runs() {
    let mut editor = start(Editor::vscode(), job("", json!({"noDebug": true})));
    assert_eq!(exit_code(&mut editor), 0);
    assert_eq!(editor.output("stdout").matches("has 100").count(), 4);
}

#[test]
fn a_job_that_cannot_start_says_why() {
    let cases = [
        (json!({"launcher": mpirun(&[]), "ranks": [1, 4]}), "names rank 4, but the job's ranks are 0 to 3"),
        (json!({"launcher": mpirun(&[]), "ranks": [7]}), "names rank 7, but the job's ranks are 0 to 3"),
        (json!({"launcher": mpirun(&["--no-such-option"]), "ranks": [0]}), "no-such-option"),
        (json!({"launcher": "no-such-launcher -n 4"}), "`mpi.launcher` no-such-launcher does not exist"),
        (json!({"launcher": ["false"], "ranks": [2]}), "false exited with 1 before rank 2 had started"),
        (json!({"launcher": ["env"]}), "env does not tell a process its rank"),
        (json!({"ranks": [0]}), "`mpi` needs a `launcher`"),
        (json!({"launcher": ["env"], "ranks": [-1]}), "`mpi.ranks` must be a list of ranks"),
    ];
    for (mpi, cause) in cases {
        assert_has(&refusal(job("", json!({"mpi": mpi}))), &[cause]);
    }
    assert_has(&refusal(job("", json!({"miDebuggerPath": "/no/gdb"}))), &["Rank 0 on ", "/no/gdb"]);
    assert_has(&refusal(job("", json!({"processId": 1}))), &["`mpi` cannot be used with `processId`"]);
}

/// Hydra talks to a rank through `PMI_FD`.
#[test]
fn a_rank_inherits_the_launchers_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    let launcher = script(folder.path(), "launch", r#"PMI_RANK=0 PMI_SIZE=1 PMI_FD=6 exec "$@" 6>told"#);
    let keys = json!({"program": "/bin/sh", "args": ["-c", "echo $PMI_RANK >&$PMI_FD"], "cwd": folder.path()});
    let mut editor = start(Editor::vscode(), with(keys, json!({"mpi": {"launcher": [launcher]}})));
    assert_eq!(exit_code(&mut editor), 0);
    assert_eq!(std::fs::read_to_string(folder.path().join("told")).unwrap(), "0\n");
}

#[test]
fn ranks_run_a_program_at_any_path_and_their_children_end_with_the_job() {
    let odd = crate::paths::Odd::new();
    for name in ["opt=O0", "x`app1`", "a ~ b"] {
        let keys = json!({"program": odd.folder.join(name), "mpi": {"launcher": mpirun(&[]), "ranks": [0]}});
        let mut editor = start(Editor::vscode(), job("breed", keys));
        while editor.output("stdout").matches("bred").count() < 4 {
            editor.event("output");
        }
        let children = crate::children::children_in(&editor.output("stdout"));
        assert_eq!(children.len(), 12, "{name}");
        editor.disconnect();
        assert_gone(&children);
    }
}
