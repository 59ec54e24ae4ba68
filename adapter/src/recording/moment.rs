//! One recorded stop of one thread.

use crate::Result;
use crate::lanes::{Entry, LaneValues};
use crate::model::frame::same_call;
use crate::model::{Frame, Lane, LaneState, Part, ThreadKey, ThreadName, Value};
use crate::stop::{FrameRef, Stop};
use crate::view::Row;
use futures_util::future::try_join_all;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Moment {
    pub thread: ThreadKey,
    pub name: ThreadName,
    pub focus: u32,
    /// Each with its stack. A host thread has one.
    pub lanes: Vec<(Lane, Rc<[Frame]>)>,
    calls: HashMap<FrameRef, Call>,
}

/// What was read in one frame, in all the lanes that were in that call.
#[derive(Clone, Default)]
pub struct Call {
    pub locals: Option<Vec<Row>>,
    /// Named by their expressions.
    pub watches: Vec<Row>,
}

/// A row with nothing that leads back to the program.
fn detached(row: &Row) -> Row {
    Row { memory: None, children: None, storage: None, ..row.clone() }
}

impl Call {
    pub(super) fn set_locals(&mut self, rows: &[Row]) {
        self.locals = Some(rows.iter().map(detached).collect());
    }

    pub(super) fn watch(&mut self, row: &Row) {
        self.watches.retain(|known| known.name != row.name);
        self.watches.push(detached(row));
    }

    pub fn local(&self, name: &str) -> Option<&Row> {
        self.locals.iter().flatten().find(|row| row.name == name)
    }

    pub fn watched(&self, expression: &str) -> Option<&Row> {
        self.watches.iter().find(|row| row.name == expression)
    }
}

impl Moment {
    pub(super) async fn of(stop: &Stop, thread: ThreadKey, calls: HashMap<FrameRef, Call>) -> Result<Self> {
        let focus = stop.focused_lane(thread).await?;
        let (name, lanes) = match thread {
            ThreadKey::Wave(key) => {
                let location = stop.stack(thread, focus).await?[0].location.clone();
                (ThreadName::Wave(stop.name(&stop.wave(key).await?), location), stop.lanes(key).await?)
            }
            ThreadKey::Host(number) => (ThreadName::Host(format!("thread {number}")), [only_lane()].into()),
        };
        let with_stack = async |lane: &Lane| stop.stack(thread, lane.index).await.map(|stack| (lane.clone(), stack));
        // The others' stacks have been read only if their values have.
        let known = lanes.iter().filter(|lane| lane.index == focus || !calls.is_empty());
        Ok(Self { thread, name, focus, lanes: try_join_all(known.map(with_stack)).await?, calls })
    }

    pub fn stack(&self, lane: u32) -> Option<&[Frame]> {
        self.lanes.iter().find(|(own, _)| own.index == lane).map(|(_, stack)| &**stack)
    }

    pub(super) fn depth(&self) -> usize {
        self.stack(self.focus).map_or(0, <[_]>::len)
    }

    /// What was read in a lane's frame. It may have been read through another lane that was in the same call.
    pub fn call(&self, lane: u32, index: usize) -> Option<&Call> {
        let own = self.stack(lane)?;
        let is_same = |read: &FrameRef| {
            self.stack(read.lane).is_some_and(|theirs| same_call(own, index, theirs) == Some(read.index))
        };
        let found = self.calls.iter().filter(|(read, _)| is_same(read));
        let best = found.max_by_key(|(read, call)| (call.locals.is_some(), read.lane == lane, read.lane == self.focus));
        best.map(|(_, call)| call)
    }

    /// Adds a watch to the focused lane's top frame.
    pub fn watch(&mut self, row: &Row) {
        self.calls.entry(FrameRef { thread: self.thread, lane: self.focus, index: 0 }).or_default().watch(row);
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.calls.values().flat_map(|call| call.locals.iter().flatten().chain(&call.watches))
    }

    pub(super) fn share_values_with(&mut self, earlier: &Self) {
        let known: HashMap<_, _> = earlier.rows().filter_map(|row| Some((&row.name, row.lanes.as_ref()?))).collect();
        for row in self.calls.values_mut().flat_map(|call| call.locals.iter_mut().flatten().chain(&mut call.watches)) {
            if let (Some(own), Some(known)) = (&mut row.lanes, known.get(&row.name))
                && are_alike(own, known)
            {
                *own = Rc::clone(known);
            }
        }
    }

    /// Roughly how many bytes it takes beyond those of `earlier`.
    pub(super) fn size_beside(&self, earlier: Option<&Self>) -> usize {
        let shared: Vec<_> = earlier.iter().flat_map(|own| own.rows()).filter_map(|row| row.lanes.as_ref()).collect();
        let of_entry = |entry: &Entry| {
            let whole = entry.compared().filter(|_| entry.cell.value().is_some_and(|shown| shown.is_cut));
            size_of::<Entry>() + entry.cell.value().into_iter().chain(whole).map(size_of_value).sum::<usize>()
        };
        let of_row = |row: &Row| {
            let own = row.lanes.iter().filter(|own| !shared.iter().any(|known| Rc::ptr_eq(own, known)));
            let cell = row.cell.as_ref().and_then(|cell| cell.value()).map_or(0, size_of_value);
            size_of::<Row>() + row.value.len() + cell + own.flat_map(|own| &own.0).map(of_entry).sum::<usize>()
        };
        let frames: usize = self.lanes.iter().map(|(_, stack)| stack.len()).sum();
        frames * size_of::<Frame>() + self.rows().map(of_row).sum::<usize>()
    }
}

fn only_lane() -> Lane {
    Lane { index: 0, state: LaneState::Active, local_id: None, pc: None }
}

fn are_alike(one: &LaneValues, other: &LaneValues) -> bool {
    fn facts(entry: &Entry) -> impl PartialEq {
        (entry.lane.index, entry.may_be_stale(), &entry.cell, entry.compared())
    }
    one.0.iter().map(facts).eq(other.0.iter().map(facts))
}

fn size_of_value(value: &Value) -> usize {
    value.text.len() + value.parts().iter().map(|part| size_of::<Part>() + size_of_value(&part.value)).sum::<usize>()
}

#[cfg(test)]
impl Moment {
    pub(super) fn with_one_value(text: &str) -> Self {
        let (thread, cell) = (ThreadKey::Host(1), crate::lanes::Cell::Value(Value::other(text)));
        let row = Row { lanes: Some(LaneValues(vec![Entry::new(&only_lane(), None, cell)]).into()), ..Row::default() };
        let name = ThreadName::Host(String::new());
        let mut moment = Self { thread, name, focus: 0, lanes: Vec::new(), calls: HashMap::new() };
        moment.watch(&row);
        moment
    }
}
