//! `stats`, `save` and `compare`.

use super::Console;
use crate::Result;
use crate::search::Progress;

#[derive(Clone, Debug, PartialEq)]
pub struct Command<'a>(&'a str);

pub struct Report(Vec<String>);

impl Report {
    pub fn lines(&self) -> Vec<String> {
        self.0.clone()
    }
}

/// Each command's form and meaning, for `help`.
pub(super) const HELP: &[(&str, &str)] = &[];

/// `None` if the arguments do not fit the word, so that the line is an expression.
pub(super) fn parse<'a>(_word: &'a str, _arguments: &'a str) -> Option<Command<'a>> {
    None
}

pub(super) async fn run(_console: &Console<'_>, command: Command<'_>, _progress: Progress<'_>) -> Result<Report> {
    fail!("There is no command `{}`.", command.0)
}
