//! Telling gdb how to start the program.
//!
//! gdb runs `/bin/sh -c "exec WRAPPER PROGRAM ARGUMENTS"`, and expects a wrapper to do exactly one `exec` more.

use super::Debugger;
use super::paths::{ALIAS_FOLDER, is_plain};
use crate::Result;
use crate::mi::Command;
use crate::os::{Environment, Redirects, shell_word};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A shell sets these, whatever it inherits.
const SHELLS_VARIABLES: [&str; 10] = ["IFS", "OPTIND", "PPID", "PS1", "PS2", "PS4", "PWD", "OLDPWD", "SHLVL", "_"];
/// gdb quotes a program's path only if it has one of these. It leaves `` ` ``, `|`, `*`, `?`, `[` and `\` to the shell.
const QUOTED_BY_GDB: [char; 13] = ['\n', '\'', '!', '"', '(', ')', '$', '&', ';', '<', '>', ' ', '\t'];

/// How a program is started.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// Absent if the user's own commands name it.
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    /// Keeps the program's output out of the MI stream.
    pub terminal: Option<PathBuf>,
    /// For want of a terminal: the program has no input, and writes to the debugger's standard error.
    pub writes_to_stderr: bool,
    pub redirects: Redirects,
    /// A command that gets the program and its arguments, and becomes that program.
    pub wrapper: Option<Vec<String>>,
}

impl Invocation {
    /// The value that a program on this machine gets.
    pub fn variable(&self, name: &str) -> Option<String> {
        let configured = self.environment.iter().rfind(|(key, _)| key == name);
        configured.map_or_else(|| std::env::var(name).ok(), |(_, value)| value.clone())
    }

    /// The first variable whose name no shell passes on.
    pub fn odd_name(&self) -> Option<&str> {
        let set = self.environment.iter().filter(|(_, value)| value.is_some());
        set.map(|(name, _)| name.as_str()).find(|name| !is_identifier(name))
    }

    /// What follows the program in the shell's command.
    fn shell_arguments(&self) -> String {
        let words = self.arguments.iter().map(|argument| shell_word(argument));
        let no_terminal = self.writes_to_stderr.then(|| "</dev/null >&2".into());
        words.chain(no_terminal).chain(self.redirects.shell_words()).collect::<Vec<_>>().join(" ")
    }
}

