//! `stats`, `save` and `compare`. Real NumPy makes the references and reads what is saved.

mod files;
mod gpu;
mod host;
mod kernels;

use crate::rig::{assert_has, host_at, host_source};
use gpusan_dap_tests::{Editor, tools};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// A session's working directory.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Runs Python there, and returns what it prints.
    #[track_caller]
    fn python(&self, script: &str) -> String {
        let script = format!("import numpy as np\n{script}");
        let output = Command::new(tools::numpy()).args(["-c", &script]).current_dir(self.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `buffers.cpp` at its last line.
    fn on_host(&self, gdb: &Path, mut more: Value) -> Editor {
        more["cwd"] = json!(self.path());
        host_at("buffers.cpp", marked(&host_source("buffers.cpp"), "// the breakpoint"), gdb, more)
    }
}

fn marked(source: &Path, mark: &str) -> i64 {
    let text = std::fs::read_to_string(source).unwrap();
    1 + text.lines().position(|line| line.ends_with(mark)).unwrap() as i64
}

/// Each line's reply has all the parts.
#[track_caller]
fn assert_replies(editor: &mut Editor, cases: &[(&str, &[&str])]) {
    for (line, parts) in cases {
        let reply = editor.console(line);
        parts.iter().for_each(|part| assert_has(&reply, part));
    }
}

#[track_caller]
fn assert_refusals(editor: &mut Editor, cases: &[(&str, &str)]) {
    for (line, part) in cases {
        assert_has(editor.try_console(line).expect_err(line), part);
    }
}
