//! Gives a debugged program the descriptors that it would have had with no debugger.
//!
//! gdb's own standard input and output carry MI, but it passes on every other descriptor that it inherits. So the
//! program's three travel under high numbers, and this executable, as gdb's `exec-wrapper`, puts them back. A shell
//! could not: dash names only descriptors below 10, which a launcher may be using.

use crate::Result;
use crate::debugger::Invocation;
use crate::os::Environment;
use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::signal::{SigSet, Signal};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub const FLAG: &str = "--become";
/// Holds the [`Orders`]. A command line would show the variables in them to other users.
const ORDERS: &str = "GPUSAN_DAP_HANDOVER";
const LOWEST_DESCRIPTOR: RawFd = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handover {
    /// This executable, where the debugger is.
    wrapper: PathBuf,
    descriptors: Option<[RawFd; 3]>,
}

#[derive(Serialize, Deserialize)]
struct Orders {
    descriptors: Option<[RawFd; 3]>,
    environment: Environment,
}

impl Handover {
    /// Keeps copies of this process's input and of these two, which every child inherits from now on.
    pub fn new(output: impl AsFd, errors: impl AsFd) -> Result<Self> {
        let keep = |stream: &dyn AsFd| {
            fcntl(stream.as_fd(), FcntlArg::F_DUPFD(LOWEST_DESCRIPTOR))
                .map_err(|cause| error!("Cannot keep a descriptor for the program: {cause}"))
        };
        Ok(Self { wrapper: own_path()?, descriptors: Some([keep(&io::stdin())?, keep(&output)?, keep(&errors)?]) })
    }

    /// For a program that needs only its variables set.
    pub(super) fn of_variables() -> Result<Self> {
        Ok(Self { wrapper: own_path()?, descriptors: None })
    }

    pub(super) fn wrap(&self, invocation: Invocation) -> Invocation {
        let orders = Orders { descriptors: self.descriptors, environment: invocation.environment.clone() };
        let environment = vec![(ORDERS.to_owned(), serde_json::to_string(&orders).ok())];
        let wrapper = Some(vec![self.wrapper.to_string_lossy().into_owned(), FLAG.into()]);
        Invocation { environment, wrapper, ..invocation }
    }
}

pub(super) fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| error!("Cannot find gpusan-dap's own executable: {cause}"))
}

/// The wrapper: becomes `program`.
pub fn take_over(program: Vec<OsString>) -> ExitCode {
    let orders = std::env::var(ORDERS).ok().and_then(|orders| serde_json::from_str::<Orders>(&orders).ok());
    let (Some(Orders { descriptors, environment }), Some((path, arguments))) = (orders, program.split_first()) else {
        eprintln!("gpusan-dap: {FLAG} is for its own use");
        return ExitCode::from(2);
    };
    if let Some(descriptors) = descriptors {
        // SAFETY: they were inherited for this, and nothing else in this process uses them.
        let streams = descriptors.map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) });
        let _ = nix::unistd::dup2_stdin(&streams[0])
            .and(nix::unistd::dup2_stdout(&streams[1]))
            .and(nix::unistd::dup2_stderr(&streams[2]));
    }
    let _ = SigSet::from(Signal::SIGTERM).thread_unblock();
    let mut command = Command::new(path);
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let cause = command.env_remove(ORDERS).args(arguments).exec();
    eprintln!("gpusan-dap: cannot start {}: {cause}", path.display());
    ExitCode::from(127)
}
