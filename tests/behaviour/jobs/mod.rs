//! `triage` on several processes: `--capture`, `--pid`, and `--core` with a folder.

mod capture;
mod dumps;
mod gpu;
mod running;

use gpusan_dap_tests::{Deadline, tools};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use tempfile::TempDir;

const JOB: &str = "tests/programs/job.py";

/// Where a test's job runs, and where its dumps go.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn triage(&self, options: &[&str]) -> Command {
        let mut command = Command::new(tools::adapter());
        command.arg("triage").args(options).env("PATH", tools::search_path()).current_dir(&self.0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `job.py` under `--capture`, with a rank for each act.
    fn capture(&self, options: &[&str], acts: &[&str]) -> Command {
        let mut command = self.triage(&["--capture", "--dumps", "all 'dumps'"]);
        command.args(options).arg("--").arg(tools::python("3.12")).arg(tools::repo_root().join(JOB)).args(acts);
        command
    }

    /// The id of a process of `job.py`, once it is about to act.
    fn pid(&self, name: &str) -> u32 {
        let deadline = Deadline::start();
        loop {
            if let Ok(text) = std::fs::read_to_string(self.path(&format!("{name}.pid"))) {
                return text.parse().unwrap();
            }
            deadline.check("the process has started");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Sends `triage` a signal once the ranks sleep.
    fn interrupt(&self, triage: &mut Command, ranks: u32) -> Child {
        let (triage, deadline) = (triage.spawn().unwrap(), Deadline::start());
        for pid in (0..ranks).map(|rank| self.pid(&rank.to_string())) {
            while state(pid) != Some('S') {
                deadline.check("the rank sleeps");
            }
        }
        assert!(Command::new("sh").args(["-c", &format!("kill {}", triage.id())]).status().unwrap().success());
        triage
    }

    fn assert_nothing_runs(&self, names: &[&str]) {
        for name in names {
            assert!(matches!(state(self.pid(name)), None | Some('Z')), "{name} still runs");
        }
    }
}

fn state(pid: u32) -> Option<char> {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

fn dump(name: &str) -> String {
    tools::core(&format!("optimised/{name}")).display().to_string()
}

/// The number of the line that ends in this comment.
fn line(file: &str, comment: &str) -> usize {
    let source = std::fs::read_to_string(tools::repo_root().join(file)).unwrap();
    1 + source.lines().position(|line| line.ends_with(&format!("# {comment}"))).unwrap()
}

fn printed(output: Output) -> (i32, String) {
    eprintln!("{}{}", String::from_utf8_lossy(&output.stderr), String::from_utf8_lossy(&output.stdout));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn parsed(output: Output) -> (i32, Value) {
    let (status, json) = printed(output);
    (status, serde_json::from_str(&json).unwrap())
}

fn verdict(triage: &mut Command) -> (i32, Value) {
    parsed(triage.output().unwrap())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn of_each(report: &Value, key: &str) -> Value {
    report["processes"].as_array().unwrap().iter().map(|process| process[key].clone()).collect()
}

fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    folder.as_ref().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}
