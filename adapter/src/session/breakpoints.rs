//! The breakpoints that the user wants, whichever targets there are.

use super::{Answer, Session};
use crate::Result;
use crate::debugger::Spot;
use crate::target::{Breakpoint, BreakpointId, Condition, Status};
use dap::requests::{SetBreakpointsArguments, SetFunctionBreakpointsArguments};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Each is replaced whole by one request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Set {
    File(PathBuf),
    Functions,
    /// The editor knows nothing of these, so it can neither drop them nor lose their conditions.
    Console,
}

#[derive(Clone, Debug, PartialEq)]
enum Anchor {
    Line(PathBuf, u32),
    Function(String),
}

#[derive(Clone, Debug)]
struct Wish {
    id: BreakpointId,
    anchor: Anchor,
    condition: Option<Condition>,
}

impl Wish {
    fn new(anchor: Anchor, condition: Option<&str>) -> Self {
        Self { id: 0, anchor, condition: condition.and_then(Condition::parse) }
    }
}

#[derive(Default)]
pub struct Book {
    sets: BTreeMap<Set, Vec<Wish>>,
    last_id: BreakpointId,
}

impl Book {
    pub fn is_on_function(&self, id: BreakpointId) -> bool {
        self.wishes(&Set::Functions).iter().any(|wish| wish.id == id)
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
            Ok(Wish::new(Anchor::Line(file.clone(), line), wanted.condition.as_deref()))
        };
        let wishes = arguments.breakpoints.iter().flatten().map(wish).collect::<Result<_>>()?;
        self.answer_with_set(Set::File(file), wishes).await
    }

    pub(super) async fn set_function_breakpoints(&self, arguments: SetFunctionBreakpointsArguments) -> Result<Answer> {
        let wishes = arguments
            .breakpoints
            .into_iter()
            .map(|wanted| Wish::new(Anchor::Function(wanted.name), wanted.condition.as_deref()));
        self.answer_with_set(Set::Functions, wishes.collect()).await
    }

    async fn answer_with_set(&self, set: Set, wishes: Vec<Wish>) -> Result<Answer> {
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
        let wanted: Vec<_> = wishes.iter().map(|wish| self.for_target(wish)).collect();
        let mut best = vec![Status::Pending; wishes.len()];
        for (_, target) in self.all_targets().into_iter().filter(|(_, target)| !target.has_ended()) {
            for (best, status) in best.iter_mut().zip(target.change_breakpoints(removed, &wanted).await) {
                if !matches!(best, Status::Bound { .. }) {
                    *best = status;
                }
            }
        }
        wishes.into_iter().zip(best).collect()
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
        let (spot, source) = match &wish.anchor {
            Anchor::Line(file, line) => {
                (Spot::Line { file: self.sources().for_debugger(file), line: *line }, Some(file.clone()))
            }
            Anchor::Function(name) => (Spot::Function(name.clone()), None),
        };
        Breakpoint { id: wish.id, spot, source, condition: wish.condition.clone().or_else(typed) }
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
            Anchor::Function(_) => (file.and_then(|file| self.source(file)), line),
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
        let wish = Wish { id: 0, anchor: Anchor::Line(file.clone(), line), condition };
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
