//! The text of a source file. Every reader goes through the same path mapping and the same size limit.

use super::Sources;
use crate::model::Location;
use std::path::Path;

const MAX_SIZE: u64 = 16 << 20;

/// `path` is on this machine. Anything but a regular file could block or never end.
pub fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SIZE)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

impl Sources {
    /// `file` is as the debugger or a log has it.
    pub fn text(&self, file: &str) -> Option<String> {
        read(&self.local_file(file)?)
    }

    pub fn line(&self, location: &Location) -> Option<String> {
        let text = self.text(location.file.as_deref()?)?;
        text.lines().nth(location.line?.checked_sub(1)? as usize).map(str::to_owned)
    }
}
