//! The text of a source file. Every reader goes through the same path mapping and the same size limit.

use super::Sources;
use crate::model::Location;
use std::path::Path;

const MAX_SIZE: u64 = 16 << 20;

/// `path` is on this machine.
pub fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&crate::os::files::read(path, MAX_SIZE).ok()?).into_owned())
}

impl Sources {
    /// `file` is as the debugger or a log has it.
    pub fn text(&self, file: &str) -> Option<String> {
        read(&self.local_file(file)?)
    }

    /// A line to analyse. One that is shown comes from [`quote`](Self::quote).
    pub fn line(&self, location: &Location) -> Option<String> {
        let text = self.text(location.file.as_deref()?)?;
        text.lines().nth(location.line?.checked_sub(1)? as usize).map(str::to_owned)
    }

    /// A line to show. A stranger's dump can name any file, so it must be a source file.
    pub fn quote(&self, location: &Location) -> Option<String> {
        let text = self.line(location)?;
        gpusan_reports::is_source_file(&self.local_file(location.file.as_deref()?)?).then_some(text)
    }
}
