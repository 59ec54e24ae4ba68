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

use super::program::{Program, search_path};
use super::{Config, Host, Launched, Window};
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
    match ranks {
        [] => "any rank".into(),
        [only] => format!("rank {only}"),
        _ => format!("ranks {}", crate::model::lane_set::numbers(ranks)),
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
    let mpi = config.mpi.as_ref().ok_or_else(|| error!("Set `mpi.launcher`"))?;
    let named = config.program.as_ref().ok_or_else(|| error!("`mpi` needs `program`"))?;
    let invocation = config.invocation().await?;
    let (named, directory, folders) = (named.clone(), config.directory(), search_path(&invocation).map(String::from));
    let path = crate::os::files::unblock(move || {
        if !directory.is_dir() {
            fail!("`cwd` {} is not a folder", directory.display());
        }
        Program::find(&named, &directory, folders.as_deref())?;
        Ok(Some(directory.join(&named)).filter(|beside| beside.is_file()).unwrap_or(named))
    });
    let path = abandon.run_until_cancelled(path).await.ok_or(Error::Cancelled)??;
    let meeting = Meeting::open()?;
    let stub = if config.no_debug { Vec::new() } else { stub::command(meeting.folder(), &mpi.ranks)? };
    let command = [stub, vec![path.to_string_lossy().into_owned()], invocation.arguments.clone()].concat();
    let job = Job::start(config, mpi, &invocation, command, window, meeting.mark())?;
    if config.no_debug {
        return Ok((job, Vec::new()));
    }
    let gathered = abandon.run_until_cancelled(meeting.gather(&job, &mpi.ranks, say, show)).await;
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
            let config = Config { host: if self.is_here { Host::Local } else { Host::Node }, ..config.clone() };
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
        if let Some(code) = exit_code {
            self.mi.tell_transport(&format!("{}{code}", messages::EXIT_LINE));
        }
        self.close(None).await;
    }
}
