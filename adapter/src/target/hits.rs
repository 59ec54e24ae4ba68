//! What a breakpoint's hit comes to: a stop, a line of the log, or nothing.

use super::breakpoints::{Bound, Breakpoint};
use super::conditions::{Condition, Experience, Trial};
use super::{Notification, Target};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::model::expression::may_have_effects;
use crate::model::{Fault, Filter, FrameContext, Lane, LaneState, StopInfo, StopReason, Wave};
use crate::stop::Stop;
use crate::vendor::Vendor;
use crate::view::logpoint;
use futures_util::future::join_all;

impl Target {
    /// Whether a hit is one that the user asked to stop at. If so, notes the breakpoint, and the wave and lanes.
    pub(super) async fn accept_hit(&self, stop: &mut Stop, number: Option<u32>) -> Result<bool> {
        let has_failed = self.has_condition_failed.take();
        let facts = |bound: &Bound| (bound.misplaced.clone(), bound.is_tested_by_debugger, bound.experience);
        let Some((wanted, (misplaced, was_tested, experience))) =
            number.and_then(|number| self.numbered(number, facts))
        else {
            return Ok(true);
        };
        if !misplaced.is_empty()
            && stop.info.wave.is_none()
            && misplaced.contains(&stop.stack(stop.info.thread, 0).await?[0].pc)
        {
            return Ok(false);
        }
        if let (Some(Condition::Filter(_)), Some(wave), Experience::None) =
            (&wanted.condition, &stop.info.wave, experience)
        {
            self.learn_from_hit(wanted.id, self.experience_in(wave).await?);
        }
        let mut hits = match &wanted.condition {
            // What may assign or call has been tried, and is not tried twice.
            Some(Condition::Expression(text)) if !was_tested || has_failed && !may_have_effects(text) => {
                self.hits_by_trial(stop, &wanted, text, was_tested, experience).await?
            }
            _ => self.hits(stop, &wanted).await?,
        };
        hits.retain(|_| wanted.hit_count.is_none_or(|count| count.admits(self.count_hit(wanted.id))));
        if let Some(template) = &wanted.log_message {
            let context = |hit: &StopInfo| {
                FrameContext::innermost(hit.thread, hit.hit_lanes.first().copied().unwrap_or(hit.lane))
            };
            for line in join_all(hits.iter().map(|hit| logpoint::write(stop, context(hit), template))).await {
                self.notify(Notification::Message(line + "\n"));
            }
            return Ok(false);
        }
        let Some(hit) = hits.into_iter().next() else { return Ok(false) };
        stop.set_stopping_thread(hit);
        stop.breakpoint = Some(wanted.id);
        if let BreakpointSpec::Data { .. } = wanted.spec {
            self.qualify_change(&mut stop.info).await;
        }
        if let BreakpointSpec::Throw | BreakpointSpec::Catch = wanted.spec {
            stop.info.reason = StopReason::Fault(self.exception(stop, &wanted.spec).await);
        }
        Ok(true)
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

    /// The threads that a stop stands for. Looking for others than the reported one is slow.
    async fn candidates(&self, stop: &Stop, with_others: bool) -> Result<Vec<StopInfo>> {
        let mut candidates = vec![stop.info.clone()];
        if let Some(reported) = stop.info.wave.as_ref().filter(|_| with_others && !self.is_stepping())
            && self.debugger.gpu()?.capabilities().reports_hits_together
        {
            let waves = stop.resident_waves().await?;
            let others = waves.iter().filter(|wave| wave.pc == reported.pc && wave.key != reported.key);
            candidates
                .extend(others.map(|wave| StopInfo::in_wave(wave.clone(), wave.known_lane, stop.info.reason.clone())));
        }
        Ok(candidates)
    }

    /// Each thread that this stop stands for, with the lanes in which the condition holds.
    async fn hits(&self, stop: &Stop, wanted: &Breakpoint) -> Result<Vec<StopInfo>> {
        let Some(reported) = &stop.info.wave else {
            let is_for_waves = matches!(wanted.condition, Some(Condition::Filter(_)));
            return Ok(Vec::from_iter((!is_for_waves).then(|| stop.info.clone())));
        };
        let mut hits = Vec::new();
        for mut hit in self.candidates(stop, wanted.needs_every_hit()).await? {
            let Some(wave) = &hit.wave else { continue };
            stop.pin_wave(wave);
            hit.hit_lanes = match &wanted.condition {
                Some(Condition::Filter(filter)) => self.lanes_within(stop, wave, *filter).await?,
                _ if !hit.hit_lanes.is_empty() => hit.hit_lanes.clone(),
                Some(_) if wave.key == reported.key => vec![hit.lane],
                Some(Condition::Expression(text) | Condition::Internal(text)) => {
                    Trial::new(stop, hit.thread, &stop.active_lanes(wave.key).await?, text).await?.hit_lanes()
                }
                None => stop.active_lanes(wave.key).await?,
            };
            hits.extend(Some(hit).filter(|hit| !hit.hit_lanes.is_empty()));
        }
        Ok(hits)
    }

    /// As [`hits`](Self::hits), where the debugger has failed to test the condition, or was not given it.
    async fn hits_by_trial(
        &self,
        stop: &Stop,
        wanted: &Breakpoint,
        condition: &str,
        has_failed: bool,
        mut experience: Experience,
    ) -> Result<Vec<StopInfo>> {
        let (mut hits, mut doubt) = (Vec::new(), None);
        for mut hit in self.candidates(stop, true).await? {
            let lanes = match &hit.wave {
                Some(wave) => {
                    stop.pin_wave(wave);
                    stop.active_lanes(wave.key).await?
                }
                None => vec![0],
            };
            let trial = Box::pin(Trial::new(stop, hit.thread, &lanes, condition)).await?;
            if let Some(wave) = hit.wave.as_ref().filter(|_| !trial.hides_coordinates && experience == Experience::None)
            {
                experience = self.experience_in(wave).await?;
            }
            doubt = doubt.or(trial.verdicts.iter().find_map(|(_, verdict)| verdict.clone().err()));
            let hit_lanes = trial.hit_lanes();
            if let Some(&first) = hit_lanes.first() {
                if hit.wave.is_some() {
                    (hit.lane, hit.hit_lanes) = (first, hit_lanes);
                }
                hits.push(hit);
                if !wanted.needs_every_hit() {
                    break;
                }
            }
        }
        match (doubt, has_failed) {
            (None, true) => {
                experience = Experience::BeyondDebugger;
                self.say(format!(
                    "The debugger cannot test `{condition}`, so the adapter does at each hit, which is slower."
                ));
            }
            (Some(why), false) if !hits.is_empty() => {
                self.say(format!("The condition `{condition}` cannot be evaluated: {why}"))
            }
            _ => {}
        }
        self.learn_from_hit(wanted.id, experience);
        Ok(hits)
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
