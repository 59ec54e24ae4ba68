//! The end of a debugger: when it is asked to exit, when it dies, and when it hangs.

use super::Command;
use super::connection::{Connection, Event, lossy};
use super::process::{EXIT_TIMEOUT, INTERRUPT_LINE, SPARE_LINE};
use super::watchdog::{self, Pace, Silence};
use crate::Error;
use crate::os::{Group, streams::read_line};
use mi_parser::StreamKind;
use nix::sys::signal::Signal;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::process::{ChildStderr, ChildStdout};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// How long a debugger has to take up `-gdb-exit`, before a signal tells it the same.
const READ_TIMEOUT: Duration = Duration::from_millis(300);
const STDERR_LINES_KEPT: usize = 20;
const MAX_STDERR_LINE: u64 = 4096;
/// A longer line is read in parts, and its command fails.
const MAX_RECORD: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Life {
    /// Why commands fail at once: the debugger has exited, or hangs for now.
    pub(super) trouble: RefCell<Option<String>>,
    pub(super) closed: CancellationToken,
    /// A transport that lingers is no longer waited for.
    left_to_guard: CancellationToken,
    /// The program was last resumed from gdb's command line, which reads nothing until it stops.
    pub(super) runs_in_foreground: Cell<bool>,
    has_spoken: Cell<bool>,
    stderr: RefCell<VecDeque<String>>,
}

impl Connection {
    /// Like Ctrl-C: reaches a gdb that is not reading commands.
    pub fn interrupt_process(&self) {
        if self.is_transport {
            self.tell_transport(INTERRUPT_LINE);
        } else if !self.life.closed.is_cancelled() {
            self.group.interrupt_debugger();
        }
    }

    /// Whether the program was last resumed from gdb's command line, so that gdb reads nothing until it stops.
    pub fn runs_in_foreground(&self) -> bool {
        self.life.runs_in_foreground.get()
    }

    /// Lets the program and all that it has forked outlive the debugger.
    pub fn spare_program(&self) {
        if self.is_transport { self.tell_transport(SPARE_LINE) } else { self.group.spare_descendants() }
    }

    /// A line that the remote end of a transport takes for itself.
    pub fn tell_transport(&self, line: &str) {
        self.write(format!("{line}\n"));
    }

    /// Whether the debugger is behind a transport, and so has other files than ours.
    pub fn is_remote(&self) -> bool {
        self.is_transport
    }

    /// Asks the debugger to exit, and kills it if it does not.
    pub async fn close(&self) {
        let exit = self.queue(Command::new("-gdb-exit"));
        if !self.is_remote() {
            self.end_input();
        }
        let has_heard = timeout(READ_TIMEOUT, exit).await.is_ok();
        if self.is_remote() {
            // At the end of its input the remote end sends the same signals, which disturb a debugger that is exiting.
            self.closes_within(if has_heard { READ_TIMEOUT } else { Duration::ZERO }).await;
            self.end_input();
        } else if !has_heard {
            self.signal(Signal::SIGTERM);
            self.signal(Signal::SIGCONT);
        }
        let is_hung = self.life.trouble.borrow().is_some();
        let limit = if is_hung { EXIT_TIMEOUT } else { self.role.exit_timeout() };
        if !self.closes_within(limit).await {
            if self.is_remote() {
                self.life.left_to_guard.cancel()
            } else {
                self.signal(Signal::SIGKILL)
            }
            if !self.closes_within(READ_TIMEOUT).await {
                self.give_up(format!("The debugger {} cannot be killed.", self.name));
            }
        }
    }

    async fn closes_within(&self, limit: Duration) -> bool {
        timeout(limit, self.life.closed.cancelled()).await.is_ok()
    }

    fn signal(&self, signal: Signal) {
        if !self.life.closed.is_cancelled() {
            self.group.signal_all(signal);
        }
    }

