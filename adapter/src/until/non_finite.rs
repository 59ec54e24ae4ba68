//! Whether a statement has made a NaN or an infinity: in a local, or in the memory that it assigns to.

use super::goal::{self, Hit, Unwatched};
use super::trail::{Arrival, Position, Visit};
use crate::Result;
use crate::model::expression::statements::{Assignment, Standing, Statement};
use crate::model::number::Number;
use crate::model::{Lack, Radix, Value};
use crate::recording::{Call, Moment, cell};
use crate::stop::{FrameRef, Stop};
use crate::view::{self, Row, Viewer};
use futures_util::future::try_join_all;
use std::collections::{BTreeMap, HashMap, HashSet};

const MAX_LEAVES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Nan,
    Infinity,
}

impl Kind {
    fn is(self, value: &Value) -> bool {
        let Some(Number::Float(number, _)) = value.number() else { return false };
        if self == Self::Nan { number.is_nan() } else { number.is_infinite() }
    }

    fn is_within(self, value: &Value) -> bool {
        self.is(value) || value.parts().iter().any(|part| self.is_within(&part.value))
    }

    /// The path of the first number in `now` that is one and was not in `before`, and whether it had a value there.
    fn first_new(self, now: &Value, before: Option<&Value>) -> Option<(String, bool)> {
        if !self.is_within(now) {
            return None;
        }
        let before: HashMap<_, _> = before.and_then(|all| all.leaves(MAX_LEAVES)).into_iter().flatten().collect();
        let is_new =
            |(path, leaf): &(String, &Value)| self.is(leaf) && !before.get(path).is_some_and(|old| self.is(old));
        let (path, _) = now.leaves(MAX_LEAVES)?.into_iter().find(is_new)?;
        let was_known = before.get(&path).is_some_and(|old| old.number().is_some());
        Some((path, was_known))
    }
}

pub struct NonFinite {
    pub kind: Kind,
    pub unwatched: Unwatched,
    /// The lanes' scalars that were taken for garbage. Optimised code runs its lines out of order, so they may not be.
    doubted: HashSet<(u32, String)>,
}

impl NonFinite {
    pub fn new(kind: Kind) -> Self {
        Self { kind, unwatched: Unwatched::new(), doubted: HashSet::new() }
    }

    pub async fn hits<'a>(
        &mut self,
        stop: &Stop,
        call: FrameRef,
        now: &Moment,
        position: &Position,
        arrivals: &'a [Arrival],
    ) -> Result<Vec<Hit<'a>>> {
        let mut by_visit: BTreeMap<usize, (&Visit, Vec<&Arrival>)> = BTreeMap::new();
        for (arrival, visit) in arrivals.iter().filter_map(|arrival| Some((arrival, arrival.from.as_deref()?))) {
            if arrival.has_finished {
                by_visit.entry(visit.number).or_insert((visit, Vec::new())).1.push(arrival);
            }
        }
        let (mut hits, Some(values)) = (Vec::new(), now.call(now.focus, 0)) else { return Ok(Vec::new()) };
        for (visit, arrivals) in by_visit.values() {
            for row in values.locals.iter().flatten().filter(|row| is_lanes_own(row, call)) {
                hits.extend(arrivals.iter().filter_map(|arrival| self.in_local(row, visit, position, arrival)));
                let is_written = visit.statement.as_ref().is_some_and(|statement| statement.writes(&row.name));
                if is_written && row.lack == Some(Lack::OptimizedOut) && may_hold_floats(row) {
                    self.unwatched.entry(row.name.clone()).or_insert_with(|| visit.location.clone());
                }
            }
            let assignments = visit.statement.iter().flat_map(|statement| to_memory(statement, visit.values(), call));
            for assignment in assignments {
                hits.extend(self.in_memory(stop, call, assignment, visit, arrivals).await?);
            }
        }
        Ok(hits)
    }

    fn in_local<'a>(&mut self, row: &Row, visit: &Visit, position: &Position, arrival: &'a Arrival) -> Option<Hit<'a>> {
        let key = || (arrival.lane, row.name.clone());
        let was_doubted = !self.doubted.is_empty() && self.doubted.remove(&key());
        let now = cell(row, arrival.lane).filter(|now| self.kind.is_within(now))?;
        let hit = |part, is_exact| Some(Hit { arrival, subject: row.name.clone(), part, is_exact });
        let has_initialiser = (position.source.as_ref().zip(arrival.location.line))
            .is_some_and(|(source, line)| source.has_initialiser(&row.name, line));
        let before = visit.values()?.local(&row.name);
        let before = match arrival.standing(&row.name, position) {
            Standing::Uninitialised => {
                let was_hidden = visit.values()?.local(&format!("{} (outer)", row.name)).is_some();
                self.doubted.extend((self.kind.is(now) && has_initialiser && !was_hidden).then(key));
                return None;
            }
            Standing::Initialised if was_doubted => return hit(row.name.clone(), false),
            Standing::Fresh => None,
            Standing::Initialised => Some(cell(before?, arrival.lane)),
        };
        let (path, was_known) = self.kind.first_new(now, before.flatten())?;
        let is_named = visit.statement.as_ref().map(|statement| statement.mentions(&row.name));
        let is_written = visit.statement.as_ref().is_some_and(|statement| statement.writes(&row.name));
        // A part that has only now become readable may never have been written.
        if before.is_some() && !was_known && (position.source.is_none() || (!path.is_empty() && !is_written)) {
            return None;
        }
        let is_exact = is_written || (was_known && is_named.unwrap_or(position.source.is_none()));
        hit(part_of(&row.name, &path), is_exact)
    }

    async fn in_memory<'a>(
        &mut self,
        stop: &Stop,
        call: FrameRef,
        assignment: &Assignment,
        visit: &Visit,
        arrivals: &[&'a Arrival],
    ) -> Result<Vec<Hit<'a>>> {
        let name = assignment.to.to_string();
        let moves_target = |statement: &Statement| {
            let is_changed = |variable: &str| {
                statement.declared.iter().any(|own| own == variable)
                    || statement
                        .assignments
                        .iter()
                        .any(|own| own.to.name() == Some(variable) && own.to != assignment.to)
            };
            assignment.to.has_effects() || assignment.to.variables().iter().any(|variable| is_changed(variable))
        };
        let values = match visit.statement.as_ref().is_some_and(moves_target) {
            true => Vec::new(),
            false => read_new_values(stop, call, assignment, visit, arrivals).await?,
        };
        if values.iter().all(Option::is_none)
            && !visit.values().is_some_and(|values| is_part_of_local(assignment, values))
        {
            self.unwatched.entry(name.clone()).or_insert_with(|| visit.location.clone());
        }
        let old = visit.values().and_then(|values| values.watched(&name));
        let hit = |(arrival, now): (&&'a Arrival, Option<Value>)| {
            let before = if assignment.is_overwrite { None } else { Some(cell(old?, arrival.lane)?) };
            let (path, _) = self.kind.first_new(&now?, before)?;
            Some(Hit { arrival, subject: name.clone(), part: part_of(&name, &path), is_exact: true })
        };
        Ok(arrivals.iter().zip(values).filter_map(hit).collect())
    }
}

