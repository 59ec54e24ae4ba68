//! One run of the program: from a resume to the next stop that the user sees. Silent stops are part of it.

use super::advance::Advance;
use super::conditions::Meter;
use super::stepping::Stepping;
use crate::debugger::RawStop;
use crate::model::FrameContext;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

/// Why the program is running.
pub(super) enum Motion {
    /// A plain continue, with the focus at the last stop.
    Free(Option<FrameContext>),
    Step(Stepping),
    /// A command of the debugger's own command line. gdb abandons it at any breakpoint, and only one that does nothing
    /// but continue can be taken up again.
    Command {
        only_continues: bool,
    },
    Advance(Advance),
}

pub(super) struct Run {
    pub motion: Motion,
    pub user_wants_pause: Cell<bool>,
    /// The other waves are held while one moves.
    pub holds_others: Cell<bool>,
    /// The debugger's scheduler locking is not as the user has it.
    pub has_set_locking: Cell<bool>,
    /// A host thread has been resumed while a wave was running or about to.
    pub has_woken_host: Cell<bool>,
    /// A stop that such a resume has overtaken.
    pub overtaken: Cell<Option<RawStop>>,
    /// The debugger has given up a resume.
    pub is_aborted: Cell<bool>,
    /// The debugger's breakpoints that are off for this run.
    pub suspended_breakpoints: RefCell<Vec<u32>>,
    pub meter: Meter,
    pub is_looking_for_stop: Cell<bool>,
    interceptor: Cell<Option<oneshot::Sender<RawStop>>>,
    over: CancellationToken,
}

impl Run {
    pub fn new(motion: Motion) -> Rc<Self> {
        Rc::new(Self {
            motion,
            user_wants_pause: Cell::default(),
            holds_others: Cell::default(),
            has_set_locking: Cell::default(),
            has_woken_host: Cell::default(),
            overtaken: Cell::default(),
            is_aborted: Cell::default(),
            suspended_breakpoints: RefCell::default(),
            meter: Meter::default(),
            is_looking_for_stop: Cell::default(),
            interceptor: Cell::default(),
            over: CancellationToken::new(),
        })
    }

    /// Claims the next stop, which then is not handled in the usual way. The receiver fails if the run ends first.
    pub fn intercept_stop(&self) -> oneshot::Receiver<RawStop> {
        let (sender, stopped) = oneshot::channel();
        self.interceptor.set(Some(sender));
        stopped
    }

    /// Gives a stop to whoever has claimed it. Returns it if nobody has.
    pub fn offer_stop(&self, record: RawStop) -> Option<RawStop> {
        match self.interceptor.take() {
            Some(interceptor) => interceptor.send(record).err(),
            None => Some(record),
        }
    }

    /// Starts a task that ends with the run.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        tokio::task::spawn_local(self.over.clone().run_until_cancelled_owned(task));
    }

    pub fn end(&self) {
        self.interceptor.take();
        self.over.cancel();
    }
}
