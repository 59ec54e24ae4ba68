//! Which rank's stop the editor sees, and which ranks run.
//!
//! An editor knows one stop at a time, and Neovim resumes a second by itself. So one rank is shown, and the others run
//! on until they stop or are looked at. While the editor takes the job for running, no rank stays stopped for long,
//! since the others may be waiting for it.

mod console;
mod stalls;

use super::handles::TargetIndex;
use super::{Answer, Session};
use crate::Result;
use crate::model::{Location, StopReason, ThreadKey};
use crate::stop::Stop;
use futures_util::future::join_all;
use serde_json::{Value, json};
use stalls::Stepper;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::time::Instant;

const HOLD_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Ranks {
    /// Each rank's last stop that the user has seen.
    seen: RefCell<HashMap<TargetIndex, Weak<Stop>>>,
    /// The ranks whose next stop is the adapter's doing.
    errands: RefCell<HashMap<TargetIndex, Errand>>,
    stepper: RefCell<Option<Stepper>>,
    /// Since when some rank has been stopped while the editor showed no stop.
    stalled_since: Cell<Option<Instant>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Halting,
    SteppingAlong,
}

impl Ranks {
    pub fn mark_seen(&self, index: TargetIndex, stop: &Rc<Stop>) {
        self.seen.borrow_mut().insert(index, Rc::downgrade(stop));
    }

    /// A fault counts as seen only once it has been explained.
    pub fn glance(&self, index: TargetIndex, stop: &Rc<Stop>) {
        if !is_fault(stop) {
            self.mark_seen(index, stop);
        }
    }

    fn has_seen(&self, index: TargetIndex, stop: &Rc<Stop>) -> bool {
        self.seen.borrow().get(&index).is_some_and(|seen| seen.as_ptr() == Rc::as_ptr(stop))
    }
}

fn is_fault(stop: &Stop) -> bool {
    matches!(stop.info.reason, StopReason::Fault(_))
}

async fn location(stop: &Stop, thread: ThreadKey) -> Option<Location> {
    Some(stop.frame(stop.top_call(thread).await.ok()?).await.ok()?.location)
}

impl Session {
    fn stopped_ranks(&self) -> Vec<(TargetIndex, Rc<Stop>)> {
        self.all_targets().into_iter().filter_map(|(index, target)| Some((index, target.stop().ok()?))).collect()
    }

    pub(super) fn is_running(&self, index: TargetIndex) -> bool {
        self.target(index).is_ok_and(|target| target.stop().is_err() && !target.running_threads().is_empty())
    }

    fn is_any_running(&self) -> bool {
        self.all_targets().iter().any(|(index, _)| self.is_running(*index))
    }

    fn is_news(&self, ranks: &Ranks, index: TargetIndex, stop: &Rc<Stop>) -> bool {
        let is_hit = matches!(stop.info.reason, StopReason::Breakpoint { .. })
            && stop.breakpoint.is_none_or(|id| self.breakpoints.borrow().has(id));
        (is_hit || is_fault(stop)) && !ranks.has_seen(index, stop)
    }

    /// A stop that the user has yet to see, a fault before any other.
    fn news(&self, ranks: &Ranks) -> Option<(TargetIndex, Rc<Stop>)> {
        let unseen = self.stopped_ranks().into_iter().filter(|(index, stop)| self.is_news(ranks, *index, stop));
        unseen.min_by_key(|(_, stop)| !is_fault(stop))
    }

