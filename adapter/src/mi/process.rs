//! Starting the debugger, so that it cannot outlive the adapter.

use crate::Result;
use crate::os::Group;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A transport passes no signals. Among the MI commands, this line makes its remote end interrupt the debugger.
pub const INTERRUPT_LINE: &str = "#interrupt";
/// Makes a transport's remote end leave the program and its children running.
pub const SPARE_LINE: &str = "#spare";

/// How long a process has to end by itself.
pub(super) const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// A debugger that is killed while it detaches leaves its breakpoints in the program.
const DETACH_TIMEOUT: Duration = Duration::from_secs(10);
/// A transport that is killed cannot give back what it holds: Slurm keeps the GPUs of such an `srun` allocated.
const TRANSPORT_TIMEOUT: Duration = Duration::from_secs(10);

/// What a debugger is to the program, which decides what ends with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The debugger starts the program, which ends with it, and so does all that the program forks.
    Parent,
    /// The debugger attaches to a program that must live on.
    Attached,
    /// The debugger holds no process itself: it reads a dump, or talks to a server.
    Reader,
}

impl Role {
    /// How long the debugger has to end by itself.
    pub fn exit_timeout(self) -> Duration {
        if self == Self::Attached { DETACH_TIMEOUT } else { EXIT_TIMEOUT }
    }
}

/// A debugger, or the transport to one, with its pipes.
pub struct Process {
    pub name: String,
    pub group: Group,
    pub stdin: ChildStdin,
    pub stdout: BufReader<ChildStdout>,
    /// Taken by whoever has another use for it.
    pub stderr: Option<ChildStderr>,
    pub(super) is_transport: bool,
    pub(super) role: Role,
}

impl Process {
    /// `command` gives an MI conversation on its standard input and output.
    pub fn start(command: Command, role: Role) -> Result<Self> {
        Self::start_as(command, role, false)
    }

    /// For a command that reaches another machine or a job. `role` is that of the debugger there.
    pub fn start_transport(command: Command, role: Role) -> Result<Self> {
        Self::start_as(command, role, true)
    }

    fn start_as(mut command: Command, role: Role, is_transport: bool) -> Result<Self> {
        let name = command.as_std().get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let group = match (is_transport, role) {
            (true, Role::Attached) => Group::start_gently(command, TRANSPORT_TIMEOUT, DETACH_TIMEOUT),
            (true, _) => Group::start_gently(command, TRANSPORT_TIMEOUT, Duration::ZERO),
            (false, Role::Parent) => Group::start_with_descendants(command, role.exit_timeout()),
            (false, _) => Group::start(command, role.exit_timeout()),
        };
        let mut group = group.map_err(|cause| error!("Cannot start {name}: {cause}"))?;
        let leader = &mut group.leader;
        let (Some(stdin), Some(stdout), stderr) = (leader.stdin.take(), leader.stdout.take(), leader.stderr.take())
        else {
            fail!("{name} has no pipes");
        };
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        Ok(Self { name, group, stdin, stdout, stderr, is_transport, role })
    }
}
