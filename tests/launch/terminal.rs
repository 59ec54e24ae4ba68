//! A terminal for the program's input.

use crate::processes::{Owned, assert_end_promptly};
use crate::rig::*;
use gpusan_dap_tests::{Client, Editor};
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};

/// What an editor does for `runInTerminal`, with a file for the screen.
struct Window {
    command: Owned,
    screen: tempfile::NamedTempFile,
}

impl Window {
    fn open(editor: &mut Editor, kind: &str) -> Self {
        let request = editor.reverse_request("runInTerminal");
        assert_eq!(request["arguments"]["kind"], kind);
        let words: Vec<String> = serde_json::from_value(request["arguments"]["args"].clone()).unwrap();
        let screen = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(screen.reopen().unwrap());
        let command = Owned(command.spawn().unwrap());
        editor.reply(&request, Ok(json!({})));
        Self { command, screen }
    }

    fn type_in(&mut self, keys: &str) {
        self.command.0.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    fn answer_the_program(&mut self) {
        eventually("the program asks", || std::fs::read(&self.screen).unwrap() == b"name? ");
        self.type_in("Ada\r");
        eventually("it greets", || std::fs::read(&self.screen).unwrap().starts_with(b"name? Ada\r\nhello Ada\r\n"));
    }
}

#[test]
fn the_program_reads_the_editors_terminal_and_ctrl_c_pauses_it() {
    for (keys, kind) in
        [(json!({"console": "integratedTerminal"}), "integrated"), (json!({"externalConsole": true}), "external")]
    {
        let mut editor = Editor::vscode();
        editor.launch(doing("greet", keys));
        let mut window = Window::open(&mut editor, kind);
        editor.go();
        window.answer_the_program();
        window.type_in("\x03");
        assert_eq!(editor.stopped()["reason"], "pause");
        assert_eq!(editor.output("stdout"), "");
        assert_end_promptly(&[window.command.id()], || editor.disconnect());
    }
}

#[test]
fn a_program_with_no_debugger_has_the_terminal_too() {
    let mut editor = Editor::vscode();
    editor.launch(doing("greet", json!({"console": "integratedTerminal", "noDebug": true})));
    let mut window = Window::open(&mut editor, "integrated");
    editor.go();
    window.answer_the_program();
    assert_end_promptly(&[window.command.id()], || window.type_in("\x03"));
    assert_eq!(exit_code(&mut editor), 130);
}

#[test]
fn without_a_terminal_the_console_says_so_and_shows_the_output() {
    let keys = doing("imitate", json!({"console": "integratedTerminal"}));
    let mut editor = Editor::helix();
    editor.launch(keys.clone());
    let request = editor.reverse_request("runInTerminal");
    editor.reply(&request, Err("No external terminal defined"));
    editor.go();
    exit_code(&mut editor);
    assert_has(&editor.output("console"), &["has no terminal", "No external terminal defined"]);
    assert_eq!(editor.output("stdout"), IMITATION);

    let mut plain = Client::start();
    plain.request("initialize", json!({"adapterID": "gpusan-gdb"}));
    plain.request("launch", keys);
    plain.request("configurationDone", Value::Null);
    plain.event("terminated");
    assert_has(&plain.output("console"), &["this editor opens none"]);
    assert_eq!(plain.output("stdout"), IMITATION);
}

#[test]
fn rank_0_reads_the_editors_terminal_through_its_launcher() {
    let mut editor = Editor::vscode();
    let keys = json!({"program": subject(), "console": "integratedTerminal"});
    let launcher = [gpusan_dap_tests::tools::mpirun().display().to_string(), "-n".into(), "1".into()];
    editor.launch(crate::mpi::job("greet", with(keys, json!({"mpi": {"launcher": launcher}}))));
    let mut window = Window::open(&mut editor, "integrated");
    editor.go();
    window.type_in("Ada\r");
    eventually("it greets", || String::from_utf8_lossy(&std::fs::read(&window.screen).unwrap()).contains("hello Ada"));
}
