//! MPI jobs of four ranks, on real Open MPI.

mod endings;
mod other_nodes;
mod running;
mod triage;
mod waves;

use crate::processes::is_alive;
use crate::rig::{eventually, with};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Lets Open MPI run as root, on few cores, and with no network.
const SETTINGS: [(&str, &str); 5] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,sm"),
];

fn source() -> PathBuf {
    tools::repo_root().join("tests/programs/reduce.c")
}

fn program() -> PathBuf {
    let root = tools::mpirun().ancestors().nth(2).unwrap().display().to_string();
    let flags =
        [format!("-I{root}/include"), format!("-L{root}/lib"), format!("-Wl,-rpath,{root}/lib"), "-lmpi".into()];
    tools::compile(source(), &flags.each_ref().map(String::as_str))
}

fn line(comment: &str) -> i64 {
    let text = std::fs::read_to_string(source()).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() as i64 + 1
}

fn mpirun(more: &[&str]) -> Vec<String> {
    let path = tools::mpirun().display().to_string();
    [&[&*path, "--oversubscribe", "--bind-to", "none", "-n", "4"], more]
        .concat()
        .into_iter()
        .map(String::from)
        .collect()
}

/// Debugs ranks 0 and 3, unless `more` says otherwise.
pub fn job(argument: &str, more: Value) -> Value {
    let env: Vec<_> = SETTINGS.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let keys = json!({"program": program(), "args": argument, "env": env, "miDebuggerPath": tools::gdb()});
    with(with(keys, json!({"mpi": {"launcher": mpirun(&[]), "ranks": [0, 3]}})), more)
}

fn start_breaking_at(mut editor: Editor, comment: &str, keys: Value) -> Editor {
    editor.launch(keys);
    editor.break_at(source(), &[line(comment)]);
    editor.go();
    editor
}

/// The rank of the selected thread, by its name.
#[track_caller]
fn shown_rank(editor: &mut Editor) -> u32 {
    let id = editor.thread;
    let name = editor.threads().into_iter().find(|thread| thread.id == id).unwrap().name;
    name.split_once("rank ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn value(editor: &mut Editor, expression: &str) -> String {
    let top = editor.top();
    editor.watch(&top, expression).value
}

/// Waits for a stop and for the console's word of a second, and returns the rank that is shown.
fn await_both(editor: &mut Editor) -> u32 {
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    crate::rig::await_output(editor, "console", "has stopped too");
    shown_rank(editor)
}

#[track_caller]
fn assert_gone(processes: &[u32]) {
    assert!(processes.len() >= 5, "{processes:?}");
    eventually("nothing is left running", || !processes.iter().copied().any(is_alive));
}
