//! A whole buffer as a picture, and the values around one of its elements.
//!
//! One pass makes a survey of the buffer, which is kept. After that only the area that is asked for is read.
//! `vscode-extension/src/memoryProtocol.ts` has the same shapes.

mod batch;
mod dots;
mod page;
mod plane;
mod source;
mod study;
mod survey;

pub use study::Cache;

use super::shared_variables::{self, Choice};
use crate::buffer::Progress;
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::{Error, Result};
use dots::Dots;
use page::Page;
use plane::{Area, Plane};
use serde::{Deserialize, Serialize};
use source::{Chosen, Found};
use std::rc::Rc;
use study::Ends;
use survey::Marked;

/// More than the largest table has in sight.
const PAGE_CELLS: usize = 8192;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    #[serde(flatten)]
    chosen: Chosen,
    /// Lays all elements out in rows of this width.
    columns: Option<usize>,
    /// The axes that run down and across.
    axes: Option<[usize; 2]>,
    /// The element that the slice goes through, and that the page is around.
    at: usize,
    zoom: Option<Area>,
}

#[derive(Serialize)]
pub struct Panel {
    /// Who sees it: a workgroup, or one lane in one frame.
    title: String,
    choices: Vec<Listed>,
    /// Absent if there is nothing to show, and `problem` says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<Map>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<String>,
    detail: String,
    is_shown: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Map {
    /// What to write before an element's subscripts.
    name: String,
    address: String,
    r#type: String,
    /// The bytes from one element to the next. A tensor with strides has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pitch: Option<usize>,
    shape: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lower_bounds: Option<Vec<i64>>,
    count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<Ends>,
    marked: Marked,
    plane: Plane,
    dots: Dots,
    page: Page,
}

#[derive(Serialize)]
struct Comparison {
    file: String,
    rtol: f64,
    atol: f64,
}

/// Answers the requests at one stop.
pub struct Reader<'a> {
    pub stop: &'a Rc<Stop>,
    pub sources: &'a Sources,
    pub cache: &'a Cache,
    pub progress: Progress<'a>,
}

impl Reader<'_> {
    pub async fn panel(&self, call: FrameRef, wanted: &Wanted) -> Result<Panel> {
        let mut choices = shared_variables::choices(self.stop, call).await?;
        choices.retain(Choice::has_elements);
        let chosen = wanted.chosen.or_first_of(&choices);
        let read = async {
            let mut found = Box::pin(chosen.find(self.stop, call, self.sources)).await?;
            if wanted.chosen.is_empty() && choices.iter().all(|choice| choice.variable.is_none()) {
                found.remark = Some(source::no_arrays(self.stop, ", so this is the raw segment"));
            }
            Ok((found.title.clone(), Box::pin(self.map(found, wanted)).await?))
        };
        let (title, map, problem) = match read.await {
            Ok((title, map)) => (title, Some(map), None),
            Err(gone @ (Error::Gone(_) | Error::Cancelled)) => return Err(gone),
            Err(problem) => (String::new(), None, Some(problem.to_string())),
        };
        let listed = |choice: Choice| Listed {
            is_shown: chosen.is(&choice),
            variable: choice.variable.map(|variable| variable.address.to_string()),
            source: choice.source,
            detail: choice.detail,
        };
        Ok(Panel { title, choices: choices.into_iter().map(listed).collect(), map, problem })
    }

    async fn map(&self, Found { name, subject, remark, .. }: Found, wanted: &Wanted) -> Result<Map> {
        let (buffer, count) = (&subject.buffer, subject.buffer.count());
        let at = wanted.at.min(count - 1);
        let plane = Plane::new(buffer.shape(), wanted.axes, wanted.columns, at);
        let area = wanted.zoom.map_or(plane.whole(), |zoom| plane.fit(zoom));
        let (study, dots) = self.cache.picture(self.stop, &subject, plane, area, self.progress).await?;
        Ok(Map {
            name,
            address: buffer.address.to_string(),
            r#type: buffer.dtype.to_string(),
            pitch: buffer.pitch(),
            shape: buffer.shape().to_vec(),
            lower_bounds: buffer.lower_bounds().map(<[i64]>::to_vec),
            count,
            remark,
            comparison: subject.comparison.as_ref().map(|(reference, tolerance)| Comparison {
                file: reference.to_string(),
                rtol: tolerance.relative,
                atol: tolerance.absolute,
            }),
            scale: study.ends.clone(),
            marked: study.survey.marked.clone(),
            plane,
            dots,
            page: page::read(self.stop, &subject, study.survey.clone(), plane, plane.around(at, PAGE_CELLS)).await?,
        })
    }
}
