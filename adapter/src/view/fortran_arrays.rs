//! The elements of a Fortran array of any rank, with its own bounds, in the order in which they lie in memory.

use super::aggregates::element_like;
use super::values::{Origin, variable_rows};
use super::{Node, Row, Viewer};
use crate::Result;
use crate::lanes;
use crate::model::Expr;
use crate::model::types::Bounds;
use async_trait::async_trait;
use std::ops::Range;

pub struct FortranElements {
    origin: Origin,
    array: Expr,
    /// The lower bound and the length of each dimension.
    dimensions: Vec<(i64, usize)>,
    length: usize,
}

impl FortranElements {
    /// `None` unless all bounds are known.
    pub fn new(origin: Origin, array: Expr, bounds: &[Bounds]) -> Option<Self> {
        let dimensions: Vec<_> = bounds.iter().map(|own| Some((own.lower, own.length()?))).collect::<Option<_>>()?;
        let length = dimensions.iter().try_fold(1usize, |all, (_, length)| all.checked_mul(*length))?;
        Some(Self { origin, array, dimensions, length })
    }

    fn indices(&self, mut position: usize) -> Vec<i128> {
        let index = |&(lower, length): &(i64, usize)| {
            let offset = position % length;
            position /= length;
            i128::from(lower) + offset as i128
        };
        self.dimensions.iter().map(index).collect()
    }

    fn element(&self, position: usize) -> Expr {
        self.array.subscript(self.indices(position).into_iter().map(Expr::integer))
    }
}

#[async_trait(?Send)]
impl Node for FortranElements {
    fn length(&self) -> Option<usize> {
        Some(self.length)
    }

    fn label(&self, position: usize) -> String {
        self.indices(position).iter().map(i128::to_string).collect::<Vec<_>>().join(",")
    }

    fn position(&self, name: &str) -> Option<usize> {
        let indices: Vec<_> = name.trim_matches(['(', ')']).split(',').collect();
        indices.iter().zip(&self.dimensions).rev().try_fold(0usize, |position, (index, &(lower, length))| {
            let offset = usize::try_from(index.parse::<i64>().ok()?.checked_sub(lower)?).ok()?;
            position.checked_mul(length)?.checked_add(offset)
        })
    }

    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        if page.is_empty() {
            return Ok(Vec::new());
        }
        let origin = self.origin.seen_in(viewer);
        let first = lanes::describe(viewer.stop, origin.context, &self.element(page.start)).await?;
        let element = |position| element_like(&first, format!("({})", self.label(position)), self.element(position));
        variable_rows(viewer.stop, origin, page.map(element).collect()).await
    }
}
