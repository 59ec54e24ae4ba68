//! Starts the debugger where the program is: on this machine, or behind a transport.

use super::binary::Dump;
use super::handover::Handover;
use super::program::{self, Program};
use super::{Config, Terminal, Window, discover, pipe};
use crate::Result;
use crate::debugger::Invocation;
use crate::key::Key;
use crate::mi::{Process, Spawn};
use nix::unistd::{AccessFlags, access};
use std::path::Path;

pub const DEBUGGER_ARGUMENTS: [&str; 2] = ["-q", "--interpreter=mi3"];
/// gdb or the adapter changes these, so the program is given the user's own.
const RESTORED_VARIABLES: [&str; 3] = ["SHELL", "LINES", "COLUMNS"];

/// What is known before the debugger has been asked anything.
pub struct Setup {
    pub program: Option<Program>,
    /// Absent for a far dump, which only the debugger can read.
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
        let has_own_source = config.process_id.is_some()
            || config.core_dump_path.is_some()
            || config.server_address.is_some()
            || config.custom_launch_commands.is_some();
        if config.program.is_none() && !has_own_source {
            fail!("Set `program`, or `processId` to attach, or `coreDumpPath` for a dump");
        }
        if config.process_id.is_some() && config.core_dump_path.is_some() {
            fail!("Set either `processId` or `coreDumpPath`, not both");
        }
        if config.process_id.is_some() && config.server_address.is_some() && !config.use_extended_remote {
            fail!("`processId` on a gdbserver needs `useExtendedRemote`, and a server that runs with `--multi`");
        }
        let invocation = program::invocation(config)?;
        if config.pipe_program.is_some() {
            Self::far(config, invocation, say).await
        } else {
            Self::near(config, invocation, streams, say)
        }
    }

    async fn far(config: &Config, mut invocation: Invocation, say: &impl Fn(String)) -> Result<(Process, Self)> {
        let far = pipe::start_debugger(config, &DEBUGGER_ARGUMENTS, say).await?;
        invocation
            .environment
            .splice(..0, [("SHELL".into(), far.shell), ("LINES".into(), None), ("COLUMNS".into(), None)]);
        invocation.writes_to_stderr = far.terminal.is_none() && config.server_address.is_none();
        invocation.terminal = far.terminal;
        let program = config.program.as_deref().map(Program::far);
        Ok((far.process, Self { program, dump: None, invocation, terminal: Some(far.output), handover: None }))
    }

    fn near(
        config: &Config,
        mut invocation: Invocation,
        streams: Streams<'_>,
        say: &impl Fn(String),
    ) -> Result<(Process, Self)> {
        let directory = config.directory();
        let has_server = config.server_address.is_some();
        if !directory.is_dir() && !has_server {
            fail!("`cwd` {} is not a folder", directory.display());
        }
        let process = config.process_id.filter(|_| !has_server).map(check_process).transpose()?;
        let dump = config.core_dump_path.as_ref().map(|path| Dump::read(&directory.join(path))).transpose()?;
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
        choice.warning.into_iter().for_each(say);

        let (mut terminal, mut handover) = (None, None);
        if has_server {
            invocation.directory = config.cwd.clone();
        } else if process.is_none() && dump.is_none() {
            if let Some(program) = program.as_ref().filter(|program| access(&program.path, AccessFlags::X_OK).is_err())
            {
                fail!("{} {} is not executable", Key::Program, program.path.display());
            }
            invocation.environment.splice(..0, RESTORED_VARIABLES.map(|name| (name.into(), std::env::var(name).ok())));
            crate::vendor::profiler_warning(|name| invocation.variable(name)).into_iter().for_each(say);
            invocation.directory = Some(directory);
            match streams {
                Streams::Captured => invocation.terminal = Some(terminal_path(None, &mut terminal)?),
                Streams::Window(window) => invocation.terminal = Some(window.path.clone()),
                Streams::Inherited(given) => handover = Some(given.clone()),
            }
        }
        invocation.arguments.splice(..0, program.iter().flat_map(|program| program.first_arguments.clone()));
        let spawn = Spawn {
            program: choice.path,
            arguments: DEBUGGER_ARGUMENTS
                .map(String::from)
                .into_iter()
                .chain(config.debugger_arguments.0.clone())
                .collect(),
            // gdb starts the program through $SHELL, and only this one's quoting is known.
            environment: vec![("SHELL".into(), Some("/bin/sh".into()))],
            directory: None,
            attaches: config.process_id.is_some(),
        };
        let process = if handover.is_some() { spawn.start_deaf_to_sigterm() } else { spawn.start() }?;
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

fn check_process(pid: usize) -> Result<usize> {
    if !Path::new(&format!("/proc/{pid}")).exists() {
        fail!("There is no process {pid} (`processId`)");
    }
    if pid == std::process::id() as usize {
        fail!("Process {pid} (`processId`) is this adapter");
    }
    Ok(pid)
}
