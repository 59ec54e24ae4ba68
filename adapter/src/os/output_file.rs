//! A file that the user names for a report.

use super::files;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The file is opened once, since the reader of a FIFO takes a close for the end.
pub struct OutputFile {
    file: File,
    is_regular: bool,
}

impl OutputFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let path = path.to_owned();
        files::unless_stalled(move || {
            let file = files::open_stream(OpenOptions::new().write(true).create(true).truncate(true), &path)?;
            Ok(Self { is_regular: file.metadata()?.is_file(), file })
        })
    }

    /// Whether a second [`write`](Self::write) replaces the first.
    pub fn is_regular(&self) -> bool {
        self.is_regular
    }

    pub fn write(&self, text: String) -> io::Result<()> {
        let (mut file, is_regular) = (self.file.try_clone()?, self.is_regular);
        files::unless_stalled(move || match is_regular {
            true => file.set_len(0).and_then(|()| file.write_all_at(text.as_bytes(), 0)),
            false => file.write_all(text.as_bytes()),
        })
    }
}
