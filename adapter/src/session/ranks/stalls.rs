//! Steps one rank while the others stay, and lets those go on if it seems to wait for them.

use super::{Errand, Ranks, is_fault, location};
use crate::Result;
use crate::debugger::Step;
use crate::launch::mpi::describe_ranks;
use crate::model::{Location, StopReason, ThreadKey};
use crate::session::Session;
use crate::session::handles::TargetIndex;
use crate::stop::Stop;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// After this long, a step is taken to be waiting for other ranks. A GPU's steps are slower.
const HOST_STALL: Duration = Duration::from_secs(1);
const WAVE_STALL: Duration = Duration::from_secs(5);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Stepper {
    pub index: TargetIndex,
    step: Step,
    from: Option<Location>,
    is_wave: bool,
    has_released_others: bool,
}

impl Session {
    pub(in crate::session) async fn step_rank(
        &self,
        ranks: &Ranks,
        index: TargetIndex,
        thread: ThreadKey,
        step: Step,
    ) -> Result<()> {
        let stop = self.hold(ranks, index).await?;
        let from = location(&stop, thread).await;
        self.target(index)?.step(thread, step).await?;
        ranks.errands.borrow_mut().remove(&index);
        ranks.stalled_since.take();
        ranks.stepper.replace(Some(Stepper {
            index,
            step,
            from,
            is_wave: thread.wave().is_some(),
            has_released_others: false,
        }));
        Ok(())
    }

    pub(in crate::session) async fn keep_ranks_going(&self, ranks: &Ranks) -> ! {
        loop {
            sleep(LOOK_INTERVAL).await;
            let _turn = self.turn.lock().await;
            let stepper =
                ranks.stepper.borrow_mut().take_if(|stepper| !self.is_running(stepper.index)).map(|ended| ended.index);
            let stopped = self.stopped_ranks();
            let is_entering = ranks.seen.borrow().is_empty()
                && stopped.iter().any(|(_, stop)| matches!(stop.info.reason, StopReason::Entry));
            if self.shown_target().is_some() || stopped.is_empty() || (is_entering && self.is_any_running()) {
                ranks.stalled_since.take();
                continue;
            }
            let own = stopped.iter().find(|(index, _)| Some(*index) == stepper).cloned();
            let shown = match own {
                None if self.is_any_running() => self.end_stall(ranks, stopped).await,
                own => own.or(self.news(ranks)).or(stopped.first().cloned()),
            };
            if let Some((index, stop)) = shown {
                self.present(ranks, index, &stop)
                    .await
                    .into_iter()
                    .for_each(|(name, body)| self.peer.event(name, body));
            }
        }
    }

    /// Once the wait has been long, lets the stopped ranks go on, or returns the one to show instead.
    async fn end_stall(&self, ranks: &Ranks, stopped: Vec<(TargetIndex, Rc<Stop>)>) -> Option<(TargetIndex, Rc<Stop>)> {
        let (stepper, since) = (ranks.stepper.borrow().clone(), ranks.stalled_since.get().unwrap_or(Instant::now()));
        let patience = if stepper.as_ref().is_some_and(|stepper| stepper.is_wave) { WAVE_STALL } else { HOST_STALL };
        ranks.stalled_since.set(Some(since).filter(|since| since.elapsed() < patience));
        if ranks.stalled_since.get().is_some() {
            return None;
        }
        let stepper = stepper.filter(|stepper| !stepper.has_released_others);
        if let Some(news) = self.news(ranks).filter(|(_, stop)| stepper.is_none() || is_fault(stop)) {
            return Some(news);
        }
        let mut released = Vec::new();
        // To resume a rank that has faulted would kill it.
        for (index, stop) in stopped.into_iter().filter(|(_, stop)| !is_fault(stop)) {
            let (target, here) = (self.target(index).ok()?, location(&stop, stop.focus()).await);
            let result = match stepper.as_ref().filter(|stepper| here.is_some() && stepper.from == here) {
                Some(stepper) => {
                    ranks.errands.borrow_mut().insert(index, Errand::SteppingAlong);
                    target.step(stop.focus(), stepper.step).await
                }
                None => target.resume().await,
            };
            self.handles.borrow_mut().forget_stop(index);
            released.extend(self.rank_of(index).filter(|_| result.is_ok()));
        }
        ranks.stepper.borrow_mut().iter_mut().for_each(|stepper| stepper.has_released_others = true);
        if let Some(stepper) = stepper.filter(|_| !released.is_empty()) {
            let rank = self.rank_of(stepper.index).unwrap_or_default();
            self.say(&format!(
                "The step of rank {rank} may be waiting for {}, now moving too.",
                describe_ranks(&released)
            ));
        }
        None
    }
}
