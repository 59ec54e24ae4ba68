//! Which rank's stop the user sees, and which ranks run.
//!
//! An editor knows one stop at a time, and Neovim resumes a second by itself. So one rank is shown, and the others run
//! on until they stop or are looked at. While no stop is shown, no rank stays stopped for long, since the others may be
//! waiting for it.

pub(super) mod console;
mod stalls;

use super::{Event, Parts, StopReport, TargetId};
use crate::Result;
use crate::diagnose::fault;
use crate::model::{Location, StopReason, ThreadKey};
use crate::stop::Stop;
use futures_util::future::join_all;
use stalls::RankStep;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::time::{Instant, timeout};

const HOLD_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct Ranks {
    parts: Parts,
    /// Each rank's last stop that the user has seen.
    seen: RefCell<HashMap<TargetId, Weak<Stop>>>,
    /// The ranks whose next stop is the adapter's doing.
    internal_actions: RefCell<HashMap<TargetId, InternalAction>>,
    /// The user's step, while it is under way.
    step: RefCell<Option<RankStep>>,
    /// When the ranks that are stopped unseen will be taken to hold up the others.
    stall_deadline: Cell<Option<Instant>>,
}

#[derive(Clone, Copy, PartialEq)]
enum InternalAction {
    Halting,
    SteppingAlong,
}

impl Ranks {
    pub fn new(parts: Parts) -> Self {
        Self {
            parts,
            seen: RefCell::default(),
            internal_actions: RefCell::default(),
            step: RefCell::default(),
            stall_deadline: Cell::default(),
        }
    }

    pub fn mark_seen(&self, id: TargetId, stop: &Rc<Stop>) {
        self.seen.borrow_mut().insert(id, Rc::downgrade(stop));
    }

    fn has_seen(&self, id: TargetId, stop: &Rc<Stop>) -> bool {
        self.seen.borrow().get(&id).is_some_and(|seen| seen.as_ptr() == Rc::as_ptr(stop))
    }

    /// Whether a stop is a hit or a fault that the user has yet to see.
    fn is_unseen_event(&self, id: TargetId, stop: &Rc<Stop>) -> bool {
        let is_hit = matches!(stop.info.reason, StopReason::Breakpoint { .. })
            && stop.breakpoint.is_none_or(|id| self.parts.breakpoints.has(id));
        (is_hit || is_fault(stop)) && !self.has_seen(id, stop)
    }

    /// A stop that the user has yet to see, a fault before any other.
    fn next_unseen(&self) -> Option<(TargetId, Rc<Stop>)> {
        let unseen = self.parts.targets.stopped().into_iter().filter(|(id, stop)| self.is_unseen_event(*id, stop));
        unseen.min_by_key(|(_, stop)| !is_fault(stop))
    }

    /// Whether a stop that has just come is to be shown. If not, a message may tell of it.
    pub async fn admit_stop(&self, id: TargetId, stop: &Rc<Stop>) -> bool {
        let Parts { outlet, targets, .. } = &self.parts;
        let is_internal = self.internal_actions.borrow_mut().remove(&id).is_some();
        if stop.over.is_cancelled() || self.has_seen(id, stop) {
            return false;
        }
        let is_event = self.is_unseen_event(id, stop);
        let is_behind_step = self.step.borrow().as_ref().is_some_and(|step| step.target != id);
        let is_kept_back = targets.shown().is_some_and(|shown| shown != id)
            || (is_internal && !is_event)
            || (is_behind_step && !is_fault(stop))
            || (matches!(stop.info.reason, StopReason::Entry) && targets.is_any_running());
        if !is_kept_back {
            self.step.take();
            self.mark_seen(id, stop);
            return true;
        }
        if is_event {
            let rank = targets.rank(id).unwrap_or_default();
            let what = match &stop.info.reason {
                StopReason::Fault(fault) => {
                    format!(": {}", fault::explain(stop, fault).await.trim_end_matches('.'))
                }
                _ => location(stop, stop.info.thread).await.map(|at| format!(" at {at}")).unwrap_or_default(),
            };
            outlet.say(&format!("Rank {rank} has stopped too{what}. `rank {rank}` goes there."));
            if stop.info.wave.is_some() && targets.shown().is_some() {
                outlet.emit(Event::ThreadsChanged);
            }
        }
        false
    }

    /// Shows a stop that was kept back.
    async fn show(&self, id: TargetId, stop: &Rc<Stop>) -> StopReport {
        self.step.take();
        self.mark_seen(id, stop);
        self.parts.reporter.show(id, stop).await
    }

    /// Stops a rank, unseen by the user.
    pub async fn hold(&self, id: TargetId) -> Result<Rc<Stop>> {
        let (target, halting) = (self.parts.targets.get(id)?, InternalAction::Halting);
        let halt = async {
            if target.is_running() && self.internal_actions.borrow_mut().insert(id, halting) != Some(halting) {
                target.pause().await?;
            }
            timeout(HOLD_TIMEOUT, target.wait_while_running()).await.map_err(|_| error!("It does not pause"))
        };
        if let Err(cause) = halt.await {
            self.internal_actions.borrow_mut().remove(&id);
            return Err(cause);
        }
        target.stop()
    }

    /// The user has been told that all threads are stopped. For a rank that runs on, this makes it so.
    pub async fn look_at(&self, id: TargetId) {
        // A fault counts as seen only once it has been explained.
        if self.parts.targets.shown().is_some()
            && let Ok(stop) = self.hold(id).await
            && !is_fault(&stop)
        {
            self.mark_seen(id, &stop);
        }
    }

    /// Stops all ranks, and shows one unless one is shown already.
    pub async fn pause(&self, preferred: Option<TargetId>) -> Result<Option<StopReport>> {
        let targets = &self.parts.targets;
        let preferred = self.step.borrow().as_ref().map(|step| step.target).or(preferred);
        let held = join_all(targets.all().into_iter().map(|(id, _)| self.hold(id))).await;
        if targets.shown().is_some() {
            return Ok(None);
        }
        let telling =
            targets.stopped().into_iter().min_by_key(|(id, stop)| (stop.info.wave.is_none(), Some(*id) != preferred));
        match self.next_unseen().or(telling) {
            Some((id, stop)) => Ok(Some(self.show(id, &stop).await)),
            None => held.into_iter().try_for_each(|stop| stop.map(drop)).map(|()| None),
        }
    }

    /// Comes before a resume. Shows the next stop that the user has not seen, which then takes the place of that.
    pub async fn show_next_unseen(&self) -> Option<StopReport> {
        self.step.take();
        self.stall_deadline.take();
        let (id, stop) = self.next_unseen()?;
        Some(self.show(id, &stop).await)
    }
}

fn is_fault(stop: &Stop) -> bool {
    matches!(stop.info.reason, StopReason::Fault(_))
}

async fn location(stop: &Stop, thread: ThreadKey) -> Option<Location> {
    Some(stop.frame(stop.top_call(thread).await.ok()?).await.ok()?.location)
}
