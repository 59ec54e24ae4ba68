//! Getting a program or a dump into the debugger.

use super::dialect::Options;
use super::{Debugger, StopRecord};
use crate::Result;
use crate::mi::Command;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static LAST_SIGNAL: LazyLock<Regex> = regex!(r"terminated with signal (\w+), ([^\n]*?)\.?\n");

/// How a program is started.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub directory: Option<PathBuf>,
    /// `None` removes a variable.
    pub environment: Vec<(String, Option<String>)>,
    /// Keeps the program's output out of the MI stream.
    pub terminal: Option<PathBuf>,
}

/// Quotes for `/bin/sh`, through which gdb starts the program.
fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl Debugger {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        for command in self.dialect.setup(options) {
            self.mi.send(command.showing_warnings()).await?;
        }
        Ok(())
    }

    pub async fn load_program(&self, program: &Path) -> Result<()> {
        self.mi.send(Command::new("-file-exec-and-symbols").arg(program.display()).showing_warnings()).await.map(drop)
    }

    pub async fn prepare_run(&self, invocation: &Invocation) -> Result<()> {
        let mut commands = Vec::new();
        if !invocation.arguments.is_empty() {
            let words: Vec<_> = invocation.arguments.iter().map(|argument| shell_word(argument)).collect();
            commands.push(Command::console(&format!("set args {}", words.join(" "))));
        }
        commands.extend(
            invocation.directory.iter().map(|directory| Command::new("-environment-cd").arg(directory.display())),
        );
        commands.extend(
            invocation.terminal.iter().map(|terminal| Command::new("-inferior-tty-set").arg(terminal.display())),
        );
        let mut padded = Vec::new();
        for (name, value) in &invocation.environment {
            match value {
                None => commands.push(Command::console(&format!("unset environment {name}"))),
                // `set environment` would trim it.
                Some(value) if value.trim() != value => padded.push(shell_word(&format!("{name}={value}"))),
                Some(value) => commands.push(Command::console(&format!("set environment {name}={value}"))),
            }
        }
        if !padded.is_empty() {
            commands.push(Command::console(&format!("set exec-wrapper /usr/bin/env {}", padded.join(" "))));
        }
        self.mi.send_all(commands).await.into_iter().try_for_each(|reply| reply.map(drop))
    }

    pub async fn open_dump(&self, dump: &Path, is_gpu_only: bool) -> Result<StopRecord> {
        // Versions of gdb disagree on how this path is quoted, so give one that needs no quotes.
        let folder = tempfile::tempdir().map_err(|cause| error!("Cannot make a temporary folder: {cause}"))?;
        let link = folder.path().join("dump");
        let is_plain =
            dump.to_string_lossy().chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+".contains(letter));
        let path = if !is_plain && std::os::unix::fs::symlink(dump, &link).is_ok() { &link } else { dump };
        let command =
            Command::new(&format!("-target-select {} {}", self.dialect.dump_target(is_gpu_only), path.display()));
        let reply = self
            .mi
            .send(command.showing_warnings())
            .await
            .map_err(|cause| error!("{} cannot open {}: {cause}", self.name(), dump.display()))?;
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
