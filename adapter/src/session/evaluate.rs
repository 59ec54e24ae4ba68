//! Watches, hovers and console lines.

use super::handles::TargetIndex;
use super::{Answer, Session, during};
use crate::Result;
use crate::console::{self, Console, Effect};
use crate::model::expression::may_have_effects;
use crate::search::Progress;
use crate::stop::{FrameRef, Stop};
use crate::view::{self, Row};
use crate::wire::Request;
use dap::requests::{CompletionsArguments, EvaluateArguments, SetExpressionArguments};
use serde_json::{Value, json};
use std::rc::Rc;

/// Helix sends no context.
pub fn is_from_console(request: &Request) -> bool {
    matches!(request.raw_arguments["context"].as_str(), None | Some("repl"))
}

/// A hover changes a setting of the debugger for as long as it takes.
pub fn only_reads(request: &Request) -> bool {
    let text = request.raw_arguments["expression"].as_str().unwrap_or("");
    if is_from_console(request) { console::is_search(text) } else { !is_hover(request) && !may_have_effects(text) }
}

fn is_hover(request: &Request) -> bool {
    request.raw_arguments["context"] == "hover"
}

impl Session {
    pub(super) async fn evaluate(&self, request: &Request) -> Result<Answer> {
        let arguments: EvaluateArguments = request.arguments()?;
        if is_from_console(request) {
            let frame = arguments.frame_id.map(|id| self.handles.borrow().frame(id)).transpose();
            // An editor can still hold a frame while the program runs, when `break` and `-exec` are of use.
            let is_stopped = self.target(self.current_target())?.stop().is_ok();
            let frame = if is_stopped { frame? } else { None };
            let index = frame.map_or(self.current_target(), |(index, _)| index);
            let progress = self.progress_of(request);
            let run = Box::pin(self.console(index, frame.map(|(_, call)| call), &arguments.expression, &progress));
            return if only_reads(request) {
                self.as_only_search(&*self.target(index)?.stop()?, run).await
            } else {
                run.await
            };
        }
        if is_hover(request) && may_have_effects(&arguments.expression) {
            fail!("A hover calls and changes nothing");
        }
        let (index, stop, call) = self.selected(arguments.frame_id).await?;
        let _no_calls = if is_hover(request) { stop.debugger.forbid_calls().await? } else { None };
        let read =
            during(&stop, view::watch::evaluate(self.viewer(&stop, arguments.format), call, &arguments.expression));
        let row = if may_have_effects(&arguments.expression) {
            self.target(index)?.without_breakpoints(Box::pin(read)).await?
        } else {
            read.await?
        };
        Ok(self.result(index, &stop, row).into())
    }

    /// The frame that a request names, or else the top one of the focus.
    pub(super) async fn selected(&self, frame_id: Option<i64>) -> Result<(TargetIndex, Rc<Stop>, FrameRef)> {
        let frame = frame_id.map(|id| self.handles.borrow().frame(id)).transpose()?;
        let index = frame.map_or(self.current_target(), |(index, _)| index);
        let stop = self.target(index)?.stop()?;
        let call = match frame {
            Some((_, call)) => call,
            None => stop.top_call(stop.focus()).await?,
        };
        Ok((index, stop, call))
    }

    pub(super) async fn set_expression(&self, arguments: SetExpressionArguments) -> Result<Answer> {
        if may_have_effects(&arguments.expression) {
            fail!("`{}` assigns or calls, so it cannot be set", arguments.expression);
        }
        let (index, stop, call) = self.selected(arguments.frame_id).await?;
        let read = || view::watch::evaluate(self.viewer(&stop, arguments.format.clone()), call, &arguments.expression);
        read().await?.assign(&stop, &arguments.value).await?;
        Ok(self.after_setting(index, &stop, read().await?))
    }

    pub(super) async fn completions(&self, arguments: CompletionsArguments) -> Result<Answer> {
        let frame = arguments.frame_id.and_then(|id| self.handles.borrow().frame(id).ok());
        let (target, sources) = (self.target(frame.map_or(self.current_target(), |(index, _)| index))?, self.sources());
        let length = usize::try_from(arguments.column.saturating_sub(self.editor.get().first_column())).unwrap_or(0);
        let line: String = arguments.text.lines().last().unwrap_or("").chars().take(length).collect();
        let (start, words) =
            Console { target: &target, sources: &sources, selected: frame.map(|(_, call)| call) }.complete(&line).await;
        // Editors disagree on what `start` counts from. Without it, they replace what precedes the cursor.
        let length = line.chars().count() - start;
        Ok(json!({"targets": words.iter().map(|word| json!({"label": word, "length": length})).collect::<Vec<_>>()})
            .into())
    }

    fn result(&self, index: TargetIndex, stop: &Stop, row: Row) -> Value {
        let row = self.variable(index, stop, row);
        json!({
            "result": row.value,
            "type": row.type_field,
            "variablesReference": row.variables_reference,
            "indexedVariables": row.indexed_variables,
            "memoryReference": row.memory_reference,
        })
    }

    async fn console(
        &self,
        index: TargetIndex,
        selected: Option<FrameRef>,
        line: &str,
        progress: Progress<'_>,
    ) -> Result<Answer> {
        let (target, sources) = (self.target(index)?, self.sources());
        let (mut row, effect) = Console { target: &target, sources: &sources, selected }.run(line, progress).await?;
        let mut events = Vec::new();
        match effect {
            Effect::None => {}
            Effect::FocusMoved => events = self.redraw(index, &*target.stop()?, selected.map(|call| call.thread)).await,
            Effect::ValuesChanged => events = self.values_changed(),
            Effect::Resumed => {
                self.handles.borrow_mut().forget_stop(index);
                events.extend(self.continued());
            }
            Effect::Break { file, line, condition } => row.value = self.console_break(file, line, condition).await?,
            Effect::Unbreak { file, line } => row.value = self.console_unbreak(file, line).await?,
        }
        let body = match target.stop() {
            Ok(stop) => self.result(index, &stop, row),
            Err(_) => json!({"result": row.text(), "variablesReference": 0}),
        };
        Ok(Answer { body, events })
    }
}
