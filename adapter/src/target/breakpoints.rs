//! The user's breakpoints, as this target's debugger has bound them.

use super::conditions::{Condition, Experience};
use super::hooks::is_internal;
use super::moved_breakpoint::{self, Placement};
use super::{Notification, Run, Target};
use crate::Result;
use crate::debugger::{Binding, BreakpointLocation, BreakpointSpec, truth_of};
use crate::model::frame::base_name;
use crate::model::hit_count::HitCount;
use crate::model::{BreakpointId, Expr, FrameContext, Language};
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub spec: BreakpointSpec,
    /// The user's own copy of a line breakpoint's file.
    pub source: Option<PathBuf>,
    pub condition: Option<Condition>,
    pub hit_count: Option<HitCount>,
    /// A template to print in place of stopping.
    pub log_message: Option<String>,
}

impl Breakpoint {
    /// It prints or counts, so one hit cannot stand for all.
    pub(super) fn needs_every_hit(&self) -> bool {
        self.log_message.is_some() || self.hit_count.is_some()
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
    /// The debugger has the breakpoint's own condition now, and not only a guard.
    pub is_tested_by_debugger: bool,
    /// The condition that the debugger has now.
    condition: Option<String>,
    pub experience: Experience,
    complaint: String,
    /// The addresses in other code that the debugger moved the breakpoint to, because its own is not loaded.
    pub misplaced: Vec<u64>,
    hits: u64,
    status: Status,
    was_ever_bound: bool,
}

impl Bound {
    fn is_host_event(&self) -> bool {
        matches!(self.wanted.spec, BreakpointSpec::HostEvent(_))
    }

    fn is_at(&self, address: Option<u64>) -> bool {
        self.binding.sites.iter().any(|site| site.is_enabled && Some(site.address) == address)
    }

    fn assess(&mut self) -> Status {
        let own = || self.binding.sites.iter().filter(|site| !self.misplaced.contains(&site.address));
        let is_exact = |site: &&BreakpointLocation| matches!(self.wanted.spec, BreakpointSpec::Line { line, .. } if site.location.line == Some(line));
        let usable = || own().filter(|site| site.is_enabled);
        self.status = match usable().find(is_exact).or(usable().next()) {
            Some(site) => Status::Bound { file: site.location.file.clone(), line: site.location.line },
            None if !self.wanted.spec.is_code() => Status::Bound { file: None, line: None },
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
            for &id in removed {
                self.remove_breakpoint(id);
            }
            let mut statuses = Vec::new();
            for wanted in wanted {
                statuses.push(match kept(wanted) {
                    Some(status) => status,
                    None => {
                        self.insert_breakpoint(wanted).await.unwrap_or_else(|cause| Status::Failed(cause.to_string()))
                    }
                });
            }
            self.yield_internal_breakpoints(wanted).await;
            statuses
        };
        self.while_halted(work).await.unwrap_or_else(|cause| vec![Status::Failed(cause.to_string()); wanted.len()])
    }

    /// Of the breakpoints at one address gdb names the oldest. That must be the user's, so that its condition and count apply.
    async fn yield_internal_breakpoints(&self, users: &[Breakpoint]) {
        let may_share = |own: &Breakpoint| {
            users.iter().any(|users| match (&own.spec, &users.spec) {
                (BreakpointSpec::Line { file, .. }, BreakpointSpec::Line { file: other, .. }) => {
                    base_name(file) == base_name(other)
                }
                (own, users) => own == users,
            })
        };
        let all: Vec<_> = self.breakpoints.borrow().values().map(|bound| bound.wanted.clone()).collect();
        for own in all.iter().filter(|own| is_internal(own.id) && may_share(own)) {
            let _ = self.insert_breakpoint(own).await;
        }
    }

    pub fn remove_breakpoint(&self, id: BreakpointId) {
        if let Some(bound) = self.breakpoints.borrow_mut().remove(&id) {
            self.debugger.delete_breakpoint(bound.binding.number);
        }
    }

