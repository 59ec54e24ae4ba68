//! The parts of arrays, structs and containers.

use super::probe::{Probe, Source};
use super::values::{Origin, rows, variable_rows};
use super::{Node, Row, Viewer, children};
use crate::Result;
use crate::model::expression::operand;
use crate::model::{Shape, Variable, type_name};
use crate::stop::Stop;
use async_trait::async_trait;
use std::ops::Range;
use std::rc::Rc;

/// A container's size is unknown until it has been walked, so it is shown this many items at a time.
const CONTAINER_PAGE: usize = 200;

/// An array, or what a pointer points to. gdb is never asked for the children: it would make them all.
pub struct Elements {
    pub origin: Origin,
    pub array: String,
    pub length: usize,
}

#[async_trait(?Send)]
impl Node for Elements {
    fn length(&self) -> Option<usize> {
        Some(self.length)
    }

    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        let (origin, array) = (self.origin.seen_in(viewer), operand(&self.array));
        // An element that cannot be read still has a type.
        let first = viewer.stop.debugger.describe(Some(origin.context), &format!("{array}[{}]", page.start)).await?;
        let shape = if first.shape == Shape::Scalar && type_name::plain(&first.type_name).ends_with('*') {
            Shape::Pointer
        } else {
            first.shape
        };
        let element = |index| Variable {
            name: format!("[{index}]"),
            expression: Some(format!("{array}[{index}]")),
            shape,
            value: None,
            object: None,
            ..first.clone()
        };
        let elements: Vec<_> = page.clone().map(element).collect();
        let probe = |(index, element)| match shape {
            Shape::Scalar => {
                Probe { source: Source::Element { array: array.clone(), index }, ..Probe::of(element, origin.radix) }
            }
            _ => Probe::of(element, origin.radix),
        };
        let probes = page.zip(&elements).map(probe).collect();
        rows(viewer.stop, origin, elements, probes).await
    }
}

/// A `std::vector` as the array that it is. Its pretty-printer can reach an item only through all that come before.
pub async fn vector_elements(stop: &Stop, origin: Origin, variable: &Variable) -> Option<Elements> {
    let name = type_name::innermost(&variable.type_name);
    let is_vector = !matches!(variable.shape, Shape::Array(_))
        && name.starts_with("std::vector<")
        && name.ends_with('>')
        && !name.starts_with("std::vector<bool");
    let inside = format!("{}._M_impl", operand(variable.expression.as_deref().filter(|_| is_vector)?));
    let length =
        stop.debugger.read_number(origin.context, &format!("{inside}._M_finish - {inside}._M_start")).await.ok()?;
    Some(Elements { origin, array: format!("{inside}._M_start"), length: usize::try_from(length).ok()? })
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
        let (origin, debugger) = (self.origin.seen_in(viewer), &viewer.stop.debugger);
        // A new object has present values, and belongs to this lane.
        let parent = match &self.parent.expression {
            Some(expression) => debugger.describe(Some(origin.context), expression).await?,
            None => self.parent.clone(),
        };
        if let (Shape::Array(length), Some(array)) = (parent.shape, parent.expression.clone()) {
            return children(&(Rc::new(Elements { origin, array, length }) as Rc<dyn Node>), viewer, None).await;
        }
        if let Some(elements) = vector_elements(viewer.stop, origin, &parent).await {
            return children(&(Rc::new(elements) as Rc<dyn Node>), viewer, None).await;
        }
        let next = self.first + CONTAINER_PAGE;
        let (members, has_more) = debugger.members(origin.context, &parent, self.first..next).await?;
        let mut rows = variable_rows(viewer.stop, origin, members).await?;
        if has_more {
            rows.push(Row::new("[more]", "").expanding_to(Self {
                origin,
                parent: Variable { expression: None, ..parent },
                first: next,
            }));
        }
        Ok(rows)
    }
}
