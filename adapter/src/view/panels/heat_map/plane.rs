//! A slice of a buffer as rows and columns, and which elements an area of it holds.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// An axis that is no longer, such as a vector's components or a colour's, makes no picture.
const SHORT_AXIS: usize = 4;
/// Reading through so many elements costs less than another request.
const GAP: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub row: usize,
    pub column: usize,
    pub rows: usize,
    pub columns: usize,
}

/// Runs of elements of one length, at even distances. None goes past `end`.
#[derive(Clone, Copy)]
pub struct Runs {
    start: usize,
    length: usize,
    stride: usize,
    count: usize,
    end: usize,
}

impl Runs {
    pub fn one(run: Range<usize>) -> Self {
        Self { start: run.start, length: run.len(), stride: 0, count: 1, end: run.end }
    }

    pub fn length(self) -> usize {
        self.length * self.count
    }

    pub fn iter(self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.count).map(move |run| self.start + run * self.stride);
        starts.map(move |start| start..self.end.min(start + self.length)).filter(|run| !run.is_empty())
    }
}

/// Its cells are the elements `base + row * row_stride + column * column_stride`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plane {
    pub base: usize,
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
    /// Absent if all elements are laid out in rows, of which the last may be short.
    #[serde(skip_serializing_if = "Option::is_none")]
    axes: Option<[usize; 2]>,
    #[serde(skip)]
    count: usize,
}

impl Plane {
    /// The slice through the element `at`. Axes that the shape does not have are ignored.
    pub fn new(shape: &[usize], axes: Option<[usize; 2]>, columns: Option<usize>, at: usize) -> Self {
        let count = shape.iter().product();
        let axes = axes.filter(|&[down, across]| down < across && across < shape.len()).or_else(|| usual_axes(shape));
        let (Some([down, across]), None) = (axes, columns) else {
            let columns = columns.unwrap_or_else(|| usual_width(shape, count)).clamp(1, count);
            let rows = count.div_ceil(columns);
            return Self { base: 0, rows, columns, row_stride: columns, column_stride: 1, axes: None, count };
        };
        let [row_stride, column_stride] = [down, across].map(|axis| shape[axis + 1..].iter().product());
        let first = Self { base: 0, rows: shape[down], columns: shape[across], row_stride, column_stride, axes, count };
        let (row, column) = first.spot(at);
        Self { base: at - first.index(row, column), ..first }
    }

    pub fn index(&self, row: usize, column: usize) -> usize {
        self.base + row * self.row_stride + column * self.column_stride
    }

    /// An element's row and column in its own slice.
    fn spot(&self, index: usize) -> (usize, usize) {
        (index / self.row_stride % self.rows, index / self.column_stride % self.columns)
    }

    /// Its row and column in the area, if it is there.
    pub fn spot_in(&self, area: Area, index: usize) -> Option<(usize, usize)> {
        let (row, column) = Some(self.spot(index)).filter(|&(row, column)| self.index(row, column) == index)?;
        let spot = (row.checked_sub(area.row)?, column.checked_sub(area.column)?);
        (spot.0 < area.rows && spot.1 < area.columns).then_some(spot)
    }

    pub fn whole(&self) -> Area {
        Area { row: 0, column: 0, rows: self.rows, columns: self.columns }
    }

    /// The nearest area that lies inside.
    pub fn fit(&self, area: Area) -> Area {
        let (rows, columns) = (area.rows.clamp(1, self.rows), area.columns.clamp(1, self.columns));
        Area { row: area.row.min(self.rows - rows), column: area.column.min(self.columns - columns), rows, columns }
    }

    /// At most `cells` cells around an element, in as square an area as there is.
    pub fn around(&self, index: usize, cells: usize) -> Area {
        let columns = self.columns.min(cells.isqrt().max(cells / self.rows));
        let ((row, column), rows) = (self.spot(index), cells / columns);
        self.fit(Area { row: row.saturating_sub(rows / 2), column: column.saturating_sub(columns / 2), rows, columns })
    }

    /// What must be read for an area.
    pub fn runs(&self, area: Area) -> Runs {
        let (start, width) = (self.index(area.row, area.column), (area.columns - 1) * self.column_stride + 1);
        let rows = Runs { start, length: width, stride: self.row_stride, count: area.rows, end: self.count };
        let end = self.count.min(start + (area.rows - 1) * self.row_stride + width);
        if self.row_stride - width <= GAP { Runs::one(start.min(end)..end) } else { rows }
    }

    /// The area's cells that are among these elements: each row, and its columns. Both count from the area's corner.
    pub fn cells(self, area: Area, elements: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let corner = self.index(area.row, area.column);
        let starts = (elements.start.saturating_sub(corner) / self.row_stride..area.rows)
            .map(move |row| (row, corner + row * self.row_stride))
            .take_while(move |(_, start)| *start < elements.end);
        let columns_before = move |index: usize, start: usize| {
            index.saturating_sub(start).div_ceil(self.column_stride).min(area.columns)
        };
        starts
            .map(move |(row, start)| (row, columns_before(elements.start, start)..columns_before(elements.end, start)))
            .filter(|(_, columns)| !columns.is_empty())
    }
}

fn usual_axes(shape: &[usize]) -> Option<[usize; 2]> {
    let mut long = (0..shape.len()).rev().filter(|&axis| shape[axis] > SHORT_AXIS || shape.len() == 2);
    let across = long.next()?;
    Some([long.next()?, across])
}

/// A list is folded into a square, at a multiple of a warp.
fn usual_width(shape: &[usize], count: usize) -> usize {
    match shape {
        [_, .., last] if *last > 1 => *last,
        _ if count <= 256 => 16,
        _ => count.isqrt().next_power_of_two().max(32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_last_two_long_axes_are_shown() {
        let sides = |shape: &[usize]| Some(Plane::new(shape, None, None, 0)).map(|own| (own.rows, own.columns));
        assert_eq!(sides(&[4, 96, 160]), Some((96, 160)));
        assert_eq!(sides(&[480, 640, 3]), Some((480, 640)));
        assert_eq!(sides(&[2, 3, 8]), Some((6, 8)));
        assert_eq!(sides(&[1 << 24]), Some((4096, 4096)));
        assert_eq!(sides(&[]), Some((1, 1)));
    }

    proptest! {
        #[test]
        fn an_areas_runs_hold_each_of_its_cells_once(
            shape in prop::collection::vec(1..40usize, 1..4),
            axes in prop::option::of([0..3usize, 0..3usize]),
            columns in prop::option::of(0..50usize),
            [at, row, column, rows, wide, chunk] in [0..64_000usize, 0..40, 0..40, 0..40, 0..40, 1..700],
        ) {
            let count: usize = shape.iter().product();
            let plane = Plane::new(&shape, axes, columns, at % count);
            prop_assert!(plane.spot_in(plane.whole(), at % count).is_some());
            let area = plane.fit(Area { row, column, rows, columns: wide });
            let chunks = |run: Range<usize>| run.clone().step_by(chunk).map(move |start| start..run.end.min(start + chunk));
            let cells = plane.runs(area).iter().flat_map(chunks).flat_map(|chunk| plane.cells(area, chunk));
            let found: Vec<_> = cells.flat_map(|(row, columns)| columns.map(move |column| (row, column))).collect();
            let start = plane.index(area.row, area.column);
            let end = count.min(plane.index(area.row + area.rows - 1, area.column + area.columns - 1) + 1);
            prop_assert_eq!(found, (start..end).filter_map(|index| plane.spot_in(area, index)).collect::<Vec<_>>());
        }
    }
}
