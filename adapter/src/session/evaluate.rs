//! Watches, hovers and console lines.

use super::handles::TargetIndex;
use super::{Answer, Session, during};
use crate::Result;
use crate::console::{Console, Effect};
use crate::model::expression::may_have_effects;
use crate::target::{Call, Stop};
use crate::view::{self, Row};
use crate::wire::Request;
use dap::requests::EvaluateArguments;
use serde_json::{Value, json};

/// Helix sends no context.
pub fn is_from_console(request: &Request) -> bool {
    matches!(request.raw_arguments["context"].as_str(), None | Some("repl"))
}

impl Session {
    pub(super) async fn evaluate(&self, request: &Request) -> Result<Answer> {
        let arguments: EvaluateArguments = request.arguments()?;
        let frame = arguments.frame_id.map(|id| self.handles.borrow().frame(id)).transpose();
        if is_from_console(request) {
            // An editor can still hold a frame while the program runs, when `break` and `-exec` are of use.
            let is_stopped = self.target(self.current_target())?.stop().is_ok();
            let frame = if is_stopped { frame? } else { None };
            let index = frame.map_or(self.current_target(), |(index, _)| index);
            return self.console(index, frame.map(|(_, call)| call), &arguments.expression).await;
        }
        if request.raw_arguments["context"] == "hover" && may_have_effects(&arguments.expression) {
            fail!("A hover calls and changes nothing");
        }
        let frame = frame?;
        let index = frame.map_or(self.current_target(), |(index, _)| index);
        let stop = self.target(index)?.stop()?;
        let read = async {
            let call = match frame {
                Some((_, call)) => call,
                None => stop.top_call(stop.focus()).await?,
            };
            view::watch::evaluate(self.context(&stop, arguments.format), call, &arguments.expression).await
        };
        Ok(self.result(index, &stop, during(&stop, read).await?).into())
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

    async fn console(&self, index: TargetIndex, selected: Option<Call>, line: &str) -> Result<Answer> {
        let (target, sources) = (self.target(index)?, self.sources());
        let (mut row, effect) = Console { target: &target, sources: &sources, selected }.run(line).await?;
        let mut events = Vec::new();
        match effect {
            Effect::None => {}
            Effect::FocusMoved => events = self.redraw(index, &*target.stop()?).await,
            Effect::ValuesChanged => events = self.values_changed(),
            Effect::Resumed => {
                self.handles.borrow_mut().forget_stop(index);
                events.extend(self.continued());
            }
            Effect::Break { file, line, condition } => row.value = self.console_break(file, line, condition).await?,
            Effect::Unbreak { file, line } => row.value = self.console_unbreak(file, line).await?,
        }
        if self.editor.get().is_helix {
            row.value = row.value.lines().collect::<Vec<_>>().join(" | ");
        }
        let body = match target.stop() {
            Ok(stop) => self.result(index, &stop, row),
            Err(_) => json!({"result": row.text(), "variablesReference": 0}),
        };
        Ok(Answer { body, events })
    }
}
