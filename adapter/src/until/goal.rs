//! What `until` looks for, and the account of where it was found.

use super::condition::Condition;
use super::non_finite::{Kind, NonFinite};
use super::outcome::{Ending, Finding, Sought};
use super::trail::{Arrival, Position, Trail, Visit};
use crate::Result;
use crate::lanes::{self, ValueRequest};
use crate::model::{Expr, FrameContext, Location, Radix, Value};
use crate::recording::{self, Moment};
use crate::stop::{FrameRef, Stop};
use crate::vendor;
use std::collections::BTreeMap;

const MAX_OPERANDS: usize = 12;

/// What could not be read, each with the first line at which it mattered.
pub type Unwatched = BTreeMap<String, Location>;

pub enum Goal {
    NonFinite(NonFinite),
    Condition(Condition),
}

/// A lane in which the goal has been reached.
pub struct Hit<'a> {
    pub arrival: &'a Arrival,
    /// The variable or the condition.
    pub subject: String,
    /// The part of that variable, which can differ from lane to lane.
    pub part: String,
    /// The lane's last statement is known to have done it.
    pub is_exact: bool,
}

impl Goal {
    pub async fn new(stop: &Stop, call: FrameRef, text: &str, trail: &Trail) -> Result<Self> {
        let (context, location) = (stop.context(call).await?, stop.frame(call).await?.location);
        if let Some(why) = stop.debugger.refuses_variables(context) {
            fail!("`until` cannot watch variables here: {why}");
        }
        let flags =
            if call.thread.wave().is_some() { vendor::debug_flags(stop.debugger.vendor()) } else { "-g -O0".into() };
        if !location.has_source() {
            fail!("{location} has no lines to step through. Select a frame that has, or build with {flags}.");
        }
        let kind = match text.to_ascii_lowercase().as_str() {
            "nan" => Kind::Nan,
            "inf" => Kind::Infinity,
            _ => return Condition::new(stop, call, text, trail).await.map(Self::Condition),
        };
        let is_kernel = call.thread.wave().is_some() && stop.depth(context).await? == context.level as usize + 1;
        if is_kernel && lanes::locals(stop, context).await?.is_empty() {
            fail!(
                "The debugger knows no variables at {location}, so `until {text}` would see nothing. Build with {flags}."
            );
        }
        Ok(Self::NonFinite(NonFinite::new(kind)))
    }

    pub fn is_in_one_call(&self) -> bool {
        matches!(self, Self::Condition(condition) if condition.is_in_scope_at_start)
    }

    /// Reads what the next statement will overwrite.
    pub async fn prepare(&self, stop: &Stop, call: FrameRef, moment: &mut Moment, position: &Position) -> Result<()> {
        match self {
            Self::NonFinite(_) => super::non_finite::read_old_values(stop, call, moment, position).await,
            Self::Condition(_) => Ok(()),
        }
    }

    pub async fn judge(
        &mut self,
        stop: &Stop,
        call: FrameRef,
        now: &Moment,
        position: &Position,
        arrivals: &[Arrival],
    ) -> Result<Option<Ending>> {
        let (hits, variables) = match self {
            Self::NonFinite(goal) => (goal.hits(stop, call, now, position, arrivals).await?, Vec::new()),
            Self::Condition(goal) if goal.holds_everywhere_at_start => return Ok(Some(Ending::HoldsAlready)),
            Self::Condition(goal) => (goal.hits(stop, call, position, arrivals).await?, goal.variables()),
        };
        let from = |hit: &Hit| hit.arrival.from.as_ref().map(|from| from.number);
        let Some(first) = hits.iter().min_by_key(|hit| (from(hit), !hit.is_exact)) else { return Ok(None) };
        let Some(visit) = &first.arrival.from else { return Ok(None) };
        let lane = first.arrival.lane;
        let alike = hits.iter().filter(|hit| from(hit) == from(first) && hit.subject == first.subject);
        let has_just_run = |arrival: &&Arrival| {
            first.is_exact
                && arrival.has_finished
                && arrival.from.as_ref().is_some_and(|from| from.number == visit.number)
        };
        let value_now = |name: &Expr| Some((name.to_string(), now.call(now.focus, 0)?.value(name, lane)?.brief()));
        let first_line = visit.statement.as_ref().map(|statement| statement.first_line);
        let location = Location { line: first_line.or(visit.location.line), ..visit.location.clone() };
        Ok(Some(Ending::Found(Box::new(Finding {
            subject: first.part.clone(),
            lanes: alike.map(|hit| hit.arrival.lane).collect(),
            just_ran: arrivals.iter().filter(has_just_run).map(|arrival| arrival.lane).collect(),
            text: stop.debugger.sources.quote(&location),
            location,
            noticed_at: (!first.is_exact).then(|| first.arrival.location.clone()),
            before: operands(stop, call, visit, first.arrival).await?,
            after: variables.iter().filter_map(value_now).collect(),
        }))))
    }

    pub fn into_summary(self) -> (Sought, Unwatched) {
        match self {
            Self::NonFinite(goal) => (Sought::NonFinite(goal.kind), goal.unwatched),
            Self::Condition(goal) => (Sought::Condition { text: goal.text, held: goal.held_at_start }, goal.unwatched),
        }
    }
}

/// An expression with the values that its integers had in a lane before a statement. They may be gone since.
pub fn with_old_indices(expression: &Expr, visit: &Visit, lane: u32) -> Expr {
    expression.rewrite(&mut |part| {
        let value = visit.values()?.value(part, lane).filter(|_| part.name().is_some())?;
        value.number()?.integer().filter(|_| value.address().is_none()).map(Expr::integer)
    })
}

/// One lane's value as a row would have it, with small floats as numbers.
pub async fn read(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<Option<Value>> {
    let Ok(variable) = lanes::describe(stop, context, expression).await else { return Ok(None) };
    let request = ValueRequest::of(stop, &variable, Radix::Natural);
    Ok(lanes::read(stop, context, &[request]).await?.pop().flatten().and_then(Result::ok))
}

/// What a lane's statement read. Memory was not recorded, and is read now unless the statement has changed it.
async fn operands(stop: &Stop, call: FrameRef, visit: &Visit, arrival: &Arrival) -> Result<Vec<(String, String)>> {
    let (Some(statement), Some(before), lane) = (&visit.statement, visit.values(), arrival.lane) else {
        return Ok(Vec::new());
    };
    let context = match stop.in_lane(call, lane).await?.filter(|_| arrival.is_in_same_call) {
        Some(call) => Some(stop.context(call).await?),
        None => None,
    };
    let _no_calls = stop.debugger.forbid_calls().await?;
    let mut found: Vec<(String, String)> = Vec::new();
    for operand in &statement.operands {
        let name = operand.to_string();
        // The statement has made these itself, as a loop on one line does its counter.
        let is_garbage = operand.variables().iter().any(|name| statement.declared.contains(name));
        if is_garbage || found.len() == MAX_OPERANDS || found.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let recorded = before.value(operand, lane).or_else(|| recording::cell(before.watched(&name)?, lane));
        let value = match (recorded, context) {
            (Some(value), _) => Some(value.brief()),
            (None, _) if before.local(&name).is_some() => Some("<unavailable>".into()),
            (None, Some(context)) => {
                let pinned = with_old_indices(operand, visit, lane);
                let is_changed = pinned.variables().iter().any(|name| statement.writes(name));
                let value = if is_changed { None } else { read(stop, context, &pinned).await? };
                value.as_ref().map(Value::brief)
            }
            (None, None) => None,
        };
        found.extend(value.map(|value| (name, value)));
    }
    Ok(found)
}
