//! The snapshot in which a live NVIDIA GPU is searched.
//!
//! With no GPU, cuda-gdb is disguised: it opens a dump in place of running the program, and a script writes the snapshot.

use crate::find::{items, outcome};
use crate::rig::*;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, disguise, tools};
use serde_json::json;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

const CONDITION: &str = "x + y * z == 9 && lane > 40";
const COPY: &str = r#"cat "$dump" > "$1""#;

struct Session {
    editor: Editor,
    folder: tempfile::TempDir,
    /// It stands for the program.
    process: Child,
}

impl Session {
    /// `script` has the snapshot's path as its argument, and runs in the session's folder.
    fn start(script: &str) -> Self {
        let (folder, dump) = (tempfile::tempdir().unwrap(), tools::core("shapes"));
        let (home, dump) = (folder.path().display(), dump.display());
        let process = Command::new("sleep").arg("600").spawn().unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        std::fs::write(folder.path().join("write"), format!("cd {home}; dump={dump}; echo >> count; {script}"))
            .unwrap();
        let commands = format!(
            "s|-exec-run.*|-target-select cudacore {dump}|; s|generate-core-file .* --cuda-core-file|shell sh {home}/write|"
        );
        let stop = r#"*stopped,reason="signal-received",signal-name="SIGTRAP",thread-id="1",stopped-threads="all""#;
        let replies = format!(r#"s|\^connected|^running\n{stop}|; s|pid="[0-9]+"|pid="{}"|"#, process.id());
        let debugger = disguise(folder.path(), &tools::cuda_gdb(), &commands, &replies);
        let client = Client::start_with(|adapter| _ = adapter.env("TMPDIR", folder.path().join("tmp")));
        let mut editor = Editor::new(Kind::VsCode, client);
        editor.launch(json!({"program": tools::compile(host_source("plain.c"), &[]), "miDebuggerPath": debugger}));
        editor.go();
        editor.stopped();
        Self { editor, folder, process }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn snapshots_written(&self) -> usize {
        std::fs::read(self.path("count")).map_or(0, |lines| lines.len())
    }

    fn snapshots_held(&self) -> Vec<std::fs::Metadata> {
        held_by(self.editor.pid(), &self.path("tmp"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The files without a name that a process has open in a folder, each once.
fn held_by(pid: u32, folder: &Path) -> Vec<std::fs::Metadata> {
    let open = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten().map(|entry| entry.path());
    let there = open.filter(|link| std::fs::read_link(link).is_ok_and(|target| target.starts_with(folder)));
    let mut files: Vec<_> = there.flat_map(std::fs::metadata).filter(|file| file.nlink() == 0).collect();
    files.sort_by_key(MetadataExt::ino);
    files.dedup_by_key(|file| file.ino());
    files
}

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_so() {
        assert!(Instant::now() < deadline, "timeout until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn one_private_snapshot_serves_until_a_value_may_have_changed() {
    let expected = items(&mut Rig::Dump.fault("shapes"), CONDITION);
    let mut session = Session::start(COPY);
    assert_has(session.editor.console("find lane == 0"), "lane 0");
    assert_eq!(session.snapshots_written(), 0, "an early match needs none");
    for _ in 0..2 {
        assert_eq!(items(&mut session.editor, CONDITION), expected);
    }
    let modes: Vec<_> = session.snapshots_held().iter().map(|file| file.mode() & 0o077).collect();
    assert_eq!((session.snapshots_written(), modes), (1, vec![0]));

    session.editor.console("-exec set $anything = 1");
    assert!(session.snapshots_held().is_empty());
    assert_eq!(items(&mut session.editor, CONDITION), expected);
    assert_eq!(session.snapshots_written(), 2);
    let thread = session.editor.thread;
    let _ = session.editor.try_request("continue", json!({"threadId": thread}));
    assert!(session.snapshots_held().is_empty());
}

#[test]
fn a_cancelled_search_leaves_no_snapshot() {
    let mut session = Session::start(&format!("while [ -e write ] && [ ! -e go ]; do sleep 0.05; done; {COPY}"));
    let search = session.editor.send("evaluate", json!({"expression": "find all x < 0", "context": "repl"}));
    wait_until("the snapshot is begun", || session.snapshots_written() == 1);
    session.editor.request("cancel", json!({"requestId": search}));
    assert_eq!(session.editor.try_result(search), Err("cancelled".into()));
    assert_eq!(session.snapshots_held().len(), 1, "its path must lead to no other file while it is written");
    std::fs::write(session.path("go"), "").unwrap();
    wait_until("the snapshot is gone", || session.snapshots_held().is_empty());
    assert_has(session.editor.console("find all x < 0"), "No match");
}

#[test]
fn a_snapshot_that_is_cut_short_is_not_searched() {
    let expected = items(&mut Rig::Dump.fault("shapes"), CONDITION);
    let mut session = Session::start(r#"head -c 1000000 "$dump" > "$1""#);
    assert_eq!(items(&mut session.editor, CONDITION), expected);
    assert_has(outcome(&mut session.editor, "blockIdx.x > 99"), "No snapshot of the GPU could be taken");
    assert!(session.snapshots_held().is_empty());
}

#[test]
fn a_program_that_cannot_see_the_file_is_not_asked_to_write_it() {
    let mut session = Session::start(COPY);
    session.process.kill().and_then(|()| session.process.wait()).unwrap();
    assert_has(outcome(&mut session.editor, "blockIdx.x > 99"), "on another machine or in a container");
    assert_eq!(session.snapshots_written(), 0);
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU: make test-gpu"]
    fn a_snapshot_follows_assignments_and_steps() {
        let mut editor = Rig::Gpu.launch("indirect 64");
        editor.break_if(kernel_source("indirect"), 38, "item 70");
        editor.go();
        editor.stopped();
        let (pid, marked) = (editor.pid(), "blockIdx.x == 1 && (j == 77 || tile[tid + 1] == -1 || p.out[gid] == -1)");
        let snapshots = || held_by(pid, &std::env::temp_dir()).len();
        let before = snapshots();
        assert_eq!(items(&mut editor, marked), [0; 0]);
        assert_eq!(snapshots(), before + 1);
        for assignment in ["j = 77", "tile[9] = -1", "p.out[75] = -1"] {
            editor.console(assignment);
        }
        assert_eq!(items(&mut editor, marked), [70, 72, 75]);
        editor.break_at(kernel_source("indirect"), &[]);
        editor.step("next");
        assert_eq!(snapshots(), before);
        assert_eq!(items(&mut editor, "blockIdx.x == 1 && j == 77"), [70]);
    }
}
