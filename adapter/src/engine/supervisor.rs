//! Notices a panic in any task. Tokio would only drop that task, and whatever waits for it would wait for ever.

use crate::Result;
use futures_util::FutureExt;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use tokio::sync::oneshot;

thread_local! {
    static SUPERVISOR: RefCell<Option<oneshot::Sender<String>>> = const { RefCell::new(None) };
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Watches this thread, which runs every task, from now on. The future gives a message at the first panic that is not
/// contained. Panics on other threads come back through their join handles.
pub fn watch_for_panics() -> impl Future<Output = String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            print(info);
            if !IS_CONTAINED.get()
                && let Ok(Some(supervisor)) = SUPERVISOR.try_with(RefCell::take)
            {
                let _ = supervisor.send(format!("gpusan-dap has a bug, and cannot go on. Please report it.\n{info}"));
            }
        }));
    });
    let (supervisor, panicked) = oneshot::channel();
    SUPERVISOR.set(Some(supervisor));
    async {
        match panicked.await {
            Ok(message) => message,
            Err(_) => std::future::pending().await,
        }
    }
}

/// Runs a front's whole work, which fails at a panic in itself or in any task.
pub async fn run<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let panicked = watch_for_panics();
    let work = async {
        match Box::pin(AssertUnwindSafe(work).catch_unwind()).await {
            Ok(result) => result,
            Err(_) => std::future::pending().await,
        }
    };
    tokio::select! {
        biased;
        message = panicked => fail!("{message}"),
        result = work => result,
    }
}

/// Runs work whose caller can deal with a panic in it, and so keeps that from ending the session. `None` if it panics.
pub async fn contain<T>(work: impl Future<Output = T>) -> Option<T> {
    let mut work = Box::pin(AssertUnwindSafe(work).catch_unwind());
    let poll = std::future::poll_fn(|context| {
        let was_contained = IS_CONTAINED.replace(true);
        let progress = work.poll_unpin(context);
        IS_CONTAINED.set(was_contained);
        progress
    });
    poll.await.ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::task::{LocalSet, spawn_local, yield_now};

    #[tokio::test]
    async fn only_a_panic_that_nobody_waits_for_ends_the_session() {
        let test = async {
            let mut panicked = Box::pin(watch_for_panics());
            assert_eq!(contain(async { panic!("in a request") }).await, None::<()>);
            assert_eq!((&mut panicked).now_or_never(), None);

            // The task runs while contained work is waiting.
            drop(spawn_local(async { panic!("in the background") }));
            assert_eq!(contain(yield_now()).await, Some(()));
            let message = tokio::time::timeout(std::time::Duration::from_secs(10), panicked).await.unwrap();
            assert!(message.contains("has a bug") && message.contains("in the background"), "{message}");
        };
        LocalSet::new().run_until(test).await;
    }

    #[tokio::test]
    async fn work_that_would_wait_for_a_panicked_task_fails() {
        let waits = async {
            drop(spawn_local(async { panic!("in the background") }));
            std::future::pending::<Result<()>>().await
        };
        let test = async { [run(waits).await, run(async { panic!("in the work") }).await] };
        let results = tokio::time::timeout(std::time::Duration::from_secs(10), LocalSet::new().run_until(test)).await;
        let [background, own] = results.unwrap().map(|result| result.unwrap_err().to_string());
        assert!(background.contains("in the background") && own.contains("in the work"), "{background}, {own}");
    }
}
