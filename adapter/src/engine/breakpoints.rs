//! The breakpoints that the user wants, whichever targets there are.

use super::front::Outlet;
use super::{Event, SourceFile, Targets};
use crate::debugger::BreakpointSpec;
use crate::model::hit_count::HitCount;
use crate::target::{Breakpoint, BreakpointId, Condition, Status};
use crate::{Result, console};
use async_trait::async_trait;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Breakpoints that are replaced together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BreakpointSet {
    File(PathBuf),
    Functions,
    Instructions,
    Data,
    Exceptions,
    /// The editor knows nothing of these, so it can neither drop them nor lose their conditions.
    Console,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BreakpointKind {
    Plain,
    Function,
    Instruction,
    Data,
}

/// Where the user wants a breakpoint.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// A line of a file on this machine.
    Line(PathBuf, u32),
    Other(BreakpointSpec),
}

#[derive(Clone, Debug)]
pub struct UserBreakpoint {
    id: BreakpointId,
    place: Place,
    condition: Option<Condition>,
    /// The error holds text that is not a hit count.
    hit_count: Result<Option<HitCount>, String>,
    log_message: Option<String>,
}

impl UserBreakpoint {
    pub fn new(place: Place, condition: Option<String>, hit_count: Option<String>) -> Self {
        let hit_count = hit_count.filter(|text| !text.trim().is_empty());
        let hit_count = hit_count.map(|text| HitCount::parse(&text).ok_or(text)).transpose();
        Self { id: 0, place, condition: condition.as_deref().and_then(Condition::parse), hit_count, log_message: None }
    }

    /// Makes it a logpoint, unless the template is empty.
    pub fn logging(self, template: Option<String>) -> Self {
        Self { log_message: template.filter(|template| !template.is_empty()), ..self }
    }

    fn refusal(&self) -> Option<Status> {
        let wrong = self.hit_count.as_ref().err()?;
        Some(Status::Failed(format!("`{wrong}` is not a hit count. Use 5, >= 5, > 5, < 5, <= 5 or % 5.")))
    }
}

/// How a user's breakpoint stands, over all targets.
pub struct BreakpointState {
    pub id: BreakpointId,
    pub status: Status,
    /// The file that it is bound in, unless the user has named that.
    pub source: Option<SourceFile>,
    /// The line that it is bound to, or else the one that the user has named.
    pub line: Option<u32>,
}

pub struct BreakpointTable {
    outlet: Rc<Outlet>,
    targets: Rc<Targets>,
    sets: RefCell<BTreeMap<BreakpointSet, Vec<UserBreakpoint>>>,
    last_id: Cell<BreakpointId>,
}

impl BreakpointTable {
    pub(super) fn new(outlet: Rc<Outlet>, targets: Rc<Targets>) -> Self {
        Self { outlet, targets, sets: RefCell::default(), last_id: Cell::default() }
    }

    /// Replaces a set in every target. Returns the state of each of `wanted`.
    pub async fn replace(&self, set: BreakpointSet, wanted: Vec<UserBreakpoint>) -> Vec<BreakpointState> {
        let removed = self.record(set.clone(), wanted);
        self.bind(&set, &removed).await.into_iter().map(|(wanted, status)| self.state(&wanted, status)).collect()
    }

    pub(super) fn kind(&self, id: Option<BreakpointId>) -> BreakpointKind {
        match id.and_then(|id| self.find(id)) {
            Some((BreakpointSet::Functions, _)) => BreakpointKind::Function,
            Some((BreakpointSet::Instructions, _)) => BreakpointKind::Instruction,
            Some((BreakpointSet::Data, _)) => BreakpointKind::Data,
            _ => BreakpointKind::Plain,
        }
    }

    pub(super) fn has(&self, id: BreakpointId) -> bool {
        self.find(id).is_some()
    }

    /// Gives new targets the breakpoints that came before them.
    pub(super) async fn bind_all(&self) {
        let sets: Vec<_> = self.sets.borrow().keys().cloned().collect();
        for set in sets {
            for (wanted, status) in self.bind(&set, &[]).await {
                self.announce(wanted.id, status);
            }
        }
    }

    /// Tells the front of a breakpoint's new status, if the breakpoint is the front's own.
    pub(super) fn announce(&self, id: BreakpointId, status: Status) {
        if let Some((_, wanted)) = self.find(id).filter(|(set, _)| *set != BreakpointSet::Console) {
            self.outlet.emit(Event::BreakpointChanged(self.state(&wanted, status)));
        }
    }

    fn find(&self, id: BreakpointId) -> Option<(BreakpointSet, UserBreakpoint)> {
        let sets = self.sets.borrow();
        sets.iter().find_map(|(set, members)| Some((set.clone(), members.iter().find(|own| own.id == id)?.clone())))
    }

