//! Resuming the program, by a request or by the user's own command for the debugger.

use super::{Motion, Notification, Run, State, Target};
use crate::Result;
use crate::debugger::{self, Locking, Outcome};
use crate::stop::{FrameRef, Stop};
use std::rc::Rc;

impl Target {
    pub async fn resume(self: &Rc<Self>) -> Result<()> {
        self.resume_freely(false).await
    }

    /// Continues, with the breakpoints that waves have been stopping at switched off until the next stop.
    pub async fn leave(self: &Rc<Self>) -> Result<()> {
        self.resume_freely(true).await
    }

    async fn resume_freely(self: &Rc<Self>, suspends_wave_breakpoints: bool) -> Result<()> {
        let stop = self.movable_stop()?;
        let focus = stop.focus_context().await?;
        let run = Run::new(Motion::Free(Some(focus)));
        if suspends_wave_breakpoints {
            self.suspend_breakpoints(&run, self.wave_breakpoints.take());
        }
        if let (Some(Locking::Always), Some(key)) = (self.users_locking.get(), focus.thread.wave()) {
            self.stop_when_ended(&run, stop.wave(key).await?);
        }
        self.begin_run(&stop, run.clone(), self.run_on(&stop, run, focus)).await
    }

    /// Runs a command that the user typed for the debugger. It may resume the program or change anything.
    pub async fn run_typed(&self, call: Option<FrameRef>, line: &str) -> Result<Outcome> {
        self.last_typed.replace(Some(line.to_owned()));
        let stop = self.stop().ok();
        let context = match (&stop, call) {
            (Some(stop), Some(call)) => Some(stop.context_or_caller(call).await?),
            _ => None,
        };
        let outcome = self.with_gates_closed(line, self.debugger.run_typed(context, line)).await;
        match (&outcome, stop) {
            // A stop that came meanwhile has been dealt with already.
            (Ok(Outcome { resumed: true, .. }), Some(stop)) if !stop.over.is_cancelled() => self.resumed_unasked(),
            (_, Some(stop)) => stop.forget_values(),
            (_, None) => {}
        }
        if matches!(outcome, Ok(Outcome { resumed: false, .. })) {
            self.note_users_settings().await;
        }
        outcome
    }

    /// Call after the user's own commands, as the debugger may not answer when these matter.
    pub(super) async fn note_users_settings(&self) {
        self.note_signal_handling().await;
        if self.debugger.can_hold_waves() && !self.is_running() {
            self.users_locking.set(self.debugger.locking().await);
        }
    }

    pub(super) fn resumed_unasked(&self) {
        self.enter(State::Running(self.typed_run()));
        self.notify(Notification::Continued);
    }

    /// The run that the user's last command for the debugger has caused.
    pub(super) fn typed_run(&self) -> Rc<Run> {
        let only_continues = self.last_typed.borrow().as_deref().is_some_and(debugger::only_continues);
        Run::new(Motion::Command { only_continues })
    }

    pub fn movable_stop(&self) -> Result<Rc<Stop>> {
        if self.is_dump.get() {
            fail!("This is a core dump: it can be inspected, but it cannot run");
        }
        self.stop()
    }

    /// Leaves `stop`. If the debugger refuses `command`, the program is at the same place, but in a new stop.
    pub(super) async fn begin_run(
        &self,
        stop: &Stop,
        run: Rc<Run>,
        command: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        self.enter(State::Running(run));
        let result = command.await;
        if result.is_err() && self.current_run().is_some() {
            self.report_stop(self.new_stop(stop.info.clone()), None).await;
        }
        result
    }
}
