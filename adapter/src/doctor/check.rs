//! The result of a check, and how results are printed.

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Debugging works, but a part of it does not.
    Warn,
    Fail,
    /// The check does not apply here.
    Skip,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub remedy: Option<String>,
}

impl Check {
    fn new(name: &str, status: Status, detail: String, remedy: Option<String>) -> Self {
        Self { name: name.into(), status, detail, remedy }
    }

    pub fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Ok, detail.into(), None)
    }

    pub fn skip(name: &str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Skip, detail.into(), None)
    }

    pub fn warn(name: &str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Status::Warn, detail.into(), Some(remedy.into()))
    }

    pub fn fail(name: &str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Status::Fail, detail.into(), Some(remedy.into()))
    }

    /// A failure if the thing is needed here, and else a warning.
    pub fn fault(is_needed: bool, name: &str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, if is_needed { Status::Fail } else { Status::Warn }, detail.into(), Some(remedy.into()))
    }

    pub fn has_failed(&self) -> bool {
        self.status == Status::Fail
    }
}

pub fn table(checks: &[Check], has_colour: bool) -> String {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for Check { name, status, detail, remedy } in checks {
        let (word, style) = match status {
            Status::Ok => ("ok  ", AnsiColor::Green.on_default()),
            Status::Warn => ("warn", AnsiColor::Yellow.on_default()),
            Status::Fail => ("FAIL", AnsiColor::Red.on_default()),
            Status::Skip => ("skip", Style::new().dimmed()),
        };
        let word = if has_colour { format!("{style}{word}{style:#}") } else { word.into() };
        let remedy = remedy.iter().map(|remedy| format!("-> {remedy}"));
        for (index, line) in detail.lines().map(String::from).chain(remedy).enumerate() {
            let (word, name) = if index == 0 { (&*word, &**name) } else { ("    ", "") };
            let _ = writeln!(text, "{word}  {name:width$}  {}", gpusan_reports::render::printable(&line));
        }
    }
    text
}

/// `2 × gfx942, gfx1100`.
pub fn counted(names: impl IntoIterator<Item = String>) -> String {
    let mut counts: Vec<(String, usize)> = Vec::new();
    for name in names {
        match counts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += 1,
            None => counts.push((name, 1)),
        }
    }
    let shown = counts.into_iter().map(|(name, count)| if count == 1 { name } else { format!("{count} × {name}") });
    shown.collect::<Vec<_>>().join(", ")
}
