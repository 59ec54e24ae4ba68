//! What is known of the buffer on show, so that a zoom or a scroll does not read all of it again.

use super::batch::{Batch, Subject};
use super::dots::{Dots, Reducer};
use super::page::difference_text;
use super::plane::{Area, Plane, Runs};
use super::survey::{Survey, Surveyor};
use crate::Result;
use crate::buffer::{Gaps, Progress};
use crate::stop::Stop;
use crate::view::panels::brief;
use futures_util::TryStreamExt;
use serde::Serialize;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::sync::Arc;

const PICTURES_KEPT: usize = 16;

#[derive(Default)]
pub struct Cache(RefCell<Option<Rc<Study>>>);

pub(super) struct Study {
    stop: Weak<Stop>,
    edition: u32,
    subject: Subject,
    pub survey: Arc<Survey>,
    pub ends: Option<Ends>,
    /// The one that was used last comes first.
    pictures: RefCell<VecDeque<(Plane, Dots)>>,
}

/// Of the colour scale.
#[derive(Clone, Serialize)]
pub(super) struct Ends {
    least: End,
    greatest: End,
}

#[derive(Clone, Serialize)]
struct End {
    text: String,
    index: usize,
}

impl Cache {
    pub(super) async fn picture(
        &self,
        stop: &Rc<Stop>,
        subject: &Subject,
        plane: Plane,
        area: Area,
        progress: Progress<'_>,
    ) -> Result<(Rc<Study>, Dots)> {
        let known = self.0.borrow().clone().filter(|study| study.is_of(stop, subject));
        let (study, dots) = match known {
            Some(study) => {
                let dots = study.dots(stop, plane, area, progress).await?;
                (study, dots)
            }
            None => Study::make(stop, subject, Reducer::new(plane, area), progress).await?,
        };
        study.keep(plane, &dots);
        self.0.replace(Some(study.clone()));
        Ok((study, dots))
    }
}

impl Study {
    /// The same pass draws the first picture.
    async fn make(
        stop: &Rc<Stop>,
        subject: &Subject,
        first: Reducer,
        progress: Progress<'_>,
    ) -> Result<(Rc<Self>, Dots)> {
        let (edition, count) = (stop.edition(), subject.buffer.count());
        let take = |(surveyor, reducer): &mut (Surveyor, Reducer), batch: &Batch| {
            surveyor.take(batch);
            reducer.take(batch);
        };
        let all = Runs::one(0..count);
        let (surveyor, first) = subject.fold(stop, all, (Surveyor::new(count), first), take, progress).await?;
        let survey = surveyor.finish(subject.comparison.is_none());
        subject.buffer.check_readable(stop, &Gaps { count: survey.marked.unreadable.count, ..Gaps::default() })?;
        let ends = match survey.scale {
            Some((scale, [least, greatest])) => Some(Ends {
                least: end(stop, subject, least, scale.least).await?,
                greatest: end(stop, subject, greatest, scale.greatest).await?,
            }),
            None => None,
        };
        let (dots, stop, subject) = (first.finish(&survey), Rc::downgrade(stop), subject.clone());
        Ok((Rc::new(Self { stop, edition, subject, survey: survey.into(), ends, pictures: RefCell::default() }), dots))
    }

    fn is_of(&self, stop: &Rc<Stop>, subject: &Subject) -> bool {
        self.stop.as_ptr() == Rc::as_ptr(stop) && self.edition == stop.edition() && self.subject == *subject
    }

    async fn dots(&self, stop: &Stop, plane: Plane, area: Area, progress: Progress<'_>) -> Result<Dots> {
        if let Some((_, dots)) = self.pictures.borrow().iter().find(|(own, dots)| (*own, dots.area) == (plane, area)) {
            return Ok(dots.clone());
        }
        let reducer = self.subject.fold(stop, plane.runs(area), Reducer::new(plane, area), Reducer::take, progress);
        Ok(reducer.await?.finish(&self.survey))
    }

    fn keep(&self, plane: Plane, dots: &Dots) {
        let mut pictures = self.pictures.borrow_mut();
        pictures.retain(|(own, kept)| (*own, kept.area) != (plane, dots.area));
        pictures.push_front((plane, dots.clone()));
        pictures.truncate(PICTURES_KEPT);
    }
}

/// A level is only a double, so the element is read again for its own text.
async fn end(stop: &Stop, Subject { buffer, comparison }: &Subject, index: usize, level: f64) -> Result<End> {
    let bytes = match comparison {
        Some(_) => None,
        None => buffer.read(stop, index..index + 1).try_next().await?.and_then(|chunk| chunk.bytes),
    };
    let text = bytes.map_or_else(|| difference_text(buffer.dtype, level), |bytes| buffer.dtype.value(&bytes).text);
    Ok(End { text: brief::shorten(&text), index })
}
