//! Turns one target's notifications into the front's events, each in its turn.

use super::job::Job;
use super::{Event, MessageKind, Parts, Process, TargetId};
use crate::launch::{Launched, Terminal};
use crate::model::StopReason;
use crate::sanitizer::{DriverVerdict, DriverWatch};
use crate::stop::Stop;
use crate::target::{Notification, Progress};
use std::cell::Cell;
use std::rc::Rc;
use tokio::sync::mpsc::UnboundedReceiver;

pub(super) struct Relay {
    pub parts: Parts,
    pub id: TargetId,
    pub launched: Rc<Launched>,
    /// What to say of the program when it starts. A dump has no process.
    pub process: Option<Process>,
    pub job: Option<Rc<Job>>,
    /// From the program's start, until it ends or the debugger shows a fault on the GPU itself.
    pub driver: Cell<Option<DriverWatch>>,
}

impl Relay {
    /// Runs until the target is closed.
    pub async fn run(self, mut notifications: UnboundedReceiver<Notification>) {
        let relay = async {
            while let Some(Some(notification)) = self.launched.closed.run_until_cancelled(notifications.recv()).await {
                self.pass_on(notification).await;
            }
        };
        tokio::select! {
            biased;
            () = self.relay_progress() => {}
            () = relay => {}
            never = self.parts.outlet.relay_output(self.terminal()) => never,
        }
        self.show_progress(None);
    }

    async fn relay_progress(&self) {
        let mut progress = self.launched.target.progress();
        while progress.changed().await.is_ok() {
            self.show_progress(progress.borrow_and_update().clone());
        }
    }

    fn show_progress(&self, progress: Option<Progress>) {
        self.parts.outlet.front.on_progress(self.launched.rank.as_ref().map(|rank| rank.number), progress);
    }

    fn terminal(&self) -> Option<&Terminal> {
        self.launched.terminal.as_deref()
    }

    async fn pass_on(&self, notification: Notification) {
        let (outlet, rank) = (&self.parts.outlet, self.launched.rank.as_ref().map(|rank| rank.number));
        match notification {
            Notification::Message(text) => outlet.emit(Event::Message(MessageKind::Ordinary, about(rank, &text))),
            Notification::ThreadListAdvice(text) => {
                outlet.emit(Event::Message(MessageKind::ThreadList, about(rank, &text)));
            }
            Notification::FailedCall(call) => outlet.emit(Event::FailedCall(call, rank)),
            Notification::ProgramOutput(text) => outlet.output(&text),
            Notification::Started(pid) => {
                if let Some(process) = &self.process {
                    let debugger = &self.launched.target.debugger;
                    let own_pid = pid.filter(|_| process.is_local && !debugger.has_server());
                    self.driver.set(DriverWatch::start(debugger, own_pid));
                    outlet.emit(Event::Started(Process { pid, ..process.clone() }));
                }
            }
            Notification::Breakpoint(id, status) => {
                self.in_turn(async { self.parts.breakpoints.announce(id, status) }).await
            }
            Notification::Continued => self.in_turn(async { self.parts.reporter.withdraw_stop() }).await,
            Notification::Stopped(stop) => self.stopped(stop).await,
            Notification::Ended(code) => self.ended(code).await,
        }
    }

    /// Does `work` in the engine's turn, unless a restart or the end of the session comes first.
    async fn in_turn(&self, work: impl Future<Output = ()>) {
        let _turn = self.parts.outlet.turn().await;
        if !self.launched.closed.is_cancelled() {
            work.await;
            self.parts.targets.note_change();
        }
    }

    async fn stopped(&self, stop: Rc<Stop>) {
        let Parts { outlet, targets, reporter, .. } = &self.parts;
        if let StopReason::Fault(fault) = &stop.info.reason
            && (fault.is_orphan || (stop.info.wave.is_some() && !fault.is_finding))
        {
            self.driver.take();
        }
        // Explaining a fault can take long, and changes nothing.
        let report = reporter.describe(self.id, &stop).await;
        let show = async {
            // What the program has written comes before the news of its stop.
            outlet.output(&self.terminal().and_then(Terminal::read_now).unwrap_or_default());
            if let Some(job) = &self.job {
                job.flush_output();
                if !job.ranks.admit_stop(self.id, &stop).await {
                    return;
                }
            }
            if !stop.over.is_cancelled() {
                targets.show(Some(self.id));
                outlet.emit(Event::Stopped(Box::new(report)));
            }
        };
        self.in_turn(show).await;
    }

    async fn ended(&self, code: Option<i32>) {
        self.show_progress(None);
        let verdict = self.ask_driver(code).await;
        let tell_verdict = || {
            if let Some(verdict) = verdict {
                self.parts.outlet.emit(Event::Driver(verdict, self.launched.rank.as_ref().map(|rank| rank.number)));
            }
        };
        if let Some(job) = &self.job {
            let announce = async {
                tell_verdict();
                job.rank_ended(self.id, code);
            };
            return self.in_turn(announce).await;
        }
        if let Some(terminal) = self.terminal() {
            terminal.settle().await;
        }
        let announce = async {
            self.parts.outlet.output(&self.terminal().map(Terminal::read_rest).unwrap_or_default());
            tell_verdict();
            self.parts.outlet.emit(Event::Ended(code));
        };
        self.in_turn(announce).await;
    }

    async fn ask_driver(&self, code: Option<i32>) -> Option<DriverVerdict> {
        let verdict = self.driver.take()?.verdict(&self.launched.target.debugger).await?;
        // Only a run that looks clean needs its limits told.
        (code == Some(0) || !matches!(verdict, DriverVerdict::BlindSpot(_))).then_some(verdict)
    }
}

/// A message about a target, which in a job says whose it is.
pub fn about(rank: Option<u32>, text: &str) -> String {
    rank.map_or(text.to_owned(), |rank| format!("In rank {rank}: {text}"))
}
