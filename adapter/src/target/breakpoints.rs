//! The user's breakpoints, as this target's debugger has bound them.

use super::{Notification, Stop, Target, slide};
use crate::Result;
use crate::debugger::{Binding, Site, Spot};
use crate::model::frame::base_name;
use crate::model::{Filter, LaneState};
use std::path::PathBuf;
use std::rc::Rc;

pub type BreakpointId = i64;

#[derive(Clone, Debug, PartialEq)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub spot: Spot,
    /// The user's own copy of a line breakpoint's file.
    pub source: Option<PathBuf>,
    pub condition: Option<Condition>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Expression(String),
    Filter(Filter),
}

impl Condition {
    pub fn parse(text: &str) -> Option<Self> {
        let expression = || Self::Expression(text.trim().replace(['\n', '\r'], " "));
        (!text.trim().is_empty()).then(|| Filter::parse(text).map_or_else(expression, Self::Filter))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Bound {
        file: Option<String>,
        line: Option<u32>,
    },
    /// No code for it is loaded yet.
    Pending,
    Failed(String),
}

pub(super) struct Bound {
    wanted: Breakpoint,
    binding: Binding,
    /// The condition that the debugger has now.
    condition: Option<String>,
    complaint: String,
    /// Sites in other code, which the breakpoint slid to because its own is not loaded.
    strays: Vec<u64>,
    status: Status,
    was_ever_bound: bool,
}

impl Bound {
    fn assess(&mut self) -> Status {
        let own = || self.binding.sites.iter().filter(|site| !self.strays.contains(&site.address));
        let is_exact =
            |site: &&Site| matches!(self.wanted.spot, Spot::Line { line, .. } if site.location.line == Some(line));
        let usable = || own().filter(|site| site.is_enabled);
        self.status = match usable().find(is_exact).or(usable().next()) {
            Some(site) => Status::Bound { file: site.location.file.clone(), line: site.location.line },
            None if own().any(|site| site.has_bad_condition) => {
                Status::Failed(format!("The condition cannot be evaluated here. {}", self.complaint).trim().into())
            }
            None => Status::Pending,
        };
        self.was_ever_bound |= self.status != Status::Pending;
        self.status.clone()
    }
}

impl Target {
    /// Removes some breakpoints and adds others. One that is there already is left alone.
    pub async fn change_breakpoints(self: &Rc<Self>, removed: &[BreakpointId], wanted: &[Breakpoint]) -> Vec<Status> {
        let kept = |wanted: &Breakpoint| {
            self.breakpoints
                .borrow()
                .get(&wanted.id)
                .filter(|bound| bound.wanted == *wanted)
                .map(|bound| bound.status.clone())
        };
        if let (Some(statuses), []) = (wanted.iter().map(kept).collect(), removed) {
            return statuses;
        }
        let work = async {
            removed.iter().for_each(|&id| self.remove_breakpoint(id));
            let mut statuses = Vec::new();
            for wanted in wanted {
                statuses.push(match kept(wanted) {
                    Some(status) => status,
                    None => {
                        self.insert_breakpoint(wanted).await.unwrap_or_else(|cause| Status::Failed(cause.to_string()))
                    }
                });
            }
            statuses
        };
        self.while_halted(work).await.unwrap_or_else(|cause| vec![Status::Failed(cause.to_string()); wanted.len()])
    }

    fn remove_breakpoint(&self, id: BreakpointId) {
        if let Some(bound) = self.breakpoints.borrow_mut().remove(&id) {
            self.debugger.delete_breakpoint(bound.binding.number);
        }
    }

    async fn insert_breakpoint(&self, wanted: &Breakpoint) -> Result<Status> {
        self.remove_breakpoint(wanted.id);
        if let Some(Condition::Filter(_)) = wanted.condition {
            self.debugger.gpu()?;
        }
        let condition = self.condition_for(wanted);
        let (binding, complaint) = self.debugger.insert_breakpoint(&wanted.spot, condition.as_deref()).await?;
        let mut bound = Bound {
            wanted: wanted.clone(),
            binding,
            condition,
            complaint,
            strays: Vec::new(),
            status: Status::Pending,
            was_ever_bound: false,
        };
        bound.strays = self.disarm_strays(wanted, &bound.binding).await;
        let status = bound.assess();
        self.breakpoints.borrow_mut().insert(wanted.id, bound);
        Ok(status)
    }

    fn numbered(&self, number: u32) -> Option<(Breakpoint, Binding)> {
        let all = self.breakpoints.borrow();
        all.values()
            .find(|bound| bound.binding.number == number)
            .map(|bound| (bound.wanted.clone(), bound.binding.clone()))
    }

