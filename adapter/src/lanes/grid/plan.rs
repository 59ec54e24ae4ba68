//! How a condition is evaluated in all lanes that are in the same calls. It is worked out once, in a few of them.

use super::in_bulk::InBulk;
use super::lanes::Lanes;
use super::scope::{Candidates, Scope};
use super::term::Site;
use crate::lanes::{Bound, Verdict, bind, reader};
use crate::model::expression::arithmetic::Doubt;
use crate::model::{FrameContext, Lack, Lane, LaneState, Language, Unavailable};
use crate::stop::Stop;
use crate::{Error, Result};
use futures_util::future::join_all;

pub struct Plan {
    /// The frame that the condition is meant in, in the lane where that was found.
    pub frame: FrameContext,
    condition: Bound,
    bulk: Option<InBulk>,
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
        let innermost = sample.context(lane);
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
                    return Ok(Ok(Self { bulk: Box::pin(plan.checked_bulk(stop, scope, sample)).await?, ..plan }));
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
                "It would call a function: isnan, isinf, isfinite, abs and fabs need a number",
            )));
        }
        if let Some(why) = candidates.function_for_variable(stop, scope).await {
            return Ok(Some(why));
        }
        let why = self.ask(sample, &sample.lanes[0]).await?.err();
        Ok(why.filter(|why| matches!(why.kind, Lack::NoSuchSymbol | Lack::Invalid)))
    }

    /// A formula that gives another verdict than the debugger does is not used.
    async fn checked_bulk(&self, stop: &Stop, scope: &Scope, sample: Lanes<'_>) -> Result<Option<InBulk>> {
        if self.frame.language != Language::C {
            return Ok(None);
        }
        let mut ends: Vec<_> = sample.lanes.first().into_iter().chain(sample.lanes.last()).cloned().collect();
        ends.dedup();
        let lanes = Lanes { lanes: &ends, ..self.in_frame(sample) };
        let site = Site { stop, scope, lanes, lane: &ends[0] };
        let Some(bulk) = InBulk::make(&site, &self.condition.lowered).await? else { return Ok(None) };
        for (lane, own) in ends.iter().zip(bulk.decide(lanes).await?) {
            if own != Err(Doubt::Undecided) && own.ok() != self.ask(lanes, lane).await?.ok() {
                return Ok(None);
            }
        }
        Ok(Some(bulk))
    }

    fn in_frame<'a>(&'a self, lanes: Lanes<'a>) -> Lanes<'a> {
        Lanes { frame: self.frame, hidden: &self.condition.hidden, ..lanes }
    }

    pub async fn verdicts(&self, lanes: Lanes<'_>) -> Result<Vec<Verdict>> {
        let own = match &self.bulk {
            Some(bulk) => bulk.decide(self.in_frame(lanes)).await?,
            None => vec![Err(Doubt::Undecided); lanes.lanes.len()],
        };
        let open = lanes.lanes.iter().zip(&own).filter(|(_, own)| **own == Err(Doubt::Undecided));
        let mut told = join_all(open.map(|(lane, _)| self.ask(lanes, lane))).await.into_iter();
        let settle = |own| match own {
            Ok(truth) => Some(Ok(Ok(truth))),
            Err(Doubt::Unknown(why)) => Some(Ok(Err(why))),
            Err(Doubt::Undecided) => told.next(),
        };
        own.into_iter().filter_map(settle).collect()
    }

    pub async fn ask(&self, lanes: Lanes<'_>, lane: &Lane) -> Result<Verdict> {
        let lanes = self.in_frame(lanes);
        reader::test(lanes.debugger, lanes.context(lane), &self.condition.at(lanes.position(lane))).await
    }
}
