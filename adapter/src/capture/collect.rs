//! Takes the stack and the dump of each of a job's processes, at one moment.

use super::arming::{Arrival, State};
use super::members::{self, Member};
use super::record::{Cause, Record};
use super::{Capture, TICK};
use crate::model::counted;
use crate::os::{files, host_name, process};
use crate::python;
use crate::vendor::{self, Vendor};
use futures_util::future::join_all;
use nix::sys::signal::Signal;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

/// A process that is held may keep another on its GPU from being dumped.
const MAX_HOLD: Duration = Duration::from_secs(3);
/// For a process that has faulted to print its own error.
const LAST_WORDS: Duration = Duration::from_secs(2);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// How long dumps are waited for.
pub struct Patience<'a> {
    /// The longest that they may all make no progress.
    pub timeout: Duration,
    pub given_up: &'a CancellationToken,
    pub tell: &'a dyn Fn(&str),
}

impl Capture {
    /// `cause` is that of the processes that have not faulted.
    pub async fn collect(&mut self, cause: Cause, patience: Patience<'_>) -> Vec<Record> {
        self.members.take_census();
        let faults = self.arming.arrivals(&self.folder, &self.members);
        let fault_of = |pid| faults.iter().find(|fault| fault.file.local_pid() == Some(pid));
        let mut workers = self.members.workers();
        workers.retain(|worker| fault_of(worker.pid).is_none() && !self.is_receiver(worker.pid));
        workers.extend(faults.iter().filter_map(|fault| self.members.get(fault.file.local_pid()?)));
        self.stop_launchers(&workers);
        let mut records = join_all(workers.iter().map(|worker| look_at(worker, fault_of(worker.pid), cause))).await;
        let ended = self.members.ended_ranks().into_iter().filter(|rank| fault_of(rank.pid).is_none());
        records.extend(ended.map(|rank| rank.record(Cause::Ended)));
        // A dump that has no process in its name may be anyone's, and another would overwrite it.
        let may_ask = faults.iter().all(|fault| fault.file.pid.is_some());
        let asked = if may_ask { self.ask_for_dumps(&mut records) } else { Vec::new() };
        let (arrivals, why_late) = self.await_dumps(&asked, &patience).await;
        for record in records.iter_mut().filter(|record| record.pid.is_some_and(|pid| asked.contains(&pid))) {
            if !arrivals.iter().any(|arrival| arrival.file.local_pid() == record.pid) {
                let is_living = record.pid.is_some_and(|pid| self.members.is_living(pid));
                let why = if is_living { why_late.as_str() } else { "The process ended first." };
                record.notes.push(format!("Its dump did not begin. {why}"));
            }
        }
        for arrival in arrivals {
            self.file(arrival, &asked, &why_late, &mut records);
        }
        self.await_last_words(&faults).await;
        records
    }

    fn is_receiver(&self, pid: u32) -> bool {
        process::working_directory(pid).is_some_and(|folder| folder == self.folder.path())
    }

    /// A launcher answers one rank's death by killing the others.
    fn stop_launchers(&self, workers: &[Member]) {
        let ancestors =
            |worker: &Member| std::iter::successors(process::parent(worker.pid), |pid| process::parent(*pid));
        let launchers =
            workers.iter().flat_map(ancestors).filter(|pid| workers.iter().all(|worker| worker.pid != *pid));
        launchers.filter_map(|pid| self.members.get(pid)).for_each(|launcher| launcher.signal(Signal::SIGSTOP));
    }

    /// The processes that are now to write one.
    fn ask_for_dumps(&self, records: &mut [Record]) -> Vec<u32> {
        let (triggers, mut asked) = (self.triggers(), Vec::new());
        for record in records.iter_mut().filter(|record| !record.has_faulted()) {
            let Some(pid) = record.pid.filter(|pid| members::context_of(*pid) == Some(Vendor::Nvidia)) else {
                continue;
            };
            match triggers.iter().find(|(owner, _)| *owner == pid).map(|(_, pipe)| pull(pipe)) {
                Some(Ok(())) => asked.push(pid),
                Some(Err(cause)) => record.notes.push(format!("It cannot be asked for a dump: {cause}.")),
                None => record.notes.push("It has no dump, because its driver made no pipe for requesting one.".into()),
            }
        }
        asked
    }

