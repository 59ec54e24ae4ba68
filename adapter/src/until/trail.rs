//! The statement that each lane is running in each of its calls. Lanes diverge, so each has a trail of its own.

use crate::Result;
use crate::model::expression::statements::{Standing, Statement, Statements};
use crate::model::frame::same_call;
use crate::model::{Frame, LaneState, Language, Location};
use crate::recording::{Call, Moment};
use crate::stop::{FrameRef, Stop};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// Where the active lanes are.
pub struct Position {
    pub depth: usize,
    /// Absent unless the file is here, and is C or C++.
    pub source: Option<Rc<Statements>>,
}

impl Position {
    pub fn statement(&self, location: &Location) -> Option<Statement> {
        self.source.as_ref()?.at(location.line?)
    }
}

/// The start of a statement, for the lanes that were active there.
pub struct Visit {
    pub number: usize,
    pub moment: Rc<Moment>,
    pub location: Location,
    pub statement: Option<Statement>,
    position: Position,
}

impl Visit {
    /// The values before the statement.
    pub fn values(&self) -> Option<&Call> {
        self.moment.call(self.moment.focus, 0)
    }

    fn is_in_call_of(&self, lane: u32, stack: &[Frame]) -> bool {
        self.moment.stack(lane).is_some_and(|own| same_call(own, 0, stack) == Some(0))
    }

    fn is_at(&self, location: &Location) -> bool {
        let first_line = |statement: &Statement| statement.first_line;
        let is_same_statement = self.statement.is_some()
            && self.statement.as_ref().map(first_line) == self.position.statement(location).as_ref().map(first_line);
        self.location.file == location.file && (self.location.line == location.line || is_same_statement)
    }
}

/// A lane that has run since it was last judged.
pub struct Arrival {
    pub lane: u32,
    pub location: Location,
    /// Its last statement in this call or, if it has only just entered the call, in the caller. Absent at the start.
    pub from: Option<Rc<Visit>>,
    pub is_in_same_call: bool,
    /// It has come to the end of that statement.
    pub has_finished: bool,
}

impl Arrival {
    /// Without the source, only a change can tell that a variable has been given a value.
    pub fn standing(&self, name: &str, position: &Position) -> Standing {
        let (Some(source), Some(now)) = (&position.source, self.location.line) else { return Standing::Initialised };
        let ran = self.from.as_ref().filter(|from| self.has_finished && from.location.file == self.location.file);
        match ran.and_then(|from| from.location.line) {
            Some(ran) => source.standing(name, ran, now),
            None if source.is_initialised(name, now) => Standing::Initialised,
            None => Standing::Uninitialised,
        }
    }
}

#[derive(Default)]
pub struct Trail {
    /// By lane, outermost first.
    visits: HashMap<u32, Vec<Rc<Visit>>>,
    count: usize,
    /// The last stop that was visited, and whether the wave is still there.
    last: Option<(Rc<Moment>, bool)>,
    sources: RefCell<HashMap<String, Option<Rc<Statements>>>>,
}

impl Trail {
    pub async fn source(&self, stop: &Stop, call: FrameRef) -> Result<Option<Rc<Statements>>> {
        let is_c = stop.context(call).await?.language == Language::C;
        let Some(file) = stop.frame(call).await?.location.file.filter(|_| is_c) else { return Ok(None) };
        let read = |file: &String| {
            let text = stop.debugger.sources.text(file).filter(|_| !crate::jit::frameworks::is_python(file))?;
            Some(Rc::new(Statements::new(text.trim_start_matches('\u{feff}'))))
        };
        Ok(self.sources.borrow_mut().entry(file).or_insert_with_key(read).clone())
    }

    /// The lanes that are in the focused lane's call, and are active or were at the last stop.
    pub fn arrivals(&self, moment: &Moment, position: &Position) -> Vec<Arrival> {
        let was_active = |index| {
            let mut lanes = self.last.iter().flat_map(|(last, _)| &last.lanes);
            lanes.any(|(lane, _)| lane.index == index && lane.state == LaneState::Active)
        };
        let mut arrivals = Vec::new();
        for (lane, stack) in in_focused_call(moment) {
            let from = self.last_visit(lane.index, stack, position);
            let is_in_same_call = from.is_some_and(|from| from.position.depth == position.depth);
            // A lane that is masked off has the wave's stack, and garbage in the calls that it has not made.
            if lane.state == LaneState::Active || (was_active(lane.index) && is_in_same_call) {
                let location = stack[0].location.clone();
                let has_finished = is_in_same_call && from.is_some_and(|from| !from.is_at(&location));
                arrivals.push(Arrival {
                    lane: lane.index,
                    location,
                    from: from.cloned(),
                    is_in_same_call,
                    has_finished,
                });
            }
        }
        arrivals
    }

    /// Whether a stop is only further along the statement that all active lanes were in. There is nothing to judge yet.
    pub async fn is_within_statement(&self, stop: &Stop, call: FrameRef, position: &Position) -> Result<bool> {
        let lanes = match call.thread.wave() {
            Some(key) => stop.active_lanes(key).await?,
            None => vec![0],
        };
        let stack = stop.stack(call.thread, call.lane).await?;
        let is_within = |lane: &u32| {
            let last = self.last_visit(*lane, &stack, position);
            last.is_some_and(|last| last.position.depth == position.depth && last.is_at(&stack[0].location))
        };
        Ok(!lanes.is_empty() && lanes.iter().all(is_within))
    }

    fn last_visit(&self, lane: u32, stack: &[Frame], position: &Position) -> Option<&Rc<Visit>> {
        let visits = self.visits.get(&lane)?;
        visits[..still_open(visits, lane, stack, position)].last()
    }

    /// The active lanes are about to run from here.
    pub fn visit(&mut self, moment: Moment, position: Position) {
        let Some(location) = moment.stack(moment.focus).map(|stack| stack[0].location.clone()) else { return };
        let (moment, statement) = (Rc::new(moment), position.statement(&location));
        self.count += 1;
        let visit = Rc::new(Visit { number: self.count, moment: moment.clone(), location, statement, position });
        for (lane, stack) in in_focused_call(&moment).filter(|(lane, _)| lane.state == LaneState::Active) {
            let visits = self.visits.entry(lane.index).or_default();
            visits.truncate(still_open(visits, lane.index, stack, &visit.position));
            let is_in_call = |last: &Rc<Visit>| last.position.depth == visit.position.depth;
            if !visits.last().is_some_and(|last| is_in_call(last) && last.is_at(&visit.location)) {
                visits.pop_if(|last| is_in_call(last));
                visits.push(visit.clone());
            }
        }
        self.last = Some((moment, true));
    }

    /// The stop that a step has just left, unless that was not visited.
    pub fn leave(&mut self) -> Option<Rc<Moment>> {
        let (moment, is_there) = self.last.as_mut()?;
        std::mem::take(is_there).then(|| moment.clone())
    }
}

fn in_focused_call(moment: &Moment) -> impl Iterator<Item = &(crate::model::Lane, Rc<[Frame]>)> {
    let focused = moment.stack(moment.focus).unwrap_or_default();
    moment.lanes.iter().filter(|(_, stack)| same_call(focused, 0, stack) == Some(0))
}

/// How many of a lane's visits are in calls that have not returned.
fn still_open(visits: &[Rc<Visit>], lane: u32, stack: &[Frame], now: &Position) -> usize {
    let is_open = |visit: &&Rc<Visit>| {
        visit.position.depth < now.depth || (visit.position.depth == now.depth && visit.is_in_call_of(lane, stack))
    };
    visits.iter().take_while(is_open).count()
}
