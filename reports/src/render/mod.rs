//! Writes a report for people, for scripts, or for code scanning.

mod human;
mod json;
mod sarif;
pub(crate) mod source;

use std::path::{Path, PathBuf};

pub use human::{printable, write_human};
pub use json::{finding_json, write_json};
pub use sarif::write_sarif;

/// Finds the local file for a path as the log prints it.
pub type Resolver<'a> = &'a dyn Fn(&str) -> Option<PathBuf>;

/// Relative to the current folder if it is inside it, which is shorter and is what code scanning expects.
fn shortened(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
}

/// A list that is made while it is written, so that only one element is in memory.
struct Lazy<I>(I);

impl<I: Iterator<Item: serde::Serialize> + Clone> serde::Serialize for Lazy<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

fn write_pretty(value: &impl serde::Serialize, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
