//! An expression's type and shape, and the members of its value.

use super::binding::{bind, position};
use super::false_zeros;
use crate::Result;
use crate::model::expression::coordinates::{AXES, Vector};
use crate::model::{Dim3, Expr, FrameContext, Radix, Shape, Type, Variable};
use crate::stop::Stop;
use std::ops::Range;
use std::rc::Rc;

/// Evaluates an expression exactly once. The variable has no expression if that assigns or calls.
pub async fn describe(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<Variable> {
    let name = expression.print(context.language);
    if coordinates(stop, context, expression).await?.is_some() {
        return Ok(Variable::new(name, Type::named("dim3"), None, Some(expression.clone())));
    }
    let lowered = bind(stop, context, expression).await??.in_lane(stop, context).await?;
    let mut variable = stop.debugger.describe(context, &lowered).await?;
    if variable.expression.is_some() {
        variable.expression = Some(expression.clone());
        variable.value.take_if(|_| false_zeros::may_reach(&stop.debugger, &lowered));
    }
    Ok(Variable { name, ..variable })
}

/// An expression's type with no typedef.
pub async fn definition(stop: &Stop, context: FrameContext, expression: &Expr) -> Option<Rc<Type>> {
    let lowered = bind(stop, context, expression).await.ok()?.ok()?.in_lane(stop, context).await.ok()?;
    stop.definition(context, &lowered).await
}

/// The value of `threadIdx` or one of its kin, if that is what the expression is.
pub(super) async fn coordinates(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<Option<Dim3>> {
    let Some(vector) = expression.name().and_then(Vector::named).filter(|_| context.thread.wave().is_some()) else {
        return Ok(None);
    };
    let hidden = bind(stop, context, expression).await??.hidden;
    Ok(position(stop, context).await?.without(&hidden).vector(vector))
}

/// The members of a variable that has just been described. The flag says whether a container has more than `page`.
pub async fn members(
    stop: &Stop,
    context: FrameContext,
    parent: &Variable,
    page: Range<usize>,
    radix: Radix,
) -> Result<(Vec<Variable>, bool)> {
    let debugger = &stop.debugger;
    let Some(expression) = parent.expression.as_ref().filter(|_| !parent.is_container) else {
        return debugger.members(context, parent, page, debugger.preferred(radix)).await;
    };
    if coordinates(stop, context, expression).await?.is_some() {
        let axis = |axis: &str| Variable {
            shape: Shape::Scalar,
            ..Variable::new(axis.into(), Type::named("unsigned int"), None, expression.member(axis))
        };
        return Ok((AXES.map(axis).into(), false));
    }
    let object = if parent.shape == Shape::Pointer { expression.pointee() } else { expression.clone() };
    let parent = match debugger.most_derived(context, &object).await {
        Some(derived) => &describe(stop, context, &derived).await?,
        None => parent,
    };
    let (mut members, has_more) = debugger.members(context, parent, page, Radix::Natural).await?;
    for member in &mut members {
        // The debugger may have failed only to follow a pointer to it, and its shape depends on its value.
        if let (Shape::Scalar, None, Some(own)) = (member.shape, &member.value, &member.expression)
            && context.thread.wave().is_some()
            && let Ok(read) = Box::pin(describe(stop, context, own)).await
        {
            (member.shape, member.value) = (read.shape, read.value);
        }
        member.value.take_if(|_| member.expression.as_ref().is_some_and(|own| false_zeros::may_reach(debugger, own)));
    }
    Ok((members, has_more))
}
