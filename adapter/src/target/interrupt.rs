//! Stopping a running program from outside: for the user, or unseen, for a change that the debugger needs it still for.
//!
//! gdb interrupts with SIGINT. A program can block that signal or take it for itself, and `handle SIGINT` can make gdb
//! pass it on, which may end the program. SIGSTOP has none of these faults. But a GPU's debugger knows its own SIGINT,
//! so there SIGSTOP is sent only if SIGINT is known to be of no use, or has had no effect.

use super::{Run, State, Target};
use crate::Result;
use crate::debugger::{RawStop, TracedProcess};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::SemaphorePermit;
use tokio::time::{sleep, timeout};

/// How long SIGINT has, before SIGSTOP follows it.
const SIGINT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the program has in all, before the user is told why it does not stop.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(10);

/// What is known of the two signals. A signal can outlast the run that it was sent to end.
#[derive(Default)]
pub(super) struct Interrupts {
    /// The debugger would not stop at SIGINT, or would pass it on to the program.
    is_sigint_rerouted: Cell<bool>,
    /// Each signal has been sent, its stop has not come, and that stop is to be shown only if the user wants a pause.
    awaits_sigint: Cell<bool>,
    awaits_sigstop: Cell<bool>,
}

enum Halt<'a> {
    At(RawStop),
    /// The debugger had stopped the program already.
    InSweep {
        _gap: Option<SemaphorePermit<'a>>,
    },
    /// The program has ended, or come to a stop of its own.
    Over,
}

impl Interrupts {
    pub fn is_awaiting_stop(&self) -> bool {
        self.awaits_sigint.get() || self.awaits_sigstop.get()
    }

    /// Whether the interrupt in `record` is one that was awaited. It is so only once.
    pub fn claim(&self, record: &RawStop) -> bool {
        if record.is_sigstop() { self.awaits_sigstop.take() } else { self.awaits_sigint.take() }
    }
}

impl Target {
    /// Asks for a stop, which comes as a notification. If none comes, a message says why.
    pub async fn pause(self: &Rc<Self>) -> Result<()> {
        let Some(run) = self.current_run() else { return self.stop().map(drop) };
        run.user_wants_pause.set(true);
        if self.testing.batch.is_busy() {
            self.testing.batch.pause_wanted.notify_waiters();
            return Ok(());
        }
        // A signal can wait long behind the hits of a large grid.
        if run.meter.is_watched() {
            self.want_next_hit(None);
        }
        self.interrupt(&run).await?;
        let target = self.clone();
        run.spawn(async move {
            let why = target.escalate_interrupt().await;
            // Making sense of a stop can take long on a full GPU.
            if !target.debugger.has_reported_stop() {
                target.say(format!("The program has not paused after {} s. {why}", INTERRUPT_TIMEOUT.as_secs()));
            }
        });
        Ok(())
    }

    /// Does `work` at a moment when the debugger can take it. The user sees no stop.
    pub(super) async fn while_halted<T>(self: &Rc<Self>, work: impl Future<Output = T>) -> Result<T> {
        let Some(run) = self.current_run().filter(|_| !self.debugger.edits_breakpoints_live()) else {
            return Ok(work.await);
        };
        let halt = self.halt(&run).await.map_err(|why| error!("The program did not pause for this change. {why}"))?;
        let result = work.await;
        if let Halt::At(record) = halt {
            let target = self.clone();
            let handled = tokio::task::spawn_local(async move { target.handle_stop(record).await });
            // A sweep goes on by itself, as it would hold up the request.
            tokio::select! {
                _ = handled => {}
                _ = self.testing.batch.gap() => {}
            }
        }
        Ok(result)
    }

    /// Stops the program for good, unseen. A gdb that runs it in the foreground or through a server can neither kill
    /// it nor detach from it before that.
    pub async fn halt_to_part(&self) {
        if let Some(run) = self.current_run() {
            let _ = self.halt(&run).await;
        }
        self.enter(State::Ended);
    }

