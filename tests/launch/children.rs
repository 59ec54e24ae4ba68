//! What the program forks ends with the session, unless the program is left running.

use crate::endings::ENDINGS;
use crate::processes::*;
use crate::rig::*;
use crate::sshd::Sshd;
use crate::triage::{run, triage};
use gpusan_dap_tests::{Editor, TIMEOUT, tools};
use serde_json::{Value, json};

/// The children that the job `breed` has told of.
pub fn children_in(output: &str) -> Vec<u32> {
    output.lines().filter_map(|line| line.trim().strip_prefix("child ")?.parse().ok()).collect()
}

fn breeding(job: &str, keys: Value) -> (Editor, Vec<u32>) {
    let mut editor = start(Editor::vscode(), doing(job, keys));
    await_output(&mut editor, "stdout", "bred");
    let children = children_in(&editor.output("stdout"));
    assert_eq!(children.len(), 3);
    (editor, children)
}

/// Kills them too.
#[track_caller]
fn assert_spared(pids: &[u32]) {
    for pid in pids {
        assert_runs_free(*pid);
        signal(*pid, "KILL");
    }
}

#[test]
fn children_end_however_the_session_does() {
    let sshd = Sshd::start();
    for keys in each_way_to_start().into_iter().chain([sshd.keys("user", &tools::gdb())]) {
        for end in ENDINGS {
            let (mut editor, children) = breeding("breed", keys.clone());
            assert!(children.iter().copied().all(is_alive));
            assert_end_promptly(&children, || end(&mut editor));
        }
    }
}

#[test]
fn children_that_outlive_the_program_end_with_the_session() {
    for keys in each_way_to_start() {
        let (mut editor, children) = breeding("breed and-exit", keys);
        assert_eq!(exit_code(&mut editor), 0);
        assert_end_promptly(&children, || editor.disconnect());
    }
}

#[test]
fn one_sessions_end_spares_anothers_children() {
    let [(mut first, ended), (_second, others)] = [(); 2].map(|()| breeding("breed", json!({})));
    assert_end_promptly(&ended, || first.disconnect());
    first.wait_exit(TIMEOUT);
    assert_spared(&others);
}

#[test]
fn a_program_that_is_detached_from_keeps_its_children() {
    let by_request: fn(&mut Editor) = |editor| _ = editor.request("disconnect", json!({"terminateDebuggee": false}));
    let by_command: fn(&mut Editor) = |editor| {
        pause(editor);
        editor.console("-exec detach");
        editor.event("terminated");
        editor.disconnect();
    };
    for keys in [json!({}), through_pipe(&tools::gdb())] {
        for detach in [by_request, by_command] {
            let (mut editor, children) = breeding("breed", keys.clone());
            let program = program_id(&mut editor);
            let ours: Vec<_> = descendants(editor.pid()).into_iter().filter(|pid| !children.contains(pid)).collect();
            detach(&mut editor);
            editor.wait_exit(TIMEOUT);
            eventually("the guards are done", || ours.iter().all(|pid| *pid == program || !is_alive(*pid)));
            assert_spared(&[&children[..], &[program]].concat());
        }
    }
}

#[test]
fn triage_leaves_the_children_of_a_clean_job_alone() {
    let folder = tempfile::tempdir().unwrap();
    let told = folder.path().join("told");
    let job = |then: &str| {
        let line = format!(r#""$0" breed and-exit >"$1" 2>&1; {then}"#);
        let status = run(triage(&["--", "/bin/sh", "-c", &line]).arg(subject()).arg(&told)).0;
        (status, children_in(&std::fs::read_to_string(&told).unwrap()))
    };
    let (status, children) = job("kill -s SEGV $$");
    assert_eq!((status, children.len()), (1, 3));
    eventually("the children have ended", || !children.iter().copied().any(is_alive));
    let (status, children) = job("true");
    assert_eq!((status, children.len()), (0, 3));
    assert_spared(&children);
}
