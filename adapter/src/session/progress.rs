//! Progress for requests that turn out slow, and `cancel`.

use super::{Answer, Session, during};
use crate::stop::Stop;
use crate::wire::Request;
use crate::{Error, Result};
use dap::requests::CancelArguments;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// Quicker requests show no progress.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Ongoing {
    /// The ids of the progress that the editor shows.
    shown: RefCell<HashSet<Value>>,
    search: RefCell<CancellationToken>,
}

fn title(request: &Request) -> &'static str {
    match request.command.as_str() {
        "evaluate" if request.raw_arguments["expression"].as_str().is_some_and(crate::console::is_search) => {
            "Searching"
        }
        "launch" | "attach" | "restart" => "Starting the debugger",
        "threads" => "Listing threads",
        "variables" | "evaluate" => "Reading values",
        _ => "Waiting for the debugger",
    }
}

impl Session {
    /// The token that a `cancel` for this request trips. The request's `seq` is also its progress id.
    pub(super) fn open_request(&self, request: &Request) -> CancellationToken {
        self.open_requests.borrow_mut().entry(request.seq).or_default().clone()
    }

    pub(super) fn cancel(&self, arguments: CancelArguments) -> Result<Answer> {
        let seqs = arguments.request_id.into_iter().chain(arguments.progress_id.and_then(|id| id.parse().ok()));
        seqs.filter_map(|seq| self.open_requests.borrow().get(&seq).cloned()).for_each(|token| token.cancel());
        Ok(Answer::default())
    }

    /// Cancelling drops `work` wherever it is, so pass `cancelled` only if that does no harm.
    pub(super) async fn with_progress<T>(
        &self,
        request: &Request,
        cancelled: Option<&CancellationToken>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let start = json!({"progressId": request.seq.to_string(), "requestId": request.seq, "title": title(request)});
        self.show_progress(start, cancelled, work).await
    }

    /// Takes how much of a request's work is done, and how much there is.
    pub(super) fn progress_of(&self, request: &Request) -> impl Fn(usize, usize) {
        let (id, last) = (Value::from(request.seq.to_string()), Cell::new(None));
        move |done, all| {
            let percentage = 100 * done / all.max(1);
            if self.ongoing.shown.borrow().contains(&id) && last.replace(Some(percentage)) != Some(percentage) {
                let message = format!("{done} of {all}");
                self.peer
                    .event("progressUpdate", json!({"progressId": id, "percentage": percentage, "message": message}));
            }
        }
    }

    /// A search ends when the program resumes, or, for editors that cannot cancel, when the next one begins.
    pub(super) async fn as_only_search<T>(&self, stop: &Stop, search: impl Future<Output = Result<T>>) -> Result<T> {
        let replaced = CancellationToken::new();
        self.ongoing.search.replace(replaced.clone()).cancel();
        replaced.run_until_cancelled(during(stop, search)).await.unwrap_or(Err(Error::Cancelled))
    }

    /// For work that no request waits for. It ends early at a `cancel`, or with `parent`.
    pub(super) async fn in_background<T>(
        &self,
        title: &str,
        parent: &CancellationToken,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        // No request has a negative `seq`.
        let id = self.open_requests.borrow().keys().min().map_or(0, |least| *least.min(&0)) - 1;
        let cancelled = parent.child_token();
        self.open_requests.borrow_mut().insert(id, cancelled.clone());
        let result =
            self.show_progress(json!({"progressId": id.to_string(), "title": title}), Some(&cancelled), work).await;
        self.open_requests.borrow_mut().remove(&id);
        result
    }

    async fn show_progress<T>(
        &self,
        mut start: Value,
        cancelled: Option<&CancellationToken>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let never = CancellationToken::new();
        let mut work = std::pin::pin!(cancelled.unwrap_or(&never).run_until_cancelled(work));
        let result = match tokio::time::timeout(PATIENCE, &mut work).await {
            Ok(result) => result,
            Err(_) if !self.editor.get().supports_progress => work.await,
            Err(_) => {
                start["cancellable"] = cancelled.is_some().into();
                self.peer.event("progressStart", start.clone());
                self.ongoing.shown.borrow_mut().insert(start["progressId"].clone());
                let result = work.await;
                self.ongoing.shown.borrow_mut().remove(&start["progressId"]);
                self.peer.event("progressEnd", json!({"progressId": start["progressId"]}));
                result
            }
        };
        result.unwrap_or(Err(Error::Cancelled))
    }
}
