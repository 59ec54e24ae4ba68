//! From a launch configuration to a target that is ready to start.

mod binary;
mod config;
mod discover;
mod env_file;
mod far_files;
pub mod handover;
mod load;
pub mod mpi;
mod no_debug;
mod pipe;
mod place;
mod program;
#[cfg(test)]
mod reference;
mod setting;
mod sources;
mod terminal;
mod window;

pub use binary::{Dump, dynamic_strings};
pub use config::Config;
pub use discover::{expand, find as find_debugger, vendor_of_machine};
pub use no_debug::Undebugged;
pub use place::DEBUGGER_ARGUMENTS;
pub use program::{Program, invocation, search_path};
pub use setting::{Console, Sanitizer, Words};
pub use sources::{Sources, is_programs_own};
pub use terminal::Terminal;
pub use window::{Window, lend_terminal};

use crate::debugger::{Debugger, Events, StopRecord};
use crate::mi::{Connection, Process};
use crate::target::{Notification, Notifier, Target};
use crate::{Error, Result};
use place::{Place, Streams};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const DEFAULT_MAX_WAVES: usize = 64;
/// How long a program has to stop, so that it can be killed or detached from.
const PARTING_PATIENCE: Duration = Duration::from_secs(5);

/// A target that waits for its breakpoints.
pub struct Launched {
    pub target: Rc<Target>,
    pub terminal: Option<Rc<Terminal>>,
    pub closed: CancellationToken,
    /// In an MPI job.
    pub rank: Option<mpi::Rank>,
    mi: Rc<Connection>,
    window: RefCell<Option<Window>>,
    is_attached: bool,
    start: Start,
}

enum Start {
    Run { stop_at_entry: bool },
    TakeOver { stays_stopped: bool, stop_at_entry: bool },
    Dump(StopRecord),
}

impl Launched {
    pub async fn start(&self) -> Result<()> {
        match self.start {
            Start::Run { stop_at_entry } => self.target.run(stop_at_entry).await,
            Start::TakeOver { stays_stopped, stop_at_entry } => {
                self.target.take_over(stays_stopped, stop_at_entry).await
            }
            Start::Dump(ref record) => self.target.show_dump(record.clone()).await,
        }
    }

    pub fn is_dump(&self) -> bool {
        matches!(self.start, Start::Dump(_))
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
                        let _ = self.terminal.as_deref().map(Terminal::outlive_adapter);
                        debugger.detach().await
                    }
                    None => Ok(()),
                }
            };
            let _ = tokio::time::timeout(PARTING_PATIENCE, part).await;
        }
        self.target.close().await;
        self.window.take();
        self.closed.cancel();
    }
}

/// `window` is a terminal for the program. `abandon` ends a launch that is under way, and its debugger.
pub async fn launch(
    config: &Config,
    window: Option<Window>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let reached = reach(config, window.as_ref().into(), &notifier, abandon).await?;
    prepare(config, reached, window, notifier, abandon).await
}

/// For a program that reads and writes as if no debugger were there. `output` is what the adapter sees of that.
pub async fn launch_inheriting(
    config: &Config,
    handover: &handover::Handover,
    output: Option<Terminal>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let (process, place) = reach(config, Streams::Inherited(handover), &notifier, abandon).await?;
    prepare(config, (process, Place { terminal: output, ..place }), None, notifier, abandon).await
}

async fn reach(
    config: &Config,
    streams: Streams<'_>,
    notifier: &Notifier,
    abandon: &CancellationToken,
) -> Result<(Process, Place)> {
    let say = |text: String| drop(notifier.send(Notification::Message(text + "\n")));
    abandon.run_until_cancelled(Place::reach(config, streams, &say)).await.ok_or(Error::Cancelled)?
}

async fn prepare(
    config: &Config,
    (process, mut place): (Process, Place),
    window: Option<Window>,
    notifier: Notifier,
    abandon: &CancellationToken,
) -> Result<Launched> {
    let (mi, events) = Connection::open(process);
    let terminal = place.terminal.take().map(Rc::new);
    let load = async {
        let debugger = Debugger::greet(mi.clone()).await?;
        let max_waves = config.max_waves.unwrap_or(DEFAULT_MAX_WAVES);
        let target = Target::new(debugger, Events::new(events), max_waves, notifier.clone());
        Ok((load::load(config, &target, place).await?, target))
    };
    match abandon.run_until_cancelled(load).await.unwrap_or(Err(Error::Cancelled)) {
        Ok((start, target)) => {
            terminal.iter().filter(|_| config.shows_output == Some(false)).for_each(|terminal| terminal.mute());
            let is_attached = config.process_id.is_some();
            Ok(Launched {
                target,
                terminal,
                closed: CancellationToken::new(),
                rank: None,
                mi,
                window: window.into(),
                is_attached,
                start,
            })
        }
        Err(cause) => {
            mi.close().await;
            // A far debugger's standard error comes this way.
            match terminal.map(|terminal| terminal.read_rest()).filter(|said| !said.trim().is_empty()) {
                Some(said) => fail!("{cause}\n{}", said.trim_end()),
                None => Err(cause),
            }
        }
    }
}