    /// Interrupts the program and claims its next stop.
    async fn halt(&self, run: &Run) -> Result<Halt<'_>> {
        let stopped = run.intercept_stop();
        let insist = async {
            if self.testing.batch.is_busy() {
                // It has a gap before it resumes the program.
                return std::future::pending().await;
            }
            match self.interrupt_quietly(run).await {
                // The program may have stopped just before.
                Ok(()) | Err(crate::Error::Refused(_)) => error!("{}", self.escalate_interrupt().await),
                Err(cause) => cause,
            }
        };
        tokio::select! {
            biased;
            record = stopped => Ok(record.map_or(Halt::Over, Halt::At)),
            gap = self.testing.batch.gap() => Ok(Halt::InSweep { _gap: gap }),
            why = insist => Err(why),
        }
    }

    /// Causes a stop that the user does not see.
    pub(super) async fn interrupt_quietly(&self, run: &Run) -> Result<()> {
        match self.prepare_interrupt(run).await? {
            Some(process) => self.send_sigstop(&process).await,
            None => {
                self.interrupts.awaits_sigint.set(true);
                self.debugger.interrupt().await
            }
        }
    }

    async fn interrupt(&self, run: &Run) -> Result<()> {
        match self.prepare_interrupt(run).await? {
            Some(process) => self.send_sigstop(&process).await,
            None => {
                // Another stop may come first, and then the signal is still on its way in the next run.
                let may_be_overtaken = self.debugger.interrupts_through_host() || run.meter.is_watched();
                if may_be_overtaken && !self.debugger.has_reported_stop() {
                    self.interrupts.awaits_sigint.set(true);
                }
                self.debugger.interrupt().await
            }
        }
    }

    /// Returns the process to send SIGSTOP to, unless the debugger is to send SIGINT.
    async fn prepare_interrupt(&self, run: &Run) -> Result<Option<TracedProcess>> {
        let process = self.needs_sigstop(run).await?;
        self.wake_host(run).await;
        Ok(process)
    }

    async fn needs_sigstop(&self, run: &Run) -> Result<Option<TracedProcess>> {
        let is_rerouted = self.interrupts.is_sigint_rerouted.get();
        // A host that is held takes no signal, but this debugger has another way to the wave.
        let spares_host = run.holds_others.get() && !self.debugger.interrupts_through_host();
        if !is_rerouted && (spares_host || !self.debugger.can_see_processes()) {
            return Ok(None);
        }
        let process = self.debugger.traced_process(&self.processes.pids()).await;
        if !is_rerouted {
            return Ok(process.ok().filter(|process| process.withholds_sigint || self.debugger.gpu().is_err()));
        }
        process.map(Some).map_err(|why| {
            error!("`handle SIGINT` has turned off the debugger's interrupt, and SIGSTOP cannot be sent: {why}")
        })
    }

    async fn send_sigstop(&self, process: &TracedProcess) -> Result<()> {
        if self.interrupts.awaits_sigstop.replace(true) {
            return Ok(());
        }
        self.debugger.send_sigstop(process).await.inspect_err(|_| self.interrupts.awaits_sigstop.set(false))
    }

    /// Follows an interrupt that has no effect with SIGSTOP. Returns only if that has none either, and then says why.
    async fn escalate_interrupt(&self) -> String {
        sleep(SIGINT_TIMEOUT).await;
        let escalate = async {
            let process = self.debugger.traced_process(&self.processes.pids()).await?;
            if process.is_held {
                return Ok("The debugger holds its host threads, and is still waiting for the rest of it.");
            }
            // The first signal may yet arrive, in a later run.
            if !self.interrupts.awaits_sigstop.take() {
                self.interrupts.awaits_sigint.set(true);
            }
            self.send_sigstop(&process).await?;
            Ok("It has not taken SIGSTOP either, so it may be in a system call or a driver that cannot be interrupted.")
        };
        let rest = INTERRUPT_TIMEOUT - SIGINT_TIMEOUT;
        let (escalated, ()): (Result<Result<_>, _>, _) = tokio::join!(timeout(rest, escalate), sleep(rest));
        match escalated.unwrap_or_else(|_| fail!("the debugger reads no commands now")) {
            Ok(why) => why.into(),
            Err(why) => format!("It may block SIGINT or take it for itself, and SIGSTOP cannot be sent: {why}."),
        }
    }

    pub(super) async fn note_signal_handling(&self) {
        if let Some(is_rerouted) = self.debugger.reroutes_sigint().await {
            self.interrupts.is_sigint_rerouted.set(is_rerouted);
        }
    }
}
