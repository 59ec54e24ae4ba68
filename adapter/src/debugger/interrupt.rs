//! The signals that stop a running program: the debugger's own SIGINT, and SIGSTOP, which no program can refuse.

use super::{Debugger, RawStop};
use crate::Result;
use crate::mi::Command;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::FromRead;
use procfs::process::{Process, Status};
use std::path::Path;

const MAX_PROC_FILE: usize = 16 << 10;

/// A process of the program, as the kernel describes it.
pub struct TracedProcess {
    pid: i32,
    /// The debugger has stopped the process's main thread.
    pub is_held: bool,
    /// The main thread blocks SIGINT or waits for signals. The debugger never hears of a signal that is taken so.
    pub withholds_sigint: bool,
}

impl RawStop {
    /// This stop, as of a later one that the same thread has not run for.
    pub fn repeated_at(self, later: &Self) -> Self {
        Self { generation: later.generation, ..self }
    }
}

impl Debugger {
    /// Whether waves are threads of the host's process. Then only a host thread that runs can take an interrupt, and
    /// nothing reports that a wave which ran alone has ended.
    pub fn interrupts_through_host(&self) -> bool {
        self.can_hold_waves() && !self.dialect.has_device_processes()
    }

    /// Whether a thread is kept from running while others run.
    pub async fn is_held(&self, thread: u32) -> bool {
        if self.mi.runs_in_foreground() {
            return false;
        }
        let listing = self.mi.send(Command::new("-thread-info").arg(thread)).await.unwrap_or_default().fields;
        listing.rows("threads").any(|row| row.str("state") == Some("stopped")) && !self.has_reported_stop()
    }

    /// Under scheduler locking, lets a host thread run too. The rest stay as they are.
    pub fn resume_host(&self, thread: u32) -> impl Future<Output = Result<()>> + use<> {
        let reply = self.mi.send(Command::new("-exec-continue").context("--thread", thread));
        async { reply.await.map(drop) }
    }

    /// Returns once the debugger has answered every command so far.
    pub async fn catch_up(&self) {
        let _ = self.mi.send(Command::new("-gdb-show non-stop")).await;
    }

    /// Has the debugger send the program SIGINT.
    pub async fn interrupt(&self) -> Result<()> {
        if self.mi.runs_in_foreground() {
            self.mi.interrupt_process();
            return Ok(());
        }
        self.mi.send(Command::new("-exec-interrupt")).await.map(drop)
    }

    /// Whether `handle SIGINT` keeps that signal from stopping the program, or passes it on at the next resume.
    pub async fn reroutes_sigint(&self) -> Option<bool> {
        let table = self.mi.send(Command::console("info signals SIGINT")).await.ok()?.console;
        let row: Vec<_> = table.lines().find(|row| row.starts_with("SIGINT"))?.split_whitespace().collect();
        let [_, stops, _prints, passes, ..] = row[..] else { return None };
        Some(stops == "No" || passes == "Yes")
    }

    /// Whether [`traced_process`](Self::traced_process) can answer now.
    pub fn can_see_processes(&self) -> bool {
        !(self.has_server() || (self.mi.is_remote() && self.mi.runs_in_foreground()))
    }

    /// The one of `pids` that a signal should go to: a process that this debugger traces, a running one if there is any.
    pub async fn traced_process(&self, pids: &[u32]) -> Result<TracedProcess> {
        if self.has_server() {
            fail!("the program is behind a gdbserver. Run `kill -STOP` on its process there");
        }
        if !self.can_see_processes() {
            fail!("the remote debugger reads no commands while one of its own runs the program");
        }
        let mut held = None;
        for &pid in pids {
            match self.examine_process(pid).await {
                Some(process) if process.is_held => held = held.or(Some(process)),
                Some(process) => return Ok(process),
                None => {}
            }
        }
        held.ok_or_else(|| error!("the program's process cannot be found"))
    }

    /// `None` unless the number is a traced process's here. It may be a GPU's, or be from inside a container.
    async fn examine_process(&self, pid: u32) -> Option<TracedProcess> {
        let (status, sleeps_in) = tokio::join!(self.read_proc(pid, "status"), self.read_proc(pid, "wchan"));
        let status = Status::from_read(&status?[..]).ok()?;
        let is_ours = status.tracerpid != 0 && (self.mi.is_remote() || is_own_descendant(status.tracerpid));
        // While a thread is in `sigwait`, the signals that it waits for do not show as blocked.
        let waits_for_signals = String::from_utf8_lossy(&sleeps_in.unwrap_or_default()).contains("sigtimedwait");
        is_ours.then(|| TracedProcess {
            pid: status.pid,
            is_held: status.state.starts_with('t'),
            withholds_sigint: waits_for_signals || status.sigblk >> (Signal::SIGINT as i32 - 1) & 1 == 1,
        })
    }

    async fn read_proc(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        let path = format!("/proc/{pid}/{name}");
        match self.mi.is_remote() {
            true => self.read_remote_file(Path::new(&path), MAX_PROC_FILE).await.ok(),
            false => std::fs::read(path).ok(),
        }
    }

    pub async fn send_sigstop(&self, process: &TracedProcess) -> Result<()> {
        // By default gdb would deliver the signal at the next resume, and the program would stop again.
        self.mi.post(Command::console("handle SIGSTOP stop nopass"));
        if self.mi.is_remote() {
            let line = format!("shell kill -s STOP {} >/dev/null 2>&1", process.pid);
            return self.mi.send(Command::console(&line)).await.map(drop);
        }
        kill(Pid::from_raw(process.pid), Signal::SIGSTOP).map_err(|cause| error!("{}", cause.desc()))
    }
}

fn is_own_descendant(pid: i32) -> bool {
    let parent = |pid: &i32| Some(Process::new(*pid).ok()?.stat().ok()?.ppid);
    std::iter::successors(Some(pid), parent).any(|ancestor| ancestor == std::process::id().cast_signed())
}