fn part_of(name: &str, path: &str) -> String {
    let is_member = path.starts_with(|first| !matches!(first, '[' | '('));
    format!("{name}{}{path}", if is_member { "." } else { "" })
}

/// Other waves write the workgroup's variables too, so those count only where this one assigns to them.
fn is_lanes_own(row: &Row, call: FrameRef) -> bool {
    row.lanes.is_some() || call.thread.wave().is_none()
}

/// A typedef or a struct may.
fn may_hold_floats(row: &Row) -> bool {
    let is_integer = |word| matches!(word, "int" | "unsigned" | "long" | "short" | "char" | "bool" | "size_t");
    row.type_name.as_ref().is_none_or(|name| !name.contains('*') && !name.split(' ').any(is_integer))
}

/// Whether it is in an array or a struct that is watched whole.
fn is_part_of_local(assignment: &Assignment, values: &Call) -> bool {
    let is_whole = |value: &Value| !value.parts().is_empty() && !value.is_cut;
    let whole = assignment.to.operands.first().and_then(|whole| values.local(whole.name()?));
    whole.and_then(|row| row.lanes.as_ref()?.0.first()?.compared().or(cell(row, 0))).is_some_and(is_whole)
}

/// The assignments that the locals' own values may not show.
fn to_memory<'a>(
    statement: &'a Statement,
    values: Option<&'a Call>,
    call: FrameRef,
) -> impl Iterator<Item = &'a Assignment> {
    statement.assignments.iter().filter(move |assignment| {
        let local = assignment.to.name().and_then(|name| values?.local(name));
        local.is_none_or(|row| !is_lanes_own(row, call) && may_hold_floats(row))
    })
}

/// The debugger would call an overloaded `operator[]`, if it were allowed to.
async fn watch(stop: &Stop, call: FrameRef, assignment: &Assignment) -> Result<Option<Row>> {
    if assignment.to.has_effects() {
        return Ok(None);
    }
    let _no_calls = stop.debugger.forbid_calls().await?;
    let viewer = Viewer { stop, radix: Radix::Natural, is_flat: true };
    Ok(Box::pin(view::watch::evaluate(viewer, call, &assignment.to.to_string())).await.ok())
}

pub async fn read_old_values(stop: &Stop, call: FrameRef, moment: &mut Moment, position: &Position) -> Result<()> {
    let Some(statement) = position.statement(&stop.frame(call).await?.location) else { return Ok(()) };
    let updates = to_memory(&statement, moment.call(call.lane, 0), call).filter(|assignment| !assignment.is_overwrite);
    for assignment in updates.cloned().collect::<Vec<_>>() {
        if let Some(row) = watch(stop, call, &assignment).await? {
            moment.watch(&row);
        }
    }
    Ok(())
}

/// One for each arrival.
async fn read_new_values(
    stop: &Stop,
    call: FrameRef,
    assignment: &Assignment,
    visit: &Visit,
    arrivals: &[&Arrival],
) -> Result<Vec<Option<Value>>> {
    let locals = stop.locals(stop.context(call).await?).await?;
    let is_as_it_was = |name: &String| {
        let count = |rows: &[Row]| rows.iter().filter(|row| row.name.split(' ').next() == Some(name)).count();
        let before = visit.values().and_then(|values| values.locals.as_deref()).map_or(0, count);
        before == locals.iter().filter(|local| local.name == *name).count()
    };
    if assignment.to.variables().iter().all(is_as_it_was) {
        let row = watch(stop, call, assignment).await?;
        return Ok(arrivals.iter().map(|arrival| cell(row.as_ref()?, arrival.lane).cloned()).collect());
    }
    let _no_calls = stop.debugger.forbid_calls().await?;
    let read = async |arrival: &&Arrival| {
        let Some(own) = stop.in_lane(call, arrival.lane).await? else { return Ok(None) };
        let to = goal::with_old_indices(&assignment.to, visit, arrival.lane);
        Box::pin(goal::read(stop, stop.context(own).await?, &to)).await
    };
    try_join_all(arrivals.iter().map(read)).await
}
