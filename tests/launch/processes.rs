//! Looking at processes from outside.

use crate::rig::{eventually, subject};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The adapter promises 2 s. The rest is for a busy machine, and is still less than any of its longer waits.
const PROMPTLY: Duration = Duration::from_millis(4500);

fn status(pid: u32, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().to_owned()))
}

pub fn is_alive(pid: u32) -> bool {
    status(pid, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

pub fn parent(pid: u32) -> u32 {
    status(pid, "PPid").unwrap().parse().unwrap()
}

pub fn is_traced(pid: u32) -> bool {
    status(pid, "TracerPid").is_some_and(|tracer| tracer != "0")
}

/// Every living process below `pid`.
pub fn descendants(pid: u32) -> Vec<u32> {
    let all =
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let children: Vec<u32> =
        all.filter(|&child| status(child, "PPid") == Some(pid.to_string()) && is_alive(child)).collect();
    children.into_iter().flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

pub fn signal(pid: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).status().unwrap().success());
}

/// Does `end`, after which all these processes must go.
#[track_caller]
pub fn assert_end_promptly(pids: &[u32], end: impl FnOnce()) {
    assert!(!pids.is_empty());
    let started = Instant::now();
    end();
    eventually(&format!("{pids:?} have ended"), || !pids.iter().copied().any(is_alive));
    assert!(started.elapsed() < PROMPTLY, "it took {:?}", started.elapsed());
}

/// A process that is stopped, or dead at a breakpoint that was left in it, does not go on sleeping and waking.
#[track_caller]
pub fn assert_runs_free(pid: u32) {
    eventually("the debugger has let go", || !is_traced(pid));
    let mut asleep = 0;
    eventually("the program has run for a while", || {
        assert!(is_alive(pid), "the program has died");
        asleep += u32::from(status(pid, "State").is_some_and(|state| state.starts_with('S')));
        asleep > 30
    });
}

/// A child that ends with the test.
pub struct Owned(pub Child);

impl Owned {
    /// The subject, in its endless loop.
    pub fn ticking() -> Self {
        // It is ready once it has printed, which it does at once only with no buffer.
        let mut child =
            Command::new("stdbuf").arg("-o0").arg(subject()).arg("tick").stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Self(child)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
