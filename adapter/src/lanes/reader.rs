//! Reads bound expressions in one lane, and checks the answers.

use super::binding::{Bound, bind};
use super::{false_zeros, numba};
use crate::debugger::{Debugger, Format, truth_of};
use crate::jit::frameworks::TRITONS_VARIABLES;
use crate::model::expression::coordinates::Vector;
use crate::model::{Expr, FrameContext, Lack, Reading, Shape, Unavailable, Variable};
use crate::stop::Stop;
use crate::{Error, Result};
use futures_util::future::join_all;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Whether a condition holds in a lane, or why that cannot be told.
pub type Verdict = Result<bool, Unavailable>;

/// A frame's variables, innermost block first. One that a callee has overwritten says so.
pub async fn locals(stop: &Stop, context: FrameContext) -> Result<Rc<[Variable]>> {
    let listed = stop.locals(context).await?;
    if context.is_numba {
        return Box::pin(numba::without_cleared(stop, context, listed)).await;
    }
    let Some(callee) = stop.innermost_callee(context).await? else { return Ok(listed) };
    let gpu = stop.debugger.gpu()?;
    if !listed.iter().any(|local| gpu.is_overwritten(local, &callee)) {
        return Ok(listed);
    }
    let why = Unavailable::new(Lack::Untrusted, format!("{callee} has overwritten it; break on this line to see it"));
    let checked = |local: &Variable| match gpu.is_overwritten(local, &callee) {
        true => Variable { value: Some(Err(why.clone())), shape: Shape::Scalar, expression: None, ..local.clone() },
        false => local.clone(),
    };
    Ok(listed.iter().map(checked).collect())
}

/// Why one of these variables cannot be believed in a lane, though the debugger would give it a value.
pub(super) async fn objection(
    stop: &Stop,
    context: FrameContext,
    names: &BTreeSet<String>,
) -> Result<Option<Unavailable>> {
    let is_variable = |name: &&String| Vector::named(name).is_none() && *name != "warpSize";
    if let Some(name) = names.iter().find(is_variable).filter(|_| context.is_triton) {
        return Ok(Some(Unavailable::new(Lack::Untrusted, format!("`{name}`: {TRITONS_VARIABLES}"))));
    }
    if names.is_empty() || !context.is_numba && stop.innermost_callee(context).await?.is_none() {
        return Ok(None);
    }
    let locals = locals(stop, context).await?;
    Ok(names.iter().find_map(|name| {
        let why = locals.iter().find(|local| local.name == *name)?.value.as_ref()?.as_ref().err()?;
        (why.kind == Lack::Untrusted).then(|| Unavailable::new(Lack::Untrusted, format!("`{name}`: {why}")))
    }))
}

/// The values of expressions that have been bound and given their lane's coordinates, in one batch.
pub(super) async fn evaluate(
    debugger: &Debugger,
    context: FrameContext,
    expressions: &[Expr],
    format: Format,
) -> Result<Vec<Reading>> {
    let told = debugger.evaluate(context, expressions, format).await?;
    let checked = async |(expression, told): (&Expr, Reading)| match false_zeros::may_reach(debugger, expression) {
        true => Box::pin(false_zeros::correct(debugger, context, expression, &told, format)).await.unwrap_or(told),
        false => told,
    };
    Ok(join_all(expressions.iter().zip(told).map(checked)).await)
}

/// A lane that cannot be reached has no value.
pub(super) async fn evaluate_one(debugger: &Debugger, context: FrameContext, expression: Expr) -> Result<Reading> {
    match evaluate(debugger, context, &[expression], Format::default()).await {
        Ok(mut readings) => readings.pop().ok_or(Error::Cancelled),
        Err(Error::Refused(why)) => Ok(Err(Unavailable::other(why))),
        Err(other) => Err(other),
    }
}

pub(super) async fn test(debugger: &Debugger, context: FrameContext, condition: &Expr) -> Result<Verdict> {
    let answer = evaluate_one(debugger, context, truth_of(condition, context.language)).await?;
    Ok(answer.and_then(|answer| {
        answer.truth().ok_or_else(|| Unavailable::other(format!("{answer} is neither true nor false")))
    }))
}

/// An expression's value in one lane, in decimal whatever the user prefers. It must have no effects.
pub async fn value(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<Reading> {
    match bind(stop, context, expression).await? {
        Ok(bound) if bound.has_effects() => Ok(Err(Unavailable::new(Lack::Invalid, "It assigns or calls"))),
        Ok(bound) => evaluate_one(&stop.debugger, context, bound.in_lane(stop, context).await?).await,
        Err(why) => Ok(Err(why)),
    }
}

/// Whether a condition holds in a lane that is in the call which it was bound in.
pub async fn holds(stop: &Stop, context: FrameContext, condition: &Bound) -> Result<Verdict> {
    match objection(stop, context, &condition.names).await? {
        Some(why) => Ok(Err(why)),
        None => test(&stop.debugger, context, &condition.in_lane(stop, context).await?).await,
    }
}

pub async fn size_of(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<u64> {
    value(stop, context, &expression.size()).await??.unsigned().ok_or_else(|| error!("`{expression}` has no size"))
}
