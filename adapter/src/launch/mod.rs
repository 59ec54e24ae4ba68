//! From a launch configuration to a target that is ready to start.

mod config;
mod debug_information;
mod discover;
mod env_file;
pub mod handover;
mod keys;
mod load;
pub mod mpi;
mod no_debug;
mod pipe;
mod program;
mod redirects;
#[cfg(test)]
mod reference;
mod route;
mod setting;
mod setup;
mod shell_syntax;
mod terminal;
mod window;

pub use config::Config;
pub use no_debug::Undebugged;
pub use program::{Program, search_path};
pub use route::{Debuggee, Host};
pub use setting::{Console, Sanitizer, Words};
pub use setup::DEBUGGER_ARGUMENTS;
pub use terminal::Terminal;
pub use window::{Window, lend_terminal};

use crate::binary::Dump;
use crate::debugger::{Debugger, Events, RawStop};
use crate::mi::{Connection, Process};
use crate::sources::Sources;
use crate::target::{Notification, Notifier, Target};
use crate::{Error, Result};
use setup::{Setup, Streams};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const DEFAULT_MAX_WAVES: usize = 64;
/// How long a program has to stop, so that it can be killed or detached from.
const PARTING_TIMEOUT: Duration = Duration::from_secs(5);

/// A target that waits for its breakpoints.
pub struct Launched {
    pub target: Rc<Target>,
    pub terminal: Option<Rc<Terminal>>,
    pub closed: CancellationToken,
    /// In an MPI job.
    pub rank: Option<mpi::Rank>,
    /// The variables that the launch sets or removes.
    pub variable_names: Vec<String>,
    pub is_python: bool,
    mi: Rc<Connection>,
    window: RefCell<Option<Window>>,
    is_attached: bool,
    is_local: bool,
    start: Start,
}

enum Start {
    Run {
        stop_at_entry: bool,
    },
    TakeOver {
        stays_stopped: bool,
        stop_at_entry: bool,
    },
    /// The debugger may be reading a copy, which lasts as long as `_dump`.
    Dump {
        record: RawStop,
        _dump: Dump,
    },
}

impl Launched {
    pub async fn start(&self) -> Result<()> {
        let started = match self.start {
            Start::Run { stop_at_entry } => self.target.run(stop_at_entry).await,
            Start::TakeOver { stays_stopped, stop_at_entry } => {
                self.target.take_over(stays_stopped, stop_at_entry).await
            }
            Start::Dump { ref record, .. } => self.target.show_dump(record.clone()).await,
        };
        started.map_err(|cause| {
            // The shell that starts the program says why on the program's terminal.
            let said = self.terminal.as_ref().map(|terminal| terminal.read_rest()).unwrap_or_default();
            Error::NotStarted(format!("Cannot start the program: {cause}")).with_note(&said)
        })
    }

    /// The program's process, if it is on this machine.
    pub fn local_pid(&self) -> Option<u32> {
        let is_here = self.is_local && self.rank.as_ref().is_none_or(|rank| rank.host.is_none());
        self.target.pid().filter(|_| is_here && !self.is_dump() && !self.target.debugger.has_server())
    }

    pub fn is_dump(&self) -> bool {
        matches!(self.start, Start::Dump { .. })
    }

    /// Ends the debugger. Unless `ends_program` says otherwise, the program ends with it if it was started here.
    pub async fn close(&self, ends_program: Option<bool>) {
        let debugger = &self.target.debugger;
        // At its exit gdb does the usual thing by itself, and only it knows whether a server attached.
        let unusual = ends_program.filter(|ends| *ends == self.is_attached || debugger.has_server());
        let is_live = !self.target.has_ended() && !self.is_dump();
        if is_live && (unusual.is_some() || debugger.has_server()) {
            let part = async {
                self.target.halt_to_part().await;
                match unusual {
                    Some(true) => debugger.kill().await,
                    Some(false) => {
                        self.leave_running();
                        debugger.detach().await
                    }
                    None => Ok(()),
                }
            };
            let _ = tokio::time::timeout(PARTING_TIMEOUT, part).await;
        }
        if let Some(pid) = self.target.released_pid().filter(|_| !self.is_attached && !debugger.has_server())
            && tokio::time::timeout(PARTING_TIMEOUT, debugger.is_alive(pid)).await == Ok(true)
        {
            self.leave_running();
        }
        self.target.close().await;
        self.window.take();
        self.closed.cancel();
    }

    /// Lets what the program has forked outlive the session, as it would with no debugger.
    pub fn spare_children(&self) {
        self.mi.spare_program();
    }

    fn leave_running(&self) {
        self.spare_children();
        let _ = self.terminal.as_deref().map(Terminal::outlive_adapter);
    }
}

/// `window` is a terminal for the program. `abandon` ends a launch that is under way, and its debugger.
pub async fn launch(
    config: &Config,
    sources: Rc<Sources>,
    window: Option<Window>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let reached = reach(config, window.as_ref().into(), &notifier, abandon).await?;
    prepare(config, sources, reached, window, notifier, abandon).await
}

/// For a program that reads and writes as if no debugger were there. `output` is what the adapter sees of that.
pub async fn launch_inheriting(
    config: &Config,
    sources: Rc<Sources>,
    handover: &handover::Handover,
    output: Option<Terminal>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let (process, setup) = reach(config, Streams::Inherited(handover), &notifier, abandon).await?;
    prepare(config, sources, (process, Setup { terminal: output, ..setup }), None, notifier, abandon).await
}

async fn reach(
    config: &Config,
    streams: Streams<'_>,
    notifier: &Notifier,
    abandon: &CancellationToken,
) -> Result<(Process, Setup)> {
    let say = |text: String| drop(notifier.send(Notification::Message(text + "\n")));
    abandon.run_until_cancelled(Setup::reach(config, streams, &say)).await.ok_or(Error::Cancelled)?
}

async fn prepare(
    config: &Config,
    sources: Rc<Sources>,
    (process, mut setup): (Process, Setup),
    window: Option<Window>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let (mi, events) = Connection::open(process);
    let terminal = setup.terminal.take().map(Rc::new);
    let variable_names = setup.invocation.environment.iter().map(|(name, _)| name.clone()).collect();
    let is_python = setup.program.as_ref().is_some_and(Program::is_python);
    let load = async {
        let debugger = Debugger::greet(mi.clone(), sources).await?;
        let max_waves = config.max_waves.unwrap_or(DEFAULT_MAX_WAVES);
        let target = Target::new(debugger, Events::new(events), max_waves, notifier.clone());
        Ok((load::load(config, &target, setup).await?, target))
    };
    match abandon.run_until_cancelled(load).await.unwrap_or(Err(Error::Cancelled)) {
        Ok((start, target)) => {
            if let (Some(terminal), Some(false)) = (&terminal, config.shows_output) {
                terminal.mute();
            }
            let is_attached = config.process_id().is_some();
            Ok(Launched {
                target,
                terminal,
                closed: CancellationToken::new(),
                rank: None,
                variable_names,
                is_python,
                mi,
                window: window.into(),
                is_attached,
                is_local: config.is_local(),
                start,
            })
        }
        Err(cause) => {
            mi.close().await;
            // A remote debugger's standard error comes this way.
            Err(cause.with_note(&terminal.map(|terminal| terminal.read_rest()).unwrap_or_default()))
        }
    }
}
