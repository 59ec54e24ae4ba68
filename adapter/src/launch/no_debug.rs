//! `noDebug`: the program alone, since a GPU debugger slows kernels and changes their timing.

use super::program::{self, Program};
use super::route::Host;
use super::{Config, Terminal, Window, pipe, redirects, setup};
use crate::Result;
use crate::debugger::Invocation;
use crate::os::pty::open_slave;
use crate::os::{CommandLine, Group, files};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;
use tokio::process::{ChildStdin, Command};

const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The program ends when this is dropped.
pub struct Undebugged {
    pub terminal: Option<Rc<Terminal>>,
    group: Group,
    /// The remote end of a transport ends the program when this closes.
    transport_input: Option<ChildStdin>,
    _window: Option<Window>,
}

impl Undebugged {
    pub async fn start(config: &Config, window: Option<Window>, say: impl Fn(String)) -> Result<Self> {
        let named = config.program.as_ref().ok_or_else(|| error!("Set `program`"))?;
        let invocation = config.invocation().await?;
        let mut terminal = None;
        let (group, transport_input) = if let Host::Pipe(transport) = &config.host {
            let remote = pipe::start_program(config, transport, named, &invocation, say).await?;
            terminal = Some(remote.output);
            (remote.process.group, Some(remote.process.stdin))
        } else {
            let path = setup::terminal_path(window.as_ref(), &mut terminal)?;
            let (named, directory) = (named.clone(), config.directory());
            let command = files::unblock(move || local_command(&named, directory, invocation, &path)).await?;
            let name = command.as_std().get_program().display().to_string();
            let group = Group::start_with_descendants(command, EXIT_TIMEOUT);
            (group.map_err(|cause| error!("Cannot start {name}: {cause}"))?, None)
        };
        if let (Some(terminal), Some(false)) = (&terminal, config.shows_output) {
            terminal.mute();
        }
        Ok(Self { terminal: terminal.map(Rc::new), group, transport_input, _window: window })
    }

    /// `None` behind a transport.
    pub fn pid(&self) -> Option<u32> {
        self.group.leader.id().filter(|_| self.transport_input.is_none())
    }

    /// The exit code, as a shell gives it.
    pub async fn wait(&mut self) -> Option<i32> {
        self.group.exit_code().await
    }

    pub async fn end(mut self) {
        if self.transport_input.take().is_some() {
            let _ = tokio::time::timeout(EXIT_TIMEOUT, self.wait()).await;
        }
    }
}

fn local_command(named: &Path, directory: PathBuf, invocation: Invocation, terminal: &Path) -> Result<Command> {
    let program = Program::find(named, &directory, program::search_path(&invocation))?;
    let redirects = redirects::checked(&invocation.redirects, &directory)?;
    let line = CommandLine {
        program: program.path,
        arguments: [program.first_arguments, invocation.arguments].concat(),
        environment: invocation.environment,
        directory: Some(directory),
    };
    let mut command = line.command();
    let mut connect = || {
        command.stdin(open_slave(terminal)?).stdout(open_slave(terminal)?).stderr(open_slave(terminal)?);
        redirects.apply_to(&mut command)
    };
    connect().map_err(|cause| error!("Cannot start {}: {cause}", line.program.display()))?;
    Ok(command)
}
