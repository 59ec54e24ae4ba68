//! `stats`, `save` and `compare`.

mod grammar;
mod report;

pub use grammar::Command;
pub(super) use grammar::parse;
pub use report::Report;

use super::Console;
use crate::Result;
use crate::buffer::{self, Reference, Source};
use crate::model::LaneState;
use crate::search::Progress;
use grammar::Action;
use report::Outcome;

/// Each command's form and meaning, for `help`.
pub(super) const HELP: &[(&str, &str)] = &[
    ("stats BUFFER", "A whole buffer's range, mean and first NaN, as in `stats C,128x64`."),
    ("save [-f] FILE BUFFER", "Write a buffer as .npy or .safetensors. -f overwrites the file."),
    ("compare FILE[:NAME] BUFFER [rtol R] [atol A]", "Where a buffer differs from a .npy, .npz or .safetensors file."),
];

pub(super) async fn run(console: &Console<'_>, command: Command<'_>, progress: Progress<'_>) -> Result<Report> {
    let (action, source) = match command {
        Command::Run(action, source) => (action, source),
        Command::Usage(word) => fail!("{}", super::help::usage(word)),
        Command::BadTolerance(word, text) => fail!("`{word}` takes a number that is 0 or more, not `{text}`"),
    };
    let (stop, selected) = console.in_focus().await?;
    let (call, region) = Source::parse(source).locate_from(&stop, selected).await?;
    let (buffer, outcome) = match action {
        Action::Stats => {
            let buffer = region.buffer()?;
            let stats = buffer::stats(&stop, &buffer, progress).await?;
            (buffer, Outcome::Stats(Box::new(stats)))
        }
        Action::Save { file, may_replace } => {
            let (buffer, path) = (region.buffer()?, console.sources.file_named(file));
            let saved = buffer::save(&stop, &buffer, &region.name, &path, may_replace, progress).await?;
            (buffer, Outcome::Saved(path, saved))
        }
        Action::Compare { file, tolerance } => {
            let reference = Reference::open(&console.sources.file_named(file), &region.name).await?;
            let buffer = region.like(&reference)?;
            let comparison = Box::new(buffer::compare(&stop, &buffer, &reference, tolerance, progress).await?);
            (buffer, Outcome::Compared { reference: reference.to_string(), tolerance, comparison })
        }
    };
    let caller =
        if call == selected { None } else { Some(stop.frame(call).await?.location.function_name().to_owned()) };
    let may_be_stale = match call.thread.wave() {
        Some(key) => {
            stop.lanes(key).await?.iter().any(|lane| lane.index == call.lane && lane.state == LaneState::Inactive)
        }
        None => false,
    };
    Ok(Report(Box::new(report::Facts { words: stop.debugger.words(), caller, may_be_stale, region, buffer, outcome })))
}
