//! Which step comes next: into the user's functions, and over a library's.

use super::trail::Position;
use crate::debugger::Step;
use crate::model::{Frame, LaneState, Location};
use crate::recording::Moment;
use crate::stop::Stop;
use crate::vendor::barriers;
use crate::vendor::source::is_built_in;
use std::collections::HashSet;

pub struct Route {
    /// The depth of the call that the user began in, or of the outermost that it has returned to since.
    base: usize,
    /// Callees are of no interest, as the goal's names mean something in that call.
    stays_in_call: bool,
    /// Which lines are worth stepping through: those that are as surely the user's as the first.
    is_own: fn(&Location) -> bool,
    /// The line that is being run, and the calls of a library that it has made so far.
    line: Option<(Location, usize)>,
    library_calls: HashSet<u64>,
    /// Entering a library and leaving it takes two steps more, so each line is tried only once.
    lines_to_step_over: HashSet<Location>,
    lines_with_users_calls: HashSet<Location>,
}

impl Route {
    pub fn new(base: usize, location: &Location, stays_in_call: bool) -> Self {
        let tests: [fn(&Location) -> bool; 2] = [Location::is_users, Location::is_outside_libraries];
        Self {
            base,
            stays_in_call,
            is_own: tests.into_iter().find(|test| test(location)).unwrap_or(Location::has_source),
            line: None,
            library_calls: HashSet::new(),
            lines_to_step_over: HashSet::new(),
            lines_with_users_calls: HashSet::new(),
        }
    }

    /// The step that leaves code which is of no interest, if the stop is in such.
    pub fn way_back(&mut self, stack: &[Frame], depth: usize) -> Option<Step> {
        if depth < self.base {
            (self.base, self.stays_in_call) = (depth, false);
        }
        let is_in_library = !(self.is_own)(&stack[0].location) || is_built_in(&stack[0].location);
        let has_own_frame = self.line.as_ref().map_or(self.base, |(_, caller)| *caller) < depth;
        if depth > self.base && (self.stays_in_call || (is_in_library && has_own_frame)) {
            // The same call again means a loop within one line.
            if stack.get(1).is_some_and(|caller| !self.library_calls.insert(caller.pc)) {
                self.lines_to_step_over.extend(self.line.iter().map(|(line, _)| line.clone()));
            }
            return Some(Step::Out);
        }
        // A library's function can be inlined with no frame of its own.
        (is_in_library && stack[0].location.has_source()).then_some(Step::Over)
    }

    pub fn step(&mut self, stop: &Stop, location: &Location, position: &Position) -> Step {
        let here = (location.clone(), position.depth);
        if let Some((left, depth)) = self.line.replace(here.clone()).filter(|left| *left != here) {
            let has_entered_library = !std::mem::take(&mut self.library_calls).is_empty();
            if position.depth > depth {
                self.lines_with_users_calls.insert(left);
            } else if has_entered_library {
                self.lines_to_step_over.insert(left);
            }
        }
        let may_call = match (&position.source, location.line) {
            (Some(source), Some(line)) => source.at(line).is_some_and(|statement| statement.has_call),
            _ => true,
        };
        let enters = may_call
            && !self.stays_in_call
            && (self.lines_with_users_calls.contains(location) || !self.lines_to_step_over.contains(location))
            && !stop
                .debugger
                .sources
                .line(location)
                .is_some_and(|line| barriers::may_wait(&line) || barriers::is_barrier(&line));
        if enters { Step::Into } else { Step::Over }
    }

    /// Whether one more step would leave the user's code. A wave that ended would take its variables with it.
    pub fn is_at_end(&self, moment: &Moment, position: &Position) -> bool {
        let is_at_brace = |line| position.source.as_ref().is_some_and(|source| source.ends_function(line));
        let is_done = |stack: &[Frame]| {
            stack[0].location.line.is_none_or(is_at_brace) && !stack[1..].iter().any(|own| (self.is_own)(&own.location))
        };
        moment.lanes.iter().all(|(lane, stack)| lane.state == LaneState::Inactive || is_done(stack))
    }
}
