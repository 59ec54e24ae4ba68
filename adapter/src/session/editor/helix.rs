//! Fits answers to Helix's screen: a status line, and a popup of variables that has 26 lines and does not scroll.

use super::one_line;
use crate::Result;
use crate::session::Answer;
use crate::wire::Request;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};

/// A longer reply is likely to be cut off.
const STATUS_WIDTH: usize = 100;
/// Handles count up from 1, and never come near this.
const REPLY_REFERENCE: i64 = i32::MAX as i64;

#[derive(Default)]
pub struct Screen {
    /// A long reply as a variable, which heads the popup when it is next opened.
    long_reply: RefCell<Option<Value>>,
    /// Such a reply, as a search's, names the waves that it is about.
    has_reply_moved_focus: Cell<bool>,
}

impl Screen {
    pub fn fit(&self, request: &Request, answer: Result<Answer>) -> Result<Answer> {
        let arguments = &request.raw_arguments;
        let mut answer = match request.command.as_str() {
            "evaluate" if arguments["context"].is_null() => self.reply(&arguments["expression"], answer),
            "variables" if arguments["variablesReference"] == REPLY_REFERENCE => {
                json!({"variables": self.long_reply.take().as_slice()}).into()
            }
            _ => answer?,
        };
        if let Some(scopes) = answer.body.get_mut("scopes").and_then(Value::as_array_mut) {
            // A row for each lane would fill the popup, and the summaries say the same.
            scopes.sort_by_key(|scope| scope["name"] == "Lanes");
            if self.long_reply.borrow().is_some() {
                scopes.insert(0, json!({"name": "Reply", "variablesReference": REPLY_REFERENCE, "expensive": false}));
            }
        }
        if let Some(rows) = answer.body.get_mut("variables").and_then(Value::as_array_mut) {
            rows.sort_by_key(is_uniform_register);
        }
        // Helix asks for a stack at each stop and change of thread, when a reply is out of date.
        let is_resuming = matches!(request.command.as_str(), "continue" | "next" | "stepIn" | "stepOut" | "restart");
        if is_resuming || request.command == "stackTrace" && !self.has_reply_moved_focus.get() {
            self.long_reply.take();
        }
        Ok(answer)
    }

    fn reply(&self, question: &Value, answer: Result<Answer>) -> Answer {
        // Helix shows a failure as a dump of its JSON.
        let mut answer =
            answer.unwrap_or_else(|cause| json!({"result": format!("Error: {cause}"), "variablesReference": 0}).into());
        let question = question.as_str().unwrap_or_default();
        let mut reply = one_line::shorten(question, answer.body["result"].as_str().unwrap_or_default());
        self.long_reply.take();
        if reply.chars().count() > STATUS_WIDTH {
            self.long_reply.replace(Some(json!({"name": question, "value": reply, "variablesReference": 0})));
            reply.insert_str(0, "[Space G v] ");
        }
        self.has_reply_moved_focus.set(answer.events.iter().any(|(name, _)| *name == "stopped"));
        // The stop that redraws the screen also writes over the reply.
        if self.has_reply_moved_focus.get() && !reply.is_empty() {
            answer.events.push(("output", json!({"category": "console", "output": format!("{reply}\n")})));
        }
        answer.body["result"] = reply.into();
        answer
    }
}

/// Registers with a summary, and masks, are the ones that tell lanes apart.
fn is_uniform_register(row: &Value) -> bool {
    row["evaluateName"].as_str().is_some_and(|name| name.strip_prefix('$') == row["name"].as_str())
        && !row["value"].as_str().is_some_and(|value| value.ends_with(')'))
}
