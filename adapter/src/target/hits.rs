//! What a breakpoint's hit comes to: a stop, a line of the log, or nothing.

use super::breakpoints::{Bound, Breakpoint};
use super::conditions::{Condition, Experience, Trial};
use super::{BreakpointId, Target};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::lanes::Verdict;
use crate::model::expression::may_have_effects;
use crate::model::{Fault, Filter, Lane, LaneState, StopInfo, StopReason, Wave, lane_set};
use crate::stop::Stop;
use crate::vendor::Vendor;
use crate::view::logpoint;

/// What the debugger has made of a hit's condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finding {
    Holds,
    Failed,
    Untested,
}

impl Target {
    /// Whether a hit is one that the user asked to stop at. If so, notes the breakpoint, and the wave and lanes.
    pub(super) async fn accept_hit(&self, stop: &mut Stop, number: Option<u32>) -> Result<bool> {
        let has_failed = self.has_condition_failed.take();
        let Some(named) = number.filter(|number| self.numbered(*number, |_| ()).is_some()) else {
            return Ok(!number.is_some_and(|number| self.testing.removed.borrow().contains(&number)));
        };
        for (number, wanted, finding) in self.candidates(stop, named, has_failed).await? {
            stop.info.wave.iter().for_each(|wave| self.testing.batch.note_judged(number, wave.key));
            let hit = StopInfo { reason: StopReason::Breakpoint { number: Some(number) }, ..stop.info.clone() };
            let Some(hit) = self.judge(stop, hit, &wanted, finding).await? else {
                Box::pin(self.note_progress(stop, &stop.info, &wanted, false)).await;
                continue;
            };
            stop.set_stopping_thread(hit);
            stop.breakpoint = Some(wanted.id);
            if let BreakpointSpec::Data { .. } = wanted.spec {
                self.qualify_change(&mut stop.info).await;
            }
            if let BreakpointSpec::Throw | BreakpointSpec::Catch = wanted.spec {
                stop.info.reason = StopReason::Fault(self.exception(stop, &wanted.spec).await);
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// The breakpoints that the stopping thread has hit, with their numbers.
    async fn candidates(&self, stop: &Stop, named: u32, has_failed: bool) -> Result<Vec<(u32, Breakpoint, Finding)>> {
        let wave = stop.info.wave.as_ref();
        let facts = |bound: &Bound| {
            let finding = match (bound.is_tested_by_debugger && has_failed, bound.is_tested_now()) {
                (true, _) => Finding::Failed,
                (false, true) => Finding::Holds,
                (false, false) => Finding::Untested,
            };
            let is_elsewhere = self.reports_hits_together() && wave.is_some_and(|wave| !bound.is_at(wave.pc));
            (finding, bound.gate.is_some(), bound.misplaced.clone(), is_elsewhere)
        };
        let Some((wanted, (finding, has_gate, misplaced, is_elsewhere))) = self.numbered(named, facts) else {
            return Ok(Vec::new());
        };
        // The debugger names one breakpoint of an address. It would have named the next, had it tested this one.
        let may_hide_others = has_gate && finding != Finding::Holds;
        let address = match wave {
            Some(wave) => wave.pc,
            None if misplaced.is_empty() && !may_hide_others => None,
            None => Some(stop.stack(stop.info.thread, 0).await?[0].pc),
        };
        if wave.is_none() && address.is_some_and(|address| misplaced.contains(&address)) {
            return Ok(Vec::new());
        }
        // In a batch, a condition is also tried in lanes that are at another breakpoint.
        if has_gate && is_elsewhere {
            self.settle_gate(wanted.id, true, true);
            return Ok(Vec::new());
        }
        let others = self.breakpoints_at(address.filter(|_| may_hide_others)).into_iter();
        let others = others.filter(|(other, _)| *other != named).map(|(other, at)| (other, at, Finding::Untested));
        Ok([(named, wanted, finding)].into_iter().chain(others).collect())
    }

    /// One thread's hit, with the lanes that it is in, unless its condition, count or log message lets it go on.
    pub(super) async fn judge(
        &self,
        stop: &Stop,
        mut hit: StopInfo,
        wanted: &Breakpoint,
        finding: Finding,
    ) -> Result<Option<StopInfo>> {
        hit.wave.iter().for_each(|wave| stop.pin_wave(wave));
        let lanes = Box::pin(self.hit_lanes(stop, &mut hit, wanted, finding)).await?;
        let Some(&first) = lanes.first() else { return Ok(None) };
        if hit.wave.is_some() {
            (hit.lane, hit.hit_lanes) = (first, lanes);
        }
        let is_selective = wanted.condition.is_some() || wanted.needs_every_hit();
        if is_selective && Box::pin(self.is_repeated(stop, &hit, wanted.id)).await? {
            return Ok(None);
        }
        // What is not known to hold is neither counted nor logged.
        if hit.doubt.is_some() {
            return Ok(Some(hit));
        }
        if wanted.hit_count.is_some_and(|count| !count.admits(self.count_hit(wanted.id))) {
            return Ok(None);
        }
        let Some(template) = &wanted.log_message else { return Ok(Some(hit)) };
        self.say(Box::pin(logpoint::write(stop, hit.context(), template)).await);
        Ok(None)
    }

    async fn experience_in(&self, wave: &Wave) -> Result<Experience> {
        let has_coordinates = self.debugger.gpu()?.try_coordinates(&self.debugger, wave).await;
        Ok(if has_coordinates { Experience::OnGpu } else { Experience::WithoutCoordinates })
    }

    fn warn_of_unchecked_filter(&self) {
        let warning = "The breakpoint's `item` or `group` cannot be checked: this wave's coordinates are unknown.";
        let advice = self.debugger.vendor().and_then(Vendor::coordinates_advice);
        self.say(advice.map_or(warning.into(), |advice| format!("{warning} {advice}")));
    }

    async fn exception(&self, stop: &Stop, spec: &BreakpointSpec) -> Fault {
        let type_name = self.debugger.exception_type(stop.info.context()).await;
        let verb = if *spec == BreakpointSpec::Throw { "thrown" } else { "caught" };
        Fault {
            meaning: format!("A C++ exception was {verb}"),
            name: type_name.unwrap_or("type unknown".into()),
            ..Fault::default()
        }
    }

    /// The lanes in which the condition holds. A host thread has the lane 0.
    async fn hit_lanes(
        &self,
        stop: &Stop,
        hit: &mut StopInfo,
        wanted: &Breakpoint,
        finding: Finding,
    ) -> Result<Vec<u32>> {
        Ok(match (&wanted.condition, &hit.wave) {
            (Some(Condition::Filter(_)), None) => {
                self.settle_gate(wanted.id, false, self.reports_hits_together());
                Vec::new()
            }
            (Some(Condition::Filter(filter)), Some(wave)) => {
                if self.experience_of(wanted.id) == Experience::None {
                    self.learn_from_hit(wanted.id, self.experience_in(wave).await?);
                }
                self.settle_gate(wanted.id, true, false);
                self.lanes_within(stop, wave, *filter).await?
            }
            // What may assign or call has been tried, and is not tried twice.
            (Some(Condition::Expression(text)), _) if finding == Finding::Failed && may_have_effects(text) => {
                hit.doubt = Some(format!("The condition `{text}` cannot be evaluated, so it may not hold here."));
                vec![hit.lane]
            }
            (Some(Condition::Expression(text)), _) if finding != Finding::Holds => {
                self.try_condition(stop, hit, wanted.id, text, finding).await?
            }
            (Some(Condition::Internal(text)), _) if finding == Finding::Untested => {
                trial(stop, hit, text).await?.lanes_where(|verdict| *verdict != Ok(false))
            }
            (_, None) => vec![0],
            _ if !hit.hit_lanes.is_empty() => hit.hit_lanes.clone(),
            (Some(_), Some(_)) => vec![hit.lane],
            (None, Some(wave)) => stop.active_lanes(wave.key).await?,
        })
    }

    /// The lanes in which the lane reader finds that it holds. Failing those, the ones in which it has no value: as in
    /// gdb, that stops.
    async fn try_condition(
        &self,
        stop: &Stop,
        hit: &mut StopInfo,
        id: BreakpointId,
        condition: &str,
        finding: Finding,
    ) -> Result<Vec<u32>> {
        let (trial, mut experience) = (trial(stop, hit, condition).await?, self.experience_of(id));
        if let Some(wave) = hit.wave.as_ref().filter(|_| !trial.hides_coordinates && experience == Experience::None) {
            experience = self.experience_in(wave).await?;
        }
        let is_of_batch = hit.wave.is_some() && self.reports_hits_together();
        if finding == Finding::Failed && trial.doubt().is_none() && !is_of_batch {
            experience = Experience::BeyondDebugger;
            self.say(format!(
                "The debugger cannot test `{condition}`, so the adapter does at each hit, which is slower."
            ));
        }
        self.learn_from_hit(id, experience);
        // The debugger would believe a value that the lane reader does not.
        self.settle_gate(id, hit.wave.is_some(), trial.doubt().is_some());

        let holds = trial.lanes_where(|verdict| *verdict == Ok(true));
        let Some(why) = trial.doubt() else { return Ok(holds) };
        let unknown = trial.lanes_where(Verdict::is_err);
        let place =
            hit.wave.as_ref().map(|wave| format!(" in {} of {}", lane_set::describe(&unknown), stop.name(wave)));
        let failure = format!("The condition `{condition}` cannot be evaluated{}", place.unwrap_or_default());
        if !holds.is_empty() {
            self.say(format!("{failure}: {why}"));
            return Ok(holds);
        }
        hit.doubt = Some(format!("{failure}, so it may not hold here: {why}"));
        Ok(unknown)
    }

    /// The active lanes that a filter admits.
    async fn lanes_within(&self, stop: &Stop, wave: &Wave, filter: Filter) -> Result<Vec<u32>> {
        let mut local_id = None;
        match (wave.group, stop.dispatch(wave.key).await?, filter) {
            (Some(group), _, Filter::Group(wanted)) if group != wanted => return Ok(Vec::new()),
            (Some(_), _, Filter::Group(_)) => {}
            (Some(group), Some(dispatch), Filter::Item(item)) => {
                match dispatch.locate(item).filter(|(wanted, _)| *wanted == group) {
                    Some((_, within)) => local_id = Some(within),
                    None => return Ok(Vec::new()),
                }
            }
            (Some(_), None, Filter::Item(_)) if self.debugger.refuses_variables(wave.context()).is_some() => stop.advise_once(
                "The breakpoint's `item` cannot be checked: this debugger does not know the size of a workgroup. `group` works.",
            ),
            _ => self.warn_of_unchecked_filter(),
        }
        let is_admitted =
            |lane: &&Lane| lane.state == LaneState::Active && (local_id.is_none() || lane.local_id == local_id);
        Ok(stop.lanes(wave.key).await?.iter().filter(is_admitted).map(|lane| lane.index).collect())
    }
}

async fn trial(stop: &Stop, hit: &StopInfo, condition: &str) -> Result<Trial> {
    let lanes = match &hit.wave {
        Some(wave) => stop.active_lanes(wave.key).await?,
        None => vec![0],
    };
    Box::pin(Trial::new(stop, hit.thread, &lanes, condition)).await
}
