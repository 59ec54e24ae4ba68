//! The user's launcher, and the output of all ranks, which comes through it.

use super::identity::VARIABLES;
use crate::Result;
use crate::debugger::Invocation;
use crate::launch::route::Mpi;
use crate::launch::{Config, Terminal, Window, search_path};
use crate::os::pty::open_slave;
use crate::os::{CommandLine, Group, GroupId};
use nix::sys::signal::Signal;
use std::cell::RefCell;
use std::process::Stdio;
use std::time::Duration;
use tokio::sync::Mutex;

/// A launcher needs this to end the ranks on other nodes, which a killed one would leave.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Job {
    pub launcher: String,
    pub(super) terminal: Terminal,
    pub(super) is_muted: bool,
    mark: String,
    group: Mutex<Group>,
    id: GroupId,
    window: RefCell<Option<Window>>,
}

impl Job {
    pub(super) fn start(
        config: &Config,
        Mpi { launcher, options, .. }: &Mpi,
        invocation: &Invocation,
        command: Vec<String>,
        window: Option<Window>,
        mark: String,
    ) -> Result<Self> {
        let folders = search_path(invocation).map(Into::into).or(std::env::var_os("PATH"));
        let program = which::which_in(launcher, folders, config.directory())
            .map_err(|_| error!("`mpi.launcher` {launcher} does not exist or cannot be run"))?;
        // The editor may itself run in a job step, whose rank would pass for every rank's.
        let stale = VARIABLES.iter().map(|(name, _)| (name.to_string(), None));
        let line = CommandLine {
            program,
            arguments: [options.clone(), command].concat(),
            environment: stale.chain(invocation.environment.iter().cloned()).collect(),
            directory: Some(config.directory()),
        };
        let (terminal, path) = Terminal::open()?;
        let start = || {
            let mut command = line.command();
            match &window {
                Some(window) => command.stdin(open_slave(&window.path)?).stdout(open_slave(&window.path)?),
                None => command.stdin(Stdio::null()).stdout(open_slave(&path)?),
            };
            command.stderr(open_slave(&path)?);
            Group::start_with_descendants(command, EXIT_TIMEOUT)
        };
        let group = start().map_err(|cause| error!("Cannot start {launcher}: {cause}"))?;
        Ok(Self {
            launcher: launcher.clone(),
            terminal,
            is_muted: config.shows_output == Some(false),
            mark,
            id: group.id.clone(),
            group: group.into(),
            window: window.into(),
        })
    }

    /// Waits for the job to write.
    pub async fn read(&self) -> Option<String> {
        Some(self.for_user(&self.terminal.read().await?))
    }

    /// What the job has written by now.
    pub fn read_rest(&self) -> String {
        self.for_user(&self.terminal.read_rest())
    }

    /// Rank 0 may tell the job's size late, when nobody waits for that.
    fn for_user(&self, text: &str) -> String {
        let lines = text.split_inclusive('\n').filter(|_| !self.is_muted);
        lines.map(|line| line.split(&self.mark).next().unwrap_or(line)).collect()
    }

    /// The launcher's exit code, as a shell gives it.
    pub async fn wait(&self) -> Option<i32> {
        self.group.lock().await.exit_code().await
    }

    /// Ends the launcher as Ctrl-C would, and then whatever it has left on this node.
    pub async fn end(&self) {
        if self.group.try_lock().map_or(true, |group| group.leader.id().is_some()) {
            self.id.signal_all(Signal::SIGTERM);
            self.id.signal_all(Signal::SIGCONT);
        }
        // A launcher whose output nobody reads cannot exit.
        let drain = async {
            while self.terminal.read().await.is_some() {}
            std::future::pending().await
        };
        tokio::select! {
            _ = tokio::time::timeout(EXIT_TIMEOUT, self.wait()) => {}
            () = drain => {}
        }
        self.id.kill_session();
        self.window.take();
    }
}
