//! Starting, resuming and pausing.

use super::{Motion, Notification, State, Target};
use crate::Result;
use crate::debugger::{Outcome, RawStop};
use crate::stop::{FrameRef, Stop};

use std::rc::Rc;
use std::time::Duration;
use tokio::sync::oneshot;

const INTERRUPT_PATIENCE: Duration = Duration::from_secs(10);

impl Target {
    pub async fn run(&self, stop_at_entry: bool) -> Result<()> {
        if stop_at_entry {
            self.entry_breakpoint.set(Some(self.debugger.break_on_main().await?));
        }
        self.watch_compilers(true).await?;
        self.enter(State::Running(Motion::Free(None)));
        self.debugger.run().await
    }

    /// Shows the moment at which a dump was written.
    pub async fn show_dump(self: &Rc<Self>, record: RawStop) -> Result<()> {
        self.is_dump.set(true);
        let info = self.debugger.stop_info(&record).await?;
        self.publish(self.new_stop(info), None).await;
        Ok(())
    }

    pub async fn resume(self: &Rc<Self>) -> Result<()> {
        let stop = self.movable_stop()?;
        let focus = stop.focus_context().await?;
        self.set_going(&stop, Motion::Free(Some(focus)), self.debugger.resume(Some(focus))).await
    }

    pub async fn pause(&self) -> Result<()> {
        let State::Running(motion) = self.state() else { return self.stop().map(drop) };
        self.user_wants_pause.set(true);
        self.debugger.interrupt(matches!(motion, Motion::Typed)).await
    }

    /// Runs a command that the user typed for the debugger. It may resume the program or change anything.
    pub async fn run_typed(&self, call: Option<FrameRef>, line: &str) -> Result<Outcome> {
        self.relays_console.set(true);
        self.note_typed(line);
        let stop = self.stop().ok();
        let context = match (&stop, call) {
            (Some(stop), Some(call)) => Some(stop.context_or_caller(call).await?),
            _ => None,
        };
        let outcome = self.debugger.run_typed(context, line).await;
        match (&outcome, stop) {
            // A stop that came meanwhile has been dealt with already.
            (Ok(Outcome { resumed: true, .. }), Some(stop)) if !stop.over.is_cancelled() => self.resumed_unasked(),
            (_, Some(stop)) => stop.forget_values(),
            (_, None) => {}
        }
        outcome
    }

    pub(super) fn resumed_unasked(&self) {
        self.enter(State::Running(Motion::Typed));
        self.notify(Notification::Continued);
    }

    pub(super) fn movable_stop(&self) -> Result<Rc<Stop>> {
        if self.is_dump.get() {
            fail!("This is a core dump: it can be inspected, but it cannot run");
        }
        self.stop()
    }

    /// Leaves `stop`. If the debugger refuses, the program is at the same place, but in a new stop.
    pub(super) async fn set_going(
        &self,
        stop: &Stop,
        motion: Motion,
        command: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        self.enter(State::Running(motion));
        let result = command.await;
        if result.is_err() && matches!(self.state(), State::Running(_)) {
            self.publish(self.new_stop(stop.info.clone()), None).await;
        }
        result
    }

    /// Does `work` at a moment when the debugger can take it. The editor sees no stop.
    pub(super) async fn while_halted<T>(self: &Rc<Self>, work: impl Future<Output = T>) -> Result<T> {
        let State::Running(motion) = self.state() else { return Ok(work.await) };
        if self.debugger.edits_breakpoints_live() {
            return Ok(work.await);
        }
        let (sender, stopped) = oneshot::channel();
        self.interceptor.replace(Some(sender));
        self.interrupt_quietly(&motion).await;
        let record = tokio::time::timeout(INTERRUPT_PATIENCE, stopped).await;
        self.interceptor.take();
        let record = record.map_err(|_| error!("The program did not pause for this change"))?;
        let result = work.await;
        // Without a record, the program has ended or come to a stop of its own.
        if let Ok(record) = record {
            self.conclude(record).await;
        }
        Ok(result)
    }

    pub(super) async fn interrupt_quietly(&self, motion: &Motion) {
        self.own_interrupt_pending.set(true);
        let _ = self.debugger.interrupt(matches!(motion, Motion::Typed)).await;
    }
}
