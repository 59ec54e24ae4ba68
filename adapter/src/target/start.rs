//! The ways in which a target begins: running a program, taking over a process, or showing a dump.

use super::{Motion, Run, State, Target};
use crate::Result;
use crate::debugger::RawStop;
use crate::model::{StopInfo, StopReason};
use std::rc::Rc;

impl Target {
    pub async fn run(&self, stop_at_entry: bool) -> Result<()> {
        self.prepare_start(stop_at_entry, true).await?;
        self.enter(State::Running(Run::new(Motion::Free(None))));
        self.debugger.run().await
    }

    /// Lets a process that was attached or connected to go on, or else shows where it is.
    pub async fn take_over(self: &Rc<Self>, stays_stopped: bool, stop_at_entry: bool) -> Result<()> {
        let record = self.debugger.find_stop().await?;
        self.prepare_start(stop_at_entry && !stays_stopped, false).await?;
        if self.has_ended() {
            fail!("The program has ended");
        }
        self.enter(State::Running(Run::new(Motion::Free(None))));
        match record {
            Some(record) if stays_stopped => {
                let info = StopInfo { reason: StopReason::Pause, ..self.debugger.stop_info(&record).await? };
                self.report_stop(self.new_stop(info), None).await;
                Ok(())
            }
            Some(_) => self.debugger.resume(None).await,
            // The user's own commands have set it running, or will.
            None => Ok(()),
        }
    }

    /// Shows the moment at which a dump was written.
    pub async fn show_dump(self: &Rc<Self>, record: RawStop) -> Result<()> {
        self.is_dump.set(true);
        let info = self.debugger.stop_info(&record).await?;
        self.report_stop(self.new_stop(info), None).await;
        Ok(())
    }

    async fn prepare_start(&self, stop_at_entry: bool, starts_program: bool) -> Result<()> {
        if stop_at_entry {
            self.stop_at_entry().await?;
        }
        for hook in self.hooks.all() {
            hook.before_start(self, starts_program).await?;
        }
        self.note_users_settings().await;
        Ok(())
    }
}
