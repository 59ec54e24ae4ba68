//! What a breakpoint's hit comes to: a stop, a line of the log, or nothing.

use super::breakpoints::{Breakpoint, Condition};
use super::{Notification, Target};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::model::{Fault, Filter, FrameContext, LaneState, Radix, StopInfo, StopReason, Wave};
use crate::stop::Stop;
use crate::vendor::Vendor;
use crate::view::logpoint;
use futures_util::future::join_all;

impl Target {
    /// Whether a hit is one that the user asked to stop at. If so, notes the breakpoint, and the wave and lanes.
    pub(super) async fn accept_hit(&self, stop: &mut Stop, number: Option<u32>) -> Result<bool> {
        let Some((wanted, misplaced)) =
            number.and_then(|number| self.numbered(number, |bound| bound.misplaced.clone()))
        else {
            return Ok(true);
        };
        if !misplaced.is_empty()
            && stop.info.wave.is_none()
            && misplaced.contains(&stop.stack(stop.info.thread, 0).await?[0].pc)
        {
            return Ok(false);
        }
        if let Some(Condition::Filter(_)) = wanted.condition {
            // By now the debugger may be known to understand the filter, which is much faster.
            self.update_conditions();
        }
        let mut hits = self.hits(stop, &wanted).await?;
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
        if let BreakpointSpec::Throw | BreakpointSpec::Catch = wanted.spec {
            stop.info.reason = StopReason::Fault(self.exception(stop, &wanted.spec).await);
        }
        Ok(true)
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

    /// Each thread that this stop stands for, with the lanes in which the condition holds.
    async fn hits(&self, stop: &Stop, wanted: &Breakpoint) -> Result<Vec<StopInfo>> {
        let Some(reported) = &stop.info.wave else {
            return Ok(if matches!(wanted.condition, Some(Condition::Filter(_))) {
                Vec::new()
            } else {
                vec![stop.info.clone()]
            });
        };
        let mut candidates = vec![stop.info.clone()];
        if (wanted.log_message.is_some() || wanted.hit_count.is_some())
            && self.debugger.gpu()?.reports_hits_together()
            && !self.is_stepping()
        {
            let waves = stop.all_waves().await?;
            let others = waves.iter().filter(|wave| wave.pc == reported.pc && wave.key != reported.key);
            candidates
                .extend(others.map(|wave| StopInfo::in_wave(wave.clone(), wave.known_lane, stop.info.reason.clone())));
        }
        let mut hits = Vec::new();
        for mut hit in candidates {
            let Some(wave) = &hit.wave else { continue };
            stop.pin_wave(wave);
            let lanes = match &wanted.condition {
                Some(Condition::Expression(_)) if wave.key == reported.key && hit.hit_lanes.is_empty() => {
                    vec![hit.lane]
                }
                None | Some(Condition::Expression(_)) if !hit.hit_lanes.is_empty() => hit.hit_lanes.clone(),
                condition => self.lanes_where(stop, wave, condition.as_ref()).await?,
            };
            hit.hit_lanes = lanes;
            hits.extend(Some(hit).filter(|hit| !hit.hit_lanes.is_empty()));
        }
        Ok(hits)
    }

    async fn lanes_where(&self, stop: &Stop, wave: &Wave, condition: Option<&Condition>) -> Result<Vec<u32>> {
        let mut local_id = None;
        if let Some(Condition::Filter(filter)) = condition {
            match (wave.group, stop.dispatch(wave.key).await?, filter) {
                (Some(group), _, Filter::Group(wanted)) if group != *wanted => return Ok(Vec::new()),
                (Some(_), _, Filter::Group(_)) => {}
                (Some(group), Some(dispatch), Filter::Item(item)) => {
                    match dispatch.locate(*item).filter(|(wanted, _)| *wanted == group) {
                        Some((_, within)) => local_id = Some(within),
                        None => return Ok(Vec::new()),
                    }
                }
                _ => self.warn_of_unchecked_filter(),
            }
        }
        let lanes = stop.lanes(wave.key).await?;
        let active = lanes
            .iter()
            .filter(|lane| lane.state == LaneState::Active && (local_id.is_none() || lane.local_id == local_id));
        let active: Vec<_> = active.map(|lane| lane.index).collect();
        let Some(Condition::Expression(expression)) = condition else { return Ok(active) };
        let test = format!("({expression}) ? 1 : 0");
        let results = join_all(
            active
                .iter()
                .map(|&lane| self.debugger.read(FrameContext { lane, ..wave.context() }, &test, Radix::Natural)),
        )
        .await;
        Ok(active
            .into_iter()
            .zip(results)
            .filter(|(_, result)| result.as_deref() != Ok("0"))
            .map(|(lane, _)| lane)
            .collect())
    }
}
