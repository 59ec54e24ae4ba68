//! An area reduced to a picture. A dot has every mark of its cells, so that no reduction hides one.

use super::batch::{Batch, Span, mark};
use super::plane::{Area, Plane};
use super::survey::Survey;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use std::ops::Range;

const MOST_DOTS_A_SIDE: usize = 256;
const NO_HEAT: u8 = u8::MAX;

/// How many cells a dot stands for.
#[derive(Clone, Copy, Serialize)]
struct Step {
    rows: usize,
    columns: usize,
}

impl Step {
    fn dots_of(self, columns: &Range<usize>) -> Range<usize> {
        columns.start / self.columns..columns.end.div_ceil(self.columns)
    }
}

#[derive(Clone, Serialize)]
pub struct Dots {
    pub area: Area,
    step: Step,
    /// A byte for each dot, row by row, in base64.
    heats: String,
    marks: String,
}

pub struct Reducer {
    plane: Plane,
    area: Area,
    step: Step,
    across: usize,
    spans: Vec<Span>,
    marks: Vec<u8>,
}

impl Reducer {
    pub fn new(plane: Plane, area: Area) -> Self {
        // Powers of two, as the tiles of a kernel are.
        let [rows, columns] = [area.rows, area.columns].map(|side| side.div_ceil(MOST_DOTS_A_SIDE).next_power_of_two());
        let across = area.columns.div_ceil(columns);
        let count = area.rows.div_ceil(rows) * across;
        Self {
            plane,
            area,
            step: Step { rows, columns },
            across,
            spans: vec![Span::EMPTY; count],
            marks: vec![0; count],
        }
    }

    pub fn take(&mut self, batch: &Batch) {
        if batch.bytes.is_none() {
            return self.take_unreadable(&batch.elements);
        }
        let Self { plane, area, step, .. } = *self;
        for (row, columns) in plane.cells(area, batch.elements.clone()) {
            let position = |column| plane.index(area.row + row, area.column + column) - batch.elements.start;
            for along in step.dots_of(&columns) {
                let span = &mut self.spans[row / step.rows * self.across + along];
                let first = columns.start.max(along * step.columns);
                let last = columns.end.min((along + 1) * step.columns) - 1;
                *span = span.with(&batch.levels[position(first)..position(last) + 1], plane.column_stride);
            }
        }
        batch.marked.iter().for_each(|&(index, marks)| self.mark(index, marks));
    }

    /// There may be any number of them. In each row of dots, their first two rows reach all that the rest do.
    fn take_unreadable(&mut self, elements: &Range<usize>) {
        let Self { plane, area, step, .. } = *self;
        for (marks, row) in self.marks.chunks_mut(self.across).zip((0..area.rows).step_by(step.rows)) {
            let band = Area { row: area.row + row, rows: step.rows.min(area.rows - row), ..area };
            for (_, columns) in plane.cells(band, elements.clone()).take(2) {
                marks[step.dots_of(&columns)].iter_mut().for_each(|marks| *marks |= mark::UNREADABLE);
            }
        }
    }

    fn mark(&mut self, index: usize, marks: u8) {
        if let Some((row, column)) = self.plane.spot_in(self.area, index) {
            self.marks[row / self.step.rows * self.across + column / self.step.columns] |= marks;
        }
    }

    pub fn finish(mut self, survey: &Survey) -> Dots {
        survey.marked.outlier.at.iter().for_each(|&index| self.mark(index, mark::OUTLIER));
        // Not the mean, in which a tile that was never written looks like noise around zero.
        let heat = |&Span { least, greatest }: &Span| {
            survey.heat(if -least > greatest { least } else { greatest }).unwrap_or(NO_HEAT)
        };
        let heats = BASE64_STANDARD.encode(self.spans.iter().map(heat).collect::<Vec<_>>());
        Dots { area: self.area, step: self.step, heats, marks: BASE64_STANDARD.encode(self.marks) }
    }
}