    pub(super) async fn rebound(&self, binding: Binding) {
        let Some((wanted, _)) = self.numbered(binding.number).filter(|(_, before)| *before != binding) else { return };
        let strays = self.disarm_strays(&wanted, &binding).await;
        if let Some(bound) =
            self.breakpoints.borrow_mut().get_mut(&wanted.id).filter(|bound| bound.binding.number == binding.number)
        {
            let before = bound.status.clone();
            (bound.binding, bound.strays) = (binding, strays);
            if bound.assess() != before {
                self.notify(Notification::Breakpoint(wanted.id, bound.status.clone()));
            }
        }
    }

    async fn disarm_strays(&self, wanted: &Breakpoint, binding: &Binding) -> Vec<u64> {
        let Spot::Line { line, .. } = wanted.spot else { return Vec::new() };
        let mut strays = Vec::new();
        for site in binding.sites.iter().filter(|site| site.is_enabled || site.has_bad_condition) {
            if slide::is_stray(&self.debugger, site, line, wanted.source.as_deref()).await {
                self.debugger.disable_site(site);
                strays.push(site.address);
            }
        }
        strays
    }

    fn condition_for(&self, wanted: &Breakpoint) -> Option<String> {
        let own = match &wanted.condition {
            Some(Condition::Expression(expression)) => Some(expression.clone()),
            Some(Condition::Filter(filter)) => self.debugger.gpu().ok().and_then(|gpu| gpu.filter_condition(*filter)),
            None => None,
        };
        match (&*self.guard.borrow(), own) {
            (Some(guard), Some(own)) => Some(format!("({guard}) && ({own})")),
            (guard, own) => own.or(guard.clone()),
        }
    }

    pub(super) fn set_guard(&self, guard: Option<String>) {
        self.guard.replace(guard);
        self.update_conditions();
    }

    fn update_conditions(&self) {
        for bound in self.breakpoints.borrow_mut().values_mut() {
            let condition = self.condition_for(&bound.wanted);
            if bound.condition != condition {
                drop(self.debugger.set_condition(bound.binding.number, condition.as_deref()));
                bound.condition = condition;
            }
        }
    }

    /// Whether a hit is one that the user asked for. If so, notes which breakpoint it is, and moves to the right lane.
    pub(super) async fn accept_hit(&self, stop: &mut Stop, number: Option<u32>) -> Result<bool> {
        let Some((wanted, _)) = number.and_then(|number| self.numbered(number)) else { return Ok(true) };
        let strays = self.breakpoints.borrow().get(&wanted.id).map(|bound| bound.strays.clone()).unwrap_or_default();
        if !strays.is_empty()
            && stop.halt.wave.is_none()
            && strays.contains(&stop.stack(stop.halt.thread, 0).await?[0].pc)
        {
            return Ok(false);
        }
        if let Some(Condition::Filter(filter)) = wanted.condition {
            // By now the debugger may be known to understand the filter, which is much faster.
            self.update_conditions();
            if !self.passes(stop, filter).await? {
                return Ok(false);
            }
        }
        if let (Some(key), None | Some(Condition::Filter(Filter::Group(_))), []) =
            (stop.halt.thread.wave(), &wanted.condition, &stop.halt.hit_lanes[..])
        {
            let lanes = stop.lanes(key).await?;
            stop.halt.hit_lanes =
                lanes.iter().filter(|lane| lane.state == LaneState::Active).map(|lane| lane.index).collect();
        }
        stop.breakpoint = Some(wanted.id);
        Ok(true)
    }

    async fn passes(&self, stop: &mut Stop, filter: Filter) -> Result<bool> {
        let Some(wave) = stop.halt.wave.clone() else { return Ok(false) };
        let (Some(group), Some(dispatch)) = (wave.group, stop.dispatch(wave.key).await?) else {
            self.say("The breakpoint's `item` or `group` cannot be checked: this wave's coordinates are unknown. Start the program with HSA_ENABLE_DEBUG=1.");
            return Ok(true);
        };
        let local_id = match filter {
            Filter::Group(wanted) => return Ok(wanted == group),
            Filter::Item(item) => {
                dispatch.locate(item).filter(|(wanted, _)| *wanted == group).map(|(_, local_id)| local_id)
            }
        };
        let lanes = if local_id.is_some() { stop.lanes(wave.key).await? } else { return Ok(false) };
        let lane = lanes.iter().find(|lane| lane.local_id == local_id && lane.state == LaneState::Active);
        stop.halt.hit_lanes = lane.iter().map(|lane| lane.index).collect();
        Ok(lane.is_some())
    }

    pub(super) fn report_unbound_breakpoints(&self) {
        let name = |bound: &Bound| match &bound.wanted.spot {
            Spot::Line { file, line } => format!("{}:{line}", base_name(file)),
            Spot::Function(name) => name.clone(),
        };
        let unbound: Vec<_> =
            self.breakpoints.borrow().values().filter(|bound| !bound.was_ever_bound).map(name).collect();
        if !unbound.is_empty() {
            self.say(format!(
                "No code was ever found for the breakpoint at {}. Build with -g (nvcc: -g -G; hipcc: -g -O0). If the program was built in another folder, set `sourceFileMap`.",
                unbound.join(", ")
            ));
        }
    }
}
