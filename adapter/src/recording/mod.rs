//! The stops that a stepped wave has left, kept so that the user can step back through them.
//!
//! A stop is recorded as it is left. By then the editor has usually read its locals, and those rows are what is kept.

mod moment;
mod rows;
mod tape;

pub use moment::{Call, Moment};
pub use rows::{NOT_RECORDED, cell};
pub use tape::Direction;

use crate::Result;
use crate::model::{Location, Radix, ThreadKey};
use crate::stop::{FrameRef, Stop};
use crate::view::{self, Node, Row, ScopeKind, Viewer};
use async_trait::async_trait;
use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::{Rc, Weak};
use tape::Tape;

#[derive(Default)]
pub struct Recording {
    tape: RefCell<Tape>,
    present: RefCell<Present>,
}

/// What belongs to the stop that the program is at.
#[derive(Default)]
struct Present {
    stop: Weak<Stop>,
    edition: u32,
    calls: HashMap<FrameRef, Call>,
    /// The editor has asked for locals, and has yet to get them.
    is_being_read: bool,
    finished: Option<Finished>,
    /// The position on the tape and the lane that the user is looking at instead.
    cursor: Option<(usize, u32)>,
}

/// A statement that some lanes have just run. They are shown at its end, and not at the start of the next.
#[derive(Clone)]
pub struct Finished {
    pub thread: ThreadKey,
    pub lanes: Vec<u32>,
    pub location: Location,
}

/// A recorded stop, as the user is looking at it.
pub struct Past {
    pub moment: Rc<Moment>,
    pub lane: u32,
    pub steps_back: usize,
    /// How many stops of its thread there are.
    pub count: usize,
    /// Older ones have been dropped.
    pub is_cut: bool,
}

impl Recording {
    fn present(&self, stop: &Rc<Stop>) -> RefMut<'_, Present> {
        let mut present = self.present.borrow_mut();
        if present.stop.as_ptr() != Rc::as_ptr(stop) {
            *present = Present { stop: Rc::downgrade(stop), ..Present::default() };
        }
        if std::mem::replace(&mut present.edition, stop.edition()) != stop.edition() {
            present.calls.clear();
        }
        present
    }

    /// A frame's Locals scope, which leaves its rows here whenever they are read.
    pub fn locals(self: &Rc<Self>, stop: &Rc<Stop>, call: FrameRef) -> Rc<dyn Node> {
        Rc::new(Locals { recording: self.clone(), stop: Rc::downgrade(stop), call })
    }

    /// Keeps a watch that has been read for the focused lane of `call`.
    pub async fn note_watch(&self, stop: &Rc<Stop>, call: FrameRef, row: &Row) {
        if let Ok(call) = stop.in_focus(call).await
            && !stop.over.is_cancelled()
        {
            self.present(stop).calls.entry(call).or_default().watch(row);
        }
    }

    /// Reads the locals of a thread's top frame, unless the editor has.
    pub async fn read_locals(&self, stop: &Rc<Stop>, thread: ThreadKey) -> Result<()> {
        let call = stop.top_call(thread).await?;
        if self.present(stop).calls.get(&call).is_none_or(|known| known.locals.is_none()) {
            let viewer = Viewer { stop, radix: Radix::Natural, is_flat: false };
            self.read_and_keep(stop, viewer, call).await?;
        }
        Ok(())
    }

    async fn read_and_keep(&self, stop: &Rc<Stop>, viewer: Viewer<'_>, call: FrameRef) -> Result<Vec<Row>> {
        let (edition, in_focus) = (stop.edition(), stop.in_focus(call).await);
        let rows = view::scope(stop, call, ScopeKind::Locals).node.rows(viewer, 0..0).await?;
        if let (Ok(call), false) = (in_focus, stop.over.is_cancelled() || stop.edition() != edition) {
            let mut present = self.present(stop);
            present.is_being_read = false;
            present.calls.entry(call).or_default().set_locals(&rows);
        }
        Ok(rows)
    }

    pub fn is_being_read(&self, stop: &Rc<Stop>) -> bool {
        self.present(stop).is_being_read
    }

    /// Forgets what the editor has read, which may be in hex.
    pub fn forget_values(&self) {
        self.present.borrow_mut().calls.clear();
    }

    /// A thread at the present stop, with whatever has been read of it.
    pub async fn capture(&self, stop: &Rc<Stop>, thread: ThreadKey) -> Result<Moment> {
        let mut calls = self.present(stop).calls.clone();
        calls.retain(|call, _| call.thread == thread);
        let mut moment = Moment::of(stop, thread, calls).await?;
        self.tape.borrow().share_values(&mut moment);
        Ok(moment)
    }

    /// Call when the thread has left that stop.
    pub fn keep(&self, moment: Rc<Moment>) {
        self.tape.borrow_mut().push(moment);
    }

    pub fn set_finished(&self, stop: &Rc<Stop>, finished: Option<Finished>) {
        self.present(stop).finished = finished;
    }

    /// The statement at whose end a frame is to be shown.
    pub fn finished(&self, stop: &Rc<Stop>, call: FrameRef) -> Option<Location> {
        let present = self.present(stop);
        let finished = present.finished.as_ref()?;
        ((call.thread, call.index) == (finished.thread, 0) && finished.lanes.contains(&call.lane))
            .then(|| finished.location.clone())
    }

    /// `None` while the user is in the present.
    pub fn past(&self, stop: &Rc<Stop>) -> Option<Past> {
        let (at, lane) = self.present(stop).cursor?;
        self.tape.borrow().past(at, lane)
    }

    /// Moves through a thread's stops. Past the newest comes the present, and the oldest is as far as it goes.
    pub async fn travel(&self, stop: &Rc<Stop>, thread: ThreadKey, direction: Direction) -> Result<()> {
        let cursor = self.present(stop).cursor;
        let next = match cursor {
            Some((at, lane)) => self.tape.borrow().next(at, direction).map(|at| (at, lane)),
            None => {
                let thread = self.recorded_thread(stop, thread).await?;
                let lane = stop.focused_lane(thread).await.ok();
                let tape = self.tape.borrow();
                tape.entry(thread, direction).map(|(at, own_lane)| (at, lane.unwrap_or(own_lane)))
            }
        };
        self.present(stop).cursor = next;
        Ok(())
    }

    /// A wave that has ended cannot be selected, so any thread stands for it.
    async fn recorded_thread(&self, stop: &Stop, thread: ThreadKey) -> Result<ThreadKey> {
        if self.tape.borrow().entry(thread, Direction::Back).is_some() {
            return Ok(thread);
        }
        let last = self.tape.borrow().last_thread();
        match last {
            Some(last @ ThreadKey::Wave(key)) if stop.wave(key).await.is_err() => Ok(last),
            _ => fail!(
                "Nothing has been recorded for this {}. Steps and `until` are recorded, and Continue clears them.",
                if thread.wave().is_some() { stop.debugger.words().wave } else { "thread" }
            ),
        }
    }

    /// Looks at another lane of the recorded stop.
    pub fn focus_lane(&self, stop: &Rc<Stop>, lane: u32) {
        if let Some(cursor) = &mut self.present(stop).cursor {
            cursor.1 = lane;
        }
    }
}

struct Locals {
    recording: Rc<Recording>,
    stop: Weak<Stop>,
    call: FrameRef,
}

#[async_trait(?Send)]
impl Node for Locals {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let stop = self.stop.upgrade().filter(|stop| !stop.over.is_cancelled()).ok_or(crate::Error::Cancelled)?;
        self.recording.present(&stop).is_being_read = true;
        self.recording.read_and_keep(&stop, viewer, self.call).await
    }
}
