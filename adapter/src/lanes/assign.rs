//! Sets a variable to what the user typed.

use super::binding::{bind, parse};
use super::reader;
use crate::Result;
use crate::model::expression::{Node, TypeName};
use crate::model::number::Scalar;
use crate::model::types::Packed;
use crate::model::{Expr, FrameContext, Language, TypeKind, Variable};
use crate::stop::Stop;

pub async fn assign(stop: &Stop, context: FrameContext, variable: &Variable, typed: &str) -> Result<()> {
    let lowered = async |expression: &Expr| bind(stop, context, expression).await??.in_lane(stop, context).await;
    let (mut to, mut value) = (None, parse(stop, context, typed).await);
    if let Some(expression) = &variable.expression {
        let own = to.insert(lowered(expression).await?);
        match stop.definition(context, own).await.as_ref().map(|definition| &definition.referent().kind) {
            Some(&TypeKind::Packed(Packed { format, member })) if format.count == 1 => {
                let number = reader::value(stop, context, &value.cast(TypeName::of_scalar(Scalar::F64))).await??;
                let number = number.number().ok_or_else(|| error!("`{typed}` is not a number"))?;
                (to, value) = (own.member(member), Expr::integer(format.scalar.nearest(number.float())));
            }
            // The cast makes a number of a small float.
            Some(&TypeKind::Number(scalar)) if context.language == Language::C && scalar.size() >= 4 => {
                value = value.cast(TypeName::of_scalar(scalar));
            }
            Some(&TypeKind::Characters(Some(length))) => value = padded(value, length),
            _ => {}
        }
    }
    let result =
        stop.debugger.assign(context, &Variable { expression: to, ..variable.clone() }, lowered(&value).await?).await;
    stop.forget_values();
    result
}

/// Fortran fills a string up with blanks, and gdb does not.
fn padded(value: Expr, length: usize) -> Expr {
    let Node::Literal(literal) = &value.node else { return value };
    let Some(quote) = literal.chars().next().filter(|first| "'\"".contains(*first)) else { return value };
    let text = literal[1..literal.len() - 1].replace(&format!("{quote}{quote}"), &quote.to_string());
    Expr::parse(&format!("'{}'", format!("{text:length$.length$}").replace('\'', "''")), Language::Fortran)
}
