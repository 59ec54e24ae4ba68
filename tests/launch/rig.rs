//! The program that these tests debug, and what they all do with it.

use gpusan_dap_tests::{Client, Deadline, Editor, editor::Kind, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub fn source() -> PathBuf {
    tools::repo_root().join("tests/programs/launch/subject.c")
}

pub fn subject() -> PathBuf {
    // gdb warns of a source that is newer than its program, as it is after a checkout.
    let written = source().metadata().unwrap().modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    tools::compile(source(), &[&format!("-DWRITTEN={}", written.as_secs())])
}

/// The line of the subject that ends in this comment.
pub fn line(comment: &str) -> i64 {
    let text = std::fs::read_to_string(source()).unwrap();
    text.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() as i64 + 1
}

pub fn both_gdbs() -> [PathBuf; 2] {
    [tools::gdb(), tools::gdb_18()]
}

pub fn with(mut configuration: Value, more: Value) -> Value {
    configuration.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    configuration
}

/// A configuration that has the subject do `job`.
pub fn doing(job: &str, more: Value) -> Value {
    with(json!({"program": subject(), "args": job}), more)
}

/// VS Code, with the adapter's environment or folder changed.
pub fn editor_with(configure: impl FnOnce(&mut Command)) -> Editor {
    Editor::new(Kind::VsCode, Client::start_with(configure))
}

#[track_caller]
pub fn start(mut editor: Editor, configuration: Value) -> Editor {
    editor.launch(configuration);
    editor.go();
    editor
}

#[track_caller]
pub fn stopped_at(mut editor: Editor, comment: &str, configuration: Value) -> Editor {
    editor.launch(configuration);
    editor.break_at(source(), &[line(comment)]);
    editor.go();
    assert_stops_at(&mut editor, comment);
    editor
}

#[track_caller]
pub fn assert_stops_at(editor: &mut Editor, comment: &str) {
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    assert_eq!(editor.top().line, line(comment));
}

/// Why a launch fails.
#[track_caller]
pub fn refusal(configuration: Value) -> String {
    let mut editor = Editor::vscode();
    let error = editor.try_launch(configuration).and_then(|()| editor.try_go()).unwrap_err();
    editor.disconnect();
    error
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text:.2000}");
    }
}

#[track_caller]
pub fn exit_code(editor: &mut Editor) -> i64 {
    let code = editor.event("exited")["exitCode"].as_i64().unwrap();
    editor.event("terminated");
    code
}

#[track_caller]
pub fn program_id(editor: &mut Editor) -> u32 {
    editor.event("process")["systemProcessId"].as_u64().unwrap() as u32
}

#[track_caller]
pub fn await_output(editor: &mut Editor, category: &str, text: &str) {
    let deadline = Deadline::start();
    while !editor.output(category).contains(text) {
        deadline.check(&format!("`{text}` is printed"));
        editor.event("output");
    }
}

#[track_caller]
pub fn pause(editor: &mut Editor) {
    let thread = editor.threads()[0].id;
    editor.request("pause", json!({"threadId": thread}));
    assert_eq!(editor.stopped()["reason"], "pause");
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Deadline::start();

    while !holds() {
        deadline.check(what);
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A `pipeTransport` that stays on this machine.
pub fn through_pipe(gdb: &Path) -> Value {
    json!({"pipeTransport": {"pipeProgram": "/usr/bin/env", "debuggerPath": gdb}})
}

/// The program is started under gdb and with no debugger, each here and behind a transport.
pub fn each_way_to_start() -> [Value; 4] {
    let (pipe, no_debug) = (through_pipe(&tools::gdb()), json!({"noDebug": true}));
    [json!({}), no_debug.clone(), pipe.clone(), with(pipe, no_debug)]
}

/// An executable shell script.
pub fn script(folder: &Path, name: &str, body: &str) -> PathBuf {
    let path = folder.join(name);
    // Written by a child: a file that this process has open for writing while another test forks cannot be run.
    let write = r#"printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""#;
    assert!(Command::new("sh").args(["-c", write, "sh"]).arg(&path).arg(body).status().unwrap().success());
    path
}

/// Words that a shell, gdb or MI would each like to change.
pub const AWKWARD: [&str; 17] = [
    "a b",
    "it's",
    "\"q\"",
    r"\\srv\p",
    "{1,2}",
    "$HOME",
    "*",
    "one\ntwo",
    "",
    " padded\t",
    "`id`",
    "<in",
    "~",
    "é测试",
    "--thread",
    "back\\",
    "a\r\n-gdb-exit\n",
];

/// What the subject's job `describe` printed under a label.
pub fn described(editor: &mut Editor, label: &str) -> Vec<String> {
    await_output(editor, "stdout", "cwd ");
    let decode = |hex: &str| {
        let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        String::from_utf8(bytes.collect()).unwrap()
    };
    editor.output("stdout").lines().filter_map(|line| line.strip_prefix(label)?.strip_prefix(' ')).map(decode).collect()
}

/// Runs the subject with [`AWKWARD`] as its arguments and as the values of variables.
#[track_caller]
pub fn assert_passes_awkward_words(editor: Editor, more: Value) {
    let odd_names = [("dotted.name", "1"), ("IFS", ":")].map(|(name, value)| (name.to_owned(), value));
    let variables: Vec<_> =
        AWKWARD.iter().enumerate().map(|(at, word)| (format!("V{at}"), *word)).chain(odd_names).collect();
    let environment: Vec<_> = variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let arguments = [&["describe"][..], &AWKWARD].concat();
    let mut editor = start(editor, with(doing("", more), json!({"args": arguments, "environment": environment})));
    assert_eq!(exit_code(&mut editor), 0);
    assert_eq!(described(&mut editor, "arg"), AWKWARD);
    let found = described(&mut editor, "env");
    for (name, value) in variables {
        assert!(found.contains(&format!("{name}={value}")), "{name} is not {value:?}");
    }
}

/// All that the job `imitate` prints.
pub const IMITATION: &str = "*stopped,reason=\"exited\"\n1^done\n^done\n(gdb) \n\u{fffd}\u{fffd} bad\nno newline";
