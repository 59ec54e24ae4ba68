//! How a condition is evaluated in all lanes that are in the same calls. It is worked out once, in a few of them.

use super::coordinates::Position;
use super::formula::Formula;
use super::scope::{Candidates, Scope};
use super::term::{self, Column, Source, UNDECIDED};
use super::value::Doubt;
use super::{Verdict, shorthand};
use crate::debugger::Debugger;
use crate::model::{Dispatch, FrameContext, Lane, LaneState, ThreadKey, Wave, gpu_types};
use crate::stop::Stop;
use crate::{Error, Result};
use futures_util::future::join_all;

/// Some lanes of one wave that are in the same calls. There is at least one.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub wave: &'a Wave,
    pub dispatch: Option<&'a Dispatch>,
    pub lanes: &'a [Lane],
}

pub struct Plan {
    /// The frame that the condition is meant in.
    pub level: u32,
    /// What the debugger is asked.
    condition: String,
    shortcut: Option<Shortcut>,
}

/// The way that does not ask lane by lane.
struct Shortcut {
    formula: Formula,
    sources: Vec<Source>,
}

impl Lanes<'_> {
    pub fn context(&self, lane: &Lane, level: u32) -> FrameContext {
        FrameContext { thread: ThreadKey::Wave(self.wave.key), lane: lane.index, level }
    }

    fn position(&self, lane: &Lane) -> Position {
        Position::of(self.wave, self.dispatch, lane)
    }
}

impl Plan {
    /// The inner error says why the condition means nothing in these lanes.
    pub async fn make(
        stop: &Stop,
        condition: &str,
        sample: Lanes<'_>,
        may_cut_short: bool,
    ) -> Result<Result<Self, String>> {
        let (debugger, lane) = (&*stop.debugger, &sample.lanes[0]);
        if let Some(why) = debugger.gpu()?.refuses_lane(sample.context(lane, 0)) {
            return Ok(Err(why.into()));
        }
        let in_sample = sample.position(lane).fill_in(condition);
        let mut candidates = match Candidates::of(debugger, sample.context(lane, 0), &in_sample).await {
            Err(Error::Refused(why)) => return Ok(Err(why)),
            candidates => candidates?,
        };
        // It has only the wave's stack, and may never have entered the inner calls.
        if lane.state == LaneState::Inactive {
            candidates.scopes.reverse();
        }
        let mut first_misfit = None;
        for scope in &candidates.scopes {
            let unwrapped = unwrap_small_floats(debugger, scope.context, condition).await;
            let filled_in = sample.position(lane).fill_in(&unwrapped);
            if let Some(why) = candidates.misfit(debugger, scope.context, &filled_in).await? {
                first_misfit.get_or_insert(why);
                continue;
            }
            if let Some(why) = stop.objection(scope.context, condition).await? {
                return Ok(Err(why));
            }
            let mut plan = Self { level: scope.context.level, condition: unwrapped, shortcut: None };
            if may_cut_short {
                plan.shortcut = plan.checked_shortcut(debugger, scope, sample).await?;
            }
            return Ok(Ok(plan));
        }
        Ok(Err(first_misfit.unwrap_or_else(|| candidates.why_none())))
    }

    /// A home that gives another value than the debugger does is not used, and nor is a formula.
    async fn checked_shortcut(
        &self,
        debugger: &Debugger,
        scope: &Scope,
        sample: Lanes<'_>,
    ) -> Result<Option<Shortcut>> {
        let Some(formula) = Formula::parse(&self.condition) else { return Ok(None) };
        let mut ends: Vec<_> = sample.lanes.first().into_iter().chain(sample.lanes.last()).cloned().collect();
        ends.dedup();
        let ends = Lanes { lanes: &ends, ..sample };
        let source = async |term: &String| {
            let source = Source::of(debugger, scope, term).await;
            if self.agrees_on_values(debugger, &source, term, ends).await { source } else { UNDECIDED }
        };
        let shortcut = Shortcut { sources: join_all(formula.terms.iter().map(source)).await, formula };
        for (lane, own) in ends.lanes.iter().zip(shortcut.decide(debugger, self.level, ends).await) {
            if own != Err(Doubt::Undecided) && own.ok() != self.ask(debugger, ends, lane).await?.ok() {
                return Ok(None);
            }
        }
        Ok(Some(shortcut))
    }

    async fn agrees_on_values(&self, debugger: &Debugger, source: &Source, term: &str, sample: Lanes<'_>) -> bool {
        let Source::PerLane(kind, _) = source else { return true };
        let context = |lane| sample.context(lane, self.level);
        let Column::Each(values) = source.column(debugger, context(&sample.lanes[0]), term, sample.lanes).await else {
            return false;
        };
        let told = join_all(sample.lanes.iter().map(|lane| term::read(debugger, context(lane), term, *kind))).await;
        values.into_iter().zip(told).all(|(own, told)| told.is_ok_and(|told| told.is_same_as(own)))
    }

    pub async fn verdicts(&self, debugger: &Debugger, lanes: Lanes<'_>) -> Result<Vec<Verdict>> {
        let own = match &self.shortcut {
            Some(shortcut) => shortcut.decide(debugger, self.level, lanes).await,
            None => vec![Err(Doubt::Undecided); lanes.lanes.len()],
        };
        let open = lanes.lanes.iter().zip(&own).filter(|(_, own)| **own == Err(Doubt::Undecided));
        let mut told = join_all(open.map(|(lane, _)| self.ask(debugger, lanes, lane))).await.into_iter();
        let settle = |own| match own {
            Ok(truth) => Some(Ok(Ok(truth))),
            Err(Doubt::Unknown(why)) => Some(Ok(Err(why))),
            Err(Doubt::Undecided) => told.next(),
        };
        own.into_iter().filter_map(settle).collect()
    }

    pub async fn ask(&self, debugger: &Debugger, lanes: Lanes<'_>, lane: &Lane) -> Result<Verdict> {
        debugger.holds(lanes.context(lane, self.level), &lanes.position(lane).fill_in(&self.condition)).await
    }
}

impl Shortcut {
    async fn decide(&self, debugger: &Debugger, level: u32, lanes: Lanes<'_>) -> Vec<Result<bool, Doubt>> {
        let context = lanes.context(&lanes.lanes[0], level);
        let sources = self.sources.iter().zip(&self.formula.terms);
        let columns = join_all(sources.map(|(source, term)| source.column(debugger, context, term, lanes.lanes))).await;
        let decide = |(row, lane): (usize, &Lane)| {
            self.formula.holds(&|term| match &columns[term] {
                Column::Coordinate(coordinate) => lanes.position(lane).value(*coordinate).ok_or(Doubt::Undecided),
                Column::Shared(value) => value.clone(),
                Column::Each(values) => values.get(row).copied().ok_or(Doubt::Undecided),
            })
        };
        lanes.lanes.iter().enumerate().map(decide).collect()
    }
}

/// To some debuggers a half is a struct around its bits.
async fn unwrap_small_floats(debugger: &Debugger, context: FrameContext, condition: &str) -> String {
    let Some(formula) = Formula::parse(condition) else { return condition.to_owned() };
    let unwrapped = async |term: &String| {
        let (scalar, member) = gpu_types::bits_of(&debugger.declared_type(context, term).await?)?;
        let bits = format!("{}.{member}", crate::model::expression::operand(term));
        debugger.declared_type(context, &bits).await.and(shorthand::small_float(&bits, scalar))
    };
    formula.replace(condition, &join_all(formula.terms.iter().map(unwrapped)).await)
}
