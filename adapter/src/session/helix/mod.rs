//! Fits answers to Helix's screen: a status line, and a popup of variables that has 26 lines and does not scroll.

mod one_line;

pub use one_line::one_line;

use super::Answer;
use super::protocol::{Evaluated, Event, Request};
use crate::Result;
use crate::view::{self, Row, RowKind, ScopeKind};
use dap::types::{Scope, Variable};
use std::cell::{Cell, RefCell};

/// A longer reply is likely to be cut off.
const STATUS_WIDTH: usize = 100;
/// Handles count up from 1, and never come near this.
const REPLY_REFERENCE: i64 = i32::MAX as i64;

/// It stays empty for other editors.
#[derive(Default)]
pub struct Screen {
    /// A long reply as a variable, which heads the popup when it is next opened.
    long_reply: RefCell<Option<Variable>>,
    /// Such a reply, as a search's, names the waves that it is about.
    has_reply_moved_focus: Cell<bool>,
}

impl Screen {
    /// Drops a reply that is out of date. Helix asks for a stack at each stop and change of thread.
    pub fn note(&self, request: &Request) {
        if request.resumes() || matches!(request, Request::StackTrace(_)) && !self.has_reply_moved_focus.get() {
            self.long_reply.take();
        }
    }

    /// Fits the reply to a console line, whose text is on one line already.
    pub(super) fn fit_reply(&self, question: &str, reply: Result<(Evaluated, Vec<Event>)>) -> Answer {
        // Helix shows a failure as a dump of its JSON.
        let failure = |cause| (one_line::joined([format!("Error: {cause}")]).into(), Vec::new());
        let (mut body, mut events): (Evaluated, _) = reply.unwrap_or_else(failure);
        self.long_reply.take();
        if body.result.chars().count() > STATUS_WIDTH {
            let row = Variable { name: question.into(), value: body.result.clone(), ..Variable::default() };
            self.long_reply.replace(Some(row));
            body.result.insert_str(0, "[Space G v] ");
        }
        self.has_reply_moved_focus.set(events.iter().any(|event| matches!(event, Event::Stopped(_))));
        // The stop that redraws the screen also writes over the reply.
        if self.has_reply_moved_focus.get() && !body.result.is_empty() {
            events.push(Event::console(&body.result));
        }
        Answer::new(body).then(events)
    }

    /// The scope that holds a long reply.
    pub fn reply_scope(&self) -> Option<Scope> {
        let scope = || Scope { name: "Reply".into(), variables_reference: REPLY_REFERENCE, ..Scope::default() };
        self.long_reply.borrow().is_some().then(scope)
    }

    /// The rows of [`reply_scope`](Self::reply_scope), if `reference` is its own. They are shown once.
    pub fn reply_rows(&self, reference: i64) -> Option<Vec<Variable>> {
        (reference == REPLY_REFERENCE).then(|| self.long_reply.take().into_iter().collect())
    }
}

/// A row for each lane would fill the popup, and the summaries say the same.
pub fn order_scopes(scopes: &mut [view::Scope]) {
    scopes.sort_by_key(|scope| matches!(scope.kind, ScopeKind::Lanes));
}

/// Puts the registers that tell lanes apart first.
pub fn order_rows(rows: &mut [Row]) {
    rows.sort_by_key(|row| row.kind == RowKind::UniformRegister);
}
