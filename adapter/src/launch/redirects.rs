//! `stdinFile`, `stdoutFile` and `stderrFile`: where they can be used, and whether their files will open.
//!
//! The shell that starts the program opens them, and it would wait for ever at a FIFO. So they are tried first.

use super::Config;
use crate::Result;
use crate::os::{Redirects, files, shell_word};
use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

const INPUT_KEY: &str = "stdinFile";

impl Config {
    /// As the configuration has them: a relative path starts in the program's working directory.
    pub(super) fn redirects(&self) -> Redirects {
        Redirects { input: self.stdin_file.clone(), output: self.stdout_file.clone(), errors: self.stderr_file.clone() }
    }

    pub(super) fn refuse_unusable_redirects(&self) -> Result<()> {
        let conflicts = [
            (self.process_id().is_some(), "`processId`: a running process has its own"),
            (self.dump().is_some(), "`coreDumpPath`: a dump does not run"),
            (self.server.is_some(), "`miDebuggerServerAddress`: redirect gdbserver's own, which the program inherits"),
            (self.custom_launch_commands.is_some(), "`customLaunchSetupCommands`: put the redirection in `set args`"),
            (self.mpi.is_some(), "`mpi`: use the launcher's options for its ranks' input and output"),
        ];
        match (keyed(&self.redirects()).next(), conflicts.iter().find(|(is_set, _)| *is_set)) {
            (Some((key, _)), Some((_, conflict))) => fail!("`{key}` cannot be used with {conflict}"),
            _ => Ok(()),
        }
    }
}

fn keyed(redirects: &Redirects) -> impl Iterator<Item = (&'static str, &PathBuf)> {
    let all = [(INPUT_KEY, &redirects.input), ("stdoutFile", &redirects.output), ("stderrFile", &redirects.errors)];
    all.into_iter().filter_map(|(key, path)| Some((key, path.as_ref()?)))
}

/// The same files by their whole paths, once each is known to open on this machine.
pub fn checked(redirects: &Redirects, directory: &Path) -> Result<Redirects> {
    let [input, output, errors] =
        [&redirects.input, &redirects.output, &redirects.errors].map(|path| Some(directory.join(path.as_ref()?)));
    let whole = Redirects { input, output, errors };
    for (key, path) in keyed(&whole) {
        let opened = try_open(path, key == INPUT_KEY, whole.input.as_deref());
        opened.map_err(|cause| error!("Cannot open `{key}` {}: {cause}", path.display()))?;
    }
    Ok(whole)
}

fn try_open(path: &Path, is_input: bool, input: Option<&Path>) -> io::Result<()> {
    if let Ok(file) = path.metadata() {
        let kind = file.file_type();
        if !kind.is_file() && !kind.is_char_device() {
            return Err(io::Error::other(format!("it is {}, not a regular file", files::describe(kind))));
        }
        let input = input.and_then(|input| input.metadata().ok()).filter(|_| !is_input && kind.is_file());
        if input.is_some_and(|input| (input.dev(), input.ino()) == (file.dev(), file.ino())) {
            return Err(io::Error::other(format!("it is `{INPUT_KEY}` too, and would be emptied")));
        }
    }
    files::open_at_once(OpenOptions::new().read(is_input).write(!is_input).create(!is_input), path).map(drop)
}

/// Lines for `pipe.sh` that make the same checks on the remote machine.
pub fn remote_checks(redirects: &Redirects) -> String {
    let word = |path: &PathBuf| shell_word(&path.to_string_lossy());
    let input = redirects.input.as_ref().map_or("''".into(), word);
    let check = |(key, path)| match key {
        INPUT_KEY => format!("check_input {key} {input}\n"),
        _ => format!("check_output {key} {} {input}\n", word(path)),
    };
    keyed(redirects).map(check).collect()
}