    pub(super) async fn insert_breakpoint(&self, wanted: &Breakpoint) -> Result<Status> {
        self.remove_breakpoint(wanted.id);
        if let Some(Condition::Filter(_)) = wanted.condition {
            self.debugger.gpu()?;
        }
        let condition = self.condition_for(wanted, Experience::None);
        let (binding, complaint) = self.debugger.insert_breakpoint(&wanted.spec, condition.as_deref()).await?;
        let mut bound = Bound {
            wanted: wanted.clone(),
            binding,
            condition,
            is_tested_by_debugger: self.condition_for_debugger(wanted, Experience::None).is_some(),
            experience: Experience::None,
            complaint,
            misplaced: Vec::new(),
            hits: 0,
            status: Status::Pending,
            was_ever_bound: false,
        };
        bound.misplaced = self.disable_misplaced(wanted, &bound.binding).await;
        let status = bound.assess();
        self.breakpoints.borrow_mut().insert(wanted.id, bound);
        Ok(status)
    }

    pub(super) fn numbered<T>(&self, number: u32, part: impl FnOnce(&Bound) -> T) -> Option<(Breakpoint, T)> {
        self.breakpoints
            .borrow()
            .values()
            .find(|bound| bound.binding.number == number)
            .map(|bound| (bound.wanted.clone(), part(bound)))
    }

    /// The number of a breakpoint that stops a host thread here, whether or not the debugger has named it.
    pub(super) async fn breakpoint_hit_at(&self, address: Option<u64>, context: FrameContext) -> Option<u32> {
        let (number, condition) = self
            .breakpoints
            .borrow()
            .values()
            .find(|bound| !bound.is_host_event() && bound.is_at(address))
            .map(|bound| (bound.binding.number, bound.condition.clone()))?;
        let Some(condition) = condition else { return Some(number) };
        (self.debugger.read_number(context, truth_of(&Expr::c(&condition), Language::C)).await != Ok(0))
            .then_some(number)
    }

    /// The host events that a stop stands for: the one that the debugger has named, and any at the same address.
    pub(super) fn host_events_at(&self, named: Option<u32>, address: Option<u64>) -> Vec<BreakpointId> {
        let is_hit = |bound: &&Bound| Some(bound.binding.number) == named || bound.is_at(address);
        let all = self.breakpoints.borrow();
        all.values().filter(|bound| bound.is_host_event()).filter(is_hit).map(|bound| bound.wanted.id).collect()
    }

    pub(super) fn host_event_numbers(&self) -> Vec<u32> {
        let all = self.breakpoints.borrow();
        all.values().filter(|bound| bound.is_host_event()).map(|bound| bound.binding.number).collect()
    }

    fn enable_host_events(&self, is_enabled: bool) {
        for number in self.host_event_numbers() {
            self.debugger.enable_breakpoint(number, is_enabled);
        }
    }

    /// Every breakpoint's place, and whether it is pending.
    pub fn breakpoint_specs(&self) -> Vec<(BreakpointSpec, bool)> {
        let spec = |bound: &Bound| (bound.wanted.spec.clone(), bound.status == Status::Pending);
        self.breakpoints.borrow().values().map(spec).collect()
    }

    /// Takes note that the debugger has bound a breakpoint anew.
    pub async fn rebound(&self, binding: Binding) {
        let Some((wanted, true)) = self.numbered(binding.number, |bound| bound.binding != binding) else { return };
        let misplaced = self.disable_misplaced(&wanted, &binding).await;
        if let Some(bound) =
            self.breakpoints.borrow_mut().get_mut(&wanted.id).filter(|bound| bound.binding.number == binding.number)
        {
            let before = bound.status.clone();
            (bound.binding, bound.misplaced) = (binding, misplaced);
            if bound.assess() != before && !is_internal(wanted.id) {
                self.notify(Notification::Breakpoint(wanted.id, bound.status.clone()));
            }
        }
    }

    async fn disable_misplaced(&self, wanted: &Breakpoint, binding: &Binding) -> Vec<u64> {
        let BreakpointSpec::Line { line, .. } = wanted.spec else { return Vec::new() };
        let mut misplaced = Vec::new();
        for site in binding.sites.iter().filter(|site| site.is_enabled || site.has_bad_condition) {
            match moved_breakpoint::classify(&self.debugger, site, line, wanted.source.as_deref()).await {
                Placement::Right => continue,
                Placement::WrongFunction => self.debugger.disable_site(site),
                Placement::HostStub => {}
            }
            misplaced.push(site.address);
        }
        misplaced
    }

    fn condition_for_debugger(&self, wanted: &Breakpoint, experience: Experience) -> Option<String> {
        wanted.condition.as_ref()?.for_debugger(&wanted.spec, self.debugger.gpu().ok(), experience)
    }

