//! The breakpoints that the user wants, whichever targets there are.

use super::{Answer, Session};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::model::hit_count::HitCount;
use crate::target::{Breakpoint, BreakpointId, Condition, Status};
use dap::requests::{
    SetBreakpointsArguments, SetExceptionBreakpointsArguments, SetFunctionBreakpointsArguments,
    SetInstructionBreakpointsArguments,
};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Each is replaced whole by one request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    File(PathBuf),
    Functions,
    Instructions,
    Data,
    Exceptions,
    /// The editor knows nothing of these, so it can neither drop them nor lose their conditions.
    Console,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Anchor {
    /// In the editor's terms.
    Line(PathBuf, u32),
    Other(BreakpointSpec),
}

#[derive(Clone, Debug)]
pub struct Wish {
    id: BreakpointId,
    anchor: Anchor,
    condition: Option<Condition>,
    hit_count: Option<String>,
    log: Option<String>,
}

impl Wish {
    pub fn new(anchor: Anchor, condition: Option<String>, hit_count: Option<String>) -> Self {
        let hit_count = hit_count.filter(|text| !text.trim().is_empty());
        Self { id: 0, anchor, condition: condition.as_deref().and_then(Condition::parse), hit_count, log: None }
    }

    fn fault(&self) -> Option<Status> {
        let wrong = self.hit_count.as_ref().filter(|text| HitCount::parse(text).is_none())?;
        Some(Status::Failed(format!("`{wrong}` is no hit count. Use 5, >= 5, > 5, < 5, <= 5 or % 5.")))
    }
}

#[derive(Default)]
pub struct Book {
    sets: BTreeMap<Set, Vec<Wish>>,
    last_id: BreakpointId,
}

impl Book {
    /// The reason of a stop at this breakpoint.
    pub fn reason(&self, id: Option<BreakpointId>) -> &'static str {
        match self.sets.iter().find(|(_, wishes)| wishes.iter().any(|wish| Some(wish.id) == id)) {
            Some((Set::Functions, _)) => "function breakpoint",
            Some((Set::Instructions, _)) => "instruction breakpoint",
            Some((Set::Data, _)) => "data breakpoint",
            _ => "breakpoint",
        }
    }

    pub fn has(&self, id: BreakpointId) -> bool {
        self.sets.values().flatten().any(|wish| wish.id == id)
    }

    fn wishes(&self, set: &Set) -> &[Wish] {
        self.sets.get(set).map_or(&[], Vec::as_slice)
    }

    /// A breakpoint that stays where it was keeps its id. Returns the ids that are gone.
    fn replace(&mut self, set: Set, mut wishes: Vec<Wish>) -> Vec<BreakpointId> {
        let mut old = self.sets.remove(&set).unwrap_or_default();
        for wish in &mut wishes {
            wish.id =
                old.iter().position(|old| old.anchor == wish.anchor).map(|at| old.remove(at).id).unwrap_or_else(|| {
                    self.last_id += 1;
                    self.last_id
                });
        }
        self.sets.insert(set, wishes);
        old.iter().map(|wish| wish.id).collect()
    }
}

impl Session {
    pub(super) async fn set_breakpoints(&self, arguments: SetBreakpointsArguments) -> Result<Answer> {
        let file = PathBuf::from(arguments.source.path.ok_or_else(|| error!("A breakpoint's source needs a `path`"))?);
        let wish = |wanted: &dap::types::SourceBreakpoint| {
            let line =
                self.editor.get().line_in(wanted.line).ok_or_else(|| error!("There is no line {}", wanted.line))?;
            let wish =
                Wish::new(Anchor::Line(file.clone(), line), wanted.condition.clone(), wanted.hit_condition.clone());
            Ok(Wish { log: wanted.log_message.clone().filter(|template| !template.is_empty()), ..wish })
        };
        let wishes = arguments.breakpoints.iter().flatten().map(wish).collect::<Result<_>>()?;
        self.answer_with_set(Set::File(file), wishes).await
    }

