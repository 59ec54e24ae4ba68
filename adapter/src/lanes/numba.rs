//! Numba's arrays, which a debugger sees as structs around a pointer.

use crate::Result;
use crate::debugger::Format;
use crate::model::expression::{BinaryOp, Node};
use crate::model::number::Scalar;
use crate::model::{Expr, FrameContext, Lack, NumberFormat, Shape, Unavailable, Value, Variable};
use crate::stop::Stop;
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

static ARRAY: LazyLock<Regex> = regex!(r"^(?:readonly )?array\((?:([uif])[a-z]+(\d+)|bool), (\d+)d,");

struct Layout {
    /// In C.
    element: &'static str,
    axes: usize,
}

/// `None` also for an array of halves, records or complex numbers, which the debugger has no type for.
fn layout(variable: &Variable) -> Option<Layout> {
    let found = ARRAY.captures(&variable.declared.name)?;
    let element = match found.get(1) {
        Some(kind) => match NumberFormat::parse(&format!("{}{}", kind.as_str(), &found[2]))?.scalar {
            Scalar::F16 => return None,
            scalar => scalar.c_name(),
        },
        None => "bool",
    };
    Some(Layout { element, axes: found[3].parse().ok()? })
}

/// Numba writes zeros over a function's arguments before it returns, in code that counts as its last line.
pub(super) async fn without_cleared(stop: &Stop, context: FrameContext, all: Rc<[Variable]>) -> Result<Rc<[Variable]>> {
    let arrays = all.iter().filter(|local| layout(local).is_some());
    let sizes: Vec<_> = arrays.filter_map(|array| array.expression.as_ref()?.member("itemsize")).collect();
    if sizes.is_empty() {
        return Ok(all);
    }
    let sizes = stop.debugger.evaluate(context, &sizes, Format::default()).await?;
    let is_zero = |size: &Value| size.truth() == Some(false);
    if !sizes.iter().all(|size| size.as_ref().is_ok_and(is_zero)) {
        return Ok(all);
    }
    let why = Unavailable::new(Lack::Untrusted, "Numba clears it as the function ends; break on this line to see it");
    let checked = |local: &Variable| match &local.value {
        Some(reading) if !reading.as_ref().is_ok_and(is_zero) => local.clone(),
        _ => Variable { value: Some(Err(why.clone())), shape: Shape::Scalar, expression: None, ..local.clone() },
    };
    Ok(all.iter().map(checked).collect())
}

/// Makes `a[i, j]` and `a[i][j]` read the element that they do in Python.
pub(super) fn with_elements(expression: &Expr, locals: &[Variable]) -> Result<Expr, Unavailable> {
    let (array, indices) = indices_of(expression);
    let local = array.name().and_then(|name| locals.iter().find(|local| local.name == name));
    let all =
        |parts: Vec<&Expr>| parts.into_iter().map(|part| with_elements(part, locals)).collect::<Result<Vec<_>, _>>();
    match local.and_then(layout).filter(|_| !indices.is_empty()) {
        None => Ok(Expr::new(expression.node.clone(), all(expression.operands.iter().collect())?)),
        Some(Layout { axes, .. }) if axes != indices.len() => {
            let why = format!("`{array}` takes an index for each of its axes, and has {axes}");
            Err(Unavailable::new(Lack::Invalid, why))
        }
        Some(_) if indices.iter().any(|index| index.has_effects()) => {
            Err(Unavailable::new(Lack::Invalid, format!("An index of `{array}` cannot assign or call")))
        }
        Some(layout) => Ok(Expr::new(Node::Group, [element(array, layout.element, &all(indices)?)])),
    }
}

/// What is indexed, and by what.
fn indices_of(expression: &Expr) -> (&Expr, Vec<&Expr>) {
    fn tuple(index: &Expr) -> Vec<&Expr> {
        match index.ungrouped().parts() {
            (Node::Binary(BinaryOp::Comma), [first, last]) => [tuple(first), vec![last]].concat(),
            _ => vec![index],
        }
    }
    let (Node::Index, [array, index]) = expression.parts() else { return (expression, Vec::new()) };
    let (array, outer) = indices_of(array);
    (array, [outer, tuple(index)].concat())
}

/// A negative index counts from the end, and strides are in bytes. Numba gives its pointer no address space.
fn element(array: &Expr, element: &str, indices: &[Expr]) -> Expr {
    let offset = |axis| format!("(i{axis} < 0 ? i{axis} + a.shape[{axis}] : i{axis} + 0L) * a.strides[{axis}]");
    let offsets: Vec<_> = (0..indices.len()).map(offset).collect();
    Expr::c(&format!("*(@generic {element} *)((long)a.data + {})", offsets.join(" + "))).rewrite(&mut |part| {
        let Node::Name(name) = &part.node else { return None };
        let index = name.strip_prefix('i').and_then(|axis| indices.get(axis.parse::<usize>().ok()?));
        Some(index.map_or_else(|| array.clone(), |index| Expr::new(Node::Group, [index.clone()])))
    })
}
