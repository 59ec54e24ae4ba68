//! Holds the other waves while one steps, and lets them go if it waits for them.

use super::{Motion, State, Target};
use crate::model::Location;
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

/// How long a wave may step alone before it is taken to be waiting for another.
const PATIENCE: Duration = Duration::from_secs(2);

static BARRIER: LazyLock<Regex> = regex!(r"(?i)barrier|syncthreads|_over_group|_of_group|group_broadcast|joint_");

/// Only spares the wait: a barrier in a callee is found by the clock.
fn names_a_barrier(line: &str) -> bool {
    BARRIER.is_match(line.split("//").next().unwrap_or(""))
}

impl Target {
    /// For a step that starts at `line`.
    pub(super) fn hold_others(self: &Rc<Self>, line: &Location) {
        if self.debugger.sources.line(line).is_some_and(|text| names_a_barrier(&text)) {
            return;
        }
        self.debugger.hold_waves();
        self.holds_others.set(true);
        self.turns.set(self.turns.get() + 1);
        let (target, turn) = (self.clone(), self.turns.get());
        tokio::task::spawn_local(async move {
            loop {
                tokio::time::sleep(PATIENCE).await;
                let is_same_step = target.turns.get() == turn && target.holds_others.get();
                let (State::Running(motion @ Motion::Step(_)), true) = (target.state(), is_same_step) else { return };
                // Between two legs of the step there is nothing to interrupt.
                if !target.debugger.has_reported_stop() {
                    target.interrupt_quietly(&motion).await;
                }
            }
        });
    }

    pub(super) fn release_others(&self) {
        if self.holds_others.take() {
            self.debugger.release_waves();
        }
    }
}