    pub(super) async fn watch(
        self: Rc<Self>,
        mut group: Group,
        stdout: BufReader<ChildStdout>,
        stderr: Option<ChildStderr>,
    ) {
        let mut reading = std::pin::pin!(async { tokio::join!(self.read_records(stdout), self.read_stderr(stderr)) });
        let ended = async {
            // A program that inherited the pipes can hold them open after the debugger has gone.
            tokio::select! {
                _ = &mut reading => group.leader.wait().await,
                status = group.leader.wait() => {
                    let _ = timeout(Duration::from_millis(100), reading).await;
                    status
                }
            }
        };
        let status = tokio::select! {
            status = ended => status.map_or_else(|cause| cause.to_string(), |status| status.to_string()),
            () = self.life.left_to_guard.cancelled() => "it was told to".into(),
            never = self.watch_for_hangs() => never,
        };
        // What a wrapper script has left behind. Behind a transport, that is what cleans up.
        if !self.is_remote() {
            self.signal(Signal::SIGKILL);
        }
        let last_words = [self.life.stderr.take().make_contiguous().join("\n"), self.take_printed()].join("\n");
        let exit_message =
            format!("The debugger {} ended ({status}).\n{}", self.name, last_words.trim()).trim().to_owned();
        self.give_up(exit_message.clone());
        self.end_input();
        self.life.closed.cancel();
        self.emit(Event::Closed(exit_message));
    }

    /// A hang fails the commands that wait, but the debugger is left alive: it holds the program, and may come back.
    async fn watch_for_hangs(&self) -> ! {
        let (mut silence, mut has_interrupted) = (Silence::default(), false);
        loop {
            sleep(watchdog::INTERVAL).await;
            let is_blocked = self.life.runs_in_foreground.get() && !self.has_reported_stop();
            let Some(pace) = self.awaited_pace().filter(|_| !self.life.has_spoken.take()) else {
                (silence, has_interrupted) = (Silence::default(), false);
                continue;
            };
            let activity = (!self.is_remote()).then(|| self.group.activity());
            if let Some(length) = silence.look(if is_blocked { Pace::Waiting } else { pace }, activity) {
                if pace == Pace::Interruptible && !has_interrupted {
                    self.emit(Event::Text(
                        StreamKind::Log,
                        format!("Interrupting a command that has waited {} s.\n", length.as_secs()),
                    ));
                    self.interrupt_process();
                    (silence, has_interrupted) = (Silence::default(), true);
                    continue;
                }
                let said = self.life.stderr.borrow_mut().make_contiguous().join("\n");
                let why = format!("The debugger {} has not answered for {} s.\n{said}", self.name, length.as_secs());
                self.emit(Event::Text(StreamKind::Log, format!("{}\n", why.trim())));
                self.give_up(why.trim().into());
            }
        }
    }

    fn give_up(&self, why: String) {
        self.fail_pending(&Error::Gone(why.clone()));
        self.life.trouble.replace(Some(why));
    }

    async fn read_stderr(&self, stderr: Option<ChildStderr>) {
        let Some(mut stderr) = stderr.map(BufReader::new) else { return };
        while let Some(line) = read_line(&mut stderr, MAX_STDERR_LINE).await {
            let line = lossy(&line);
            tracing::info!(target: "mi", "stderr: {line}");
            self.emit(Event::Text(StreamKind::Log, format!("{line}\n")));
            let mut kept = self.life.stderr.borrow_mut();
            kept.push_back(line);
            if kept.len() > STDERR_LINES_KEPT {
                kept.pop_front();
            }
        }
    }

    async fn read_records(&self, mut stdout: BufReader<ChildStdout>) {
        while let Some(line) = read_line(&mut stdout, MAX_RECORD).await {
            tracing::info!(target: "mi", "<- {}", String::from_utf8_lossy(&line));
            self.life.has_spoken.set(true);
            self.life.trouble.take();
            self.receive(&line);
        }
    }
}
