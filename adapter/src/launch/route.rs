//! What is debugged and where. The keys that say so are read once into these types, and conflicts are refused here.

use super::keys::{Declaration, keys};
use super::setting::{Ranks, Setting, Variables, Words};
use super::{Config, Sanitizer};
use crate::Result;
use crate::os::Environment;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Debuggee {
    /// `program`, or whatever a server or the user's commands provide.
    #[default]
    Program,
    Process(u32),
    Dump(PathBuf),
}

/// Where the debugger runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Host {
    #[default]
    Local,
    Pipe(Transport),
    /// Beside an MPI rank on another node.
    Node,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transport {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Each argument is split into words as a shell would.
    pub splits_arguments: bool,
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    /// The debugger's command on the remote machine.
    pub debugger: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Mpi {
    pub launcher: String,
    pub options: Vec<String>,
    /// The ranks to debug, in order. None at all stands for every rank.
    pub ranks: Vec<u32>,
    pub remote_shell: Vec<String>,
}

keys! {
    pub(super) struct RouteKeys {}
    /// A running process to attach to, in an `attach` or a `launch` request.
    process_id: Option<usize> = ["processId"];
    /// A core dump to open, of a GPU or a host.
    core_dump_path: Option<PathBuf> = ["coreDumpPath"];
    /// A program that runs a command elsewhere, such as `ssh`, `srun` or `docker`. The debugger is started through it.
    pipe_program: Option<PathBuf> = ["pipeTransport.pipeProgram", "pipeProgram"];
    /// The transport's arguments. The command to run goes last, or in the place of `${debuggerCommand}`.
    pipe_arguments: Words = ["pipeTransport.pipeArgs", "pipeArgs"];
    /// The transport's working directory, on this machine.
    pipe_cwd: Option<PathBuf> = ["pipeTransport.pipeCwd", "pipeCwd"];
    /// Variables to add to the transport's environment.
    pipe_env: Variables = ["pipeTransport.pipeEnv", "pipeEnv"];
    /// If false, each of `pipeArgs` is split into words as a shell would.
    pipe_quotes_arguments: Option<bool> = ["pipeTransport.quoteArgs", "quoteArgs"];
    /// The debugger on the remote machine. By default `miDebuggerPath`, else the one that fits that machine's GPU.
    pipe_debugger_path: Option<String> = ["pipeTransport.debuggerPath"];
    /// The command that starts an MPI job, up to the program: `["mpirun", "-n", "4"]`.
    mpi_launcher: Words = ["mpi.launcher", "mpiLauncher"];
    /// The ranks to debug, as `[0, 3]` or `"0,4-7"`. The others just run. By default all are debugged.
    mpi_ranks: Ranks = ["mpi.ranks", "mpiRanks"];
    /// What runs a command on another node, whose name goes last or in the place of `${host}`. By default
    /// `srun --overlap` in a Slurm job, else `ssh`.
    mpi_remote_shell: Words = ["mpi.remoteShell", "mpiRemoteShell"];
    /// A gdbserver to connect to, as `host:port`.
    server_address: Option<String> = ["miDebuggerServerAddress"];
}

impl RouteKeys {
    pub fn apply_to(self, config: Config) -> Result<Config> {
        let mpi = self.mpi(&config)?;
        let debuggee = match (self.process_id, self.core_dump_path) {
            (Some(_), Some(_)) => fail!("Set either `processId` or `coreDumpPath`, not both"),
            (Some(_), None) if self.server_address.is_some() && !config.use_extended_remote => {
                fail!("`processId` on a gdbserver needs `useExtendedRemote`, and a server that runs with `--multi`")
            }
            (Some(pid), None) => {
                Debuggee::Process(pid.try_into().map_err(|_| error!("There is no process {pid} (`processId`)"))?)
            }
            (None, Some(path)) => Debuggee::Dump(path),
            (None, None) => Debuggee::Program,
        };
        let host = self.pipe_program.map_or(Host::Local, |program| {
            Host::Pipe(Transport {
                program,
                arguments: self.pipe_arguments.0,
                splits_arguments: self.pipe_quotes_arguments == Some(false),
                directory: self.pipe_cwd,
                environment: self.pipe_env.0,
                debugger: self.pipe_debugger_path,
            })
        });
        Ok(Config { debuggee, host, server: self.server_address, mpi, ..config })
    }

    fn mpi(&self, config: &Config) -> Result<Option<Mpi>> {
        let Some((launcher, options)) = self.mpi_launcher.0.split_first() else {
            if !self.mpi_ranks.0.is_empty() || !self.mpi_remote_shell.0.is_empty() {
                fail!(r#"`mpi` needs a `launcher`, such as ["mpirun", "-n", "4"]"#);
            }
            return Ok(None);
        };
        let conflicts = [
            (self.process_id.is_some(), "`processId`: attach to a rank as to any process"),
            (self.core_dump_path.is_some(), "`coreDumpPath`"),
            (self.server_address.is_some(), "`miDebuggerServerAddress`"),
            (config.custom_launch_commands.is_some(), "`customLaunchSetupCommands`"),
            (self.pipe_program.is_some(), "`pipeTransport`: run the adapter where the launcher is"),
            (
                config.sanitizer.and_then(Sanitizer::external_check).is_some() && config.sanitizer_report.is_none(),
                "that `sanitizer`: run the tool under the launcher, and give its log as `sanitizerReport`",
            ),
        ];
        if let Some((_, key)) = conflicts.iter().find(|(is_set, _)| *is_set) {
            fail!("`mpi` cannot be used with {key}");
        }
        Ok(Some(Mpi {
            launcher: launcher.clone(),
            options: options.to_vec(),
            ranks: self.mpi_ranks.0.clone(),
            remote_shell: self.mpi_remote_shell.0.clone(),
        }))
    }
}
