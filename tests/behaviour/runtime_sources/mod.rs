//! Code that is compiled while the program runs is debugged in the user's own files.

mod compilers;
mod gpu;
mod libraries;
mod numba;
mod python;
mod python_on_gpu;

use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A user's working directory, temporary folder and cache.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        ["work", "tmp", "cache"].iter().for_each(|name| std::fs::create_dir(home.path(name)).unwrap());
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// Makes a file in the working directory.
    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path("work").join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn launch(&self, mut configuration: Value) -> Editor {
        let client = Client::start_with(|adapter| {
            adapter.env("XDG_CACHE_HOME", self.path("cache")).env("TMPDIR", self.path("tmp"));
        });
        let mut editor = Editor::new(Kind::VsCode, client);
        configuration["cwd"] = json!(self.path("work"));
        editor.launch(configuration);
        editor
    }
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The first line of a file that has `text` in it.
fn line_of(path: &Path, text: &str) -> i64 {
    read(path).lines().position(|line| line.contains(text)).unwrap() as i64 + 1
}

fn position(editor: &mut Editor) -> (PathBuf, i64) {
    let top = editor.top();
    (top.path.unwrap_or_default().into(), top.line)
}

fn break_on_function(editor: &mut Editor, name: &str) {
    editor.request("setFunctionBreakpoints", json!({"breakpoints": [{"name": name}]}));
}

/// Waits until a breakpoint is bound, and returns its line.
fn bound_line(editor: &mut Editor, breakpoint: &Value) -> Value {
    let is_bound =
        |body: &Value| body["breakpoint"]["id"] == breakpoint["id"] && body["breakpoint"]["verified"] == true;
    editor.event_where("breakpoint", is_bound)["breakpoint"]["line"].take()
}

#[track_caller]
fn assert_ends(editor: &mut Editor) {
    assert_eq!(editor.event("exited")["exitCode"], 0);
    editor.event("terminated");
}
