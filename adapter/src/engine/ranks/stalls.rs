//! Steps one rank while the others stay, and lets those go on if it seems to wait for them.

use super::{InternalAction, Ranks, is_fault, location};
use crate::Result;
use crate::debugger::Step;
use crate::engine::{StopReport, TargetId};
use crate::launch::mpi::describe_ranks;
use crate::model::{Location, StopReason, ThreadKey};
use crate::stop::Stop;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// After this long, a step is taken to be waiting for other ranks. A GPU's steps are slower.
const HOST_STALL_TIMEOUT: Duration = Duration::from_secs(1);
const WAVE_STALL_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct RankStep {
    pub target: TargetId,
    step: Step,
    from: Option<Location>,
    is_wave: bool,
    has_released_others: bool,
}

impl Ranks {
    pub async fn step(&self, target: TargetId, thread: ThreadKey, step: Step) -> Result<()> {
        let from = location(&*self.hold(target).await?, thread).await;
        self.parts.targets.get(target)?.step(thread, step).await?;
        self.internal_actions.borrow_mut().remove(&target);
        self.stall_deadline.take();
        let is_wave = thread.wave().is_some();
        self.step.replace(Some(RankStep { target, step, from, is_wave, has_released_others: false }));
        Ok(())
    }

    /// Sees to it that the job either runs or has a stop shown. `show` passes such a stop on.
    pub async fn keep_going(&self, show: impl Fn(StopReport)) -> ! {
        loop {
            let changed = self.parts.targets.changed();
            match self.stall_deadline.get() {
                Some(deadline) => drop(timeout_at(deadline, changed).await),
                None => changed.await,
            }
            let _turn = self.parts.outlet.turn().await;
            if let Some((id, stop)) = self.review().await {
                show(self.show(id, &stop).await);
            }
        }
    }

    /// The stop to show, if none is shown and there is nothing more to wait for.
    async fn review(&self) -> Option<(TargetId, Rc<Stop>)> {
        let targets = &self.parts.targets;
        let is_running = |id| targets.get(id).is_ok_and(|target| target.is_running());
        let stepped = self.step.borrow_mut().take_if(|step| !is_running(step.target)).map(|ended| ended.target);
        let stopped = targets.stopped();
        let is_entering = self.seen.borrow().is_empty()
            && stopped.iter().any(|(_, stop)| matches!(stop.info.reason, StopReason::Entry));
        let deadline = self.stall_deadline.take();
        if targets.shown().is_some() || stopped.is_empty() || (is_entering && targets.is_any_running()) {
            return None;
        }
        let own = stopped.iter().find(|(id, _)| Some(*id) == stepped).cloned();
        if own.is_some() || !targets.is_any_running() {
            return own.or(self.next_unseen()).or(stopped.first().cloned());
        }
        let is_wave = self.step.borrow().as_ref().is_some_and(|step| step.is_wave);
        let deadline =
            deadline.unwrap_or(Instant::now() + if is_wave { WAVE_STALL_TIMEOUT } else { HOST_STALL_TIMEOUT });
        if Instant::now() < deadline {
            self.stall_deadline.set(Some(deadline));
            return None;
        }
        self.end_stall(stopped).await
    }

    /// Lets the stopped ranks go on, or returns the one to show instead.
    async fn end_stall(&self, stopped: Vec<(TargetId, Rc<Stop>)>) -> Option<(TargetId, Rc<Stop>)> {
        let targets = &self.parts.targets;
        let waiting = self.step.borrow().clone().filter(|step| !step.has_released_others);
        if let Some(unseen) = self.next_unseen().filter(|(_, stop)| waiting.is_none() || is_fault(stop)) {
            return Some(unseen);
        }
        let mut released = Vec::new();
        // To resume a rank that has faulted would kill it.
        for (id, stop) in stopped.into_iter().filter(|(_, stop)| !is_fault(stop)) {
            let (target, here) = (targets.get(id).ok()?, location(&stop, stop.focus()).await);
            let result = match waiting.as_ref().filter(|waiting| here.is_some() && waiting.from == here) {
                Some(waiting) => {
                    self.internal_actions.borrow_mut().insert(id, InternalAction::SteppingAlong);
                    target.step(stop.focus(), waiting.step).await
                }
                None => target.resume().await,
            };
            released.extend(targets.rank(id).filter(|_| result.is_ok()));
        }
        targets.note_change();
        if let Some(step) = self.step.borrow_mut().as_mut() {
            step.has_released_others = true;
        }
        if let Some(waiting) = waiting.filter(|_| !released.is_empty()) {
            let (rank, others) = (targets.rank(waiting.target).unwrap_or_default(), describe_ranks(&released));
            self.parts.outlet.say(&format!("The step of rank {rank} may be waiting for {others}, now moving too."));
        }
        None
    }
}
