//! Starts the debugger where the program is: on this machine, or behind a transport.

use super::binary::Dump;
use super::handover::Handover;
use super::program::{self, Program};
use super::route::{Host, Transport};
use super::{Config, Terminal, Window, discover, pipe};
use crate::Result;
use crate::debugger::Invocation;
use crate::key::Key;
use crate::mi::Process;
use crate::os::{self, CommandLine};
use nix::sys::signal::Signal;
use nix::unistd::{AccessFlags, access};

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
        let invocation = program::invocation(config)?;
        match &config.host {
            Host::Pipe(transport) => Self::remote(config, transport, invocation, say).await,
            _ => Self::local(config, invocation, streams, say),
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
        Ok((remote.process, Self { program, dump: None, invocation, terminal: Some(remote.output), handover: None }))
    }

    fn local(
        config: &Config,
        mut invocation: Invocation,
        streams: Streams<'_>,
        say: &impl Fn(String),
    ) -> Result<(Process, Self)> {
        let directory = config.directory();
        let has_server = config.server.is_some();
        if !directory.is_dir() && !has_server {
            fail!("`cwd` {} is not a folder", directory.display());
        }
        let process = config.process_id().filter(|_| !has_server).map(check_process).transpose()?;
        let dump = config.dump().map(|path| Dump::read(&directory.join(path))).transpose()?;
        let find = |named| Program::find(named, &directory, program::search_path(&invocation));
        let program = match &config.program {
            // The debugger reads a process's own executable, and a GPU dump has no use for host symbols.
            _ if process.is_some() || dump.as_ref().is_some_and(|dump| dump.is_gpu_only) => None,
            Some(named) if config.custom_launch_commands.is_some() => find(named).ok(),
            named => named.as_deref().map(find).transpose()?,
        };
        let vendor = (dump.as_ref().and_then(|dump| dump.vendor))
            .or_else(|| program::vendor_of_process(process?))
            .or_else(|| program.as_ref()?.vendor());
        let needs_vendor = dump.as_ref().is_some_and(|dump| dump.vendor.is_some());
        let named = config.debugger_path.as_ref().map(|named| {
            Some(directory.join(named))
                .filter(|beside| named.components().count() > 1 && beside.exists())
                .unwrap_or(named.clone())
        });
        let choice = discover::choose(named.as_deref(), vendor, needs_vendor)?;
        if let Some(warning) = choice.warning {
            say(warning);
        }

        let (mut terminal, mut handover) = (None, None);
        if has_server {
            invocation.directory = config.cwd.clone();
        } else if process.is_none() && dump.is_none() {
            if let Some(program) = program.as_ref().filter(|program| access(&program.path, AccessFlags::X_OK).is_err())
            {
                fail!("{} {} is not executable", Key::Program, program.path.display());
            }
            invocation.environment.splice(..0, RESTORED_VARIABLES.map(|name| (name.into(), std::env::var(name).ok())));
            if let Some(warning) = crate::vendor::profiler_warning(|name| invocation.variable(name)) {
                say(warning);
            }
            invocation.directory = Some(directory);
            match streams {
                Streams::Captured => invocation.terminal = Some(terminal_path(None, &mut terminal)?),
                Streams::Window(window) => invocation.terminal = Some(window.path.clone()),
                Streams::Inherited(given) => handover = Some(given.clone()),
            }
        }
        invocation.arguments.splice(..0, program.iter().flat_map(|program| program.first_arguments.clone()));
        let mut command = CommandLine {
            program: choice.path,
            arguments: DEBUGGER_ARGUMENTS
                .map(String::from)
                .into_iter()
                .chain(config.debugger_arguments.0.clone())
                .collect(),
            // gdb starts the program through $SHELL, and only this one's quoting is known.
            environment: vec![("SHELL".into(), Some("/bin/sh".into()))],
            directory: None,
        }
        .command();
        if handover.is_some() {
            // A batch job's scheduler sends SIGTERM to every process. gdb would exit, and take the program along.
            os::signals::block_in(&mut command, Signal::SIGTERM);
        }
        let process = Process::start(command, config.debugger_role())?;
        Ok((process, Self { program, dump, invocation, terminal, handover }))
    }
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

fn check_process(pid: u32) -> Result<u32> {
    if !os::process::exists(pid) {
        fail!("There is no process {pid} (`processId`)");
    }
    if pid == std::process::id() {
        fail!("Process {pid} (`processId`) is this adapter");
    }
    Ok(pid)
}
