//! Keeps breakpoints out of the way for the length of a run: by a further condition, or by switching them off.

use super::hooks::is_internal;
use super::{Run, Target};
use crate::model::{ThreadKey, Wave};
use std::collections::BTreeSet;

/// A condition that breakpoints have besides their own.
#[derive(Clone)]
pub(super) struct Guard {
    pub condition: String,
    /// It is for the breakpoints of this process only.
    pub process: Option<u32>,
}

impl Target {
    pub(super) fn set_guard(&self, guard: Option<Guard>) {
        self.guard.replace(guard);
        self.update_conditions();
    }

    /// Keeps other waves' hits from stopping the program. Returns false if the debugger sees to that itself.
    pub(super) fn guard_wave(&self, wave: &Wave) -> bool {
        self.lift_open_gates();
        let Some(condition) = self.debugger.gpu().ok().and_then(|gpu| gpu.step_guard(wave)) else { return false };
        let process = ThreadKey::Wave(wave.key).number().and_then(|thread| self.debugger.process_of(thread));
        self.set_guard(Some(Guard { condition, process }));
        true
    }

    /// A guarded breakpoint still traps each wave that passes it. So those that the rest of the grid is likely to
    /// pass are switched off: where waves have stopped, and in the `functions` that the moving wave is in.
    pub(super) fn suspend_crowded_breakpoints(&self, run: &Run, functions: &[String]) {
        let mut numbers = self.wave_breakpoints.borrow().clone();
        for bound in self.breakpoints.borrow().values() {
            if is_internal(bound.wanted.id) || bound.wanted.needs_every_hit() && !bound.has_fixed_condition() {
                numbers.remove(&bound.binding.number);
            } else if bound.has_fixed_condition() || bound.is_in_any(functions) {
                numbers.insert(bound.binding.number);
            }
        }
        self.suspend_breakpoints(run, numbers);
    }

    pub(super) fn suspend_breakpoints(&self, run: &Run, numbers: BTreeSet<u32>) {
        for &number in &numbers {
            self.debugger.enable_breakpoint(number, false);
        }
        run.suspended_breakpoints.borrow_mut().extend(numbers);
    }

    pub(super) fn is_suspended(&self, number: u32) -> bool {
        self.current_run().is_some_and(|run| run.suspended_breakpoints.borrow().contains(&number))
    }

    pub(super) fn restore_breakpoints(&self, run: &Run) {
        for number in run.suspended_breakpoints.take() {
            self.debugger.enable_breakpoint(number, true);
        }
    }

    /// A watch that stopped in a function that it calls would be evaluated again at that stop, without end.
    pub async fn without_breakpoints<T>(&self, work: impl Future<Output = T>) -> T {
        let mut unguarded = self.host_event_numbers();
        unguarded.extend(
            self.breakpoints.borrow().values().filter(|all| all.has_fixed_condition()).map(|one| one.binding.number),
        );
        let enable =
            |is_enabled| unguarded.iter().for_each(|number| self.debugger.enable_breakpoint(*number, is_enabled));
        self.set_guard(Some(Guard { condition: "0".into(), process: None }));
        enable(false);
        let result = work.await;
        enable(true);
        self.set_guard(None);
        result
    }
}
