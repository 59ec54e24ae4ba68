//! Each target's recording, and when a stop goes into it.

use super::{Engine, StopReport, TargetId};
use crate::Result;
use crate::model::{StopReason, ThreadKey};
use crate::recording::{Moment, Recording};
use crate::stop::Stop;
use crate::target::Target;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

/// An editor that shows the locals has asked for them by then.
const READ_AHEAD_DELAY: Duration = Duration::from_millis(600);

/// Each with the target and the number of free runs that it was begun at.
#[derive(Default)]
pub(super) struct Recordings(HashMap<TargetId, (Weak<Target>, u64, Rc<Recording>)>);

impl Engine {
    /// It begins anew after a free run, as the stops before that are not the steps that led here.
    pub fn recording(&self, id: TargetId) -> Result<Rc<Recording>> {
        let (target, mut all) = (self.targets.get(id)?, self.recordings.borrow_mut());
        let (whose, free_runs, recording) = all.0.entry(id).or_default();
        if (whose.as_ptr(), *free_runs) != (Rc::as_ptr(&target), target.free_runs()) {
            (*whose, *free_runs, *recording) = (Rc::downgrade(&target), target.free_runs(), Rc::default());
        }
        Ok(recording.clone())
    }

    /// The stop that a thread is about to step from. A host's containers can take long, so it has only what was read.
    pub(super) async fn capture(&self, id: TargetId, thread: ThreadKey) -> Result<(Rc<Recording>, Moment)> {
        let (stop, recording) = (self.targets.get(id)?.movable_stop()?, self.recording(id)?);
        // A user who steps before the locals have come is not made to wait for them.
        if thread.wave().is_some() && !recording.is_being_read(&stop) {
            recording.read_locals(&stop, thread).await?;
        }
        let moment = recording.capture(&stop, thread).await?;
        Ok((recording, moment))
    }

    /// Reads a stepped wave's locals while the user thinks, if the editor does not, so that the next step need not.
    pub fn read_ahead(&self, id: TargetId, stop: &Rc<Stop>) {
        let (Ok(recording), StopReason::Step, Some(_)) = (self.recording(id), &stop.info.reason, &stop.info.wave)
        else {
            return;
        };
        let stop = stop.clone();
        tokio::task::spawn_local(stop.over.clone().run_until_cancelled_owned(async move {
            tokio::time::sleep(READ_AHEAD_DELAY).await;
            let _ = stop.while_current(recording.read_locals(&stop, stop.info.thread)).await;
        }));
    }

    /// After `until`, a thread is shown at the end of a statement. Its first step is to the line that it is really at.
    pub async fn leave_finished_statement(&self, id: TargetId, thread: ThreadKey) -> bool {
        let (Ok(stop), Ok(recording)) = (self.targets.stop(id), self.recording(id)) else { return false };
        let is_there = stop.top_call(thread).await.is_ok_and(|call| recording.finished(&stop, call).is_some());
        if is_there {
            recording.set_finished(&stop, None);
        }
        is_there
    }

    /// The stop that a target is really at, for a user who comes back to it.
    pub async fn present(&self, id: TargetId) -> Result<StopReport> {
        Ok(self.reporter.show(id, &self.targets.stop(id)?).await)
    }
}
