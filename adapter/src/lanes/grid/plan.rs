//! How a condition is evaluated in all lanes that are in the same calls. It is worked out once, in a few of them.

use super::scope::{Candidates, Scope};
use super::term::{self, Column, Source, UNDECIDED};
use crate::debugger::Debugger;
use crate::lanes::{Bound, Verdict, bind, reader};
use crate::model::expression::arithmetic::{Doubt, Operand};
use crate::model::expression::coordinates::Position;
use crate::model::expression::formula::Formula;
use crate::model::number::Scalar;
use crate::model::{Dispatch, Expr, FrameContext, Lack, Lane, LaneState, Language, ThreadKey, Unavailable, Wave};
use crate::stop::Stop;
use crate::{Error, Result};
use futures_util::future::join_all;

/// Some lanes of one wave that are in the same calls.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub wave: &'a Wave,
    pub dispatch: Option<&'a Dispatch>,
    pub lanes: &'a [Lane],
}

pub struct Plan {
    /// The frame that the condition is meant in, in the lane where that was found.
    pub frame: FrameContext,
    condition: Bound,
    bulk: Option<InBulk>,
}

/// The way that does not ask lane by lane.
struct InBulk {
    formula: Formula,
    sources: Vec<Source>,
}

impl Lanes<'_> {
    fn context(&self, lane: &Lane, frame: FrameContext) -> FrameContext {
        FrameContext { thread: ThreadKey::Wave(self.wave.key), lane: lane.index, ..frame }
    }

    fn position(&self, lane: &Lane) -> Position {
        Position::of(self.wave, self.dispatch, lane)
    }
}

impl Plan {
    /// The inner error says why the condition means nothing in these lanes, of which there is at least one.
    pub async fn make(
        stop: &Stop,
        text: &str,
        sample: Lanes<'_>,
        may_use_bulk: bool,
    ) -> Result<Result<Self, Unavailable>> {
        let (debugger, lane) = (&*stop.debugger, &sample.lanes[0]);
        let innermost = sample.context(lane, sample.wave.context());
        if let Some(why) = debugger.gpu()?.refuses_lane(innermost) {
            return Ok(Err(Unavailable::other(why)));
        }
        let mut candidates = match Candidates::of(stop, innermost, text).await {
            Err(Error::Refused(why)) => return Ok(Err(Unavailable::other(why))),
            candidates => candidates?,
        };
        // It has only the wave's stack, and may never have entered the inner calls.
        if lane.state == LaneState::Inactive {
            candidates.scopes.reverse();
        }
        let mut first_misfit = None;
        for scope in &candidates.scopes {
            let plan = match bind(stop, scope.context, &scope.condition).await? {
                Ok(condition) => Self { frame: scope.context, condition, bulk: None },
                Err(why) => return Ok(Err(why)),
            };
            match plan.misfit(stop, &candidates, scope, sample).await? {
                Some(why) => drop(first_misfit.get_or_insert(why)),
                None if may_use_bulk => {
                    return Ok(Ok(Self { bulk: plan.checked_bulk(debugger, scope, sample).await?, ..plan }));
                }
                None => return Ok(Ok(plan)),
            }
        }
        Ok(Err(first_misfit.unwrap_or_else(|| candidates.why_none())))
    }

    /// Why no lane in this frame could evaluate the condition.
    async fn misfit(
        &self,
        stop: &Stop,
        candidates: &Candidates,
        scope: &Scope,
        sample: Lanes<'_>,
    ) -> Result<Option<Unavailable>> {
        if self.condition.has_effects() {
            return Ok(Some(Unavailable::new(
                Lack::Invalid,
                "It would call a function: isnan and its kin need a number",
            )));
        }
        if let Some(why) = candidates.function_for_variable(stop, scope).await {
            return Ok(Some(why));
        }
        let why = self.ask(&stop.debugger, sample, &sample.lanes[0]).await?.err();
        Ok(why.filter(|why| matches!(why.kind, Lack::NoSuchSymbol | Lack::Invalid)))
    }

    /// A location that gives another value than the debugger does is not used, and nor is a formula.
    async fn checked_bulk(&self, debugger: &Debugger, scope: &Scope, sample: Lanes<'_>) -> Result<Option<InBulk>> {
        let Some(formula) = Formula::of(&self.condition.lowered).filter(|_| self.frame.language == Language::C) else {
            return Ok(None);
        };
        let mut ends: Vec<_> = sample.lanes.first().into_iter().chain(sample.lanes.last()).cloned().collect();
        ends.dedup();
        let ends = Lanes { lanes: &ends, ..sample };
        let source = async |term: &Expr| {
            let source = Source::of(debugger, scope, term, &self.condition.hidden).await;
            if self.agrees_on_values(debugger, &source, term, ends).await { source } else { UNDECIDED }
        };
        let bulk = InBulk { sources: join_all(formula.terms.iter().map(source)).await, formula };
        for (lane, own) in ends.lanes.iter().zip(bulk.decide(debugger, self.frame, ends).await) {
            if own != Err(Doubt::Undecided) && own.ok() != self.ask(debugger, ends, lane).await?.ok() {
                return Ok(None);
            }
        }
        Ok(Some(bulk))
    }

    async fn agrees_on_values(&self, debugger: &Debugger, source: &Source, term: &Expr, sample: Lanes<'_>) -> bool {
        let Source::PerLane(layout, _) = source else { return true };
        let context = |lane| sample.context(lane, self.frame);
        let Column::Each(values) = source.column(debugger, context(&sample.lanes[0]), term, sample.lanes).await else {
            return false;
        };
        let told = join_all(sample.lanes.iter().map(|lane| term::read(debugger, context(lane), term, *layout))).await;
        values.into_iter().zip(told).all(|(own, told)| told.is_ok_and(|told| told.is_same_as(own)))
    }

    pub async fn verdicts(&self, debugger: &Debugger, lanes: Lanes<'_>) -> Result<Vec<Verdict>> {
        let own = match &self.bulk {
            Some(bulk) => bulk.decide(debugger, self.frame, lanes).await,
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
        reader::test(debugger, lanes.context(lane, self.frame), &self.condition.at(lanes.position(lane))).await
    }
}

impl InBulk {
    async fn decide(&self, debugger: &Debugger, frame: FrameContext, lanes: Lanes<'_>) -> Vec<Result<bool, Doubt>> {
        let context = lanes.context(&lanes.lanes[0], frame);
        let sources = self.sources.iter().zip(&self.formula.terms);
        let columns = join_all(sources.map(|(source, term)| source.column(debugger, context, term, lanes.lanes))).await;
        let decide = |(row, lane): (usize, &Lane)| {
            self.formula.holds(&|term| match &columns[term] {
                Column::Coordinate(coordinate) => {
                    let at = lanes.position(lane).get(*coordinate).ok_or(Doubt::Undecided)?;
                    Ok(Operand::integer(at.into(), Scalar::Unsigned(4)))
                }
                Column::Shared(value) => value.clone(),
                Column::Each(values) => values.get(row).copied().ok_or(Doubt::Undecided),
            })
        };
        lanes.lanes.iter().enumerate().map(decide).collect()
    }
}
