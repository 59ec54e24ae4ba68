//! Taking over a process that exists already, and parting from it.

use super::{Motion, Notification, State, Target};
use crate::Result;
use crate::model::{StopInfo, StopReason};
use std::rc::Rc;

impl Target {
    /// Lets a process that was attached or connected to go on, or else shows where it is.
    pub async fn take_over(self: &Rc<Self>, stays_stopped: bool, stop_at_entry: bool) -> Result<()> {
        let record = self.debugger.find_stop().await?;
        if stop_at_entry && !stays_stopped {
            self.entry_breakpoint.set(Some(self.debugger.break_on_main().await?));
        }
        self.watch_compilers(false).await?;
        if self.has_ended() {
            fail!("The program has ended");
        }
        self.enter(State::Running(Motion::Free(None)));
        match record {
            Some(record) if stays_stopped => {
                let info = StopInfo { reason: StopReason::Pause, ..self.debugger.stop_info(&record).await? };
                self.publish(self.new_stop(info), None).await;
                Ok(())
            }
            Some(_) => self.debugger.resume(None).await,
            // The user's own commands have set it running, or will.
            None => Ok(()),
        }
    }

    pub(super) fn process_started(&self, pid: Option<u32>) {
        if self.processes.replace(self.processes.get() + 1) == 0 {
            self.jit.borrow_mut().pid = pid;
            self.notify(Notification::Started(pid));
        }
    }

    /// A server that goes away takes its running program along, and no `*stopped` says so.
    pub(super) fn end_if_lost(self: &Rc<Self>) {
        if self.processes.get() == 0 && self.debugger.has_server() && matches!(self.state(), State::Running(_)) {
            let target = self.clone();
            tokio::task::spawn_local(async move {
                if target.debugger.has_process().await == Ok(false) && !target.debugger.has_reported_stop() {
                    target.end();
                }
            });
        }
    }

    /// Stops the program for good, unseen. A gdb that runs it in the foreground or through a server can neither kill
    /// it nor detach from it before that.
    pub async fn halt_to_part(self: &Rc<Self>) {
        if let State::Running(motion) = self.state() {
            let (sender, stopped) = tokio::sync::oneshot::channel();
            self.interceptor.replace(Some(sender));
            self.interrupt_quietly(&motion).await;
            let _ = stopped.await;
        }
        self.enter(State::Ended);
    }
}
