//! Continue, step, goto and pause.

use super::protocol::{LinesArguments, StepKind};
use super::{Answer, Session};
use crate::Result;
use crate::debugger::Step;
use dap::requests::{GotoArguments, NextArguments};
use dap::types::SteppingGranularity;
use serde_json::json;
use std::path::Path;

impl Session {
    pub(super) async fn resume(&self) -> Result<Answer> {
        let answer = Answer::from(json!({"allThreadsContinued": true}));
        let Some(unseen) = self.engine.resume().await? else {
            self.client.note_resumed();
            return Ok(answer);
        };
        let continued = self.client.withdraw_stop();
        Ok(answer.then(continued.into_iter().chain(self.client.show_stop(&unseen))))
    }

    pub(super) async fn step(&self, kind: StepKind, arguments: NextArguments) -> Result<Answer> {
        let (target, thread) = self.client.handles.thread(arguments.thread_id)?;
        let step = match (kind, matches!(arguments.granularity, Some(SteppingGranularity::Instruction))) {
            (StepKind::Out, _) => Step::Out,
            (StepKind::Into, false) => Step::Into,
            (StepKind::Into, true) => Step::InstructionInto,
            (StepKind::Over, false) => Step::Over,
            (StepKind::Over, true) => Step::InstructionOver,
        };
        if matches!(step, Step::Over | Step::Into) && self.engine.leave_finished_statement(target, thread).await {
            self.client.handles.forget(target);
            return Ok(Answer::default().then(self.client.show_stop(&self.engine.present(target).await?)));
        }
        // Helix has no Step Back.
        self.engine.step(target, thread, step, !self.client.editor().is_helix).await?;
        self.client.note_resumed();
        Ok(Answer::default())
    }

    pub(super) async fn pause(&self, thread_id: Option<i64>) -> Result<Answer> {
        let named = thread_id.and_then(|id| self.client.handles.thread(id).ok());
        let shown = self.engine.pause(named.map(|(target, _)| target)).await?;
        Ok(Answer::default().then(shown.map(|report| self.client.show_stop(&report)).unwrap_or_default()))
    }

    pub(super) async fn goto_targets(&self, arguments: LinesArguments) -> Result<Answer> {
        let editor = self.client.editor();
        let mut targets = Vec::new();
        if let Some(path) = arguments.source.path.as_deref().map(Path::new)
            && let Some(line) = self
                .engine
                .lines_with_code(path)
                .await
                .into_iter()
                .find(|line| editor.line_out(*line) >= arguments.line)
        {
            let id = self.client.handles.line_id(self.engine.targets.sources().for_debugger(path), line);
            targets.push(json!({"id": id, "label": format!("line {line}"), "line": editor.line_out(line)}));
        }
        Ok(json!({"targets": targets}).into())
    }

    pub(super) async fn goto(&self, arguments: GotoArguments) -> Result<Answer> {
        let (target, thread) = self.client.handles.thread(arguments.thread_id)?;
        let (file, line) = self.client.handles.line(arguments.target_id)?;
        self.engine.targets.get(target)?.goto(thread, file, line).await.map(|()| Answer::default())
    }
}
