//! Progress for work that turns out slow, and `cancel`.

use super::client::Client;
use super::protocol::Event;
use crate::{Error, Result};
use dap::requests::CancelArguments;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// Quicker work shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// The work that can be cancelled. A request's id is its `seq`, and other work counts down from -1.
#[derive(Default)]
pub struct Tasks {
    open: RefCell<HashMap<i64, CancellationToken>>,
    last_background_id: Cell<i64>,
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
        let id = self.tasks.last_background_id.get() - 1;
        self.tasks.last_background_id.set(id);
        self.open_task(id, false, title)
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
