//! The parts of arrays, structs and containers.

use super::fortran_arrays::FortranElements;
use super::values::{Origin, rows, variable_rows};
use super::{Node, Row, Viewer, children};
use crate::Result;
use crate::lanes::{self, Source, ValueRequest};
use crate::model::expression::BinaryOp;
use crate::model::{Expr, Shape, TypeKind, Variable};
use crate::stop::Stop;
use async_trait::async_trait;
use std::ops::Range;
use std::rc::Rc;

/// A container's size is unknown until it has been walked, so it is shown this many items at a time.
const CONTAINER_PAGE: usize = 200;

/// The elements of an array whose bounds are known.
pub fn elements(origin: Origin, variable: &Variable) -> Option<Rc<dyn Node>> {
    let array = variable.expression.clone()?;
    match (variable.shape, &variable.declared.kind) {
        (Shape::Array(length), _) => Some(Rc::new(Elements { origin, array: array.into(), length })),
        (_, TypeKind::FortranArray(_, bounds)) => Some(Rc::new(FortranElements::new(origin, array, bounds)?)),
        _ => None,
    }
}

/// A row like `first`'s for another element of the same array.
pub fn element_like(first: &Variable, name: String, expression: Expr) -> Variable {
    // An element that cannot be read still has a type.
    let is_pointer = first.shape == Shape::Scalar && first.declared.pointee().is_some();
    let shape = if is_pointer { Shape::Pointer } else { first.shape };
    Variable { name, expression: Some(expression), shape, value: None, object: None, ..first.clone() }
}

/// An array, or what a pointer points to. gdb is never asked for the children: it would make them all.
pub struct Elements {
    origin: Origin,
    array: Rc<Expr>,
    length: usize,
}

#[async_trait(?Send)]
impl Node for Elements {
    fn length(&self) -> Option<usize> {
        Some(self.length)
    }

    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        let (stop, origin) = (viewer.stop, self.origin.seen_in(viewer));
        let first = lanes::describe(stop, origin.context, &self.array.index(page.start)).await?;
        let element = |index| {
            let element = element_like(&first, format!("[{index}]"), self.array.index(index));
            let mut request = ValueRequest::of(stop, &element, origin.radix);
            if element.shape == Shape::Scalar {
                request.source = Source::Element { array: self.array.clone(), index };
            }
            (element, request)
        };
        let (elements, requests) = page.map(element).unzip();
        rows(stop, origin, elements, requests).await
    }
}

/// A `std::vector` as the array that it is. Its pretty-printer can reach an item only through all that come before.
pub async fn vector_elements(stop: &Stop, origin: Origin, variable: &Variable) -> Option<Elements> {
    let name = variable.declared.referent().bare_name();
    let is_vector = name.starts_with("std::vector<") && name.ends_with('>') && !name.starts_with("std::vector<bool");
    let inside = variable.expression.as_ref().filter(|_| is_vector)?.member("_M_impl")?;
    let start = inside.member("_M_start")?;
    let length = inside.member("_M_finish")?.binary(BinaryOp::Subtract, start.clone());
    let length = lanes::value(stop, origin.context, &length).await.ok()?.ok()?.unsigned()?;
    Some(Elements { origin, array: start.into(), length: usize::try_from(length).ok()? })
}

async fn fragment_elements(stop: &Stop, origin: Origin, variable: &Variable) -> Option<Rc<dyn Node>> {
    let fragment = variable.expression.as_ref().filter(|_| origin.context.thread.wave().is_some())?;
    lanes::definition(stop, origin.context, fragment).await.filter(|own| own.is_fragment())?;
    elements(origin, &lanes::describe(stop, origin.context, &fragment.member("x")?).await.ok()?)
}

/// A struct's members, a container's items from `first` on, or what a pointer points to.
pub struct Members {
    pub origin: Origin,
    pub parent: Variable,
    pub first: usize,
}

#[async_trait(?Send)]
impl Node for Members {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let (stop, origin) = (viewer.stop, self.origin.seen_in(viewer));
        // A new object has present values, and belongs to this lane.
        let parent = match &self.parent.expression {
            Some(expression) => lanes::describe(stop, origin.context, expression).await?,
            None => self.parent.clone(),
        };
        if let Some(elements) = elements(origin, &parent) {
            return children(&elements, viewer, None).await;
        }
        if let TypeKind::FortranArray(..) = parent.declared.kind {
            return Ok(Vec::new());
        }
        if let Some(elements) = vector_elements(stop, origin, &parent).await {
            return children(&(Rc::new(elements) as Rc<dyn Node>), viewer, None).await;
        }
        if let Some(elements) = fragment_elements(stop, origin, &parent).await {
            return children(&elements, viewer, None).await;
        }
        let next = self.first + CONTAINER_PAGE;
        let (members, has_more) = lanes::members(stop, origin.context, &parent, self.first..next, origin.radix).await?;
        let mut rows = variable_rows(stop, origin, members).await?;
        if has_more {
            let rest = Self { origin, parent: Variable { expression: None, ..parent }, first: next };
            rows.push(Row::new("[more]", "").expanding_to(rest));
        }
        Ok(rows)
    }
}
