//! Starts the debugger where the program is: on this machine, or behind a transport.

use super::discover::Found;
use super::handover::Handover;
use super::program::Program;
use super::route::{Host, Transport};
use super::{Config, Terminal, Window, pipe};
use crate::binary::Dump;
use crate::debugger::Invocation;
use crate::mi::Process;
use crate::{Result, os, vendor};
use nix::sys::signal::Signal;
use std::path::Path;
use tokio::process::Command;

pub const DEBUGGER_ARGUMENTS: [&str; 2] = ["-q", "--interpreter=mi3"];
/// gdb or the adapter changes these, so the program is given the user's own.
const RESTORED_VARIABLES: [&str; 3] = ["SHELL", "LINES", "COLUMNS"];

/// What is known before the debugger has been asked anything.
pub struct Setup {
    pub program: Option<Program>,
    /// Absent for a remote dump, which only the debugger can read.
    pub dump: Option<Dump>,
    pub invocation: Invocation,
    pub terminal: Option<Terminal>,
    pub handover: Option<Handover>,
    /// The program's own debugger is missing. Whether another will serve is known only once that has started.
    pub fallback_warning: Option<String>,
}

/// Where a program on this machine reads and writes.
#[derive(Clone, Copy)]
pub enum Streams<'a> {
    /// A terminal that the adapter reads.
    Captured,
    Window(&'a Window),
    Inherited(&'a Handover),
}

impl<'a> From<Option<&'a Window>> for Streams<'a> {
    fn from(window: Option<&'a Window>) -> Self {
        window.map_or(Self::Captured, Self::Window)
    }
}

impl Setup {
    pub async fn reach(config: &Config, streams: Streams<'_>, say: &impl Fn(String)) -> Result<(Process, Self)> {
        if config.program.is_none() && !config.names_target() {
            fail!("Set `program`, or `processId` to attach, or `coreDumpPath` for a dump");
        }
        let invocation = config.invocation().await?;
        match &config.host {
            Host::Pipe(transport) => Self::remote(config, transport, invocation, say).await,
            _ => Self::local(config, invocation, streams, say).await,
        }
    }

    async fn remote(
        config: &Config,
        transport: &Transport,
        mut invocation: Invocation,
        say: &impl Fn(String),
    ) -> Result<(Process, Self)> {
        let remote = pipe::start_debugger(config, transport, &DEBUGGER_ARGUMENTS, say).await?;
        invocation
            .environment
            .splice(..0, [("SHELL".into(), remote.shell), ("LINES".into(), None), ("COLUMNS".into(), None)]);
        invocation.writes_to_stderr = remote.terminal.is_none() && config.server.is_none();
        invocation.terminal = remote.terminal;
        let program = config.program.as_deref().map(Program::remote);
        let terminal = Some(remote.output);
        Ok((remote.process, Self { program, dump: None, invocation, terminal, handover: None, fallback_warning: None }))
    }

    async fn local(
        config: &Config,
        mut invocation: Invocation,
        streams: Streams<'_>,
        say: &impl Fn(String),
    ) -> Result<(Process, Self)> {
        let Found { program, dump, debugger, redirects } = Found::look(config, &invocation).await?;
        let (mut terminal, mut handover) = (None, None);
        if config.server.is_some() {
            invocation.directory = config.cwd.clone();
        } else if config.starts_program() {
            invocation.environment.splice(..0, RESTORED_VARIABLES.map(|name| (name.into(), std::env::var(name).ok())));
            if let Some(warning) = vendor::profiler_warning(|name| invocation.variable(name)) {
                say(warning);
            }
            (invocation.directory, invocation.redirects) = (Some(config.directory()), redirects);
            match streams {
                Streams::Captured => invocation.terminal = Some(terminal_path(None, &mut terminal)?),
                Streams::Window(window) => invocation.terminal = Some(window.path.clone()),
                Streams::Inherited(given) => handover = Some(given.clone()),
            }
        }
        invocation.arguments.splice(..0, program.iter().flat_map(|program| program.first_arguments.clone()));
        let mut command = Command::new(debugger.path);
        // gdb starts the program through $SHELL, and only this one's quoting is known.
        command.args(DEBUGGER_ARGUMENTS).args(&config.debugger_arguments.0).env("SHELL", "/bin/sh");
        if handover.is_some() {
            // A batch job's scheduler sends SIGTERM to every process. gdb would exit, and take the program along.
            os::signals::block_in(&mut command, Signal::SIGTERM);
        } else if config.starts_program() && program.as_ref().is_some_and(|it| needs_own_wrapper(it, &invocation)) {
            handover = Some(Handover::of_variables()?);
        }
        let process = Process::start(command, config.debugger_role())?;
        Ok((process, Self { program, dump, invocation, terminal, handover, fallback_warning: debugger.warning }))
    }
}

/// Only `env` sets a variable whose name is no identifier, and it cannot start a program whose path has `=`.
fn needs_own_wrapper(program: &Program, invocation: &Invocation) -> bool {
    let has_equals = |path: &Path| path.as_os_str().as_encoded_bytes().contains(&b'=');
    invocation.odd_name().is_some()
        && (has_equals(&program.path) || program.path.canonicalize().is_ok_and(|real| has_equals(&real)))
}

/// The path of the editor's terminal, or else of a new one, which is put in `own`.
pub fn terminal_path(window: Option<&Window>, own: &mut Option<Terminal>) -> Result<std::path::PathBuf> {
    if let Some(window) = window {
        return Ok(window.path.clone());
    }
    let (terminal, path) = Terminal::open()?;
    *own = Some(terminal);
    Ok(path)
}
