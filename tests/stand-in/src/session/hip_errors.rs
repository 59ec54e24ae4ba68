//! `-catch-hiperr`, which is a breakpoint on a function that the runtime calls with each error.
//!
//! Here the program defines that function itself, as `__hipOnError(code, name, text)`.

use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::records::Edit;
use mi_parser::Fields;

const HOOK: &str = "__hipOnError";

/// `$_hiperr` is the hook's first argument.
pub(super) fn with_error_code(command: &Command) -> Command {
    Command::new(&command.operation, command.rest.replace("$_hiperr", "code"))
}

impl Session {
    pub(super) fn catch_hip_errors(&mut self, focus: Focus) -> Result<Fields> {
        let made = self.pass(&Command::new("break-insert", format!("-f {HOOK}")), focus)?;
        let number = made.fields("bkpt").and_then(|breakpoint| breakpoint.str("number"));
        let row = Fields::default().with_some("number", number).with("type", "catchpoint").with("disp", "keep");
        let row = row.with("enabled", "y").with("what", "catch hiperr").with("catch-type", "hiperr").with("times", 0);
        Ok(Fields::default().with_tuple("bkpt", row))
    }

    /// `thread` is gdb's id.
    pub(super) fn describe_hip_error(&mut self, thread: u32, stop: &mut Fields) {
        if stop.fields("frame").and_then(|frame| frame.str("func")) != Some(HOOK) {
            return;
        }
        for name in ["code", "name", "text"] {
            let read = self.links.exchange(&format!("-data-evaluate-expression --thread {thread} {name}")).fields;
            let value = read.str("value").unwrap_or_default();
            stop.push(&format!("hiperr-{name}"), value.split('"').nth(1).unwrap_or(value));
        }
    }
}
