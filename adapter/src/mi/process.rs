//! Starting the debugger, so that it cannot outlive the adapter.

use crate::Result;
use nix::sys::signal::Signal;
use std::path::PathBuf;
use std::process::Stdio;
use tokio::process::Child;

/// The command line that gives an MI conversation on its standard input and output.
#[derive(Clone, Debug, Default)]
pub struct Spawn {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub directory: Option<PathBuf>,
}

impl Spawn {
    pub(super) fn start(&self) -> Result<Child> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        // SAFETY: setsid and prctl are async-signal-safe, and touch no memory of ours.
        unsafe {
            command.pre_exec(|| {
                // A session of its own keeps gdb off the editor's terminal.
                nix::unistd::setsid()?;
                // Not SIGKILL: gdb must take its breakpoints out of a program that it attached to.
                Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?)
            });
        }
        command.spawn().map_err(|cause| error!("Cannot start the debugger {}: {cause}", self.program.display()))
    }
}