    pub(super) fn learn_from_hit(&self, id: BreakpointId, experience: Experience) {
        if let Some(bound) = self.breakpoints.borrow_mut().get_mut(&id) {
            bound.experience = experience;
        }
        self.update_conditions();
    }

    fn condition_for(&self, wanted: &Breakpoint, experience: Experience) -> Option<String> {
        let own = self.condition_for_debugger(wanted, experience);
        match (self.guard.borrow().clone().filter(|_| wanted.spec.is_code()), own) {
            (Some(guard), Some(own)) => Some(format!("({guard}) && ({own})")),
            (guard, own) => own.or(guard),
        }
    }

    /// A watch that stopped in a function that it calls would be evaluated again at that stop, without end.
    pub async fn without_breakpoints<T>(&self, work: impl Future<Output = T>) -> T {
        self.set_guard(Some("0".into()));
        self.enable_host_events(false);
        let result = work.await;
        self.enable_host_events(true);
        self.set_guard(None);
        result
    }

    /// Where a breakpoint is now, and whether there has ever been code for it.
    pub fn breakpoint_status(&self, id: BreakpointId) -> Option<(Status, bool)> {
        self.breakpoints.borrow().get(&id).map(|bound| (bound.status.clone(), bound.was_ever_bound))
    }

    pub fn change_condition(&self, id: BreakpointId, condition: Option<String>) {
        if let Some(bound) = self.breakpoints.borrow_mut().get_mut(&id) {
            bound.wanted.condition = condition.map(Condition::Internal);
        }
        self.update_conditions();
    }

    pub(super) fn set_guard(&self, guard: Option<String>) {
        self.guard.replace(guard);
        self.update_conditions();
    }

    pub(super) fn update_conditions(&self) {
        for bound in self.breakpoints.borrow_mut().values_mut() {
            let condition = self.condition_for(&bound.wanted, bound.experience);
            bound.is_tested_by_debugger = self.condition_for_debugger(&bound.wanted, bound.experience).is_some();
            if bound.condition != condition {
                drop(self.debugger.set_condition(bound.binding.number, condition.as_deref()));
                bound.condition = condition;
            }
        }
    }

    /// Returns the number of this hit, from 1.
    pub(super) fn count_hit(&self, id: BreakpointId) -> u64 {
        self.breakpoints.borrow_mut().get_mut(&id).map_or(0, |bound| {
            bound.hits += 1;
            bound.hits
        })
    }

    /// Whether the debugger may report hits that the user is not to see.
    pub(super) fn has_silent_breakpoints(&self) -> bool {
        let is_silent = |wanted: &Breakpoint| {
            is_internal(wanted.id)
                || wanted.log_message.is_some()
                || wanted.hit_count.is_some()
                || matches!(wanted.condition, Some(Condition::Filter(_)))
        };
        self.breakpoints.borrow().values().any(|bound| is_silent(&bound.wanted))
    }

    pub(super) fn suspend_wave_breakpoints(&self, run: &Run) {
        let numbers = Vec::from_iter(self.wave_breakpoints.take());
        for &number in &numbers {
            self.debugger.enable_breakpoint(number, false);
        }
        run.suspended_breakpoints.set(numbers);
    }

    pub(super) fn restore_wave_breakpoints(&self, run: &Run) {
        for number in run.suspended_breakpoints.take() {
            self.debugger.enable_breakpoint(number, true);
        }
    }

    pub(super) fn report_unbound_breakpoints(&self) {
        let name = |bound: &Bound| match &bound.wanted.spec {
            BreakpointSpec::Line { file, line } => format!("{}:{line}", base_name(file)),
            BreakpointSpec::Function(name) => name.clone(),
            other => format!("{other:x?}"),
        };
        let unbound: Vec<_> = self
            .breakpoints
            .borrow()
            .values()
            .filter(|bound| !bound.was_ever_bound && !is_internal(bound.wanted.id))
            .map(name)
            .collect();
        if !unbound.is_empty() {
            self.say(format!(
                "No code was ever found for the breakpoint at {}. Build with {}. If the program was built in another folder, set `sourceFileMap`.",
                unbound.join(", "),
 crate::vendor::debug_flags(self.debugger.vendor())
            ));
        }
    }
}