    pub(super) async fn set_function_breakpoints(&self, arguments: SetFunctionBreakpointsArguments) -> Result<Answer> {
        let wishes = arguments.breakpoints.into_iter().map(|wanted| {
            Wish::new(Anchor::Other(BreakpointSpec::Function(wanted.name)), wanted.condition, wanted.hit_condition)
        });
        self.answer_with_set(Set::Functions, wishes.collect()).await
    }

    pub(super) async fn set_instruction_breakpoints(
        &self,
        arguments: SetInstructionBreakpointsArguments,
    ) -> Result<Answer> {
        let wish = |wanted: dap::types::InstructionBreakpoint| {
            let (address, _) = super::memory::split_reference(&wanted.instruction_reference, wanted.offset)?;
            Ok(Wish::new(
                Anchor::Other(BreakpointSpec::Address(address.offset)),
                wanted.condition,
                wanted.hit_condition,
            ))
        };
        self.answer_with_set(Set::Instructions, arguments.breakpoints.into_iter().map(wish).collect::<Result<_>>()?)
            .await
    }

    pub(super) async fn set_exception_breakpoints(
        &self,
        arguments: SetExceptionBreakpointsArguments,
    ) -> Result<Answer> {
        let spec = |filter: &String| match filter.as_str() {
            "throw" => Ok(BreakpointSpec::Throw),
            "catch" => Ok(BreakpointSpec::Catch),
            _ => Err(error!("There is no exception filter `{filter}`")),
        };
        let wishes = arguments.filters.iter().map(|filter| Ok(Wish::new(Anchor::Other(spec(filter)?), None, None)));
        self.answer_with_set(Set::Exceptions, wishes.collect::<Result<_>>()?).await
    }

    pub(super) async fn answer_with_set(&self, set: Set, wishes: Vec<Wish>) -> Result<Answer> {
        let removed = self.breakpoints.borrow_mut().replace(set.clone(), wishes);
        let results: Vec<_> = self
            .bind(&set, &removed)
            .await
            .iter()
            .map(|(wish, status)| self.describe_breakpoint(wish, status))
            .collect();
        Ok(json!({"breakpoints": results}).into())
    }

    /// Gives a set to every target. A breakpoint is bound if any has code for it.
    async fn bind(&self, set: &Set, removed: &[BreakpointId]) -> Vec<(Wish, Status)> {
        let wishes = self.breakpoints.borrow().wishes(set).to_vec();
        let (sound, faulty): (Vec<_>, Vec<_>) = wishes.iter().partition(|wish| wish.fault().is_none());
        let wanted: Vec<_> = sound.iter().map(|wish| self.for_target(wish)).collect();
        let removed: Vec<_> = removed.iter().copied().chain(faulty.iter().map(|wish| wish.id)).collect();
        let mut best = BTreeMap::new();
        for (_, target) in self.all_targets().into_iter().filter(|(_, target)| !target.has_ended()) {
            for (wanted, status) in wanted.iter().zip(target.change_breakpoints(&removed, &wanted).await) {
                if !matches!(best.get(&wanted.id), Some(Status::Bound { .. })) {
                    best.insert(wanted.id, status);
                }
            }
        }
        wishes
            .iter()
            .map(|wish| (wish.clone(), wish.fault().or(best.remove(&wish.id)).unwrap_or(Status::Pending)))
            .collect()
    }

    fn for_target(&self, wish: &Wish) -> Breakpoint {
        // An editor that sends no conditions gets the one that `break` gave for the same line.
        let typed = || {
            self.breakpoints
                .borrow()
                .wishes(&Set::Console)
                .iter()
                .find(|typed| typed.anchor == wish.anchor)?
                .condition
                .clone()
        };
        let (spec, source) = match &wish.anchor {
            Anchor::Line(file, line) => {
                (BreakpointSpec::Line { file: self.sources().for_debugger(file), line: *line }, Some(file.clone()))
            }
            Anchor::Other(spec) => (spec.clone(), None),
        };
        Breakpoint {
            id: wish.id,
            spec,
            source,
            condition: wish.condition.clone().or_else(typed),
            hit_count: wish.hit_count.as_deref().and_then(HitCount::parse),
            log_message: wish.log.clone(),
        }
    }

