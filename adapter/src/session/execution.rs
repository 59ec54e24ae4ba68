//! Continue, step, goto and pause.

use super::{Answer, Session};
use crate::Result;
use crate::debugger::Step;
use dap::requests::{GotoArguments, GotoTargetsArguments, NextArguments};
use dap::types::SteppingGranularity;
use serde_json::json;

impl Session {
    pub(super) async fn resume(&self) -> Result<Answer> {
        self.target(self.current_target())?.stop()?;
        let body = json!({"allThreadsContinued": true});
        if let Some(running) = self.job()
            && let Some(events) = self.present_news(&running.ranks).await
        {
            return Ok(Answer { body, events });
        }
        for (index, target) in self.all_targets().into_iter().filter(|(_, target)| target.stop().is_ok()) {
            target.resume().await?;
            self.handles.borrow_mut().forget_stop(index);
        }
        self.shown_thread.take();
        Ok(body.into())
    }

    pub(super) async fn step(&self, command: &str, arguments: NextArguments) -> Result<Answer> {
        let (index, thread) = self.handles.borrow().thread(arguments.thread_id)?;
        let step = match (command, matches!(arguments.granularity, Some(SteppingGranularity::Instruction))) {
            ("stepOut", _) => Step::Out,
            ("stepIn", false) => Step::Into,
            ("stepIn", true) => Step::InstructionInto,
            (_, false) => Step::Over,
            (_, true) => Step::InstructionOver,
        };
        match self.job() {
            Some(running) => self.step_rank(&running.ranks, index, thread, step).await?,
            None => self.target(index)?.step(thread, step).await?,
        }
        self.handles.borrow_mut().forget_stop(index);
        self.shown_thread.take();
        Ok(Answer::default())
    }

    pub(super) async fn goto_targets(&self, arguments: GotoTargetsArguments) -> Result<Answer> {
        let (editor, path) = (self.editor.get(), arguments.source.path);
        let line = self
            .lines_with_code(path.as_deref())
            .await
            .into_iter()
            .find(|line| editor.line_out(*line) >= arguments.line);
        let target = line.zip(path).map(|(line, path)| {
            let id = self.handles.borrow_mut().line_id(self.sources().for_debugger(path.as_ref()), line);
            json!({"id": id, "label": format!("line {line}"), "line": editor.line_out(line)})
        });
        Ok(json!({"targets": target.as_slice()}).into())
    }

    pub(super) async fn goto(&self, arguments: GotoArguments) -> Result<Answer> {
        let (index, thread) = self.handles.borrow().thread(arguments.thread_id)?;
        let (file, line) = self.handles.borrow().line(arguments.target_id)?;
        self.target(index)?.goto(thread, file, line).await.map(|()| Answer::default())
    }

    pub(super) async fn pause(&self, thread: Option<i64>) -> Result<Answer> {
        self.target(0)?;
        if let Some(running) = self.job() {
            let named = thread.and_then(|id| self.handles.borrow().thread(id).ok());
            return self.pause_ranks(&running.ranks, named.map(|(index, _)| index)).await;
        }
        for (_, target) in self.all_targets().into_iter().filter(|(_, target)| !target.has_ended()) {
            target.pause().await?;
        }
        Ok(Answer::default())
    }
}
