//! Continue, step and pause. Each needs the turn, and the stop that follows comes as an event.

use super::{Engine, StopReport, TargetId};
use crate::Result;
use crate::debugger::Step;
use crate::model::ThreadKey;

impl Engine {
    /// Resumes every target. In a job, a stop that the user has yet to see is returned instead, and nothing runs.
    pub async fn resume(&self) -> Result<Option<StopReport>> {
        self.targets.stop(self.targets.current())?;
        if let Some(job) = self.lifecycle.job()
            && let Some(report) = job.ranks.show_next_unseen().await
        {
            return Ok(Some(report));
        }
        for (_, target) in self.targets.all().into_iter().filter(|(_, target)| target.stop().is_ok()) {
            target.resume().await?;
        }
        self.targets.show(None);
        Ok(None)
    }

    /// `records`: the front can step back, so the stop that is left is kept.
    pub async fn step(&self, target: TargetId, thread: ThreadKey, step: Step, records: bool) -> Result<()> {
        let left = if records { Box::pin(self.capture(target, thread)).await.ok() } else { None };
        match self.lifecycle.job() {
            Some(job) => job.ranks.step(target, thread, step).await?,
            None => self.targets.get(target)?.step(thread, step).await?,
        }
        if let Some((recording, moment)) = left {
            recording.keep(moment.into());
        }
        self.targets.show(None);
        Ok(())
    }

    /// Pauses every target. In a job this waits for all ranks, and returns the stop to show: if it can, `preferred`'s.
    pub async fn pause(&self, preferred: Option<TargetId>) -> Result<Option<StopReport>> {
        let first = self.targets.get(TargetId::default())?;
        match self.lifecycle.job() {
            _ if self.cancel_walks() => Ok(None),
            Some(job) => job.ranks.pause(preferred).await,
            None if first.has_ended() => Ok(None),
            None => first.pause().await.map(|()| None),
        }
    }
}
