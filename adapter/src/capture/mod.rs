//! Runs a job with no debugger and with the vendors' dumps armed, and collects what each of its processes was doing.
//!
//! NVIDIA's driver pipes a dump into `receive.sh`, and waits for that to end. So the script holds a process at its fault
//! until its Python stack has been read, and before its launcher can kill the other ranks.

mod arming;
mod collect;
mod folder;
mod members;
mod pattern;
mod record;
mod tap;

pub use collect::Patience;
pub use folder::{Dumps, contents};
pub use members::{context_of, gpu_user_below, is_vendors_helper, rank_of};
pub use record::{Cause, Record};
pub use tap::in_words;

use crate::Result;
use crate::os::Group;
use crate::sanitizer::{DriverVerdict, DriverWatch};
use arming::Arming;
use folder::Folder;
use gpusan_reports::Finding;
use members::Members;
use nix::sys::signal::Signal;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tap::Tap;
use tokio::process::Command;
use tokio::time::{Instant, sleep, timeout};

const TICK: Duration = Duration::from_millis(50);
/// How often all of `/proc` is searched for the job's processes.
const CENSUS_INTERVAL: Duration = Duration::from_secs(2);
/// What a launcher gets to end its ranks on other machines.
const LAUNCHER_GRACE: Duration = Duration::from_secs(2);
/// A killed process stays until the driver has freed its GPU memory.
const DEATH_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Settings {
    pub command: Vec<String>,
    /// Where the private folder is made.
    pub parent_folder: Option<PathBuf>,
    pub is_full: bool,
    /// The job's standard output then goes to standard error.
    pub reserves_stdout: bool,
}

pub enum Event {
    /// A dump has begun that nobody asked for.
    Fault,
    Exited(Option<i32>),
}

pub struct Capture {
    group: Group,
    members: Rc<Members>,
    folder: Folder,
    arming: Arming,
    tap: Tap,
    driver: DriverWatch,
    notes: Vec<String>,
}

/// What is known when the job is gone.
pub struct Remains {
    /// Absent if there was nothing to keep.
    pub folder: Option<PathBuf>,
    pub driver: Option<DriverVerdict>,
    /// The GPU errors that the job printed.
    pub printed: Vec<Finding>,
    pub notes: Vec<String>,
}

impl Capture {
    pub fn start(settings: &Settings) -> Result<Self> {
        let [program, arguments @ ..] = &settings.command[..] else { fail!("There is no command to run") };
        let folder = Folder::create(settings.parent_folder.as_deref())?;
        let mut command = Command::new(program);
        let (arming, notes) = Arming::arm(command.args(arguments), &folder, settings.is_full);
        let cannot_run = |cause| error!("Cannot run {program}: {cause}");
        let (tap, errors) = Tap::start().map_err(cannot_run)?;
        if settings.reserves_stdout {
            command.stdout(std::io::stderr());
        }
        command.stderr(errors);
        let group = Group::start_with_descendants(command, LAUNCHER_GRACE).map_err(cannot_run)?;
        let members = Rc::new(Members::new(group.id.clone()));
        let known = members.clone();
        let driver = DriverWatch::for_job(Rc::new(move |pid| known.admit(pid)));
        Ok(Self { group, members, folder, arming, tap, driver, notes })
    }

    pub fn leader(&self) -> Option<u32> {
        self.group.leader.id()
    }

    /// Waits for a fault or for the job's end. The future may be dropped.
    pub async fn next_event(&mut self) -> Event {
        let mut next_census = Instant::now();
        loop {
            let exit = timeout(TICK, self.group.exit_code()).await;
            if Instant::now() >= next_census {
                self.members.take_census();
                next_census = Instant::now() + CENSUS_INTERVAL;
            }
            self.triggers();
            match exit {
                _ if !self.arming.arrivals(&self.folder, &self.members).is_empty() => return Event::Fault,
                Ok(code) => return Event::Exited(code),
                Err(_) => {}
            }
        }
    }

    /// The pipes by which the job's processes can be asked for a dump. Only one that has begun to use CUDA has one.
    fn triggers(&self) -> Vec<(u32, PathBuf)> {
        let own = |found: pattern::Found| {
            let pid = found.local_pid().filter(|pid| self.members.admit(*pid))?;
            self.members.note_gpu(pid);
            Some((pid, found.path))
        };
        self.arming.triggers.iter().flat_map(pattern::Pattern::find).filter_map(own).collect()
    }

    /// Ends every process of the job, and keeps `records` with the dumps.
    pub async fn end(mut self, records: &mut [Record]) -> Remains {
        // What a launcher prints from here on is only about its being ended.
        let has_exited = self.leader().is_none();
        if !has_exited {
            self.tap.mute();
            self.group.id.signal_all(Signal::SIGTERM);
            self.members.signal_all(Signal::SIGCONT);
            let _ = timeout(LAUNCHER_GRACE, self.group.exit_code()).await;
        }
        self.members.take_census();
        drop(self.group);
        let deadline = Instant::now() + DEATH_TIMEOUT;
        while !self.members.lingering().is_empty() && Instant::now() < deadline {
            sleep(TICK).await;
        }
        let stuck = |pid| format!("Process {pid} was killed and has not ended. It may be stuck in the GPU's driver.");
        self.notes.extend(self.members.lingering().into_iter().map(stuck));
        let printed = self.tap.finish().await;
        if let Some(first) = records.iter_mut().filter(|record| record.has_faulted()).min_by_key(|record| record.time) {
            first.printed = printed.iter().filter(|finding| !finding.is_echo).map(tap::in_words).collect();
        }
        let name = |pid| Some(self.members.get(pid)?.record(Cause::Ended).title());
        let driver = self.driver.job_verdict(self.members.has_used_nvidia(), !has_exited, name).await;
        self.notes.extend(self.folder.lack_of_room());
        // A short job can end between two censuses.
        let may_be_amd = self.members.has_used_amd() || arming::has_amd_gpu() && !self.members.has_used_nvidia();
        self.notes.extend(may_be_amd.then(|| arming::AMD_CAVEAT.into()));
        let folder = self.folder.close(records, &mut self.notes);
        Remains { folder, driver, printed, notes: self.notes }
    }
}
