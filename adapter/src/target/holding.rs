//! Holds the other waves while one steps, and lets them go if it waits for them.

use super::{Run, Target};
use crate::model::Location;
use crate::vendor::barriers;
use std::rc::Rc;
use std::time::Duration;

/// How long a wave may step alone before it is taken to be waiting for another.
const SOLO_STEP_TIMEOUT: Duration = Duration::from_secs(2);

impl Target {
    /// Holds the other waves for a step that starts at `line`.
    pub(super) fn hold_others(self: &Rc<Self>, run: &Rc<Run>, line: &Location) {
        // This only spares the wait: a barrier in a callee is found by the clock.
        if self.debugger.sources.line(line).is_some_and(|text| barriers::may_wait(&text)) {
            return;
        }
        self.debugger.hold_waves();
        run.holds_others.set(true);
        let (target, step) = (self.clone(), run.clone());
        run.spawn(async move {
            loop {
                tokio::time::sleep(SOLO_STEP_TIMEOUT).await;
                if !step.holds_others.get() {
                    return;
                }
                // Between two legs of the step there is nothing to interrupt.
                if !target.debugger.has_reported_stop() {
                    let _ = target.interrupt_quietly(&step).await;
                }
            }
        });
    }

    pub(super) fn release_others(&self, run: &Run) {
        if run.holds_others.take() {
            self.debugger.release_waves();
        }
    }
}
