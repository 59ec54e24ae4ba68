//! Long arrays, for editors that page and for those that do not.

use super::{Node, Row, Viewer};
use crate::Result;
use async_trait::async_trait;
use std::ops::Range;
use std::rc::Rc;

/// Longer runs of elements are shown as ranges.
const MAX_ROWS: usize = 1000;
const RANGES: usize = 100;

/// The rows in `page`, or all of them. Too many for one answer come as ranges that expand.
pub async fn children(node: &Rc<dyn Node>, viewer: Viewer<'_>, page: Option<Range<usize>>) -> Result<Vec<Row>> {
    let Some(length) = node.length() else {
        let rows = node.rows(viewer, 0..0).await?.into_iter();
        let page = page.unwrap_or(0..usize::MAX);
        return Ok(rows.take(page.end).skip(page.start).collect());
    };
    let page = page.map_or(0..length, |page| page.start.min(length)..page.end.min(length));
    if page.len() <= MAX_ROWS {
        return node.rows(viewer, page).await;
    }
    let step = std::iter::successors(Some(RANGES), |step| step.checked_mul(RANGES))
        .find(|step| page.len().div_ceil(*step) <= RANGES);
    let step = step.unwrap_or(page.len());
    let range = |start: usize| {
        let page = start..page.end.min(start.saturating_add(step));
        Row::new(format!("[{}..{}]", node.label(page.start), node.label(page.end - 1)), "")
            .expanding_to(Slice { whole: node.clone(), page })
    };
    Ok(page.clone().step_by(step).map(range).collect())
}

/// The row with this name, without reading a whole array for it.
pub async fn find(node: &Rc<dyn Node>, viewer: Viewer<'_>, name: &str) -> Result<Row> {
    let index = node.position(name).filter(|_| node.length().is_some());
    let rows = children(node, viewer, index.map(|index| index..index.saturating_add(1))).await?;
    rows.into_iter().find(|row| row.name == name).ok_or_else(|| error!("There is no `{name}` here"))
}

struct Slice {
    whole: Rc<dyn Node>,
    page: Range<usize>,
}

#[async_trait(?Send)]
impl Node for Slice {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        children(&self.whole, viewer, Some(self.page.clone())).await
    }
}
