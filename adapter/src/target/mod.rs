//! One program under one debugger: its state, its breakpoints, and what each of its stops comes to.

mod advance;
mod breakpoints;
mod conditions;
mod control;
mod entry;
mod events;
mod failed_calls;
mod guard;
mod hits;
mod holding;
mod hooks;
mod interrupt;
mod kernel_entries;
mod moved_breakpoint;
mod processes;
mod run;
mod should_stop;
mod start;
mod stepping;
mod walk;
mod watchpoints;

pub use crate::model::BreakpointId;
pub use advance::Reach;
pub use breakpoints::{Breakpoint, Status};
pub use conditions::{Condition, Progress};
pub use hooks::{Hit, StopHook};

use crate::Result;
use crate::debugger::{Debugger, Events, FailedCall, Locking};
use crate::model::HostThread;
use crate::stop::{Stop, ThreadList};
use run::{Motion, Run};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use tokio::sync::{mpsc, watch};

/// What a target tells whoever is watching it.
pub enum Notification {
    Stopped(Rc<Stop>),
    /// The program resumed without having been asked to through this interface.
    Continued,
    /// Text for the user, from the adapter or the debugger.
    Message(String),
    /// Text for the user of an editor, whose list of threads leaves waves out.
    ThreadListAdvice(String),
    FailedCall(FailedCall),
    ProgramOutput(String),
    /// The id of the first process.
    Started(Option<u32>),
    Breakpoint(BreakpointId, Status),
    /// The last notification. The exit code is absent if the debugger died or the program was not ours to wait for.
    Ended(Option<i32>),
}

pub type Notifier = mpsc::UnboundedSender<Notification>;

#[derive(Clone)]
enum State {
    NotStarted,
    Running(Rc<Run>),
    Stopped(Rc<Stop>),
    Ended,
}

pub struct Target {
    pub debugger: Rc<Debugger>,
    notifier: Notifier,
    state: watch::Sender<State>,
    thread_list: Rc<RefCell<ThreadList>>,
    breakpoints: RefCell<BTreeMap<BreakpointId, breakpoints::Bound>>,
    guard: RefCell<Option<guard::Guard>>,
    /// The user's own scheduler locking.
    users_locking: Cell<Option<Locking>>,
    /// The debugger's breakpoints that waves have stopped at.
    wave_breakpoints: RefCell<BTreeSet<u32>>,
    /// The debugger could not evaluate the condition of the hit that it reports next.
    has_condition_failed: Cell<bool>,
    testing: conditions::Testing,
    hooks: hooks::StopHooks,
    processes: processes::Processes,
    interrupts: interrupt::Interrupts,
    /// The user's last command for the debugger. Once there is one, the user hears what the debugger says.
    last_typed: RefCell<Option<String>>,
    is_dump: Cell<bool>,
    is_walking: Cell<bool>,
    free_runs: Cell<u64>,
}

impl Target {
    pub fn new(debugger: Debugger, events: Events, max_waves: usize, notifier: Notifier) -> Rc<Self> {
        let target = Rc::new(Self {
            debugger: Rc::new(debugger),
            notifier,
            state: watch::Sender::new(State::NotStarted),
            thread_list: Rc::new(RefCell::new(ThreadList::new(max_waves))),
            breakpoints: RefCell::default(),
            guard: RefCell::default(),
            users_locking: Cell::default(),
            wave_breakpoints: RefCell::default(),
            has_condition_failed: Cell::default(),
            testing: Default::default(),
            hooks: Default::default(),
            processes: Default::default(),
            interrupts: Default::default(),
            last_typed: RefCell::default(),
            is_dump: Cell::default(),
            is_walking: Cell::default(),
            free_runs: Cell::default(),
        });
        tokio::task::spawn_local(target.clone().follow(events));
        target
    }

    pub fn stop(&self) -> Result<Rc<Stop>> {
        match self.state() {
            State::Stopped(stop) if !self.is_walking.get() => Ok(stop),
            State::NotStarted => fail!("The program has not started"),
            State::Running(_) | State::Stopped(_) => fail!("The program is running; pause it first"),
            State::Ended => fail!("The program has ended"),
        }
    }

    pub fn is_running(&self) -> bool {
        self.runs_in(&self.state.borrow())
    }

    fn runs_in(&self, state: &State) -> bool {
        matches!(state, State::Running(_)) || (self.is_walking.get() && matches!(state, State::Stopped(_)))
    }

    /// How often the program has been resumed by anything but a step.
    pub fn free_runs(&self) -> u64 {
        self.free_runs.get()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state(), State::Ended)
    }

    /// Waits until the program has stopped or ended.
    pub async fn wait_while_running(&self) {
        let _ = self.state.subscribe().wait_for(|state| !self.runs_in(state)).await;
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

    fn current_run(&self) -> Option<Rc<Run>> {
        if let State::Running(run) = self.state() { Some(run) } else { None }
    }

    fn enter(&self, state: State) {
        if matches!(&state, State::Running(run) if !matches!(run.motion, Motion::Step(_))) {
            self.free_runs.set(self.free_runs.get() + 1);
        }
        match self.state.send_replace(state) {
            State::Stopped(left) => left.over.cancel(),
            State::Running(left) => left.end(),
            State::NotStarted | State::Ended => {}
        }
    }

    fn notify(&self, notification: Notification) {
        if !(self.is_walking.get() && matches!(notification, Notification::Stopped(_))) {
            let _ = self.notifier.send(notification);
        }
    }

    pub fn say(&self, message: impl Into<String>) {
        self.notify(Notification::Message(message.into() + "\n"));
    }
}
