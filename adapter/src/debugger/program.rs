//! Getting a program or a dump into the debugger.

use super::dialect::Options;
use super::{Debugger, RawStop};
use crate::mi::{Command, Pace};
use crate::os::{Environment, shell_word};
use crate::{Error, Result};
use regex::Regex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static LAST_SIGNAL: LazyLock<Regex> = regex!(r"terminated with signal (\w+), ([^\n]*?)\.?\n");

/// A shell sets these, whatever it inherits.
const SHELLS_VARIABLES: [&str; 10] = ["IFS", "OPTIND", "PPID", "PS1", "PS2", "PS4", "PWD", "OLDPWD", "SHLVL", "_"];

/// How a program is started.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    /// Keeps the program's output out of the MI stream.
    pub terminal: Option<PathBuf>,
    /// For want of a terminal: the program has no input, and writes to the debugger's standard error.
    pub writes_to_stderr: bool,
}

impl Invocation {
    /// The value that a program on this machine gets.
    pub fn variable(&self, name: &str) -> Option<String> {
        let configured = self.environment.iter().rfind(|(key, _)| key == name);
        configured.map_or_else(|| std::env::var(name).ok(), |(_, value)| value.clone())
    }
}

/// Quotes for the commands that MI hands to gdb's command line, which knows no octal escapes.
pub(super) fn file_word(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}

/// Whether a variable survives `set environment`, which trims, and then the shell.
fn passes_unchanged(name: &str, value: &str) -> bool {
    let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !name.starts_with(|first: char| first.is_ascii_digit());
    is_identifier && value.trim() == value && !SHELLS_VARIABLES.contains(&name)
}

impl Debugger {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        for command in self.dialect.setup(options) {
            self.mi.send(command.showing_warnings()).await?;
        }
        Ok(())
    }

    pub async fn find_libraries_in(&self, sysroot: Option<&Path>, folders: Option<&str>) -> Result<()> {
        let sysroot = sysroot.map(|root| format!("set sysroot {}", root.display()));
        let folders = folders.map(|folders| format!("set solib-search-path {}", folders.replace(';', ":")));
        self.do_all(sysroot.iter().chain(&folders).map(|line| Command::console(line))).await
    }

    pub async fn load_program(&self, program: &Path) -> Result<()> {
        let command = Command::new(&format!("-file-exec-and-symbols {}", file_word(program)));
        match self.mi.send(command.at_pace(Pace::Laborious).showing_warnings()).await {
            Err(Error::Refused(why)) => Err(Error::NotStarted(why)),
            reply => reply.map(drop),
        }
    }

    pub async fn prepare_run(&self, invocation: &Invocation) -> Result<()> {
        let mut lines = Vec::new();
        let mut words: Vec<_> = invocation.arguments.iter().map(|argument| shell_word(argument)).collect();
        words.extend(invocation.writes_to_stderr.then(|| "</dev/null >&2".into()));
        if !words.is_empty() {
            // The quotes are for the shell, so a `.gdbinit` must not take that away.
            lines.extend(["set startup-with-shell on".into(), format!("set args {}", words.join(" "))]);
        }
        let mut wrapped = Vec::new();
        for (name, value) in invocation.environment.iter().cloned().collect::<BTreeMap<_, _>>() {
            match value {
                None => lines.push(format!("unset environment {name}")),
                Some(value) if passes_unchanged(&name, &value) => lines.push(format!("set environment {name}={value}")),
                Some(value) => wrapped.push(shell_word(&format!("{name}={value}"))),
            }
        }
        if !wrapped.is_empty() {
            if self.has_server.get() {
                fail!("gdbserver cannot be given the variable {}", wrapped[0]);
            }
            lines.push(format!("set exec-wrapper /usr/bin/env -- {}", wrapped.join(" ")));
        }
        let directory = invocation.directory.iter().map(|directory| match self.has_server.get() {
            true => Command::console(&format!("set cwd {}", directory.display())),
            false => Command::new("-environment-cd").arg(directory.display()),
        });
        let terminal = invocation.terminal.iter().map(|path| Command::new("-inferior-tty-set").arg(path.display()));
        self.do_all(lines.iter().map(|line| Command::console(line)).chain(directory).chain(terminal)).await
    }

    async fn do_all(&self, commands: impl Iterator<Item = Command>) -> Result<()> {
        self.mi.send_all(commands).await.into_iter().try_for_each(|reply| reply.map(drop))
    }

    pub async fn open_dump(&self, dump: &Path, is_gpu_only: bool) -> Result<RawStop> {
        let target = self.dialect.dump_target(is_gpu_only);
        let open = |path: &str| {
            let command = Command::new(&format!("-target-select {target} {path}"));
            self.mi.send(command.at_pace(Pace::Laborious).showing_warnings())
        };
        // Older versions of gdb take the path as it is, and newer ones need quotes.
        let path = dump.to_string_lossy();
        let is_plain = path.chars().all(|letter| letter.is_alphanumeric() || "/._-+".contains(letter));
        let reply = match open(&path).await {
            Err(Error::Refused(_)) if !is_plain => open(&file_word(dump)).await,
            reply => reply,
        };
        let reply = reply.map_err(|cause| error!("{} cannot open {path}: {cause}", self.name()))?;
        let mut fields = reply.fields;
        fields.push("reason", "signal-received");
        if let Some(signal) = LAST_SIGNAL.captures(&reply.console) {
            fields.push("signal-name", &signal[1]);
            fields.push("signal-meaning", &signal[2]);
        }
        self.find_stop_with(fields)
            .await?
            .ok_or_else(|| error!("{} holds no threads; it may be cut short", dump.display()))
    }
}
