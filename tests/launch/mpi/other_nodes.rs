//! Rank 3 says that it is on another node, which is a real sshd on loopback.

use super::*;
use crate::processes::{descendants, signal};
use crate::rig::{assert_has, exit_code, refusal, script};
use crate::sshd::Sshd;

fn across(sshd: &Sshd, identity: &str, argument: &str) -> Value {
    let body = r#"[ "$OMPI_COMM_WORLD_RANK" != 3 ] || export GPUSAN_DAP_HOST=127.0.0.1; exec "$@""#;
    let elsewhere = script(sshd.folder.path(), "elsewhere", body).display().to_string();
    let pipe = &sshd.keys(identity, &tools::gdb())["pipeTransport"];
    let (_host, options) = pipe["pipeArgs"].as_array().unwrap().split_last().unwrap();
    let shell = [&[pipe["pipeProgram"].clone()], options].concat();
    let mpi = json!({"launcher": mpirun(&["--output", "tag", &elsewhere]), "ranks": [0, 3], "remoteShell": shell});
    job(argument, json!({"mpi": mpi, "cwd": sshd.folder.path()}))
}

#[test]
fn a_rank_on_another_node_is_reached_through_ssh() {
    let sshd = Sshd::start();
    let mut editor = start_breaking_at(Editor::vscode(), "reduce", across(&sshd, "user", ""));
    await_both(&mut editor);
    assert!(!descendants(sshd.server.id()).is_empty());
    assert_eq!(editor.console("ranks mine"), "rank 0: 10\nrank 3: 40");
    editor.break_at(source(), &[]);
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 0);
    let output = editor.output("stdout");
    assert!(output.contains("rank 3 has 100") && !output.contains("gpusan-dap"), "{output}");
}

#[test]
fn nothing_is_left_there_when_the_adapter_is_killed() {
    let sshd = Sshd::start();
    let mut editor = start_breaking_at(Editor::vscode(), "hang", across(&sshd, "user", "hang"));
    editor.stopped();
    let processes = [descendants(editor.pid()), descendants(sshd.server.id())].concat();
    signal(editor.pid(), "KILL");
    assert_gone(&processes);
}

#[test]
fn a_node_that_cannot_be_reached_says_why() {
    let sshd = Sshd::start();
    let cause = refusal(across(&sshd, "stranger", ""));
    assert_has(&cause, &["Rank 3 on 127.0.0.1", "Permission denied", "`mpi.remoteShell`"]);
}