    /// The dumps as they are in the end, and why any that are missing or unfinished are.
    async fn await_dumps(&self, asked: &[u32], patience: &Patience<'_>) -> (Vec<Arrival>, String) {
        let start = Instant::now();
        let (mut progress, mut last_progress, mut last_told, mut was_done) = ((0, 0), start, start, false);
        let why = loop {
            let arrivals = self.arming.arrivals(&self.folder, &self.members);
            let has_begun = |pid: u32| arrivals.iter().any(|arrival| arrival.file.local_pid() == Some(pid));
            let writing = arrivals.iter().filter(|arrival| arrival.state == State::Writing).count();
            let awaited =
                writing + asked.iter().filter(|pid| !has_begun(**pid) && self.members.is_living(**pid)).count();
            let now = (arrivals.len(), arrivals.iter().map(|arrival| arrival.file.size).sum::<u64>());
            // Twice, since a listing can miss a file that is being renamed.
            if std::mem::replace(&mut was_done, awaited == 0) && awaited == 0 && now == progress {
                break String::new();
            } else if now != progress {
                (progress, last_progress) = (now, Instant::now());
            } else if patience.given_up.is_cancelled() {
                break "A signal ended the wait.".into();
            } else if last_progress.elapsed() > patience.timeout {
                break format!(
                    "Nothing was written for {} s. Use --dump-timeout to wait longer.",
                    patience.timeout.as_secs_f64()
                );
            }
            if start.elapsed() > MAX_HOLD {
                self.folder.release();
            }
            if last_told.elapsed() > PROGRESS_INTERVAL {
                (patience.tell)(&format!("Waiting for {}, with {} MiB so far.", counted(awaited, "dump"), now.1 >> 20));
                last_told = Instant::now();
            }
            sleep(TICK).await;
        };
        let arrivals = self.arming.arrivals(&self.folder, &self.members);
        self.folder.release();
        (arrivals, why)
    }

    /// Puts a dump in its process's record.
    fn file(&self, Arrival { file, state, .. }: Arrival, asked: &[u32], why_late: &str, records: &mut Vec<Record>) {
        let host = Some(file.host.clone().unwrap_or_else(host_name));
        let index = records.iter().position(|record| (record.pid, &record.host) == (file.pid, &host));
        let index = index.unwrap_or_else(|| {
            records.push(Record { pid: file.pid, host, ..Record::default() });
            records.len() - 1
        });
        let record = &mut records[index];
        if !file.pid.map_or(!asked.is_empty(), |pid| asked.contains(&pid) && file.is_local()) {
            record.cause = Cause::Fault;
        }
        record.time = Some(file.time);
        let (size, folder) = (file.size, self.folder.path().display());
        match state {
            State::Whole => record.dump = Some(file.path),
            State::Writing => record.notes.push(format!("Its dump was given up after {size} bytes. {why_late}")),
            State::Failed => record.notes.push(format!(
                "Its dump could not be written past {size} bytes. The disk of {folder} is full, or over a quota or \
                 `ulimit -f`. Name another with --dumps."
            )),
        }
    }

    async fn await_last_words(&self, faults: &[Arrival]) {
        let deadline = Instant::now() + LAST_WORDS;
        let is_living = |fault: &Arrival| fault.file.local_pid().is_some_and(|pid| self.members.is_living(pid));
        while faults.iter().any(is_living) && Instant::now() < deadline {
            let has_spoken = !self.tap.findings().await.is_empty();
            sleep(4 * TICK).await;
            if has_spoken {
                return;
            }
        }
    }
}

fn pull(trigger: &Path) -> std::io::Result<()> {
    files::open_at_once(OpenOptions::new().write(true), trigger)?.write_all(b"1")
}

async fn look_at(worker: &Member, fault: Option<&Arrival>, cause: Cause) -> Record {
    let (pid, mut record) = (worker.pid, worker.record(if fault.is_some() { Cause::Fault } else { cause }));
    // One that is not held has gone on to handle its error, so its stack no longer tells of the fault.
    let is_past_fault = fault.is_some_and(|fault| !fault.is_held && fault.state != State::Writing);
    let has_one_thread = !is_past_fault && record.read_python(pid).await;
    let is_blocking = process::variables(pid).get("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1");
    record.is_at_launch = fault.is_some_and(|fault| fault.is_held)
        && is_blocking
        && has_one_thread
        && !record.python.iter().any(runs_graph);
    record.attach_with = match members::context_of(pid) {
        _ if fault.is_some() => None,
        Some(Vendor::Amd) => vendor::find_debugger(Some(Vendor::Amd)).or_else(|| {
            record.notes.push("Its waves cannot be read, as rocgdb was not found.".into());
            None
        }),
        _ if python::runs_in(pid) => None,
        _ => vendor::find_debugger(None),
    };
    record
}

/// A graph's launch never blocks. XLA makes graphs unasked.
fn runs_graph(frame: &python::Frame) -> bool {
    frame.function.ends_with("replay") || ["cudagraph", "cuda_graph", "/jax/"].iter().any(|it| frame.file.contains(it))
}
