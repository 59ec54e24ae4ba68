//! One report on several processes: those of a captured job, of some dumps, or that are running.

mod captured;
mod process;
mod ranking;
mod text;

use super::Options;
use super::report::{self, Outcome, Report};
use super::signals::Endings;
use crate::Result;
use crate::capture::{self, Dumps, Record};
use crate::os::files;
use process::Process;
use ranking::Cluster;
use serde_json::json;
use std::path::PathBuf;

pub struct Job {
    /// The verdict on the whole.
    pub whole: Report,
    /// The processes that are in one place are together, and those that most likely went wrong come first.
    clusters: Vec<Cluster>,
    folder: Option<PathBuf>,
}

pub async fn examine(options: &Options, endings: &Endings) -> Result<Job> {
    if options.capture {
        return Box::pin(captured::run(options, endings)).await;
    }
    let paths = options.core.clone();
    let Dumps { mut records, gaps } = files::unblock(move || capture::contents(&paths)).await;
    for pid in options.pid.iter().copied() {
        let mut record = Record { rank: capture::rank_of(pid), ..Record::of_process(pid) };
        record.read_python(pid).await;
        records.push(record);
    }
    if records.is_empty() {
        let folders: Vec<_> = options.core.iter().map(|folder| folder.display().to_string()).collect();
        fail!("{}", format!("There is no dump in {}. {}", folders.join(" or "), gaps.join(" ")).trim_end());
    }
    let mut job = Job::new(process::read_all(records.into_iter().map(|it| (it, None)), options, endings).await, "");
    if !gaps.is_empty() && job.whole.outcome == Outcome::Clean {
        job.whole.set_verdict(Outcome::Unknown, format!("Some files cannot be read. {}", job.whole.summary));
    }
    job.whole.notes.extend(gaps);
    Ok(job)
}

impl Job {
    /// `why` says why the job was stopped, if that is known.
    fn new(processes: Vec<Process>, why: &str) -> Self {
        let (clusters, mut whole) = (ranking::rank(processes), Report::new());
        let (outcome, summary) = ranking::verdict(&clusters, why);
        whole.set_verdict(outcome, summary);
        Self { whole, clusters, folder: None }
    }

    pub fn of_none(whole: Report) -> Self {
        Self { whole, clusters: Vec::new(), folder: None }
    }

    pub fn text(&self) -> String {
        text::render(self)
    }

    /// The first process's keys, but for those of the verdict.
    pub fn json(&self) -> String {
        let processes: Vec<_> =
            self.clusters.iter().flat_map(|cluster| &cluster.members).map(|it| &it.report).collect();
        let (whole, first) = (&self.whole, processes.first().copied());
        let mut value = json!(first.unwrap_or(whole));
        let notes: Vec<_> = first.iter().flat_map(|first| &first.notes).chain(&whole.notes).collect();
        for (key, own) in [
            ("outcome", json!(whole.outcome)),
            ("summary", json!(whole.summary)),
            ("exitCode", json!(whole.exit_code)),
            ("fault", json!(first.and_then(|first| first.fault.as_ref()).or(whole.fault.as_ref()))),
            ("notes", json!(notes)),
            ("dumps", json!(self.folder.as_ref().map(|folder| folder.to_string_lossy()))),
            ("processes", json!(processes)),
        ] {
            value[key] = own;
        }
        report::print_json(value)
    }
}
