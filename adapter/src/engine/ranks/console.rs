//! Console lines that reach across the ranks of a job.

use crate::console::ranks::RankLine;
use crate::console::{Effect, RankState, Reply, text};
use crate::engine::job::Job;
use crate::engine::{Engine, SelectedFrame, TargetId};
use crate::launch::mpi::describe_ranks;
use crate::model::{StopReason, frame};
use crate::search::{Extent, Progress};
use crate::{Error, Result};
use futures_util::future::join_all;

/// How far up a rank's stack the user's own code is looked for.
const FRAMES_SEARCHED: usize = 64;

pub struct RankConsole<'a> {
    pub(in crate::engine) engine: &'a Engine,
    pub(in crate::engine) job: &'a Job,
    pub selected: Option<SelectedFrame>,
    pub progress: Progress<'a>,
}

impl RankConsole<'_> {
    /// `command` is what `line` says. Also returns the target that the effect is on.
    pub async fn run(&self, line: &str, command: RankLine<'_>) -> Result<(TargetId, Reply, Effect)> {
        let targets = &self.engine.targets;
        if targets.shown().is_none() && command != RankLine::List {
            fail!("The job is running; pause it first");
        }
        let outcome = match command {
            RankLine::List => (targets.current(), self.list().await, Effect::None),
            RankLine::Go(rank) => {
                let id = self.target_of(rank)?;
                self.job.ranks.hold(id).await.map_err(|cause| of_rank(rank, cause))?;
                let state = Reply::RankState(self.state(id).await);
                (id, Reply::PerRank(vec![(rank, Ok(state))]), Effect::FocusMoved)
            }
            RankLine::In(rank, line) => {
                let id = self.target_of(rank)?;
                let (reply, effect) = self.run_in(id, &line).await.map_err(|cause| of_rank(rank, cause))?;
                (id, Reply::InRank(rank, Box::new(reply)), effect)
            }
            RankLine::InEach(line) => self.run_in_each(line).await,
            RankLine::Search(extent) => self.search(line, extent).await?,
        };
        if let (id, _, Effect::FocusMoved) = outcome {
            self.job.ranks.mark_seen(id, &targets.stop(id)?);
        }
        Ok(outcome)
    }

    async fn run_in(&self, target: TargetId, line: &str) -> Result<(Reply, Effect)> {
        let stop = self.job.ranks.hold(target).await?;
        let frame = match self.selected.filter(|selected| selected.target == target) {
            Some(selected) => selected.frame,
            None => {
                // A rank that was halted from outside is deep in a library.
                let (calls, _) = stop.calls(stop.focus(), 0..FRAMES_SEARCHED).await?;
                let own = calls.iter().find(|(_, frame)| frame.location.is_users());
                own.or(calls.first()).ok_or_else(|| error!("The debugger gives no stack"))?.0
            }
        };
        self.engine.run_in_target(target, Some(frame), line, self.progress).await
    }

    /// Only the effect on the rank that is shown matters.
    async fn run_in_each(&self, line: &str) -> (TargetId, Reply, Effect) {
        let (shown, live) = (self.engine.targets.current(), self.live());
        join_all(live.iter().map(|id| self.job.ranks.hold(*id))).await;
        let (mut replies, mut on_shown) = (Vec::new(), Effect::None);
        for id in live {
            let result = self.run_in(id, line).await;
            if let (Ok((_, effect)), true) = (&result, id == shown) {
                on_shown = *effect;
            }
            replies.push((self.rank(id), result.map(|(reply, _)| reply)));
        }
        (shown, Reply::PerRank(replies), on_shown)
    }

    /// The selected rank is searched first, and the first rank with a match heads the reply.
    async fn search(&self, line: &str, extent: Extent) -> Result<(TargetId, Reply, Effect)> {
        let (mut live, shown) = (self.live(), self.engine.targets.current());
        live.sort_by_key(|id| *id != self.selected.map_or(shown, |selected| selected.target));
        let (mut replies, mut first) = (Vec::new(), None);
        for id in live {
            let (rank, reply) = match self.run_in(id, line).await {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                result => (self.rank(id), result.map(|(reply, _)| reply)),
            };
            let is_first = first.is_none() && matches!(&reply, Ok(Reply::Search(search)) if search.has_match());
            let entry = (rank, reply.map(|reply| Reply::InRank(rank, Box::new(reply))));
            replies.insert(if is_first { 0 } else { replies.len() }, entry);
            first = first.or(is_first.then_some(id));
            if is_first && extent == Extent::First {
                break;
            }
        }
        let has_searched = replies.iter().any(|(_, reply)| reply.is_ok());
        match (first, Reply::PerRank(replies)) {
            (Some(id), reply) => Ok((id, reply, Effect::FocusMoved)),
            (None, reply) if has_searched => Ok((shown, reply, Effect::None)),
            (None, failures) => fail!("{}", text::full(&failures)),
        }
    }

    async fn list(&self) -> Reply {
        let all: Vec<_> = self.engine.targets.all().into_iter().map(|(id, _)| id).collect();
        join_all(all.iter().map(|id| self.job.ranks.look_at(*id))).await;
        let entry = async |id: TargetId| (self.rank(id), Ok(Reply::RankState(self.state(id).await)));
        Reply::PerRank(join_all(all.into_iter().map(entry)).await)
    }

    async fn state(&self, id: TargetId) -> RankState {
        let Ok(stop) = self.engine.targets.stop(id) else {
            return self.job.exit_code(id).map_or(RankState::Running, RankState::Ended);
        };
        let cause = match &stop.info.reason {
            StopReason::Fault(fault) => Some(fault.name.clone()),
            StopReason::Breakpoint { .. } => Some("breakpoint".into()),
            _ => None,
        };
        let (calls, _) = stop.calls(stop.focus(), 0..FRAMES_SEARCHED).await.unwrap_or_default();
        let own = calls.iter().position(|(_, frame)| frame.location.is_users()).unwrap_or(0);
        let callee = own.checked_sub(1).and_then(|callee| calls[callee].1.location.function.as_deref());
        RankState::Stopped {
            cause,
            callee: callee.map(|name| frame::bare_name(name).to_owned()),
            location: calls.get(own).map(|(_, frame)| frame.location.clone()),
        }
    }

    fn live(&self) -> Vec<TargetId> {
        self.engine.targets.live().into_iter().map(|(id, _)| id).collect()
    }

    fn rank(&self, id: TargetId) -> u32 {
        self.engine.targets.rank(id).unwrap_or_default()
    }

    fn target_of(&self, rank: u32) -> Result<TargetId> {
        let (ids, ranks): (Vec<_>, Vec<_>) =
            self.engine.targets.all().into_iter().map(|(id, _)| (id, self.rank(id))).unzip();
        let found = ranks.iter().position(|known| *known == rank).map(|at| ids[at]);
        found.ok_or_else(|| error!("Rank {rank} is not debugged: `mpi.ranks` has {}", describe_ranks(&ranks)))
    }
}

fn of_rank(rank: u32, cause: Error) -> Error {
    if cause == Error::Cancelled { cause } else { error!("Rank {rank}: {cause}") }
}
