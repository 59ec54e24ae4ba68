//! Children that cannot outlive the adapter.

use super::descendants::{self, Mark};
use super::process;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::cell::Cell;
use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::process::{Child, Command};

const GUARD: &str = include_str!("guard.sh");

/// A child in a session of its own, which keeps it off the editor's terminal. It ends when this is dropped, and a
/// guard process ends it if the adapter is killed.
pub struct Group {
    pub leader: Child,
    pub id: GroupId,
    guard: Child,
    /// Dropping these closes the guard's input.
    orders: Rc<Orders>,
    /// When this is dropped the leader is told to end, and not killed.
    is_left_to_guard: bool,
}

struct Orders {
    guards_input: PipeWriter,
    /// The mark of the descendants that end with the group.
    mark: Cell<Option<Mark>>,
}

#[derive(Clone, Debug)]
pub struct GroupId {
    leader: Pid,
    orders: Weak<Orders>,
}

impl Group {
    /// `timeout` is how long the group has to end by itself if the adapter dies.
    pub fn start(command: Command, timeout: Duration) -> io::Result<Self> {
        Self::guarded(command, [timeout; 2], None, false)
    }

    /// Like [`start`](Self::start), but all that the leader forks ends with it, also outside the group.
    pub fn start_with_descendants(mut command: Command, timeout: Duration) -> io::Result<Self> {
        let mark = Mark::random();
        mark.put_on(&mut command);
        Self::guarded(command, [timeout; 2], Some(mark), false)
    }

    /// For a leader that must clean up: it always gets SIGTERM and `timeout`, or `timeout_if_deaf` if it ignores that.
    pub fn start_gently(command: Command, timeout: Duration, timeout_if_deaf: Duration) -> io::Result<Self> {
        Self::guarded(command, [timeout, timeout_if_deaf], None, true)
    }

    fn guarded(
        mut command: Command,
        timeouts: [Duration; 2],
        mark: Option<Mark>,
        is_left_to_guard: bool,
    ) -> io::Result<Self> {
        let (input, guards_input) = io::pipe()?;
        let orders = Rc::new(Orders { guards_input, mark: mark.into() });
        let leader = in_own_session(&mut command).spawn()?;
        let pid = leader.id().ok_or(io::ErrorKind::NotFound)?;
        let id = GroupId { leader: Pid::from_raw(pid.cast_signed()), orders: Rc::downgrade(&orders) };
        let mut guard = Command::new("/bin/sh");
        guard
            .args(["-c", &[descendants::SHELL_FUNCTIONS, GUARD].concat(), "gpusan-dap-guard", &pid.to_string()])
            .args(timeouts.map(|timeout| timeout.as_secs().to_string()))
            .args(mark.map(|mark| mark.0.to_string()));
        guard.env("PATH", guard_path()).stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        descendants::unmark(&mut guard);
        let guard = in_own_session(&mut guard).spawn().inspect_err(|_| id.signal_all(Signal::SIGKILL))?;
        Ok(Self { leader, id, guard, orders, is_left_to_guard })
    }

    /// Waits for the leader, and gives its exit code as a shell does.
    pub async fn exit_code(&mut self) -> Option<i32> {
        let status = self.leader.wait().await.ok()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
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
        if let Some(mark) = self.orders.mark.get() {
            mark.kill_all();
        }
        let _ = self.guard.start_kill();
    }
}

impl GroupId {
    /// A wrapper around the debugger may keep the signal, or take it as the order to end.
    pub fn interrupt_debugger(&self) {
        let _ = kill(process::wrapped_debugger(self.leader).unwrap_or(self.leader), Signal::SIGINT);
    }

    pub fn signal_all(&self, signal: Signal) {
        let _ = killpg(self.leader, signal);
    }

    /// Also reaches the children that have made groups of their own.
    pub fn kill_session(&self) {
        for (member, _) in process::in_session(self.leader) {
            let _ = kill(Pid::from_raw(member.pid), Signal::SIGKILL);
        }
    }

    /// The whole session counts, since a debugger may be behind a script, or wait for a disassembler.
    pub fn activity(&self) -> process::Activity {
        process::Activity::of_session(self.leader)
    }

    /// The leader and all that it has forked, if they end with the group.
    pub fn descendants(&self) -> Vec<u32> {
        self.mark().into_iter().flat_map(Mark::bearers).map(|process| process.pid.cast_unsigned()).collect()
    }

    pub fn has_descendant(&self, pid: u32) -> bool {
        self.mark().zip(process::open(pid)).is_some_and(|(mark, process)| mark.is_on(&process))
    }

    fn mark(&self) -> Option<Mark> {
        self.orders.upgrade()?.mark.get()
    }

    /// Lets the descendants that are outside the group outlive it.
    pub fn spare_descendants(&self) {
        if let Some(orders) = self.orders.upgrade().filter(|orders| orders.mark.take().is_some()) {
            let _ = (&orders.guards_input).write_all(b"\n");
        }
    }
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
