//! Whether a statement has made a condition true in a lane.

use super::goal::{Hit, Unwatched};
use super::trail::{Arrival, Position, Trail};
use crate::Result;
use crate::lanes::{self, Verdict};
use crate::model::expression::statements::Standing;
use crate::model::{Expr, Lack, Unavailable};
use crate::stop::{FrameRef, Stop};
use futures_util::future::try_join_all;
use std::collections::BTreeSet;

pub struct Condition {
    pub text: String,
    expression: Expr,
    pub is_in_scope_at_start: bool,
    pub held_at_start: Vec<u32>,
    pub holds_everywhere_at_start: bool,
    /// The lanes in which it held when it was last tested, perhaps by garbage.
    holding: BTreeSet<u32>,
    pub unwatched: Unwatched,
}

impl Condition {
    /// A mistyped condition would run the wave to its end, so all that can be checked is checked first.
    pub async fn new(stop: &Stop, call: FrameRef, text: &str, trail: &Trail) -> Result<Self> {
        let expression = lanes::parse(stop, stop.context(call).await?, text).await;
        if expression.variables().is_empty() && !expression.has_convenience() {
            fail!("`{text}` names no variable, so no statement can change it. `advance LINE` runs to a line.");
        }
        if expression.has_effects() {
            fail!("`{text}` assigns or calls, and would do so at every step");
        }
        let lanes = match call.thread.wave() {
            Some(key) => stop.active_lanes(key).await?,
            None => vec![0],
        };
        let verdicts = test(stop, call, &expression, &lanes).await?;
        let (source, line) = (trail.source(stop, call).await?, stop.frame(call).await?.location.line.unwrap_or(0));
        let is_unknown = |verdict: &Verdict| verdict.as_ref().is_err_and(|why| why.kind == Lack::NoSuchSymbol);
        let may_come = |name: &String| source.as_ref().is_some_and(|source| source.mention(name));
        for name in expression.variables().iter().filter(|name| verdicts.iter().any(is_unknown) && !may_come(name)) {
            let Some(variable) = Expr::variable(name) else { continue };
            if lanes::describe(stop, stop.context(call).await?, &variable).await.is_err() {
                fail!("There is no `{name}` here, or anywhere in this file.");
            }
        }
        if let Some(Err(why)) = verdicts.first()
            && verdicts.iter().all(|verdict| verdict.as_ref().is_err_and(|why| !may_pass(why)))
        {
            fail!("`{text}` cannot be evaluated: {why}");
        }
        let holding = lanes.iter().zip(&verdicts).filter(|(_, verdict)| **verdict == Ok(true)).map(|(lane, _)| *lane);
        let holding: BTreeSet<_> = holding.collect();
        let is_initialised = |name: &String| source.as_ref().is_none_or(|source| source.is_initialised(name, line));
        let is_meant = expression.variables().iter().all(is_initialised);
        let held_at_start: Vec<_> = holding.iter().copied().filter(|_| is_meant).collect();
        Ok(Self {
            text: text.to_owned(),
            expression,
            is_in_scope_at_start: !verdicts.iter().any(is_unknown),
            holds_everywhere_at_start: !lanes.is_empty() && held_at_start == lanes,
            held_at_start,
            holding,
            unwatched: Unwatched::new(),
        })
    }

    pub fn variables(&self) -> Vec<Expr> {
        self.expression.variables().iter().filter_map(|name| Expr::variable(name)).collect()
    }

    pub async fn hits<'a>(
        &mut self,
        stop: &Stop,
        call: FrameRef,
        position: &Position,
        arrivals: &'a [Arrival],
    ) -> Result<Vec<Hit<'a>>> {
        // Within a statement, its variables may be half written.
        let arrivals: Vec<_> = arrivals.iter().filter(|own| own.has_finished || !own.is_in_same_call).collect();
        let lanes: Vec<_> = arrivals.iter().map(|arrival| arrival.lane).collect();
        let (names, mut hits) = (self.expression.variables(), Vec::new());
        for (arrival, verdict) in arrivals.into_iter().zip(test(stop, call, &self.expression, &lanes).await?) {
            let standings: Vec<_> = names.iter().map(|name| arrival.standing(name, position)).collect();
            let is_meant = !standings.contains(&Standing::Uninitialised);
            match verdict {
                Ok(true) => {
                    let is_new = self.holding.insert(arrival.lane) || standings.contains(&Standing::Fresh);
                    if is_meant && is_new && arrival.from.is_some() {
                        let (subject, part) = (self.text.clone(), self.text.clone());
                        hits.push(Hit { arrival, subject, part, is_exact: true });
                    }
                }
                Ok(false) => drop(self.holding.remove(&arrival.lane)),
                Err(why) if why.kind == Lack::NoSuchSymbol => drop(self.holding.remove(&arrival.lane)),
                Err(_) if is_meant => drop(self.unwatched.entry(self.text.clone()).or_insert(arrival.location.clone())),
                Err(_) => {}
            }
        }
        Ok(hits)
    }
}

/// Whether a later stop may be able to tell.
fn may_pass(why: &Unavailable) -> bool {
    matches!(why.kind, Lack::NoSuchSymbol | Lack::OptimizedOut | Lack::NoAccess | Lack::NotInMemory)
        || why.message.contains("Division by zero")
}

async fn test(stop: &Stop, call: FrameRef, condition: &Expr, lanes: &[u32]) -> Result<Vec<Verdict>> {
    let _no_calls = stop.debugger.forbid_calls().await?;
    let bound = match Box::pin(lanes::bind(stop, stop.context(call).await?, condition)).await? {
        Ok(bound) => bound,
        Err(why) => return Ok(vec![Err(why); lanes.len()]),
    };
    let in_lane = async |lane: &u32| match stop.in_lane(call, *lane).await? {
        Some(own) => Box::pin(lanes::holds(stop, stop.context(own).await?, &bound)).await,
        None => Ok(Ok(false)),
    };
    try_join_all(lanes.iter().map(in_lane)).await
}
