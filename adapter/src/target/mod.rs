//! One program under one debugger. Knows neither DAP nor MI.

mod advance;
mod breakpoints;
mod control;
mod events;
mod hits;
mod holding;
mod jit_hooks;
mod jit_setup;
mod judge;
mod kernel_entries;
mod referee;
mod slide;
mod start;
mod stepping;

pub use crate::model::BreakpointId;
pub use advance::Reach;
pub use breakpoints::{Breakpoint, Condition, Status};
pub use hits::Log;
pub use jit_setup::JitOptions;
pub use referee::Referee;

use crate::Result;
use crate::debugger::{Debugger, Events, RawStop};
use crate::model::{FrameContext, HostThread};
use crate::stop::{Stop, ThreadList};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use tokio::sync::{mpsc, oneshot};

/// What a target tells whoever is watching it.
pub enum Notification {
    Stopped(Rc<Stop>),
    /// It resumed without having been asked to through this interface.
    Continued,
    /// For the user, from the adapter or the debugger.
    Message(String),
    /// For the user of an editor, whose list of threads leaves waves out.
    ThreadListAdvice(String),
    ProgramOutput(String),
    /// The id of the first process.
    Started(Option<u32>),
    Breakpoint(BreakpointId, Status),
    /// The last one. The exit code is absent if the debugger died or the program was not ours to wait for.
    Ended(Option<i32>),
}

pub type Notifier = mpsc::UnboundedSender<Notification>;

#[derive(Clone)]
enum State {
    NotStarted,
    Running(Motion),
    Stopped(Rc<Stop>),
    Ended,
}

/// Why the program is running.
#[derive(Clone)]
enum Motion {
    /// Holds the focus at the last stop.
    Free(Option<FrameContext>),
    Step(Rc<stepping::Stepping>),
    /// A command that the user typed for the debugger.
    Typed,
    Advance(Rc<advance::Advance>),
}

pub struct Target {
    pub debugger: Rc<Debugger>,
    notifier: Notifier,
    state: RefCell<State>,
    thread_list: Rc<RefCell<ThreadList>>,
    breakpoints: RefCell<BTreeMap<BreakpointId, breakpoints::Bound>>,
    /// A condition that every breakpoint has while a wave steps.
    guard: RefCell<Option<String>>,
    referees: referee::Referees,
    entry_breakpoint: Cell<Option<u32>>,
    kernel_entries: RefCell<kernel_entries::KernelEntries>,
    jit: RefCell<jit_setup::Jit>,
    /// The debugger's breakpoints that waves have stopped at, and those of them that are off until the next stop.
    wave_breakpoints: RefCell<BTreeSet<u32>>,
    suspended: RefCell<Vec<u32>>,
    is_dump: Cell<bool>,
    processes: Cell<usize>,
    exit_code: Cell<Option<i32>>,
    user_wants_pause: Cell<bool>,
    /// We interrupted for our own ends, and the stop that this causes has not come yet.
    own_interrupt_pending: Cell<bool>,
    /// Takes the next stop in place of the usual handling.
    interceptor: RefCell<Option<oneshot::Sender<RawStop>>>,
    /// Once the user has talked to the debugger, they hear what it says.
    relays_console: Cell<bool>,
    is_looking_for_stop: Cell<bool>,
    /// Counts the times that a wave was run alone.
    turns: Cell<u64>,
    /// The other waves are held while one steps.
    holds_others: Cell<bool>,
}

impl Target {
    pub fn new(debugger: Debugger, events: Events, max_waves: usize, notifier: Notifier) -> Rc<Self> {
        let target = Rc::new(Self {
            debugger: Rc::new(debugger),
            notifier,
            state: RefCell::new(State::NotStarted),
            thread_list: Rc::new(RefCell::new(ThreadList::new(max_waves))),
            breakpoints: RefCell::default(),
            guard: RefCell::default(),
            referees: Default::default(),
            entry_breakpoint: Cell::default(),
            kernel_entries: RefCell::default(),
            jit: RefCell::default(),
            wave_breakpoints: RefCell::default(),
            suspended: RefCell::default(),
            is_dump: Cell::default(),
            processes: Cell::default(),
            exit_code: Cell::default(),
            user_wants_pause: Cell::default(),
            own_interrupt_pending: Cell::default(),
            interceptor: RefCell::default(),
            relays_console: Cell::default(),
            is_looking_for_stop: Cell::default(),
            turns: Cell::default(),
            holds_others: Cell::default(),
        });
        tokio::task::spawn_local(target.clone().follow(events));
        target
    }

    pub fn stop(&self) -> Result<Rc<Stop>> {
        match self.state() {
            State::Stopped(stop) => Ok(stop),
            State::NotStarted => fail!("The program has not started"),
            State::Running(_) => fail!("The program is running; pause it first"),
            State::Ended => fail!("The program has ended"),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state(), State::Ended)
    }

    /// The host threads of a program that is running. An editor needs one to ask for a pause.
    pub fn running_threads(&self) -> Vec<HostThread> {
        let known = self.thread_list.borrow().hosts();
        match self.state() {
            State::NotStarted | State::Ended => Vec::new(),
            _ if known.is_empty() => vec![HostThread { number: 1, name: "main".into() }],
            _ => known,
        }
    }

    fn state(&self) -> State {
        self.state.borrow().clone()
    }

    fn enter(&self, state: State) {
        if let State::Stopped(left) = self.state.replace(state) {
            left.over.cancel();
        }
    }

    fn notify(&self, notification: Notification) {
        let _ = self.notifier.send(notification);
    }

    pub fn say(&self, message: impl Into<String>) {
        self.notify(Notification::Message(message.into() + "\n"));
    }
}
