//! A condition goes to the debugger with a *gate*, a variable that makes it report a hit whether or not that holds.
//!
//! Unlike the condition, the gate can be changed while the program runs. It is open for the first hit in any code of a
//! GPU program, so that the lane reader can tell whether the debugger may be believed. It opens again now and then, to
//! see how far the program has come, and for a pause.

use super::Condition;
use crate::debugger::{self, BreakpointSpec, Debugger};
use crate::model::expression::may_have_effects;
use crate::model::{BreakpointId, Language};
use crate::target::{Breakpoint, Target};

pub struct Gate {
    variable: String,
    pub wants_next_hit: bool,
    /// As the debugger has it.
    is_open: bool,
    /// The debugger has no condition at all, as its hits come in [batches](super::batch).
    pub is_lifted: bool,
}

impl Gate {
    /// What assigns or calls has none, as the debugger alone evaluates it exactly once. A gdbserver tests a host's
    /// condition itself, which it could not with one.
    pub fn of(breakpoint: &Breakpoint, debugger: &Debugger) -> Option<Self> {
        let (has_gpu, variable) = (debugger.gpu().is_ok(), format!("$gpusan_gate_{}", breakpoint.id));
        let is_repeatable = match breakpoint.condition.as_ref()? {
            Condition::Internal(_) => false,
            Condition::Filter(_) => true,
            Condition::Expression(text) => !may_have_effects(text),
        };
        let is_in_known_language =
            matches!(&breakpoint.spec, BreakpointSpec::Line { file, .. } if Language::of_file(file).is_some());
        (is_repeatable && breakpoint.spec.is_code() && (has_gpu || is_in_known_language && !debugger.has_server()))
            .then_some(Self { variable, wants_next_hit: has_gpu, is_open: false, is_lifted: false })
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// A function's language is not known beforehand, and C, Fortran and Rust have no "or" in common.
    pub fn around(&self, test: &str) -> Option<String> {
        (!self.is_lifted).then(|| format!("(({test}) == 0) <= {}", self.variable))
    }
}

impl Target {
    /// Tells the debugger of a gate that is new, or that is no longer as it should be.
    pub(in crate::target) fn move_gate(&self, gate: &mut Gate, is_new: bool) {
        let is_open = gate.wants_next_hit && !self.testing.are_gates_closed.get();
        if std::mem::replace(&mut gate.is_open, is_open) != is_open || is_new {
            self.debugger.set_flag(&gate.variable, is_open);
        }
    }

    /// Changes a breakpoint's gate, or with `None` that of each.
    fn change_gates(&self, id: Option<BreakpointId>, change: impl Fn(&mut Gate)) {
        let mut all = self.breakpoints.borrow_mut();
        let chosen = all.values_mut().filter(|bound| id.is_none_or(|id| id == bound.wanted.id));
        for gate in chosen.filter_map(|bound| bound.gate.as_mut()) {
            change(gate);
            self.move_gate(gate, false);
        }
    }

    /// Has the debugger report a breakpoint's next hit, or with `None` that of each.
    pub(in crate::target) fn want_next_hit(&self, id: Option<BreakpointId>) {
        self.change_gates(id, |gate| gate.wants_next_hit = true);
    }

    /// After a hit that the adapter has tested, decides who tests the next.
    pub(in crate::target) fn settle_gate(&self, id: BreakpointId, is_of_wave: bool, wants_next_hit: bool) {
        let is_lifted = is_of_wave && self.reports_hits_together();
        self.change_gates(Some(id), |gate| (gate.is_lifted, gate.wants_next_hit) = (is_lifted, wants_next_hit));
        self.update_conditions();
    }

    /// A debugger with batches would move the focus to whichever wave it tests first.
    pub(in crate::target) fn lift_open_gates(&self) {
        if self.reports_hits_together() {
            self.change_gates(None, |gate| gate.is_lifted |= gate.is_open);
            self.update_conditions();
        }
    }

    pub(in crate::target) fn hold_gates_closed(&self, are_closed: bool) {
        self.testing.are_gates_closed.set(are_closed);
        self.change_gates(None, |_| ());
    }

    /// Runs a command of the user's, which a hit that is declined would end.
    pub(in crate::target) async fn with_gates_closed<T>(&self, line: &str, command: impl Future<Output = T>) -> T {
        if self.is_running() || debugger::only_continues(line) {
            return command.await;
        }
        let generation = self.debugger.generation();
        self.hold_gates_closed(true);
        let outcome = command.await;
        if self.debugger.generation() == generation {
            self.hold_gates_closed(false);
        }
        outcome
    }
}
