//! The elements of an area, in words.

use super::batch::{Batch, Subject, element, mark};
use super::plane::{Area, Plane};
use super::survey::Survey;
use crate::Result;
use crate::buffer::Dtype;
use crate::model::number::{Scalar, show_float};
use crate::stop::Stop;
use crate::view::panels::brief;
use crate::view::raw_memory::UNREADABLE;
use serde::Serialize;
use std::sync::Arc;

#[derive(Serialize)]
pub struct Page {
    area: Area,
    /// Row by row.
    cells: Vec<Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    value: String,
    /// The value or its difference, to fit a table.
    brief: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    heat: Option<u8>,
    #[serde(skip_serializing_if = "is_zero")]
    marks: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<String>,
}

fn is_zero(marks: &u8) -> bool {
    *marks == 0
}

struct Writer {
    plane: Plane,
    dtype: Dtype,
    survey: Arc<Survey>,
    page: Page,
}

pub async fn read(stop: &Stop, subject: &Subject, survey: Arc<Survey>, plane: Plane, area: Area) -> Result<Page> {
    let writer = Writer { plane, dtype: subject.buffer.dtype, survey, page: Page { area, cells: Vec::new() } };
    Ok(subject.fold(stop, plane.runs(area), writer, Writer::take, &|_, _| ()).await?.page)
}

impl Writer {
    fn take(&mut self, batch: &Batch) {
        let area = self.page.area;
        for (row, columns) in self.plane.cells(area, batch.elements.clone()) {
            for column in columns {
                self.page.cells.push(self.cell(batch, self.plane.index(area.row + row, area.column + column)));
            }
        }
    }

    fn cell(&self, batch: &Batch, index: usize) -> Cell {
        let Some(bytes) = &batch.bytes else {
            let (value, brief) = (UNREADABLE.into(), "?".into());
            return Cell { value, brief, heat: None, marks: mark::UNREADABLE, expected: None, difference: None };
        };
        let at = index - batch.elements.start;
        let own = self.dtype.value(element(self.dtype, bytes, at));
        let (mut expected, mut difference) = (None, None);
        if let Some((their_type, theirs)) = &batch.expected {
            let other = their_type.value(element(*their_type, theirs, at));
            let signed = own.number().zip(other.number()).map(|(own, other)| own.minus(other));
            difference = signed.filter(|signed| signed.is_finite()).map(|signed| difference_text(self.dtype, signed));
            expected = Some(other.text);
        }
        let own_marks = batch.marked.binary_search_by_key(&index, |own| own.0).map_or(0, |at| batch.marked[at].1);
        let is_outlier = self.survey.marked.outlier.at.binary_search(&index).is_ok();
        Cell {
            brief: brief::shorten(difference.as_ref().unwrap_or(&own.text)),
            heat: self.survey.heat(batch.levels[at]),
            marks: own_marks | if is_outlier { mark::OUTLIER } else { 0 },
            value: own.text,
            expected,
            difference,
        }
    }
}

/// With no more digits than the buffer's own values have.
pub fn difference_text(dtype: Dtype, difference: f64) -> String {
    let (scalar, single) = (dtype.scalar(), difference as f32);
    let is_single = single.is_normal() && scalar.is_float() && scalar != Scalar::F64;
    if is_single { show_float(single) } else { show_float(difference) }
}
