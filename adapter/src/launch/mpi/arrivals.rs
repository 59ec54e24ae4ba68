//! Waits for the ranks that are to be debugged, and says why if they will not come.

use super::identity::VARIABLES;
use super::messages::{self, Arrival};
use super::{Job, Waiting};
use crate::Result;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;
use tokio::io::BufReader;
use tokio::net::UnixListener;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

/// A job can wait in a queue for any time, and after this the user hears so.
const REMINDER: Duration = Duration::from_secs(5);
/// Ranks start together, so one that is this far behind the last will not come.
const STRAGGLER_TIMEOUT: Duration = Duration::from_secs(30);
/// More must be named, since each costs a debugger.
const MAX_UNNAMED: u32 = 64;
const LAST_WORDS: usize = 2000;

pub struct Meeting {
    folder: TempDir,
    listener: UnixListener,
}

impl Meeting {
    pub fn open() -> Result<Self> {
        let open = || -> std::io::Result<_> {
            let folder = messages::private_folder()?;
            Ok(Self { listener: UnixListener::bind(messages::adapters_socket(folder.path()))?, folder })
        };
        open().map_err(|cause| error!("Cannot make a socket for the ranks: {cause}"))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn mark(&self) -> String {
        messages::mark(self.folder())
    }

    /// In the order of their numbers. No `named` means all.
    pub async fn gather(
        &self,
        job: &Job,
        named: &[u32],
        say: impl Fn(&str),
        show: impl Fn(&str),
    ) -> Result<Vec<Waiting>> {
        let mut roll = Roll { wanted: named.to_vec(), ranks: BTreeMap::new(), launcher: &job.launcher };
        let mut output = Output { mark: self.mark(), ..Output::default() };
        let (sender, mut from_here) = mpsc::unbounded_channel();
        let (mut alarm, mut has_begun) = (Some(Instant::now() + REMINDER), false);
        let show = |text: &str| {
            if !job.is_muted && !text.is_empty() {
                show(text)
            }
        };
        while !roll.is_complete() {
            let arrivals = tokio::select! {
                biased;
                Some(arrival) = from_here.recv() => vec![Waiting { arrival, is_here: true }],
                Ok((stub, _)) = self.listener.accept() => {
                    let sender = sender.clone();
                    tokio::task::spawn_local(async move {
                        messages::read(&mut BufReader::new(stub)).await.map(|arrival| sender.send(arrival))
                    });
                    continue;
                }
                Some(text) = job.terminal.read() => output.sift(&text, show),
                code = job.wait() => {
                    // An arrival that is still on its way may hold the reason.
                    tokio::task::yield_now().await;
                    let late = output.sift(&(job.terminal.read_rest() + "\n"), |_| {});
                    let here = std::iter::from_fn(|| from_here.try_recv().ok());
                    here.map(|arrival| Waiting { arrival, is_here: true }).chain(late).try_for_each(|rank| roll.add(rank))?;
                    let code = code.map(|code| format!(" with {code}")).unwrap_or_default();
                    let ended = format!("{} exited{code} before {} had started.", job.launcher, roll.missing());
                    fail!("{}", format!("{ended}\n{}", output.last_words.trim()).trim_end());
                }
                Some(()) = futures_util::future::OptionFuture::from(alarm.map(sleep_until)) => {
                    if has_begun {
                        fail!(
                            "{} has not started {} within {} s of the others. Check `mpi.ranks`. Ranks on other nodes need gpusan-dap at the same path, and their standard error must come back through the launcher.",
                            job.launcher, roll.missing(), STRAGGLER_TIMEOUT.as_secs()
                        );
                    }
                    say(&format!("Waiting for {} to start {}.", job.launcher, roll.missing()));
                    alarm = None;
                    continue;
                }
            };
            for rank in arrivals {
                (alarm, has_begun) = (Some(Instant::now() + STRAGGLER_TIMEOUT), true);
                roll.add(rank)?;
            }
        }
        show(output.unfinished.split(&output.mark).next().unwrap_or_default());
        Ok(roll.ranks.into_values().collect())
    }
}

struct Roll<'a> {
    /// Empty until the job's size is known, if all are wanted.
    wanted: Vec<u32>,
    ranks: BTreeMap<u32, Waiting>,
    launcher: &'a str,
}

impl Roll<'_> {
    fn add(&mut self, rank: Waiting) -> Result<()> {
        let Some(identity) = rank.arrival.identity else {
            let names = VARIABLES.map(|(name, _)| name).join(", ");
            fail!("{} does not tell a process its rank: it sets none of {names}", self.launcher);
        };
        match (identity.size, self.wanted.iter().max()) {
            (Some(size), Some(last)) if *last >= size => {
                fail!("`mpi.ranks` names rank {last}, but the job's ranks are 0 to {}", size.saturating_sub(1))
            }
            (_, Some(_)) => {}
            (Some(size @ 1..=MAX_UNNAMED), None) => self.wanted = (0..size).collect(),
            (Some(size), None) => fail!("The job has {size} ranks: name those to debug in `mpi.ranks`"),
            (None, None) => fail!("{} does not tell the job's size: set `mpi.ranks`", self.launcher),
        }
        if rank.arrival.socket.is_some() && self.ranks.insert(identity.rank, rank).is_some() {
            fail!(
                "Two processes are rank {}. The launcher may belong to another MPI than its options are for.",
                identity.rank
            );
        }
        Ok(())
    }

    fn is_complete(&self) -> bool {
        !self.wanted.is_empty() && self.wanted.iter().all(|rank| self.ranks.contains_key(rank))
    }

    fn missing(&self) -> String {
        let missing = self.wanted.iter().filter(|rank| !self.ranks.contains_key(rank));
        super::describe_ranks(&missing.copied().collect::<Vec<_>>())
    }
}

/// Takes the arrivals out of the job's output. A launcher may put a tag before each line.
#[derive(Default)]
struct Output {
    mark: String,
    unfinished: String,
    last_words: String,
}

impl Output {
    fn sift(&mut self, text: &str, show: impl Fn(&str)) -> Vec<Waiting> {
        let mut lines = std::mem::take(&mut self.unfinished) + text;
        let end = lines.rfind('\n').map_or(0, |end| end + 1);
        if lines.len() - end < LAST_WORDS {
            self.unfinished = lines.split_off(end);
        }
        let (mut arrivals, mut rest) = (Vec::new(), String::new());
        for line in lines.split_inclusive('\n') {
            let told = line.split_once(&self.mark).map(|(_, told)| serde_json::Deserializer::from_str(told));
            match told.and_then(|told| told.into_iter::<Arrival>().next()?.ok()) {
                Some(arrival) => arrivals.push(Waiting { arrival, is_here: false }),
                None => rest.push_str(line),
            }
        }
        show(&rest);
        self.last_words.push_str(&rest);
        let excess = self.last_words.char_indices().rev().nth(LAST_WORDS).map_or(0, |(at, _)| at);
        self.last_words.drain(..excess);
        arrivals
    }
}