fn is_identifier(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !name.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether a variable survives `set environment`, which trims, and then the shell.
fn passes_unchanged(name: &str, value: &str) -> bool {
    is_identifier(name) && value.trim() == value && !SHELLS_VARIABLES.contains(&name)
}

fn survives_shell(path: &str) -> bool {
    is_plain(&path.replace(['=', ',', ':', '@', '%'], "")) || path.contains(QUOTED_BY_GDB)
}

/// A wrapper that sets these variables, each written as a quoted `NAME=value`, and takes any path for the program.
fn shell_wrapper(assignments: &[String]) -> String {
    let exports: String = assignments.iter().map(|assignment| format!("export {assignment}; ")).collect();
    format!("/bin/sh -c {}", shell_word(&format!(r#"{exports}exec "$0" "$@""#)))
}

impl Debugger {
    /// Comes after the program is loaded, if the adapter loads it.
    pub async fn prepare_run(&self, invocation: &Invocation) -> Result<()> {
        let (mut lines, mut wrapped) = (Vec::new(), Vec::new());
        let arguments = invocation.shell_arguments();
        if !arguments.is_empty() {
            // The quotes are for the shell, so a `.gdbinit` must not take that away.
            lines.extend(["set startup-with-shell on".into(), format!("set args {arguments}")]);
        }
        for (name, value) in invocation.environment.iter().cloned().collect::<BTreeMap<_, _>>() {
            match value {
                None => lines.push(format!("unset environment {name}")),
                Some(value) if passes_unchanged(&name, &value) => lines.push(format!("set environment {name}={value}")),
                Some(_) if self.has_server() => fail!(
                    "gdbserver cannot be given the variable {name}: a shell would change it, or its value starts or ends with a blank"
                ),
                Some(value) => wrapped.push(shell_word(&format!("{name}={value}"))),
            }
        }
        let mut commands: Vec<_> = lines.iter().map(|line| Command::console(line)).collect();
        if let Some(directory) = &invocation.directory {
            commands.push(match self.has_server() {
                true => Command::console(&format!("set cwd {}", directory.display())),
                false => Command::new("-environment-cd").arg(self.literal_path(directory).await?),
            });
        }
        commands.extend(invocation.terminal.iter().map(|path| Command::new("-inferior-tty-set").arg(path.display())));
        let (done, executable) = tokio::join!(self.do_all(commands), self.executable());
        done?;
        match self.has_server() {
            true => self.keep_path_from_servers_shell(invocation).await,
            false => self.set_wrapper(invocation, &wrapped, executable?).await,
        }
    }

    /// The path that gdb will give to the shell. gdb has resolved the links among its folders.
    async fn executable(&self) -> Result<Option<String>> {
        Ok(self.inferiors().await?.first().and_then(|inferior| inferior.str("executable")).map(String::from))
    }

    async fn set_wrapper(&self, invocation: &Invocation, wrapped: &[String], executable: Option<String>) -> Result<()> {
        let named = invocation.program.as_ref().map(|program| program.to_string_lossy().into_owned());
        // The path that the shell must be given in the place of gdb's.
        let own_path = match &executable {
            Some(alias) if alias.starts_with(ALIAS_FOLDER) => named,
            path => path.clone().filter(|path| !survives_shell(path)),
        };
        // `env` takes a path with `=` for one more variable, and would run the first argument.
        let suits_env = own_path.as_ref().or(executable.as_ref()).map(|path| !path.contains('='));
        let wrapper = match (&invocation.wrapper, suits_env, invocation.odd_name()) {
            (Some(words), ..) => Some(words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")),
            _ if wrapped.is_empty() => None,
            (_, Some(true), _) | (_, None, Some(_)) => Some(format!("/usr/bin/env -- {}", wrapped.join(" "))),
            (_, _, None) => Some(shell_wrapper(wrapped)),
            (_, Some(false), Some(name)) => {
                fail!("A remote program whose path has `=` cannot be given the variable {name}: rename one of them")
            }
        };
        let wrapper = match (wrapper, own_path) {
            (None, None) => return Ok(()),
            (Some(wrapper), None) => wrapper,
            (wrapper, Some(path)) => {
                let wrapper = wrapper.or(self.setting("exec-wrapper").await?).unwrap_or_else(|| shell_wrapper(&[]));
                let arguments = self.setting("args").await?.unwrap_or_default();
                let path = if path.contains('/') { path } else { format!("./{path}") };
                // What gdb appends becomes a comment.
                format!("{wrapper} {} {arguments} #", shell_word(&path))
            }
        };
        let lines = ["set startup-with-shell on".into(), format!("set exec-wrapper {wrapper}")];
        self.do_all(lines.map(|line| Command::console(&line))).await
    }

    async fn setting(&self, name: &'static str) -> Result<Option<String>> {
        let reply = self.mi.send(Command::new("-gdb-show").flag(name)).await?;
        Ok(reply.fields.str("value").filter(|value| !value.is_empty()).map(String::from))
    }

    /// gdbserver quotes as badly as gdb, and takes no wrapper. With no shell it splits the arguments at blanks.
    async fn keep_path_from_servers_shell(&self, invocation: &Invocation) -> Result<()> {
        let path = invocation.program.as_ref().map(|program| program.to_string_lossy());
        let Some(path) = path.filter(|path| !survives_shell(path)) else { return Ok(()) };
        if !invocation.arguments.iter().all(|word| !word.is_empty() && is_plain(&word.replace(['=', ',', ':'], ""))) {
            fail!(
                "gdbserver's shell would misread the path {path}, and these `args` need that shell. Rename the program, or start it with gdbserver yourself."
            );
        }
        let lines = ["set startup-with-shell off".into(), format!("set args {}", invocation.arguments.join(" "))];
        self.do_all(lines.map(|line| Command::console(&line))).await
    }
}
