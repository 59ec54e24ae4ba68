//! A real gdbserver on loopback.

use crate::processes::*;
use crate::rig::*;
use crate::ssh::{assert_pauses_and_takes_breakpoints_while_running, assert_reads_remote_sources};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Server {
    process: Owned,
    said: tempfile::NamedTempFile,
    port: String,
}

impl Server {
    /// With no job it waits to be given a program.
    pub fn start(job: Option<&str>) -> Self {
        Self::start_with(job.map(|job| (subject(), job)))
    }

    pub fn running(program: &Path, job: &str) -> Self {
        Self::start_with(Some((program.to_owned(), job)))
    }

    fn start_with(job: Option<(PathBuf, &str)>) -> Self {
        let said = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(tools::gdbserver());
        match job {
            Some((program, job)) => command.arg("127.0.0.1:0").arg(program).arg(job),
            None => command.args(["--multi", "127.0.0.1:0"]),
        };
        let file = said.reopen().unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).env("SHELL", "/bin/sh");
        let mut server = Self { process: Owned(command.spawn().unwrap()), said, port: String::new() };
        let port = |said: String| Some(said.split_once("Listening on port ")?.1.split_once('\n')?.0.to_owned());
        eventually("gdbserver listens", || port(server.output()).is_some());
        server.port = port(server.output()).unwrap();
        server
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.said).unwrap()).into_owned()
    }

    pub fn keys(&self, more: Value) -> Value {
        let address = format!("127.0.0.1:{}", self.port);
        with(json!({"program": subject(), "miDebuggerServerAddress": address, "sysroot": "/"}), more)
    }
}

#[test]
fn a_program_behind_a_server_pauses_takes_breakpoints_and_ends() {
    for gdb in both_gdbs() {
        let server = Server::start(Some("tick"));
        let mut editor = stopped_at(Editor::vscode(), "tick", server.keys(json!({"miDebuggerPath": gdb})));
        assert_pauses_and_takes_breakpoints_while_running(&mut editor);
        assert_has(&editor.try_request("restart", json!({})).unwrap_err(), &["--multi"]);
        editor.break_at(source(), &[]);
        editor.resume("continue");
        assert_end_promptly(&descendants(server.process.id()), || editor.disconnect());
    }
}

#[test]
fn the_session_can_stay_stopped_at_the_connection_or_at_main() {
    let server = Server::start(Some("imitate"));
    let keys = json!({"stopAtConnect": true, "postRemoteConnectCommands": ["set $connected = $_thread"]});
    let mut editor = start(Editor::vscode(), server.keys(keys));
    assert_eq!(editor.stopped()["reason"], "pause");
    assert_eq!(editor.console("$connected"), "1");
    editor.resume("continue");
    assert_eq!(exit_code(&mut editor), 3);
    assert_has(&server.output(), &[IMITATION]);

    let server = Server::start(Some("tick"));
    let mut editor = start(Editor::vscode(), server.keys(json!({"stopAtEntry": true})));
    assert_eq!(editor.stopped()["reason"], "entry");
    assert_eq!(editor.top().name, "main");
}

#[test]
fn an_extended_server_starts_restarts_and_attaches() {
    for gdb in both_gdbs() {
        let server = Server::start(None);
        let keys = server.keys(json!({"useExtendedRemote": true, "miDebuggerPath": gdb}));
        let mut editor = stopped_at(Editor::vscode(), "tick", with(keys.clone(), json!({"args": ["tick"]})));
        let first = program_id(&mut editor);
        editor.request("restart", json!({}));
        assert_stops_at(&mut editor, "tick");
        assert!(!is_alive(first));
        editor.disconnect();

        let process = Owned::ticking();
        stopped_at(Editor::vscode(), "tick", with(keys, json!({"processId": process.id()}))).disconnect();
        assert_runs_free(process.id());
    }
}

#[test]
fn the_users_own_commands_can_connect() {
    let server = Server::start(Some("tick"));
    let commands = [format!("file {}", subject().display()), format!("target remote 127.0.0.1:{}", server.port)];
    let mut editor =
        stopped_at(Editor::vscode(), "tick", json!({"sysroot": "/", "customLaunchSetupCommands": commands}));
    assert_pauses_and_takes_breakpoints_while_running(&mut editor);
}

#[test]
fn sources_come_from_the_server() {
    let server = Server::start(Some("tick"));
    assert_reads_remote_sources(server.keys(json!({})));
}

#[test]
fn a_server_that_is_not_there_or_goes_away_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let nothing = folder.path().join("socket");
    assert_has(&refusal(doing("", json!({"miDebuggerServerAddress": nothing}))), &["Cannot connect", "No such file"]);

    let server = Server::start(Some("tick"));
    let mut editor = start(Editor::vscode(), server.keys(json!({})));
    drop(server);
    editor.event("terminated");
    editor.disconnect();
}
