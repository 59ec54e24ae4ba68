//! The Python stacks of another process, read from its memory.
//!
//! The process is neither stopped nor traced, so it may be under a debugger. It must be on this machine.

use crate::Result;
use crate::model::Location;
use crate::model::frame::base_name;
use crate::os::process;
use py_spy::config::{Config, LockingStrategy};
use py_spy::{PythonSpy, StackTrace};
use serde::{Deserialize, Serialize};

/// A stack that changes as it is read can be torn.
const ATTEMPTS: u64 = 3;
/// Where the standard library's threads sleep.
const WAITS: [&str; 6] = [
    "/threading.py",
    "/queue.py",
    "/selectors.py",
    "/socket.py",
    "/multiprocessing/connection.py",
    "/futures/thread.py",
];
const PTRACE_ADVICE: &str = " The process may be another user's, or `sysctl kernel.yama.ptrace_scope` may not be 0.";

pub struct Thread {
    pub is_main: bool,
    /// Unknown before Python 3.11.
    pub system_id: Option<u64>,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: Option<u32>,
}

impl Frame {
    pub fn location(&self) -> Location {
        Location { file: Some(self.file.clone()), line: self.line, function: Some(self.function.clone()) }
    }

    fn is_in_package(&self) -> bool {
        ["/site-packages/", "/dist-packages/"].iter().any(|folder| self.file.contains(folder))
    }

    fn is_in_standard_library(&self) -> bool {
        self.file.starts_with("<frozen ")
            || !self.is_in_package() && ["/lib/python3", "/lib64/python3"].iter().any(|lib| self.file.contains(lib))
    }

    pub fn is_users(&self) -> bool {
        !self.is_in_package() && !self.is_in_standard_library()
    }
}

impl Thread {
    /// Whether it only waits for work or for another thread.
    pub fn is_parked(&self) -> bool {
        let waits = |top: &Frame| top.is_in_standard_library() && WAITS.iter().any(|file| top.file.ends_with(file));
        self.frames.first().is_none_or(waits)
    }
}

/// The user's innermost frame. In a server that is all installed packages, the innermost of those.
pub fn own_frame(frames: &[Frame]) -> Option<&Frame> {
    // A package's command is a stub in `bin`, which says nothing.
    let is_stub = |frame: &Frame| !frame.file.ends_with(".py") && frame.file.contains("/bin/");
    let users = frames.iter().find(|frame| frame.is_users() && !is_stub(frame));
    users.or(frames.iter().find(|frame| frame.is_in_package())).or(frames.first())
}

/// The thread that tells most of where a process is: the main one, unless that is parked and another is not.
pub fn foremost(threads: &[Thread]) -> Option<&Thread> {
    threads.iter().min_by_key(|thread| (thread.is_parked(), !thread.is_main))
}

pub fn runs_in(pid: u32) -> bool {
    let is_python = |name: &str| name.trim_start_matches("lib").starts_with("python");
    process::mapped_files(pid).iter().any(|file| is_python(base_name(&file.to_string_lossy())))
}

/// Empty if the process does not run Python.
pub async fn threads(pid: u32) -> Result<Vec<Thread>> {
    let read = move || {
        if !runs_in(pid) {
            return Ok(Vec::new());
        }
        let config = Config { blocking: LockingStrategy::NonBlocking, ..Config::default() };
        let mut spy = PythonSpy::retry_new(pid.cast_signed(), &config, ATTEMPTS)?;
        (1..ATTEMPTS).fold(spy.get_stack_traces(), |traces, _| traces.or_else(|_| spy.get_stack_traces()))
    };
    let unreadable = |why: String| {
        let advice = if why.contains("ermission") || why.contains("not permitted") { PTRACE_ADVICE } else { "" };
        error!("Python's stack cannot be read: {}.{advice}", why.trim_end_matches('.'))
    };
    let traces = tokio::task::spawn_blocking(read).await.map_err(|cause| unreadable(cause.to_string()))?;
    let traces = traces.map_err(|cause| unreadable(format!("{cause:#}")))?;
    // The oldest thread is last. Before 3.11, Python does not keep the system's ids.
    let oldest = traces.len().saturating_sub(1);
    let thread = |(index, trace): (usize, StackTrace)| Thread {
        is_main: trace.os_thread_id.map_or(index == oldest, |id| id == u64::from(pid)),
        system_id: trace.os_thread_id,
        frames: trace.frames.into_iter().map(frame).collect(),
    };
    Ok(traces.into_iter().enumerate().map(thread).collect())
}

fn frame(frame: py_spy::Frame) -> Frame {
    Frame { function: frame.name, file: frame.filename, line: frame.line.try_into().ok().filter(|line| *line > 0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_own_frame_is_the_users_or_else_a_packages() {
        let own = |files: &[&str]| {
            let frame = |file: &&str| Frame { function: "f".into(), file: file.to_string(), line: Some(1) };
            own_frame(&files.iter().map(frame).collect::<Vec<_>>()).map(|frame| frame.file.clone()).unwrap()
        };
        let (standard, package) = ("/usr/lib/python3.12/queue.py", "/env/lib/python3.12/site-packages/vllm/core.py");
        assert_eq!(own(&[standard, package, "/home/me/train.py", "<frozen runpy>"]), "/home/me/train.py");
        assert_eq!(own(&[standard, package, "/env/bin/vllm"]), package);
        assert_eq!(own(&[standard]), standard);
    }
}
