//! Watches, hovers and console lines.

use super::protocol::{EvaluateArguments, Evaluated, Event};
use super::{Answer, Session, helix};
use crate::Result;
use crate::console::{Reply, text};
use crate::engine::{Change, ConsoleOutcome, Purpose, TargetId};
use crate::search::Progress;
use dap::requests::{CompletionsArguments, SetExpressionArguments};
use serde_json::json;

impl Session {
    pub(super) async fn evaluate(&self, arguments: &EvaluateArguments, progress: Progress<'_>) -> Result<Answer> {
        let Some(purpose) = arguments.purpose() else {
            return self.answer_evaluation(arguments, self.console(arguments, progress).await);
        };
        self.refuse_python_frame(arguments.frame_id)?;
        let (at, style) = (self.at_frame(arguments.frame_id).await?, self.style(arguments.format.as_ref()));
        let row = self.engine.evaluate(&at, &arguments.expression, purpose, style).await?;
        if purpose != Purpose::Clipboard {
            self.engine.recording(at.target)?.note_watch(&at.stop, at.frame, &row).await;
        }
        Ok(Answer::new(Evaluated::from(self.variable(at.target, &at.stop, row))))
    }

    pub(super) fn answer_evaluation(
        &self,
        arguments: &EvaluateArguments,
        reply: Result<(Evaluated, Vec<Event>)>,
    ) -> Result<Answer> {
        if self.is_for_status_line(arguments) {
            return Ok(self.helix.fit_reply(&arguments.expression, reply));
        }
        reply.map(|(body, events)| Answer::new(body).then(events))
    }

    /// The debugger would answer with the interpreter's variable of the same name.
    pub(super) fn refuse_python_frame(&self, frame_id: Option<i64>) -> Result<()> {
        if frame_id.is_some_and(|id| self.client.handles.is_python_frame(id)) {
            fail!("Python's variables cannot be read. Select a frame of a kernel or of compiled code.");
        }
        Ok(())
    }

    fn is_for_status_line(&self, arguments: &EvaluateArguments) -> bool {
        self.client.editor().is_helix && arguments.context.is_none()
    }

    async fn console(&self, arguments: &EvaluateArguments, progress: Progress<'_>) -> Result<(Evaluated, Vec<Event>)> {
        let targets = &self.engine.targets;
        // An editor can still hold a frame while the program runs, when `break` and `-exec` are of use.
        let frame_id = arguments.frame_id.filter(|_| targets.stop(targets.current()).is_ok());
        let selected = frame_id.map(|id| self.client.handles.frame(id)).transpose()?;
        let ConsoleOutcome { target, reply, change } =
            self.engine.console(&arguments.expression, selected, progress).await?;
        if let (Reply::Value(_), Change::None) = (&reply, &change) {
            self.refuse_python_frame(frame_id)?;
        }
        let events = match change {
            Change::None => Vec::new(),
            Change::Values => Vec::from_iter(self.client.invalidated("variables")),
            Change::Focus(report) => self.show_focus(&report, selected).await,
            Change::Resumed => Vec::from_iter(self.client.withdraw_stop()),
        };
        Ok((self.evaluated(target, reply, arguments), events))
    }

    pub(super) fn evaluated(&self, target: TargetId, reply: Reply, arguments: &EvaluateArguments) -> Evaluated {
        let result = if self.is_for_status_line(arguments) { helix::one_line(&reply) } else { text::full(&reply) };
        match (reply, self.engine.targets.stop(target)) {
            (Reply::Value(row), Ok(stop)) => Evaluated { result, ..self.variable(target, &stop, row).into() },
            _ => result.into(),
        }
    }

    pub(super) async fn set_expression(&self, arguments: SetExpressionArguments) -> Result<Answer> {
        self.refuse_python_frame(arguments.frame_id)?;
        let (at, style) = (self.at_frame(arguments.frame_id).await?, self.style(arguments.format.as_ref()));
        let row = self.engine.assign(&at, &arguments.expression, &arguments.value, style).await?;
        Ok(self.after_setting(at.target, &at.stop, row))
    }

    pub(super) async fn completions(&self, arguments: CompletionsArguments) -> Result<Answer> {
        let selected = arguments.frame_id.and_then(|id| self.client.handles.frame(id).ok());
        let length = usize::try_from(arguments.column.saturating_sub(self.client.editor().first_column())).unwrap_or(0);
        let line: String = arguments.text.lines().last().unwrap_or("").chars().take(length).collect();
        let (start, words) = self.engine.complete(&line, selected).await?;
        // Editors disagree on what `start` counts from. Without it, they replace what precedes the cursor.
        let length = line.chars().count() - start;
        let targets: Vec<_> = words.iter().map(|word| json!({"label": word, "length": length})).collect();
        Ok(json!({"targets": targets}).into())
    }
}