    fn describe_breakpoint(&self, wish: &Wish, status: &Status) -> dap::types::Breakpoint {
        let (file, line, message) = match status {
            Status::Bound { file, line } => (file.as_deref(), *line, None),
            Status::Pending => (None, None, Some("Pending: no code for it is loaded yet".to_owned())),
            Status::Failed(why) => (None, None, Some(why.clone())),
        };
        let (source, line) = match wish.anchor {
            // Helix moves a breakpoint that has no line to line 1.
            Anchor::Line(_, wanted) => (None, line.or(Some(wanted))),
            Anchor::Other(_) => (file.and_then(|file| self.source(file)), line),
        };
        let line = line.map(|line| self.editor.get().line_out(line));
        dap::types::Breakpoint {
            id: Some(wish.id),
            verified: message.is_none(),
            message,
            source,
            line,
            ..Default::default()
        }
    }

    pub(super) fn breakpoint_changed(&self, id: BreakpointId, status: &Status) {
        let book = self.breakpoints.borrow();
        let mut editors = book.sets.iter().filter(|(set, _)| **set != Set::Console).flat_map(|(_, wishes)| wishes);
        if let Some(wish) = editors.find(|wish| wish.id == id) {
            self.peer.event(
                "breakpoint",
                json!({"reason": "changed", "breakpoint": self.describe_breakpoint(wish, status)}),
            );
        }
    }

    /// For the breakpoints that came before the launch.
    pub(super) async fn bind_early_breakpoints(&self) {
        let sets: Vec<_> = self.breakpoints.borrow().sets.keys().cloned().collect();
        for set in sets {
            self.bind(&set, &[]).await.iter().for_each(|(wish, status)| self.breakpoint_changed(wish.id, status));
        }
    }

    pub(super) async fn console_break(&self, file: PathBuf, line: u32, condition: Option<Condition>) -> Result<String> {
        let wish = Wish { condition, ..Wish::new(Anchor::Line(file.clone(), line), None, None) };
        match self.change_console_set(&file, line, Some(wish)).await {
            Some(Status::Bound { line: bound, .. }) => {
                Ok(format!("Breakpoint at {}:{}.", file.display(), bound.unwrap_or(line)))
            }
            Some(Status::Failed(why)) => {
                self.change_console_set(&file, line, None).await;
                fail!("{why}")
            }
            _ => Ok(format!("Breakpoint at {}:{line}, pending until its code is loaded.", file.display())),
        }
    }

    pub(super) async fn console_unbreak(&self, file: PathBuf, line: u32) -> Result<String> {
        if !self
            .breakpoints
            .borrow()
            .wishes(&Set::Console)
            .iter()
            .any(|wish| wish.anchor == Anchor::Line(file.clone(), line))
        {
            fail!("`break` has made no breakpoint at {}:{line}", file.display());
        }
        self.change_console_set(&file, line, None).await;
        Ok(format!("Removed the breakpoint at {}:{line}.", file.display()))
    }

    /// Returns the status of `wish`.
    async fn change_console_set(&self, file: &std::path::Path, line: u32, wish: Option<Wish>) -> Option<Status> {
        let mut wishes = self.breakpoints.borrow().wishes(&Set::Console).to_vec();
        wishes.retain(|old| old.anchor != Anchor::Line(file.to_owned(), line));
        wishes.extend(wish);
        let removed = self.breakpoints.borrow_mut().replace(Set::Console, wishes);
        self.bind(&Set::File(file.to_owned()), &[]).await;
        self.bind(&Set::Console, &removed).await.pop().map(|(_, status)| status)
    }
}