    fn members(&self, set: &BreakpointSet) -> Vec<UserBreakpoint> {
        self.sets.borrow().get(set).cloned().unwrap_or_default()
    }

    /// A breakpoint that stays where it was keeps its id. Returns the ids that are gone.
    fn record(&self, set: BreakpointSet, mut wanted: Vec<UserBreakpoint>) -> Vec<BreakpointId> {
        let mut old = self.members(&set);
        for breakpoint in &mut wanted {
            breakpoint.id = match old.iter().position(|old| old.place == breakpoint.place) {
                Some(at) => old.remove(at).id,
                None => {
                    self.last_id.set(self.last_id.get() + 1);
                    self.last_id.get()
                }
            };
        }
        self.sets.borrow_mut().insert(set, wanted);
        old.iter().map(|gone| gone.id).collect()
    }

    /// Gives a set to every target. A breakpoint is bound if any has code for it.
    async fn bind(&self, set: &BreakpointSet, removed: &[BreakpointId]) -> Vec<(UserBreakpoint, Status)> {
        let members = self.members(set);
        let (sound, refused): (Vec<_>, Vec<_>) = members.iter().partition(|own| own.refusal().is_none());
        let wanted: Vec<_> = sound.iter().map(|own| self.for_target(own)).collect();
        let removed: Vec<_> = removed.iter().copied().chain(refused.iter().map(|own| own.id)).collect();
        let mut best = BTreeMap::new();
        for (_, target) in self.targets.live() {
            for (wanted, status) in wanted.iter().zip(target.change_breakpoints(&removed, &wanted).await) {
                if !matches!(best.get(&wanted.id), Some(Status::Bound { .. })) {
                    best.insert(wanted.id, status);
                }
            }
        }
        let with_status = |own: UserBreakpoint| {
            let status = own.refusal().or(best.remove(&own.id)).unwrap_or(Status::Pending);
            (own, status)
        };
        members.into_iter().map(with_status).collect()
    }

    fn for_target(&self, wanted: &UserBreakpoint) -> Breakpoint {
        // An editor that sends no conditions gets the one that `break` gave for the same line.
        let typed =
            || self.members(&BreakpointSet::Console).into_iter().find(|typed| typed.place == wanted.place)?.condition;
        let (spec, source) = match &wanted.place {
            Place::Line(file, line) => {
                let known = self.targets.sources().for_debugger(file);
                (BreakpointSpec::Line { file: known, line: *line }, Some(file.clone()))
            }
            Place::Other(spec) => (spec.clone(), None),
        };
        Breakpoint {
            id: wanted.id,
            spec,
            source,
            condition: wanted.condition.clone().or_else(typed),
            hit_count: wanted.hit_count.clone().unwrap_or_default(),
            log_message: wanted.log_message.clone(),
        }
    }

    fn state(&self, wanted: &UserBreakpoint, status: Status) -> BreakpointState {
        let (file, line) =
            if let Status::Bound { file, line } = &status { (file.as_deref(), *line) } else { (None, None) };
        let (source, line) = match wanted.place {
            Place::Line(_, named) => (None, line.or(Some(named))),
            Place::Other(_) => (file.and_then(|file| self.targets.source_file(file)), line),
        };
        BreakpointState { id: wanted.id, status, source, line }
    }

    /// Replaces the console's breakpoint on a line. Returns the status of `wanted`.
    async fn replace_typed(&self, file: &Path, line: u32, wanted: Option<UserBreakpoint>) -> Option<Status> {
        let mut members = self.members(&BreakpointSet::Console);
        members.retain(|old| old.place != Place::Line(file.to_owned(), line));
        members.extend(wanted);
        let removed = self.record(BreakpointSet::Console, members);
        self.bind(&BreakpointSet::File(file.to_owned()), &[]).await;
        self.bind(&BreakpointSet::Console, &removed).await.pop().map(|(_, status)| status)
    }
}

#[async_trait(?Send)]
impl console::Breakpoints for BreakpointTable {
    async fn add(&self, file: &Path, line: u32, condition: Option<Condition>) -> Result<Option<u32>> {
        let wanted =
            UserBreakpoint { condition, ..UserBreakpoint::new(Place::Line(file.to_owned(), line), None, None) };
        match self.replace_typed(file, line, Some(wanted)).await {
            Some(Status::Bound { line: bound, .. }) => Ok(bound.or(Some(line))),
            Some(Status::Failed(why)) => {
                self.replace_typed(file, line, None).await;
                fail!("{why}")
            }
            Some(Status::Pending) | None => Ok(None),
        }
    }

    async fn remove(&self, file: &Path, line: u32) -> Result<()> {
        let place = Place::Line(file.to_owned(), line);
        if !self.members(&BreakpointSet::Console).iter().any(|typed| typed.place == place) {
            fail!("`break` has set no breakpoint at {}:{line}", file.display());
        }
        self.replace_typed(file, line, None).await;
        Ok(())
    }
}
