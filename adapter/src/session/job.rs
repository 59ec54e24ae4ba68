//! An MPI job from its launch to its end. Each debugged rank is a target.

use super::Session;
use super::handles::TargetIndex;
use super::ranks::Ranks;
use crate::Result;
use crate::launch::mpi::{self, Job};
use crate::launch::{Config, Window};
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::sync::mpsc;
use tokio::task::spawn_local;
use tokio_util::sync::CancellationToken;

pub struct Running {
    job: Job,
    pub ranks: Ranks,
    pub exit_codes: RefCell<BTreeMap<TargetIndex, Option<i32>>>,
    /// Cancelled before the job is ended.
    over: CancellationToken,
}

impl Session {
    pub(super) fn job(&self) -> Option<Rc<Running>> {
        self.job.borrow().clone()
    }

    pub(super) fn rank_of(&self, index: TargetIndex) -> Option<u32> {
        Some(self.targets.borrow().get(index)?.rank.as_ref()?.number)
    }

    /// A message about a target, which in a job says whose it is.
    pub(super) fn about(&self, index: TargetIndex, text: &str) -> String {
        self.rank_of(index).map_or(text.to_owned(), |rank| format!("In rank {rank}: {text}"))
    }

    pub(super) async fn launch_job(
        self: &Rc<Self>,
        config: &Config,
        window: Option<Window>,
        abandon: &CancellationToken,
    ) -> Result<()> {
        let listeners = (|text: &str| self.say(text), |text: &str| self.peer.output("stdout", text));
        let (job, waiting) = mpi::start(config, window, listeners, abandon).await?;
        let launch = async |rank: &mpi::Waiting| {
            let (notifier, notifications) = mpsc::unbounded_channel();
            Ok((Rc::new(Box::pin(rank.launch(config, self.sources(), notifier, abandon)).await?), notifications))
        };
        let results: Vec<Result<_>> = join_all(waiting.iter().map(launch)).await;
        if let Some(cause) = results.iter().find_map(|result| result.as_ref().err()) {
            self.show_output(&job.read_rest());
            tokio::join!(job.end(), join_all(results.iter().flatten().map(|(launched, _)| launched.close(None))));
            return Err(cause.clone());
        }
        for (index, (launched, notifications)) in results.into_iter().flatten().enumerate() {
            self.targets.borrow_mut().push(launched.clone());
            self.relay(index, launched, notifications);
        }
        let running = Rc::new(Running {
            job,
            ranks: Ranks::default(),
            exit_codes: RefCell::default(),
            over: abandon.child_token(),
        });
        self.job.replace(Some(running.clone()));
        spawn_local(self.clone().follow_job(running));
        Ok(())
    }

    async fn follow_job(self: Rc<Self>, running: Rc<Running>) {
        let output = async {
            while let Some(text) = running.job.read().await {
                self.show_output(&text);
                self.peer.flush().await;
            }
            std::future::pending().await
        };
        let code = tokio::select! {
            biased;
            () = running.over.cancelled() => return,
            code = running.job.wait() => code,
            () = output => return,
            never = self.keep_ranks_going(&running.ranks) => never,
        };
        let Some(_turn) = running.over.run_until_cancelled(self.turn.lock()).await else { return };
        self.show_output(&running.job.read_rest());
        if code != Some(0) {
            let code = code.map(|code| format!(" with {code}")).unwrap_or_default();
            self.say(&format!("{} exited{code}.", running.job.launcher));
        }
        self.close_targets(None).await;
        code.iter().for_each(|code| self.peer.event("exited", json!({"exitCode": code})));
        self.peer.event("terminated", Value::Null);
    }

    fn show_output(&self, text: &str) {
        if !text.is_empty() {
            self.peer.output("stdout", text);
        }
    }

    /// What the ranks have written comes before the news of a stop.
    pub(super) fn flush_job_output(&self) {
        self.job().iter().for_each(|running| self.show_output(&running.job.read_rest()));
    }

    /// A launcher ends the whole job when a rank fails, so it learns of no exit until all debugged ranks have ended.
    pub(super) fn rank_ended(&self, running: &Running, index: TargetIndex, code: Option<i32>) {
        running.exit_codes.borrow_mut().insert(index, code);
        let (targets, codes) = (self.targets.borrow().clone(), running.exit_codes.borrow().clone());
        let rank = self.rank_of(index).unwrap_or_default();
        self.flush_job_output();
        self.say(&match code {
            Some(code @ 1..) if codes.len() < targets.len() => format!(
                "Rank {rank} exited with {code}. The other ranks are kept to be looked at, and may wait for it for ever."
            ),
            Some(code) => format!("Rank {rank} exited with {code}."),
            None => format!("Rank {rank} has ended."),
        });
        self.handles.borrow_mut().forget_stop(index);
        if self.shown_target() == Some(index) {
            self.continued().into_iter().for_each(|(name, body)| self.peer.event(name, body));
        }
        if codes.len() == targets.len() {
            for (launched, code) in targets.into_iter().zip(codes.into_values()) {
                spawn_local(async move { launched.close_rank(code).await });
            }
        }
    }

    pub(super) async fn end_job(&self) {
        if let Some(running) = self.job() {
            running.over.cancel();
            running.job.end().await;
            self.job.take();
        }
    }
}
