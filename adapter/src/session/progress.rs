//! Progress for work that turns out slow, and `cancel`.

use super::client::Client;
use super::protocol::Event;
use crate::engine::about;
use crate::target::Progress;
use crate::{Error, Result};
use dap::requests::CancelArguments;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// Quicker work shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);
/// The console's lines on a slow run come ever more seldom, within these bounds.
const SILENCES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(30)];

/// The work that can be cancelled. A request's id is its `seq`, and other work counts down from -1.
#[derive(Default)]
pub struct Tasks {
    open: RefCell<HashMap<i64, CancellationToken>>,
    last_background_id: Cell<i64>,
    /// By rank.
    runs: RefCell<HashMap<Option<u32>, SlowRun>>,
}

/// A run of the program whose progress is shown.
struct SlowRun {
    id: i64,
    title: String,
    /// For an editor that shows no progress: the console's last line, and how long it is until the next.
    last_line: Option<Instant>,
    silence: Duration,
}

/// One piece of work, from its arrival to its end. Its id is also its progress id.
pub struct Task<'a> {
    client: &'a Client,
    id: i64,
    is_request: bool,
    title: &'a str,
    cancelled: CancellationToken,
    is_shown: Cell<bool>,
    percentage: Cell<Option<usize>>,
}

impl Client {
    pub fn open_request<'a>(&'a self, seq: i64, title: &'a str) -> Task<'a> {
        self.open_task(seq, true, title)
    }

    pub fn open_background_task<'a>(&'a self, title: &'a str) -> Task<'a> {
        self.open_task(self.next_background_id(), false, title)
    }

    fn next_background_id(&self) -> i64 {
        self.tasks.last_background_id.update(|last| last - 1);
        self.tasks.last_background_id.get()
    }

    /// It has no Cancel, as Pause does that.
    pub(super) fn show_run_progress(&self, rank: Option<u32>, progress: Option<Progress>) {
        let (mut runs, has_bar) = (self.tasks.runs.borrow_mut(), self.editor().supports_progress);
        let is_same = |run: &SlowRun| progress.as_ref().is_some_and(|progress| progress.title == run.title);
        if !runs.get(&rank).is_some_and(is_same)
            && let Some(ended) = runs.remove(&rank).filter(|_| has_bar)
        {
            self.send(Event::ProgressEnd { progress_id: ended.id.to_string() });
        }
        let Some(Progress { title, message, percentage }) = progress else { return };
        let heading = about(rank, &title);
        let run = runs.entry(rank).or_insert_with(|| {
            let (id, heading) = (self.next_background_id(), heading.clone());
            if has_bar {
                let progress_id = id.to_string();
                self.send(Event::ProgressStart { progress_id, title: heading, request_id: None, cancellable: false });
            }
            SlowRun { id, title, last_line: None, silence: Duration::ZERO }
        });
        if has_bar {
            self.send(Event::ProgressUpdate { progress_id: run.id.to_string(), percentage, message });
        } else if run.last_line.is_none_or(|last| last.elapsed() >= run.silence) {
            (run.last_line, run.silence) = (Some(Instant::now()), (2 * run.silence).clamp(SILENCES[0], SILENCES[1]));
            self.say(&if message.is_empty() { heading } else { format!("{heading}: {message}") });
        }
    }

    fn open_task<'a>(&'a self, id: i64, is_request: bool, title: &'a str) -> Task<'a> {
        let cancelled = self.tasks.open.borrow_mut().entry(id).or_default().clone();
        Task { client: self, id, is_request, title, cancelled, is_shown: Cell::default(), percentage: Cell::default() }
    }

    pub fn cancel(&self, arguments: CancelArguments) {
        for id in arguments.request_id.into_iter().chain(arguments.progress_id.and_then(|id| id.parse().ok())) {
            if let Some(cancelled) = self.tasks.open.borrow().get(&id) {
                cancelled.cancel();
            }
        }
    }
}

impl Task<'_> {
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.cancelled.run_until_cancelled(work).await
    }

    /// Does the work, unless it is cancelled already. If `can_be_dropped`, a `cancel` drops it wherever it is.
    pub async fn run<T>(&self, can_be_dropped: bool, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(async {
            match can_be_dropped || self.cancelled.is_cancelled() {
                true => self.unless_cancelled(work).await.unwrap_or(Err(Error::Cancelled)),
                false => work.await,
            }
        });
        if self.client.editor().supports_progress {
            if let Ok(result) = tokio::time::timeout(PROGRESS_DELAY, &mut work).await {
                return result;
            }
            self.is_shown.set(true);
            self.client.send(Event::ProgressStart {
                progress_id: self.id.to_string(),
                title: self.title.to_owned(),
                request_id: self.is_request.then_some(self.id),
                cancellable: can_be_dropped,
            });
        }
        let result = work.await;
        self.end_progress();
        result
    }

    /// Says how much of the work is done, and how much there is.
    pub fn update(&self, done: usize, all: usize) {
        let percentage = 100 * done / all.max(1);
        if self.is_shown.get() && self.percentage.replace(Some(percentage)) != Some(percentage) {
            self.send_update(Some(percentage), format!("{done} of {all}"));
        }
    }

    /// Says how far work has come whose end is not known.
    pub fn report(&self, message: String) {
        if self.is_shown.get() {
            self.send_update(None, message);
        }
    }

    fn send_update(&self, percentage: Option<usize>, message: String) {
        self.client.send(Event::ProgressUpdate { progress_id: self.id.to_string(), percentage, message });
    }

    fn end_progress(&self) {
        if self.is_shown.take() {
            self.client.send(Event::ProgressEnd { progress_id: self.id.to_string() });
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.end_progress();
        self.client.tasks.open.borrow_mut().remove(&self.id);
    }
}
