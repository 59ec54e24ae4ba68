//! MPI jobs, on the user's own launcher.
//!
//! The launcher starts this executable as a *stub* in each rank's place. One that is not to be debugged becomes the
//! program. The others each wait at a private Unix socket, say where that is, and start a debugger for whoever comes.

mod arrivals;
mod identity;
mod job;
mod link;
mod messages;
pub mod stub;

pub use identity::Identity;
pub use job::Job;
pub use link::{RELAY_FLAG, relay};

use super::program::{self, Program};
use super::{Config, Launched, Window};
use crate::sources::Sources;
use crate::target::Notifier;
use crate::{Error, Result};
use arrivals::Meeting;
use messages::Arrival;
use std::rc::Rc;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug)]
pub struct Rank {
    pub number: u32,
    /// Absent on this node.
    pub host: Option<String>,
}

/// `rank 3` or `ranks 0-2, 5`. `ranks` must ascend.
pub fn describe_ranks(ranks: &[u32]) -> String {
    if ranks.is_empty() {
        "any rank".into()
    } else {
        crate::model::lane_set::describe(ranks).replacen("lane", "rank", 1)
    }
}

/// Whether the configuration is for an MPI job. It fails for keys that cannot go with that.
pub fn is_job(config: &Config) -> Result<bool> {
    if config.mpi_launcher.0.is_empty() {
        if !config.mpi_ranks.0.is_empty() || !config.mpi_remote_shell.0.is_empty() {
            fail!(r#"`mpi` needs a `launcher`, such as ["mpirun", "-n", "4"]"#);
        }
        return Ok(false);
    }
    let conflicts = [
        (config.process_id.is_some(), "`processId`: attach to a rank as to any process"),
        (config.core_dump_path.is_some(), "`coreDumpPath`"),
        (config.server_address.is_some(), "`miDebuggerServerAddress`"),
        (config.custom_launch_commands.is_some(), "`customLaunchSetupCommands`"),
        (config.pipe_program.is_some(), "`pipeTransport`: run the adapter where the launcher is"),
        (
            config.sanitizer.and_then(super::Sanitizer::external_check).is_some() && config.sanitizer_report.is_none(),
            "that `sanitizer`: run the tool under the launcher, and give its log as `sanitizerReport`",
        ),
    ];
    match conflicts.iter().find(|(is_set, _)| *is_set) {
        Some((_, key)) => fail!("`mpi` cannot be used with {key}"),
        None => Ok(true),
    }
}

/// A rank that waits for its debugger.
pub struct Waiting {
    arrival: Arrival,
    is_here: bool,
}

/// Starts the job, and waits until the ranks to debug are there. `show` takes the job's output meanwhile.
pub async fn start(
    config: &Config,
    window: Option<Window>,
    (say, show): (impl Fn(&str), impl Fn(&str)),
    abandon: &CancellationToken,
) -> Result<(Job, Vec<Waiting>)> {
    let named = config.program.as_ref().ok_or_else(|| error!("`mpi` needs `program`"))?;
    let (directory, invocation) = (config.directory(), program::invocation(config)?);
    if !directory.is_dir() {
        fail!("`cwd` {} is not a folder", directory.display());
    }
    Program::find(named, &directory, program::search_path(&invocation))?;
    let path = Some(directory.join(named)).filter(|beside| beside.is_file()).unwrap_or(named.clone());
    let meeting = Meeting::open()?;
    let stub = if config.no_debug { Vec::new() } else { stub::command(meeting.folder(), &config.mpi_ranks.0)? };
    let command = [stub, vec![path.to_string_lossy().into_owned()], invocation.arguments.clone()].concat();
    let job = Job::start(config, &invocation, command, window, meeting.mark())?;
    if config.no_debug {
        return Ok((job, Vec::new()));
    }
    let gathered = abandon.run_until_cancelled(meeting.gather(&job, &config.mpi_ranks.0, say, show)).await;
    match gathered.unwrap_or(Err(Error::Cancelled)) {
        Ok(ranks) => Ok((job, ranks)),
        Err(cause) => {
            job.end().await;
            Err(cause)
        }
    }
}

impl Waiting {
    pub async fn launch(
        &self,
        config: &Config,
        sources: Rc<Sources>,
        notifier: Notifier,
        abandon: &CancellationToken,
    ) -> Result<Launched> {
        let number = self.arrival.identity.map_or(0, |identity| identity.rank);
        let rank = Rank { number, host: (!self.is_here).then(|| self.arrival.host.clone()) };
        let launch = async {
            let linked = abandon.run_until_cancelled(link::open(config, self, &notifier)).await;
            let reached = linked.ok_or(Error::Cancelled)??;
            // What is done for a program behind a transport suits one on another node too.
            let config = Config { pipe_program: rank.host.as_ref().map(Into::into), ..config.clone() };
            super::prepare(&config, sources, reached, None, notifier.clone(), abandon).await
        };
        match launch.await {
            Ok(launched) => Ok(Launched { rank: Some(rank), ..launched }),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(cause) => fail!("Rank {number} on {}: {cause}", self.arrival.host),
        }
    }
}

impl Launched {
    /// Lets a rank's stub exit as its program did, which tells the launcher.
    pub async fn close_rank(&self, exit_code: Option<i32>) {
        exit_code.iter().for_each(|code| self.mi.tell_transport(&format!("{}{code}", messages::EXIT_LINE)));
        self.close(None).await;
    }
}
