//! A run of steps that the user sees as one. Between them the target counts as running, for all but the walker.

use super::{Notification, State, Target};
use crate::Result;
use crate::debugger::Step;
use crate::model::{StopInfo, ThreadKey};
use crate::stop::Stop;
use std::rc::Rc;

impl Target {
    /// Hides the present stop, and all until [`end_walk`](Self::end_walk). Steps go wherever any lanes run next.
    pub fn begin_walk(&self) {
        self.is_walking.set(true);
        self.debugger.step_whole_waves(true);
    }

    pub async fn walk(self: &Rc<Self>, stop: &Rc<Stop>, thread: ThreadKey, step: Step) -> Result<()> {
        if stop.over.is_cancelled() {
            fail!("The program has been resumed by another command");
        }
        self.step_from(stop, thread, step).await
    }

    /// Waits for the end of a step. `None` if the program has ended.
    pub async fn hidden_stop(&self) -> Option<Rc<Stop>> {
        let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Running(_))).await;
        if let State::Stopped(stop) = self.state() { Some(stop) } else { None }
    }

    /// Shows the stop that the walk has come to, or `instead` at the same place.
    pub async fn end_walk(&self, instead: Option<StopInfo>) {
        if let Some(info) = instead {
            self.report_stop(self.new_stop(info), None).await;
        }
        self.debugger.step_whole_waves(false);
        self.is_walking.set(false);
        // Wakes those who wait while it runs.
        self.state.send_modify(|_| {});
        if let State::Stopped(stop) = self.state() {
            self.notify(Notification::Stopped(stop));
        }
    }
}
