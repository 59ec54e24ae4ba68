//! Some debuggers give zeros for memory that they cannot place. So each zero that comes through a pointer is examined.

use super::reader;
use crate::debugger::dialect::Misread;
use crate::debugger::{Debugger, Format};
use crate::model::expression::Node;
use crate::model::{Expr, FrameContext, Lack, Reading, Value, ValueKind};

/// Whether such zeros can go into this expression's value.
pub fn may_reach(debugger: &Debugger, expression: &Expr) -> bool {
    debugger.gpu().is_ok_and(|gpu| {
        let is_exposed = |access: &Expr| gpu.may_give_false_zeros(access);
        is_exposed(expression) && !expression.is_parsed()
            || expression.accesses().iter().any(|access| is_exposed(&access.expression))
    })
}

/// What to show in place of `told`, an expression's value, if false zeros went into that.
///
/// An access that gives them is replaced, and the expression is read again. So one that is skipped, as in
/// `i < n && in[i]`, does no harm.
pub async fn correct(
    debugger: &Debugger,
    context: FrameContext,
    expression: &Expr,
    told: &Reading,
    format: Format,
) -> Option<Reading> {
    let gpu = debugger.gpu().ok()?;
    // A pointer that was read as null ends in an error.
    let with_links = told.as_ref().is_err_and(|why| why.kind == Lack::NoAccess);
    let parts = inner_reads(expression, with_links, |access| gpu.may_give_false_zeros(access));
    let values = debugger.evaluate(context, &parts, Format::default()).await.ok()?;
    for (part, value) in parts.iter().zip(values) {
        // An array is not read: it stands for its address.
        if value.is_ok_and(|value| value.truth() == Some(false))
            && let Some(Misread { truly, why_not, is_readable }) = gpu.misread(debugger, context, part).await
        {
            let mended = expression.rewrite(&mut |own| (own == part).then(|| truly.clone()));
            let reading = Box::pin(reader::evaluate(debugger, context, &[mended], format)).await.ok()?.pop()?;
            return Some(if is_readable { reading } else { reading.map_err(|_| why_not) });
        }
    }
    // A choice has no address of its own.
    let is_choice = expression.walk().any(|part| part.node == Node::Conditional);
    told.as_ref().ok().filter(|value| is_all_zero(value) && !is_choice)?;
    let Misread { truly, why_not, .. } = gpu.misread(debugger, context, expression).await?;
    Some(debugger.evaluate(context, &[truly], format).await.ok()?.pop()?.map_err(|_| why_not))
}

/// The values that an expression reads through pointers on its way, inner ones first. `with_links` adds the rows and
/// pointers that only lead to another.
fn inner_reads(expression: &Expr, with_links: bool, is_exposed: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    let accesses = expression.accesses().into_iter();
    let used = accesses.filter(|access| (with_links || !access.is_link) && is_exposed(&access.expression));
    let mut values: Vec<_> = used.map(|access| access.value).filter(|value| value != expression).collect();
    values.dedup();
    values
}

/// Whether it is what memory full of zeros would print as.
fn is_all_zero(value: &Value) -> bool {
    match &value.kind {
        ValueKind::Parts(parts, _) => parts.iter().all(|part| is_all_zero(&part.value)),
        ValueKind::Other => value.text.starts_with("'\\000'") || value.text.trim_matches(['"', '\\', '0']).is_empty(),
        _ => value.truth() == Some(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str, with_links: bool) -> Vec<String> {
        inner_reads(&Expr::c(text), with_links, |_| true).iter().map(Expr::to_string).collect()
    }

    #[test]
    fn only_the_values_that_are_used_are_read_again() {
        for whole in ["in[3]", "a[0]@8", "m[1][2]", "p[i].v.x", "(*p).x", "(*p)[2]", "q->next->n", "a * b"] {
            assert_eq!(parts(whole, false), [""; 0], "{whole}");
        }
        assert_eq!(parts("(long)&(a[1]) + (& b[c[2]].x - &*d) & e[3] &&f[4]", false), ["c[2]", "e[3]", "f[4]"]);
        assert_eq!(parts("m[1][2] + 1", true), ["m[1]", "m[1][2]"]);
        assert_eq!(parts("m[at[i]][2] + (*p).x * q[1].w", false), ["at[i]", "m[at[i]][2]", "(*p).x", "q[1].w"]);
    }
}
