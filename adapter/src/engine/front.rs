//! What the engine tells and asks whoever drives it.

use super::{BreakpointState, LogPosition, StopReport};
use crate::Result;
use crate::debugger::FailedCall;
use crate::launch::handover::Handover;
use crate::launch::mpi::Rank;
use crate::launch::{Config, Terminal, Window};
use crate::sanitizer::DriverVerdict;
use crate::target::Progress;
use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;
use gpusan_reports::Finding;
use std::rc::Rc;
use tokio::sync::{Mutex, MutexGuard};

/// An editor's session, or `triage`.
#[async_trait(?Send)]
pub trait Front {
    fn on_event(&self, event: Event);

    /// Where a program that is about to start reads and writes. `is_instrumented`: the engine must see its reports.
    async fn streams(&self, config: &Config, is_instrumented: bool) -> Result<Streams>;

    /// Waits until the events so far have been delivered, which slows a program that floods to the front's pace.
    async fn flush(&self) {}

    /// Runs long work that no request waits for. If the user cancels it, it is dropped.
    async fn show_progress(&self, _title: &str, work: LocalBoxFuture<'_, ()>) {
        work.await;
    }

    /// How far a slow condition has come in a rank, or with `None` that it is slow no longer.
    fn on_progress(&self, _rank: Option<u32>, _progress: Option<Progress>) {}

    /// Whether a stop at a breakpoint is to describe its wave and lane, which takes more reads.
    fn wants_focus_at_breakpoints(&self) -> bool {
        false
    }
}

pub enum Event {
    /// Text for the user, with its own line ends.
    Message(MessageKind, String),
    /// The debugger's warning of a failed call, and the rank that made the call.
    FailedCall(FailedCall, Option<u32>),
    ProgramOutput(String),
    Started(Process),
    BreakpointChanged(BreakpointState),
    Stopped(Box<StopReport>),
    /// The stop that was shown is over, though the front has not asked for that.
    Continued,
    /// There are threads that the front has not listed.
    ThreadsChanged,
    /// A log is being browsed from now on.
    Browsing(LogPosition),
    /// The program has run under a vendor's sanitizer, and is about to be debugged. Messages have told the result.
    Checked(Check),
    /// What the GPU's driver says of a program that has ended, and that program's rank.
    Driver(DriverVerdict, Option<u32>),
    /// The session is over. There is an exit code if the program ran to its end, and was ours to wait for.
    Ended(Option<i32>),
}

pub struct Check {
    /// The tool and its option.
    pub title: String,
    pub findings: Vec<Finding>,
    /// The tool failed and found nothing, so it may not have looked.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MessageKind {
    Ordinary,
    /// What a launch has found out about sanitizers, and has set for them.
    SanitizerPlan,
    /// Advice that is of use only beside a list of threads.
    ThreadList,
    /// Why the session ends.
    Fatal,
}

/// A program's process, when it has started or been attached to.
#[derive(Clone)]
pub struct Process {
    pub name: String,
    pub pid: Option<u32>,
    pub rank: Option<u32>,
    pub is_local: bool,
    pub is_attached: bool,
}

impl Process {
    pub(super) fn new(config: &Config, rank: Option<&Rank>) -> Self {
        Self {
            name: config.program.as_ref().map_or(config.title(), |program| program.display().to_string()),
            pid: None,
            rank: rank.map(|rank| rank.number),
            is_local: config.is_local() && rank.is_none_or(|rank| rank.host.is_none()),
            is_attached: config.process_id().is_some(),
        }
    }
}

pub enum Streams {
    /// The program has no input, and its output comes as events.
    Captured,
    /// A terminal that the editor has opened.
    Window(Window),
    /// The program reads and writes as if no debugger were there. What it writes to `tapped` comes as events.
    Inherited { handover: Handover, tapped: Option<Terminal> },
}

impl Streams {
    pub(super) fn into_window(self) -> Option<Window> {
        if let Self::Window(window) = self { Some(window) } else { None }
    }
}

/// The front as the engine's parts use it, and the turn that orders their events with its requests.
pub(super) struct Outlet {
    pub front: Rc<dyn Front>,
    turn: Mutex<()>,
}

impl Outlet {
    pub fn new(front: Rc<dyn Front>) -> Self {
        Self { front, turn: Mutex::default() }
    }

    pub async fn turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().await
    }

    pub fn emit(&self, event: Event) {
        self.front.on_event(event);
    }

    pub fn say(&self, line: &str) {
        self.say_as(MessageKind::Ordinary, line);
    }

    pub fn say_as(&self, kind: MessageKind, line: &str) {
        self.emit(Event::Message(kind, format!("{line}\n")));
    }

    pub fn output(&self, text: &str) {
        if !text.is_empty() {
            self.emit(Event::ProgramOutput(text.to_owned()));
        }
    }

    /// Passes on what a program writes, for as long as it is awaited.
    pub async fn relay_output(&self, terminal: Option<&Terminal>) -> ! {
        while let Some(terminal) = terminal
            && let Some(text) = terminal.read().await
        {
            self.output(&text);
            self.front.flush().await;
        }
        loop {
            std::future::pending::<()>().await;
        }
    }
}
