//! Starting the debugger, so that it cannot outlive the adapter.

use crate::Result;
use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::unistd::Pid;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::signal::unix::{SignalKind, signal};

/// How long a process has to end by itself.
pub(super) const EXIT_PATIENCE: Duration = Duration::from_secs(1);
/// A debugger that is killed while it detaches leaves its breakpoints in the program.
pub(super) const DETACH_PATIENCE: Duration = Duration::from_secs(10);
/// A transport that is killed cannot give back what it holds: Slurm keeps the GPUs of such an `srun` allocated.
const TRANSPORT_PATIENCE: Duration = Duration::from_secs(10);

/// Waits for the end of its input, which comes however the adapter dies, and then ends the process group `$1`.
/// That has `$2` seconds to end by itself, or `$3` if its leader ignores SIGTERM.
const GUARD: &str = r#"read -r _; ignored=$(sed -n 's/^SigIgn:.*\(....\)$/\1/p' "/proc/$1/status")
kill -s TERM -- "-$1"; kill -s CONT -- "-$1"; left=$((0x${ignored:-0} & 0x4000 ? $3 : $2))
while [ "$left" -gt 0 ] && kill -s 0 -- "-$1"; do sleep 1; left=$((left - 1)); done; kill -s KILL -- "-$1""#;

/// The command line that gives an MI conversation on its standard input and output.
#[derive(Clone, Debug, Default)]
pub struct Spawn {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// `None` removes a variable.
    pub environment: Vec<(String, Option<String>)>,
    pub directory: Option<PathBuf>,
    /// The debugger will hold a program that must live on.
    pub attaches: bool,
}

/// A debugger, or the transport to one, with its pipes.
pub struct Process {
    pub name: String,
    pub group: Group,
    pub stdin: ChildStdin,
    pub stdout: BufReader<ChildStdout>,
    /// Taken by whoever has another use for it.
    pub stderr: Option<ChildStderr>,
    /// Set for a transport, which passes no signals: the line that makes its far end interrupt the debugger.
    pub interrupt_line: Option<&'static str>,
    pub(super) attaches: bool,
}

impl Spawn {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }

    /// How long the debugger has to end by itself.
    pub fn patience(&self) -> Duration {
        if self.attaches { DETACH_PATIENCE } else { EXIT_PATIENCE }
    }

    pub fn start(&self) -> Result<Process> {
        self.start_as(self.command(), None)
    }

    /// For a command that reaches another machine or a job. `interrupt_line` is as in [`Process`].
    pub fn start_transport(&self, interrupt_line: &'static str) -> Result<Process> {
        self.start_as(self.command(), Some(interrupt_line))
    }

    /// For a batch job, whose scheduler sends SIGTERM to every process. gdb would exit, and take the program along.
    pub fn start_deaf_to_sigterm(&self) -> Result<Process> {
        let mut command = self.command();
        // SAFETY: changing the signal mask is async-signal-safe.
        unsafe { command.pre_exec(|| Ok(SigSet::from(Signal::SIGTERM).thread_block()?)) };
        self.start_as(command, None)
    }

    fn start_as(&self, mut command: Command, interrupt_line: Option<&'static str>) -> Result<Process> {
        let name = self.program.display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let group = match interrupt_line {
            Some(_) => Group::start_transport(command, if self.attaches { DETACH_PATIENCE } else { Duration::ZERO }),
            None => Group::start(command, self.patience()),
        };
        let mut group = group.map_err(|cause| error!("Cannot start {name}: {cause}"))?;
        let leader = &mut group.leader;
        let (Some(stdin), Some(stdout), stderr) = (leader.stdin.take(), leader.stdout.take(), leader.stderr.take())
        else {
            fail!("{name} has no pipes");
        };
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        Ok(Process { name, group, stdin, stdout, stderr, interrupt_line, attaches: self.attaches })
    }
}

/// A child in a session of its own, which keeps it off the editor's terminal. It ends when this is dropped, and also
/// when the adapter is killed.
pub struct Group {
    pub leader: Child,
    pub id: GroupId,
    guard: Child,
    /// When this is dropped it is told to end, and not killed.
    is_left_to_guard: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct GroupId(pub(super) Pid);

impl Group {
    pub fn start(command: Command, patience: Duration) -> io::Result<Self> {
        Self::guarded(command, [patience; 2], false)
    }

    fn start_transport(command: Command, patience_if_deaf: Duration) -> io::Result<Self> {
        Self::guarded(command, [TRANSPORT_PATIENCE, patience_if_deaf], true)
    }

    fn guarded(mut command: Command, patience: [Duration; 2], is_left_to_guard: bool) -> io::Result<Self> {
        let leader = in_own_session(&mut command).spawn()?;
        let id = leader.id().ok_or(io::ErrorKind::NotFound)?;
        let mut guard = Command::new("/bin/sh");
        guard
            .args(["-c", GUARD, "gpusan-dap-guard", &id.to_string()])
            .args(patience.map(|own| own.as_secs().to_string()));
        guard.env("PATH", guard_path()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let id = GroupId(Pid::from_raw(id.cast_signed()));
        let guard = in_own_session(&mut guard).spawn().inspect_err(|_| id.signal_all(Signal::SIGKILL))?;
        Ok(Self { leader, id, guard, is_left_to_guard })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.leader.id().is_some() {
            if self.is_left_to_guard {
                return;
            }
            self.id.signal_all(Signal::SIGKILL);
        }
        let _ = self.guard.start_kill();
    }
}

impl GroupId {
    pub fn signal_leader(self, signal: Signal) {
        let _ = kill(self.0, signal);
    }

    pub fn signal_all(self, signal: Signal) {
        let _ = killpg(self.0, signal);
    }

    /// Also reaches the children that have made groups of their own.
    pub fn kill_session(self) {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Pid::from_raw);
        for member in all.filter(|pid| nix::unistd::getsid(Some(*pid)) == Ok(self.0)) {
            let _ = kill(member, Signal::SIGKILL);
        }
    }
}

/// Waits for a signal that asks this process to end.
pub async fn told_to_stop() {
    let mut signals: Vec<_> =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].into_iter().flat_map(signal).collect();
    std::future::poll_fn(|context| match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    })
    .await;
}

fn guard_path() -> std::ffi::OsString {
    let mut path = std::ffi::OsString::from("/usr/bin:/bin:");
    path.push(std::env::var_os("PATH").unwrap_or_default());
    path
}

fn in_own_session(command: &mut Command) -> &mut Command {
    // SAFETY: setsid and ioctl are async-signal-safe, and touch no memory of ours.
    unsafe {
        command.pre_exec(|| {
            nix::unistd::setsid()?;
            // If its input is a terminal, Ctrl-C there is for it.
            nix::libc::ioctl(0, nix::libc::TIOCSCTTY, 0);
            Ok(())
        })
    }
}