    /// Whether a stop that has just come is for the editor to show. If not, the console may tell of it.
    pub(super) async fn admit_stop(&self, ranks: &Ranks, index: TargetIndex, stop: &Rc<Stop>) -> bool {
        let (is_errand, is_news) =
            (ranks.errands.borrow_mut().remove(&index).is_some(), self.is_news(ranks, index, stop));
        if stop.over.is_cancelled() || ranks.has_seen(index, stop) {
            return false;
        }
        let is_behind_step = ranks.stepper.borrow().as_ref().is_some_and(|stepper| stepper.index != index);
        let is_kept_back = self.shown_target().is_some_and(|shown| shown != index)
            || (is_errand && !is_news)
            || (is_behind_step && !is_fault(stop))
            || (matches!(stop.info.reason, StopReason::Entry) && self.is_any_running());
        if !is_kept_back {
            ranks.stepper.take();
            ranks.mark_seen(index, stop);
            return true;
        }
        if is_news {
            let rank = self.rank_of(index).unwrap_or_default();
            let what = match &stop.info.reason {
                StopReason::Fault(fault) => {
                    format!(": {}", crate::view::fault::explain(stop, fault).await.trim_end_matches('.'))
                }
                _ => location(stop, stop.info.thread).await.map(|at| format!(" at {at}")).unwrap_or_default(),
            };
            self.say(&format!("Rank {rank} has stopped too{what}. `rank {rank}` goes there."));
        }
        // Its waves are new to the list.
        if is_news
            && stop.info.wave.is_some()
            && self.shown_target().is_some()
            && self.editor.get().supports_invalidated
        {
            self.peer.event("invalidated", json!({"areas": ["threads"]}));
        }
        false
    }

    /// The events that show a stop which was kept back.
    async fn present(&self, ranks: &Ranks, index: TargetIndex, stop: &Rc<Stop>) -> Vec<(&'static str, Value)> {
        ranks.stepper.take();
        ranks.mark_seen(index, stop);
        self.stop_events(self.describe_stop(index, stop).await)
    }

    /// Stops a rank, unseen by the editor.
    pub(super) async fn hold(&self, ranks: &Ranks, index: TargetIndex) -> Result<Rc<Stop>> {
        let (target, deadline) = (self.target(index)?, Instant::now() + HOLD_PATIENCE);
        if self.is_running(index) && ranks.errands.borrow_mut().insert(index, Errand::Halting) != Some(Errand::Halting)
        {
            target.pause().await?;
        }
        if tokio::time::timeout_at(deadline, target.wait_while_running()).await.is_err() {
            ranks.errands.borrow_mut().remove(&index);
            fail!("It does not pause");
        }
        target.stop()
    }

    /// The editor has been told that all threads are stopped. For a rank that runs on, this makes it so.
    pub(super) async fn look_at(&self, index: TargetIndex) {
        if let Some(running) = self.job().filter(|_| self.shown_target().is_some())
            && let Ok(stop) = self.hold(&running.ranks, index).await
        {
            running.ranks.glance(index, &stop);
        }
    }

    pub(super) async fn pause_ranks(&self, ranks: &Ranks, preferred: Option<TargetIndex>) -> Result<Answer> {
        let preferred = ranks.stepper.borrow().as_ref().map(|stepper| stepper.index).or(preferred);
        let held = join_all(self.all_targets().into_iter().map(|(index, _)| self.hold(ranks, index))).await;
        if self.shown_target().is_some() {
            return Ok(Answer::default());
        }
        let stopped = self.stopped_ranks().into_iter();
        match self
            .news(ranks)
            .or(stopped.min_by_key(|(index, stop)| (stop.info.wave.is_none(), Some(*index) != preferred)))
        {
            Some((index, stop)) => Ok(Answer { events: self.present(ranks, index, &stop).await, ..Answer::default() }),
            None => held.into_iter().try_for_each(|stop| stop.map(drop)).map(|()| Answer::default()),
        }
    }

    /// In the place of a `continue`: the events that show the next stop which the user has not seen.
    pub(super) async fn present_news(&self, ranks: &Ranks) -> Option<Vec<(&'static str, Value)>> {
        ranks.stepper.take();
        ranks.stalled_since.take();
        let (index, stop) = self.news(ranks)?;
        let continued = self.continued();
        Some(continued.into_iter().chain(self.present(ranks, index, &stop).await).collect())
    }
}
