//! The user's breakpoints, as this target's debugger has bound them.

use super::conditions::{Condition, Experience, Gate, Test};
use super::guard::Guard;
use super::hooks::is_internal;
use super::moved_breakpoint::{self, Placement};
use super::{Notification, Target};
use crate::Result;
use crate::debugger::{Binding, BreakpointLocation, BreakpointSpec, truth_of};
use crate::jit::frameworks;
use crate::model::expression::may_have_effects;
use crate::model::frame::{bare_name, base_name};
use crate::model::hit_count::HitCount;
use crate::model::{BreakpointId, Expr, FrameContext, Language};
use std::collections::{BTreeMap, BTreeSet};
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
    pub wanted: Breakpoint,
    pub binding: Binding,
    /// The debugger has the breakpoint's own condition now, and not only a guard.
    pub is_tested_by_debugger: bool,
    pub gate: Option<Gate>,
    /// The condition that the debugger has now.
    condition: Option<String>,
    experience: Experience,
    complaint: String,
    /// The addresses in other code that the debugger moved the breakpoint to, because its own is not loaded.
    pub misplaced: Vec<u64>,
    hits: u64,
    status: Status,
    was_ever_bound: bool,
}

impl Bound {
    pub fn name(&self) -> String {
        match &self.wanted.spec {
            BreakpointSpec::Line { file, line } => format!("{}:{line}", base_name(file)),
            BreakpointSpec::Function(name) => name.clone(),
            other => format!("{other:x?}"),
        }
    }

    fn is_host_event(&self) -> bool {
        matches!(self.wanted.spec, BreakpointSpec::HostEvent(_))
    }

    /// Whether a hit that the debugger reports has passed the breakpoint's condition.
    pub fn is_tested_now(&self) -> bool {
        self.is_tested_by_debugger && !self.gate.as_ref().is_some_and(Gate::is_open)
    }

    pub fn is_at(&self, address: Option<u64>) -> bool {
        self.binding.sites.iter().any(|site| site.is_enabled && Some(site.address) == address)
    }

    fn own_sites(&self) -> impl Iterator<Item = &BreakpointLocation> {
        self.binding.sites.iter().filter(|site| !self.misplaced.contains(&site.address))
    }

    pub fn is_in_any(&self, functions: &[String]) -> bool {
        self.own_sites()
            .any(|site| functions.iter().any(|name| bare_name(name) == bare_name(site.location.function_name())))
    }

    /// The debugger has the user's expression, for different code in several processes. It has parsed it in each as
    /// the code was loaded, but would parse a new one in only one of them.
    pub fn has_fixed_condition(&self) -> bool {
        let mut code = BTreeMap::<_, BTreeSet<_>>::new();
        self.own_sites().for_each(|site| _ = code.entry(site.process).or_default().insert(site.address));
        matches!(self.wanted.condition, Some(Condition::Expression(_)))
            && self.is_tested_by_debugger
            && BTreeSet::from_iter(code.into_values()).len() > 1
    }

