//! Files in the place of a program's standard input, output and error.

use super::{files, shell_word};
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use tokio::process::Command;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Redirects {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub errors: Option<PathBuf>,
}

impl Redirects {
    /// The two outputs may be one file, under any two names. Appending keeps them from overwriting each other.
    fn appends(&self) -> bool {
        self.output.is_some() && self.errors.is_some()
    }

    /// The redirections for a shell's command.
    pub fn shell_words(&self) -> Vec<String> {
        let mut wanted = vec![("<", &self.input), (">", &self.output), ("2>", &self.errors)];
        if self.appends() {
            wanted.extend([(">>", &self.output), ("2>>", &self.errors)]);
        }
        let word = |(operator, path): (_, &Option<PathBuf>)| {
            Some(format!("{operator}{}", shell_word(&path.as_ref()?.to_string_lossy())))
        };
        wanted.into_iter().filter_map(word).collect()
    }

    /// Opens the files for a command that is started with no shell.
    pub fn apply_to(&self, command: &mut Command) -> io::Result<()> {
        let create = |path: &Path| -> io::Result<File> {
            let emptied = files::open_stream(OpenOptions::new().write(true).create(true).truncate(true), path)?;
            if self.appends() { files::open_stream(OpenOptions::new().append(true), path) } else { Ok(emptied) }
        };
        if let Some(path) = &self.input {
            command.stdin(files::open_stream(OpenOptions::new().read(true), path)?);
        }
        if let Some(path) = &self.output {
            command.stdout(create(path)?);
        }
        if let Some(path) = &self.errors {
            command.stderr(create(path)?);
        }
        Ok(())
    }
}
