//! Continue, step and pause.

use super::{Answer, Session};
use crate::Result;
use crate::debugger::Step;
use dap::requests::NextArguments;
use serde_json::json;

impl Session {
    pub(super) async fn resume(&self) -> Result<Answer> {
        self.target(self.current_target())?.stop()?;
        for (index, target) in self.all_targets().into_iter().filter(|(_, target)| target.stop().is_ok()) {
            target.resume().await?;
            self.handles.borrow_mut().forget_stop(index);
        }
        self.shown_thread.take();
        Ok(json!({"allThreadsContinued": true}).into())
    }

    pub(super) async fn step(&self, command: &str, arguments: NextArguments) -> Result<Answer> {
        let (index, thread) = self.handles.borrow().thread(arguments.thread_id)?;
        let step = match command {
            "stepIn" => Step::Into,
            "stepOut" => Step::Out,
            _ => Step::Over,
        };
        self.target(index)?.step(thread, step).await?;
        self.handles.borrow_mut().forget_stop(index);
        self.shown_thread.take();
        Ok(Answer::default())
    }

    pub(super) async fn pause(&self) -> Result<Answer> {
        self.target(0)?;
        for (_, target) in self.all_targets().into_iter().filter(|(_, target)| !target.has_ended()) {
            target.pause().await?;
        }
        Ok(Answer::default())
    }
}
