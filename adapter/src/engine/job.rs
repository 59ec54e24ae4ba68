//! An MPI job from its launch to its end: the launcher's output and exit, and the exits of the debugged ranks.

use super::ranks::Ranks;
use super::{Event, Parts, TargetId};
use crate::launch::mpi;
use std::cell::RefCell;
use std::collections::BTreeMap;
use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;

pub(super) struct Job {
    pub ranks: Ranks,
    parts: Parts,
    process: mpi::Job,
    exit_codes: RefCell<BTreeMap<TargetId, Option<i32>>>,
    /// Cancelled before the job is ended.
    over: CancellationToken,
}

impl Job {
    pub fn new(parts: Parts, process: mpi::Job, ranks: Ranks, over: CancellationToken) -> Self {
        Self { ranks, parts, process, exit_codes: RefCell::default(), over }
    }

    /// Keeps the job going until its launcher exits, and returns that exit code with the engine's turn. `None` if the
    /// job is ended first.
    pub async fn follow(&self) -> Option<(Option<i32>, MutexGuard<'_, ()>)> {
        let outlet = &self.parts.outlet;
        let output = async {
            while let Some(text) = self.process.read().await {
                outlet.output(&text);
                outlet.front.flush().await;
            }
            std::future::pending().await
        };
        let show = |report| {
            self.flush_output();
            outlet.emit(Event::Stopped(Box::new(report)));
        };
        let code = tokio::select! {
            biased;
            () = self.over.cancelled() => return None,
            code = self.process.wait() => code,
            never = self.ranks.keep_going(show) => never,
            () = output => return None,
        };
        let turn = self.over.run_until_cancelled(outlet.turn()).await?;
        self.flush_output();
        if code != Some(0) {
            let code = code.map(|code| format!(" with {code}")).unwrap_or_default();
            outlet.say(&format!("{} exited{code}.", self.process.launcher));
        }
        Some((code, turn))
    }

    /// Passes on what the ranks have written by now.
    pub fn flush_output(&self) {
        self.parts.outlet.output(&self.process.read_rest());
    }

    /// `None` while the rank lives.
    pub fn exit_code(&self, id: TargetId) -> Option<Option<i32>> {
        self.exit_codes.borrow().get(&id).copied()
    }

    /// A launcher ends the whole job when a rank fails, so it learns of no exit until all debugged ranks have ended.
    pub fn rank_ended(&self, id: TargetId, code: Option<i32>) {
        let Parts { outlet, targets, reporter, .. } = &self.parts;
        self.exit_codes.borrow_mut().insert(id, code);
        let (all, codes) = (targets.all_launched(), self.exit_codes.borrow().clone());
        let rank = targets.rank(id).unwrap_or_default();
        self.flush_output();
        outlet.say(&match code {
            Some(code @ 1..) if codes.len() < all.len() => format!(
                "Rank {rank} exited with {code}. The other ranks are kept alive for debugging, and may wait for it forever."
            ),
            Some(code) => format!("Rank {rank} exited with {code}."),
            None => format!("Rank {rank} has ended."),
        });
        if targets.shown() == Some(id) {
            reporter.withdraw_stop();
        }
        if codes.len() == all.len() {
            for (launched, code) in all.into_iter().zip(codes.into_values()) {
                tokio::task::spawn_local(async move { launched.close_rank(code).await });
            }
        }
    }

    pub async fn end(&self) {
        self.over.cancel();
        self.process.end().await;
    }
}
