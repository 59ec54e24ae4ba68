//! Which sources of a library that the program loads were made at run time.

use super::{comgr, matching, originals};
use crate::binary::Executable;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

pub struct Library {
    built: SystemTime,
    /// When the program started.
    started: SystemTime,
}

pub enum Source {
    /// A file that stays where it is, and needs no help.
    Ordinary,
    Text(String),
    /// The file has been deleted or written over since the compile.
    Lost,
}

/// The time by the clock that stamps files, which lags behind the system's.
pub fn now() -> SystemTime {
    tempfile::tempfile().and_then(|file| file.metadata()?.modified()).unwrap_or_else(|_| SystemTime::now())
}

impl Library {
    /// `None` if it has no lines.
    pub fn open(path: &Path, started: SystemTime) -> Option<Self> {
        let (built, _) = originals::stamp(path)?;
        Executable::read(path).ok()?.has_lines.then_some(Self { built, started })
    }

    pub fn is_new(&self) -> bool {
        self.built > self.started
    }

    /// `awaited` are the files whose breakpoints have found no code: an earlier run may have compiled a copy of one.
    pub fn source(&self, path: &Path, awaited: &[PathBuf]) -> Source {
        let Some((written, _)) = originals::stamp(path) else {
            return if self.is_new() { Source::Lost } else { Source::Ordinary };
        };
        // Equal times tell nothing only where they are whole seconds.
        let is_exact = written.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() > 0);
        let is_stale = written > self.built || (written == self.built && is_exact);
        if (self.is_new() && written > self.started) || comgr::is_inside(path) {
            return originals::read(path).filter(|_| !is_stale).map_or(Source::Lost, Source::Text);
        }
        if is_stale || awaited.is_empty() {
            return Source::Ordinary;
        }
        let is_copy_of = |text: &str, file: &PathBuf| {
            file.canonicalize().ok() != path.canonicalize().ok()
                && originals::read(file).is_some_and(|content| !matching::segments(text, file, &content).is_empty())
        };
        let copied = originals::read(path).filter(|text| awaited.iter().any(|file| is_copy_of(text, file)));
        copied.map_or(Source::Ordinary, Source::Text)
    }
}
