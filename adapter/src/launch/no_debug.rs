//! `noDebug`: the program alone, since a GPU debugger slows kernels and changes their timing.

use super::program::{self, Program};
use super::terminal::open_slave;
use super::{Config, Terminal, Window, pipe, setup};
use crate::Result;
use crate::mi::{Group, Spawn};
use std::os::unix::process::ExitStatusExt;
use std::rc::Rc;
use std::time::Duration;
use tokio::process::ChildStdin;

const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// The program ends when this is dropped.
pub struct Undebugged {
    pub terminal: Option<Rc<Terminal>>,
    group: Group,
    /// The far end of a transport ends the program when this closes.
    transport_input: Option<ChildStdin>,
    _window: Option<Window>,
}

impl Undebugged {
    pub async fn start(config: &Config, window: Option<Window>, say: impl Fn(String)) -> Result<Self> {
        let named = config.program.as_ref().ok_or_else(|| error!("Set `program`"))?;
        let invocation = program::invocation(config)?;
        let mut terminal = None;
        let (group, transport_input) = if config.pipe_program.is_some() {
            let far = pipe::start_program(config, named, &invocation, say).await?;
            terminal = Some(far.output);
            (far.process.group, Some(far.process.stdin))
        } else {
            let program = Program::find(named, &config.directory(), program::search_path(&invocation))?;
            let path = setup::terminal_path(window.as_ref(), &mut terminal)?;
            let spawn = Spawn {
                program: program.path,
                arguments: [program.first_arguments, invocation.arguments].concat(),
                environment: invocation.environment,
                directory: Some(config.directory()),
                attaches: false,
            };
            let start = || {
                let mut command = spawn.command();
                command.stdin(open_slave(&path)?).stdout(open_slave(&path)?).stderr(open_slave(&path)?);
                Group::start(command, EXIT_PATIENCE)
            };
            (start().map_err(|cause| error!("Cannot start {}: {cause}", spawn.program.display()))?, None)
        };
        terminal.iter().filter(|_| config.shows_output == Some(false)).for_each(Terminal::mute);
        Ok(Self { terminal: terminal.map(Rc::new), group, transport_input, _window: window })
    }

    /// `None` behind a transport.
    pub fn pid(&self) -> Option<u32> {
        self.group.leader.id().filter(|_| self.transport_input.is_none())
    }

    /// The exit code, as a shell gives it.
    pub async fn wait(&mut self) -> Option<i32> {
        let status = self.group.leader.wait().await.ok()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    pub async fn end(mut self) {
        if self.transport_input.take().is_some() {
            let _ = tokio::time::timeout(EXIT_PATIENCE, self.wait()).await;
        }
    }
}
