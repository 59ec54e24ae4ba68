//! Tests a condition in every lane of the GPU. Knows neither DAP nor MI.
//!
//! Lanes that are in the same calls share a [`Plan`]. Where it can, a plan reads each variable once for a whole wave
//! and does the arithmetic itself. For the rest it asks the debugger, lane by lane.

mod coordinates;
mod formula;
mod groups;
mod plan;
mod scope;
mod shorthand;
mod tally;
mod term;
mod value;

pub use tally::{Found, Tally};

use crate::debugger::dialect::bulk::LaneGroup;
use crate::model::expression::may_have_effects;
use crate::model::{Lane, Wave};
use crate::stop::{Memo, Stop};
use crate::{Error, Result};
use futures_util::future::{join_all, try_join_all};
use futures_util::{StreamExt, stream};
use groups::LaneGroups;
use plan::{Lanes, Plan};
use std::rc::Rc;

/// Enough to keep the debugger busy. It must work off what was sent before it can resume.
const WAVES_AT_ONCE: usize = 4;
/// Other requests get their turn this often, even if the debugger is never waited for.
const WAVES_PER_TURN: usize = 128;

/// Whether the condition holds in a lane, or why that cannot be told.
type Verdict = Result<bool, String>;

/// A dispatch, and a path in it.
type CohortKey = (Option<u64>, Vec<u64>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// Up to the first wave that has a match.
    First,
    All,
}

/// Is told how many waves are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

struct Search<'a> {
    stop: &'a Stop,
    condition: &'a str,
    may_cut_short: bool,
    groups: LaneGroups,
    plans: Memo<CohortKey, Result<Rc<Plan>, String>>,
}

/// The lanes of one cohort with their verdicts.
struct Tested {
    plan: Option<Rc<Plan>>,
    lanes: Vec<Lane>,
    verdicts: Vec<Verdict>,
}

/// The debugger has itself evaluated the condition in every lane of [`Tally::found`].
pub async fn run(stop: &Stop, condition: &str, extent: Extent, progress: Progress<'_>) -> Result<Tally> {
    stop.debugger.gpu()?;
    let condition = &shorthand::expand(condition)?;
    if may_have_effects(condition) {
        fail!("A search cannot assign, or call a function other than isnan, isinf, isfinite, abs and fabs");
    }
    let census = stop.all_waves().await?;
    let mut waves: Vec<_> = census.iter().collect();
    waves.sort_by_key(|wave| wave.grid_order());
    for may_cut_short in [true, false] {
        let search = Search { stop, condition, may_cut_short, groups: LaneGroups::default(), plans: Memo::default() };
        if let Some(tally) = Box::pin(search.through(&waves, extent, progress)).await? {
            return Ok(tally);
        }
    }
    fail!("The debugger gives different answers for one lane")
}

/// The variables and members that a condition reads.
pub fn terms(condition: &str) -> Vec<String> {
    let formula = shorthand::expand(condition).ok().and_then(|condition| formula::Formula::parse(&condition));
    formula.map_or(Vec::new(), |formula| formula.terms)
}

impl Search<'_> {
    /// `None` if the debugger denies a match.
    async fn through(&self, waves: &[&Wave], extent: Extent, progress: Progress<'_>) -> Result<Option<Tally>> {
        let mut tally = Tally::default();
        let mut results =
            stream::iter(waves).map(|&wave| async move { (wave, self.test(wave).await) }).buffered(WAVES_AT_ONCE);
        while let Some((wave, result)) = results.next().await {
            match result {
                Ok(groups) if tally.has_room() && !self.is_confirmed(wave, &groups).await? => return Ok(None),
                Ok(groups) => tally.add(wave, in_order(groups)),
                Err(cause @ (Error::Gone(_) | Error::Cancelled)) => return Err(cause),
                Err(cause) => tally.add_unread(wave, cause.to_string()),
            }
            if extent == Extent::First && tally.matches > 0 {
                break;
            }
            progress(tally.waves, waves.len());
            if tally.waves % WAVES_PER_TURN == 0 {
                tokio::task::yield_now().await;
            }
        }
        Ok(Some(tally))
    }

    async fn test(&self, wave: &Wave) -> Result<Vec<Tested>> {
        let debugger = &self.stop.debugger;
        let dispatch = self.stop.dispatch_of(wave).await?;
        let test = async |group: LaneGroup| {
            let lanes = Lanes { wave, dispatch: dispatch.as_ref(), lanes: &group.lanes };
            let make = async {
                Ok(Box::pin(Plan::make(self.stop, self.condition, lanes, self.may_cut_short)).await?.map(Rc::new))
            };
            let (plan, verdicts) = match self.plans.get((wave.dispatch, group.path), make).await? {
                Ok(plan) => (Some(plan.clone()), plan.verdicts(debugger, lanes).await?),
                Err(why) => (None, vec![Err(why); group.lanes.len()]),
            };
            Ok(Tested { plan, lanes: group.lanes, verdicts })
        };
        try_join_all(self.groups.of(debugger, wave).await?.into_iter().map(test)).await
    }

    async fn is_confirmed(&self, wave: &Wave, groups: &[Tested]) -> Result<bool> {
        let dispatch = self.stop.dispatch_of(wave).await?;
        let mut questions = Vec::new();
        for Tested { plan, lanes, verdicts } in groups {
            let matches = lanes.iter().zip(verdicts).filter(|(_, verdict)| **verdict == Ok(true));
            let lanes = Lanes { wave, dispatch: dispatch.as_ref(), lanes };
            questions
                .extend(matches.filter_map(|(lane, _)| Some(plan.as_ref()?.ask(&self.stop.debugger, lanes, lane))));
        }
        join_all(questions).await.into_iter().try_fold(true, |all, answer| Ok(answer? == Ok(true) && all))
    }
}

fn in_order(groups: Vec<Tested>) -> Vec<(Lane, u32, Verdict)> {
    let with_levels = |Tested { plan, lanes, verdicts }| {
        let level = plan.map_or(0, |plan| plan.level);
        lanes.into_iter().zip(verdicts).map(move |(lane, verdict)| (lane, level, verdict))
    };
    let mut lanes: Vec<_> = groups.into_iter().flat_map(with_levels).collect();
    lanes.sort_by_key(|(lane, ..): &(Lane, _, _)| lane.index);
    lanes
}