    fn assess(&mut self) -> Status {
        let own = || self.own_sites();
        let is_exact = |site: &&BreakpointLocation| matches!(self.wanted.spec, BreakpointSpec::Line { line, .. } if site.location.line == Some(line));
        let usable = || own().filter(|site| site.is_enabled);
        let best = usable().find(is_exact).or(usable().next());
        let status = match best {
            Some(site) => Status::Bound { file: site.location.file.clone(), line: site.location.line },
            None if !self.wanted.spec.is_code() => Status::Bound { file: None, line: None },
            None if own().any(|site| site.has_bad_condition) => {
                Status::Failed(format!("The condition cannot be evaluated here. {}", self.complaint).trim().into())
            }
            None => Status::Pending,
        };
        self.was_ever_bound |= status != Status::Pending;
        self.status = status.clone();
        status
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
            self.wave_breakpoints.borrow_mut().remove(&bound.binding.number);
            self.testing.removed.borrow_mut().insert(bound.binding.number);
        }
    }

    pub(super) async fn insert_breakpoint(&self, wanted: &Breakpoint) -> Result<Status> {
        // A program that runs meanwhile must not get past the place, so there the old breakpoint goes last.
        if !wanted.spec.is_code() || !self.is_running() {
            self.remove_breakpoint(wanted.id);
        }
        let bound = self.make_breakpoint(wanted).await;
        self.remove_breakpoint(wanted.id);
        let mut bound = bound?;
        let status = bound.assess();
        self.breakpoints.borrow_mut().insert(wanted.id, bound);
        Ok(status)
    }

    async fn make_breakpoint(&self, wanted: &Breakpoint) -> Result<Bound> {
        if let Some(Condition::Filter(_)) = wanted.condition {
            self.debugger.gpu()?;
        }
        if let BreakpointSpec::Data { access, .. } = wanted.spec
            && !self.has_room_for_watchpoint()
        {
            fail!("{}", self.debugger.explain_refused_watchpoint(access));
        }
        let bound = self.bind(wanted, Experience::None).await?;
        if !bound.has_fixed_condition() {
            return Ok(bound);
        }
        self.debugger.delete_breakpoint(bound.binding.number);
        self.bind(wanted, Experience::BeyondDebugger).await
    }

    async fn bind(&self, wanted: &Breakpoint, experience: Experience) -> Result<Bound> {
        let mut gate = Gate::of(wanted, &self.debugger);
        gate.iter_mut().for_each(|gate| self.move_gate(gate, true));
        let own = self.own_test(wanted, experience, gate.as_ref());
        let is_tested_by_debugger = own.as_ref().is_some_and(|own| own.is_exact);
        let condition = self.guarded(own, &wanted.spec, &[]);
        let (binding, complaint) = self.debugger.insert_breakpoint(&wanted.spec, condition.as_deref()).await?;
        Ok(Bound {
            misplaced: self.disable_misplaced(wanted, &binding).await,
            wanted: wanted.clone(),
            binding,
            condition,
            is_tested_by_debugger,
            gate,
            experience,
            complaint,
            hits: 0,
            status: Status::Pending,
            was_ever_bound: false,
        })
    }

    pub(super) fn numbered<T>(&self, number: u32, part: impl FnOnce(&Bound) -> T) -> Option<(Breakpoint, T)> {
        self.breakpoints
            .borrow()
            .values()
            .find(|bound| bound.binding.number == number)
            .map(|bound| (bound.wanted.clone(), part(bound)))
    }

    /// The breakpoints in the code here, with their numbers, but for those whose conditions assign or call.
    pub(super) fn breakpoints_at(&self, address: Option<u64>) -> Vec<(u32, Breakpoint)> {
        let has_effects =
            |own: &Breakpoint| matches!(&own.condition, Some(Condition::Expression(text)) if may_have_effects(text));
        let all = self.breakpoints.borrow();
        let here = all.values().filter(|bound| bound.wanted.spec.is_code() && bound.is_at(address));
        let usable = here.filter(|bound| !has_effects(&bound.wanted) && !self.is_suspended(bound.binding.number));
        usable.map(|bound| (bound.binding.number, bound.wanted.clone())).collect()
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

    /// Every breakpoint's place, and whether it is pending.
    pub fn breakpoint_specs(&self) -> Vec<(BreakpointSpec, bool)> {
        let spec = |bound: &Bound| (bound.wanted.spec.clone(), bound.status == Status::Pending);
        self.breakpoints.borrow().values().map(spec).collect()
    }

    /// Takes note that the debugger has bound a breakpoint anew.
    pub async fn rebound(&self, binding: Binding) {
        let Some((wanted, true)) = self.numbered(binding.number, |bound| bound.binding != binding) else { return };
        if self.debugger.gpu().is_ok() {
            self.want_next_hit(Some(wanted.id));
        }
        let misplaced = self.disable_misplaced(&wanted, &binding).await;
        if binding.sites.iter().any(|site| site.has_bad_condition)
            && self.debugger.gpu().is_ok_and(|gpu| gpu.coordinates_depend_on_frame())
            && self.numbered(binding.number, |bound| bound.experience).is_some_and(|(_, is)| is == Experience::OnGpu)
        {
            // The new code may be in another language than the code that was tried.
            self.learn_from_hit(wanted.id, Experience::WithoutCoordinates);
        }
        if let Some(bound) =
            self.breakpoints.borrow_mut().get_mut(&wanted.id).filter(|bound| bound.binding.number == binding.number)
        {
            let before = bound.status.clone();
            (bound.binding, bound.misplaced) = (binding, misplaced);
            if bound.assess() != before && !is_internal(wanted.id) {
                self.notify(Notification::Breakpoint(wanted.id, bound.status.clone()));
                self.warn_of_bad_condition(bound);
            }
        }
    }

    /// The debugger has switched such a breakpoint off, which an editor shows faintly or not at all.
    fn warn_of_bad_condition(&self, bound: &Bound) {
        let (Status::Failed(_), Some(Condition::Expression(text))) = (&bound.status, &bound.wanted.condition) else {
            return;
        };
        let advice = match &bound.wanted.spec {
            BreakpointSpec::Line { file, .. } if frameworks::is_python(file) => {
                let source = self.debugger.sources.text(file).unwrap_or_default();
                let is_triton =
                    bound.own_sites().any(|site| frameworks::is_triton(site.location.function_name(), Some(&source)));
                frameworks::variables_advice(is_triton, &source).unwrap_or_default()
            }
            _ => format!(
                "If a variable of it is missing there, build with {}.",
                crate::vendor::debug_flags(self.debugger.vendor())
            ),
        };
        let place = bound.name();
        self.say(
            format!("The breakpoint at {place} will not stop: `{text}` cannot be evaluated there. {advice}").trim(),
        );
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

    fn own_test(&self, wanted: &Breakpoint, experience: Experience, gate: Option<&Gate>) -> Option<Test> {
        let test = wanted.condition.as_ref()?.for_debugger(&wanted.spec, self.debugger.gpu().ok(), experience)?;
        Some(Test { text: gate.map_or(Some(test.text.clone()), |gate| gate.around(&test.text))?, ..test })
    }

    pub(super) fn experience_of(&self, id: BreakpointId) -> Experience {
        self.breakpoints.borrow().get(&id).map(|bound| bound.experience).unwrap_or_default()
    }

    pub(super) fn learn_from_hit(&self, id: BreakpointId, experience: Experience) {
        if let Some(bound) = self.breakpoints.borrow_mut().get_mut(&id) {
            bound.experience = experience;
        }
        self.update_conditions();
    }

    /// `sites` is empty for a breakpoint that is new or pending.
    fn guarded(&self, own: Option<Test>, spec: &BreakpointSpec, sites: &[BreakpointLocation]) -> Option<String> {
        let applies = |guard: &Guard| {
            let is_elsewhere = |site: &BreakpointLocation| guard.process.zip(site.process).is_some_and(|(a, b)| a != b);
            spec.is_code() && (sites.is_empty() || !sites.iter().all(is_elsewhere))
        };
        match (self.guard.borrow().clone().filter(applies).map(|guard| guard.condition), own.map(|own| own.text)) {
            (Some(guard), Some(own)) => Some(format!("({guard}) && ({own})")),
            (guard, own) => own.or(guard),
        }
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

    pub(super) fn update_conditions(&self) {
        for bound in self.breakpoints.borrow_mut().values_mut() {
            let mut own = self.own_test(&bound.wanted, bound.experience, bound.gate.as_ref());
            if bound.has_fixed_condition() {
                if own.as_ref().map(|own| &own.text) == bound.condition.as_ref() {
                    continue;
                }
                (bound.experience, own) = (Experience::BeyondDebugger, None);
            }
            bound.is_tested_by_debugger = own.as_ref().is_some_and(|own| own.is_exact);
            let condition = self.guarded(own, &bound.wanted.spec, &bound.binding.sites);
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
        let is_untested = |bound: &Bound| bound.wanted.condition.is_some() && !bound.is_tested_now();
        self.breakpoints.borrow().values().any(|bound| is_silent(&bound.wanted) || is_untested(bound))
    }

    pub(super) fn report_unbound_breakpoints(&self) {
        let advice = |bound: &Bound| match &bound.wanted.spec {
            BreakpointSpec::Line { file, .. } if frameworks::is_python(file) => {
                frameworks::lines_advice(&self.debugger.sources.text(file).unwrap_or_default())
            }
            _ => format!(
                "Build with {}. If the program was built in another folder, set `sourceFileMap`.",
                crate::vendor::debug_flags(self.debugger.vendor())
            ),
        };
        let mut unbound = BTreeMap::<_, Vec<_>>::new();
        for bound in self.breakpoints.borrow().values() {
            if !bound.was_ever_bound && !is_internal(bound.wanted.id) {
                unbound.entry(advice(bound)).or_default().push(bound.name());
            }
        }
        for (advice, names) in unbound {
            self.say(format!("No code was ever found for the breakpoint at {}. {advice}", names.join(", ")));
        }
    }
}
