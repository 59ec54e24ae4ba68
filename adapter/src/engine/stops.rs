//! Describes a stop for the user, and shows it.

use super::front::Outlet;
use super::{BreakpointKind, BreakpointTable, Engine, Event, TargetId, Targets};
use crate::Result;
use crate::console::Focus;
use crate::diagnose::fault;
use crate::model::{BreakpointId, StopReason, ThreadKey};
use crate::stop::Stop;
use std::rc::Rc;

/// A GPU's faults arrive as these too, and would be lost if they were ignored.
const FAULT_SIGNALS: [&str; 6] = ["SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP"];

/// All that is needed to tell the user of a stop.
pub struct StopReport {
    pub target: TargetId,
    pub rank: Option<u32>,
    pub stop: Rc<Stop>,
    /// The thread in focus.
    pub thread: ThreadKey,
    pub cause: Cause,
}

pub enum Cause {
    /// The user has left the thread or lane that stopped, for this one or for a host thread.
    FocusMoved(Option<Focus>),
    Breakpoint {
        kind: BreakpointKind,
        id: Option<BreakpointId>,
        /// How a watched value changed.
        change: Option<String>,
        /// Present only for a front that wants it.
        focus: Option<Focus>,
    },
    Goto,
    Step,
    Pause,
    Entry,
    Fault {
        name: String,
        explanation: String,
        /// It is a signal that the program may be meant to get.
        can_be_ignored: bool,
    },
}

impl Engine {
    /// Moves the focus to a thread, in which it keeps its lane.
    pub async fn focus_thread(&self, target: TargetId, thread: ThreadKey) -> Result<StopReport> {
        let stop = self.targets.stop(target)?;
        match thread {
            ThreadKey::Wave(key) => stop.focus_wave(&stop.wave(key).await?, None).await?,
            ThreadKey::Host(number) => stop.focus_host(number),
        }
        Ok(self.reporter.show(target, &stop).await)
    }
}

impl Targets {
    /// The signal that a live program's host thread has stopped at, unless it tells of a fault.
    pub fn ignorable_signal(&self, target: TargetId, stop: &Stop) -> Option<String> {
        let (StopReason::Fault(fault), ThreadKey::Host(_)) = (&stop.info.reason, stop.info.thread) else { return None };
        let is_signal = !fault.is_finding && fault.name.starts_with("SIG") && !FAULT_SIGNALS.contains(&&*fault.name);
        (is_signal && !self.launched(target)?.is_dump()).then(|| fault.name.clone())
    }
}

pub(super) struct Reporter {
    outlet: Rc<Outlet>,
    targets: Rc<Targets>,
    breakpoints: Rc<BreakpointTable>,
}

impl Reporter {
    pub fn new(outlet: Rc<Outlet>, targets: Rc<Targets>, breakpoints: Rc<BreakpointTable>) -> Self {
        Self { outlet, targets, breakpoints }
    }

    pub async fn describe(&self, target: TargetId, stop: &Rc<Stop>) -> StopReport {
        let cause = match &stop.info.reason {
            _ if stop.has_focus_moved().await => Cause::FocusMoved(Focus::of(stop).await),
            StopReason::Breakpoint { .. } => Cause::Breakpoint {
                kind: self.breakpoints.kind(stop.breakpoint),
                id: stop.breakpoint,
                change: stop.info.change.clone(),
                focus: if self.outlet.front.wants_focus_at_breakpoints() { Focus::of(stop).await } else { None },
            },
            StopReason::Goto => Cause::Goto,
            StopReason::Step => Cause::Step,
            StopReason::Pause => Cause::Pause,
            StopReason::Entry => Cause::Entry,
            StopReason::Fault(fault) => Cause::Fault {
                name: fault.name.clone(),
                explanation: fault::explain(stop, fault).await,
                can_be_ignored: self.targets.ignorable_signal(target, stop).is_some(),
            },
        };
        StopReport { target, rank: self.targets.rank(target), stop: stop.clone(), thread: stop.focus(), cause }
    }

    /// Makes a stop the one that the user sees. The caller passes the report on.
    pub async fn show(&self, target: TargetId, stop: &Rc<Stop>) -> StopReport {
        let report = self.describe(target, stop).await;
        self.targets.show(Some(target));
        report
    }

    /// Tells the front that the stop which it shows, if any, is over.
    pub fn withdraw_stop(&self) {
        if self.targets.show(None).is_some() {
            self.outlet.emit(Event::Continued);
        }
    }
}
