//! Some compilers describe a base class as a member, so that the debugger finds nothing that an object has inherited.

use crate::model::expression::Node;
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::{Expr, FrameContext, Language, TypeKind};
use crate::stop::Stop;
use futures_util::future::join_all;

/// No class has such a long line of ancestors.
const MAX_DEPTH: usize = 16;

/// The expression, with the way through those members spelled out.
pub async fn spelled_out(stop: &Stop, context: FrameContext, expression: &Expr) -> Expr {
    if context.language != Language::C || Coordinate::of(expression).is_some() {
        return expression.clone();
    }
    let operands = expression.operands.iter().map(|operand| Box::pin(spelled_out(stop, context, operand)));
    let own = Expr::new(expression.node.clone(), join_all(operands).await);
    let (whole, name) = match own.parts() {
        (Node::Member { name, is_indirect: true }, [pointer]) => (pointer.pointee(), name),
        (Node::Member { name, is_indirect: false }, [whole]) => (whole.clone(), name),
        (Node::Name(name), _) if may_be_member(stop, context, name).await => (Expr::c("*this"), name),
        _ => return own,
    };
    if stop.definition(context, &own).await.is_some() {
        return own;
    }
    inherited(stop, context, &whole, name, 0).await.unwrap_or_else(|| own.clone())
}

async fn may_be_member(stop: &Stop, context: FrameContext, name: &str) -> bool {
    let locals = stop.locals(context).await.unwrap_or_default();
    let has = |name: &str| locals.iter().any(|local| local.name == name);
    has("this") && !has(name) && Vector::named(name).is_none()
}

async fn inherited(stop: &Stop, context: FrameContext, whole: &Expr, name: &str, depth: usize) -> Option<Expr> {
    let definition = stop.definition(context, whole).await.filter(|_| depth < MAX_DEPTH)?;
    let TypeKind::Record(fields) = &definition.pointee().unwrap_or(definition.referent()).kind else { return None };
    for base in fields.iter().filter(|field| field.is_base) {
        let base = whole.member(&base.name)?;
        let member = base.member(name)?;
        if stop.definition(context, &member).await.is_some() {
            return Some(member);
        }
        if let found @ Some(_) = Box::pin(inherited(stop, context, &base, name, depth + 1)).await {
            return found;
        }
    }
    None
}
