//! FIFOs and devices where files are expected. None may freeze the adapter, and those with another end must work.

use crate::processes::{Owned, assert_end_promptly};
use crate::rig::*;
use crate::triage::{run, triage};
use gpusan_dap_tests::{Editor, TIMEOUT, tools};
use serde_json::json;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn fifo(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(name);
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

/// Holds both ends of a FIFO, and neither reads nor writes.
fn stall(fifo: &Path) -> File {
    File::options().read(true).write(true).open(fifo).unwrap()
}

/// A shell that is left waiting at a FIFO, which `line` names as `$0`.
fn waiting_at(fifo: &Path, line: &str) -> Owned {
    let shell = Owned(Command::new("sh").args(["-c", line]).arg(fifo).stdout(Stdio::piped()).spawn().unwrap());
    let is_asleep = || fs::read_to_string(format!("/proc/{}/stat", shell.id())).unwrap().contains("(sh) S");
    eventually("the shell waits", is_asleep);
    shell
}

#[test]
fn a_fifo_with_no_other_end_is_refused_for_every_key() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    for key in ["program", "envFile", "coreDumpPath", "logFile", "sanitizerReport"] {
        assert_has(&refusal(doing("", json!({key: fifo}))), &[fifo.to_str().unwrap(), "is a FIFO"]);
    }
    for key in ["cwd", "miDebuggerPath", "pipeProgram"] {
        assert_has(&refusal(doing("", json!({key: fifo}))), &[fifo.to_str().unwrap()]);
    }
}

#[test]
fn an_endless_device_is_refused() {
    for key in ["program", "coreDumpPath", "sanitizerReport"] {
        assert_has(&refusal(doing("", json!({key: "/dev/zero"}))), &["/dev/zero", "is a device"]);
    }
    assert_has(&refusal(doing("", json!({"envFile": "/dev/zero"}))), &["over the limit"]);
    assert_has(&refusal(doing("", json!({"envFile": "/dev/stdin"}))), &["own input"]);
    let keys = json!({"envFile": "/dev/null", "logFile": "/dev/null"});
    assert_eq!(exit_code(&mut start(Editor::vscode(), doing("", keys))), 42);
}

#[test]
fn a_launch_that_waits_for_a_stalled_file_can_be_ended() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    let _ends = stall(&fifo);
    let mut editor = Editor::vscode();
    editor.send("launch", doing("", json!({"envFile": fifo})));
    let descriptors = format!("/proc/{}/fd", editor.pid());
    let is_fifo = |entry: fs::DirEntry| entry.path().read_link().is_ok_and(|file| file.ends_with("fifo"));
    eventually("the adapter reads the FIFO", || fs::read_dir(&descriptors).unwrap().flatten().any(is_fifo));
    assert_end_promptly(&[editor.pid()], || editor.disconnect());
}

#[test]
fn an_env_file_may_be_a_fifo_that_is_written_once() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    let _writer = waiting_at(&fifo, r#"echo SERVED=1 >"$0""#);
    let mut editor = start(Editor::vscode(), doing("describe", json!({"envFile": fifo})));
    assert!(described(&mut editor, "env").contains(&"SERVED=1".into()));
}

#[test]
fn a_log_that_nobody_reads_does_not_hold_up_the_session() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    let mut ends = stall(&fifo);
    let mut editor = start(Editor::vscode(), doing("flood 20000", json!({"logFile": fifo})));
    assert_eq!(exit_code(&mut editor), 0);
    editor.disconnect();
    let mut logged = [0; 4096];
    let length = ends.read(&mut logged).unwrap();
    assert_has(&String::from_utf8_lossy(&logged[..length]), &["launch"]);
}

#[test]
fn a_source_that_is_a_fifo_holds_up_neither_the_adapter_nor_gdb() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().canonicalize().unwrap().join("subject.c");
    fs::copy(source(), &file).unwrap();
    let program = tools::compile(&file, &[]);
    fs::remove_file(&file).unwrap();
    fifo(folder.path(), "subject.c");
    for gdb in both_gdbs() {
        let mut editor = Editor::vscode();
        editor.launch(json!({"program": program, "args": "crash", "miDebuggerPath": gdb}));
        editor.break_at(&file, &[line("chosen")]);
        editor.go();
        assert_stops_at(&mut editor, "chosen");
        editor.step("next");
        editor.resume("continue");
        assert_eq!(editor.stopped()["reason"], "exception");
    }
}

#[test]
fn triage_writes_one_report_to_a_fifo_and_refuses_one_with_no_reader() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    // The timeout ends a triage that is stuck.
    let crash = || {
        let triage =
            triage(&["--json", "--output", fifo.to_str().unwrap(), "--", subject().to_str().unwrap(), "crash"]);
        let mut limited = Command::new("timeout");
        limited.args(["-s", "KILL", &TIMEOUT.as_secs().to_string()]).arg(triage.get_program()).args(triage.get_args());
        run(limited.env("PATH", tools::search_path()))
    };
    let (status, _, errors) = crash();
    assert_eq!(status, 2);
    assert_has(&errors, &["Cannot write the report", "FIFO that nothing reads"]);
    let mut reader = waiting_at(&fifo, r#"exec cat <"$0""#);
    assert_eq!(crash().0, 1);
    let report: serde_json::Value = serde_json::from_reader(reader.0.stdout.take().unwrap()).unwrap();
    assert_eq!(report["fault"]["line"], line("crash"));
}

#[test]
fn report_reads_a_fifo_that_has_a_writer() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = fifo(folder.path(), "fifo");
    let _writer = waiting_at(&fifo, r#"echo 'a.c:3:1: runtime error: division by zero' >"$0""#);
    let (status, out, _) = run(Command::new(tools::adapter()).arg("report").arg(&fifo));
    assert!(status == 1 && out.starts_with("a.c:3"), "{out}");
}
