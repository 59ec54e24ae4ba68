//! A buffer's elements as the heat map judges them: by themselves, or against a reference.

use super::plane::Runs;
use crate::Result;
use crate::buffer::{Buffer, Chunk, Dtype, Progress, Reference, Tolerance};
use crate::os::files::unblock;
use crate::stop::Stop;
use futures_util::TryStreamExt;
use std::ops::Range;

/// The bits of a cell's or a dot's marks.
pub mod mark {
    pub const NON_FINITE: u8 = 1;
    pub const DIFFERS: u8 = 2;
    pub const OUTLIER: u8 = 4;
    pub const UNREADABLE: u8 = 8;
}

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub buffer: Buffer,
    /// The reference is aligned with the buffer.
    pub comparison: Option<(Reference, Tolerance)>,
}

#[derive(Default)]
pub struct Batch {
    pub elements: Range<usize>,
    /// `None` if they cannot be read, and then the rest is empty.
    pub bytes: Option<Vec<u8>>,
    /// What gives each its colour: its value, or its distance from the reference. NaN where that is not finite.
    pub levels: Vec<f64>,
    /// The reference's elements, in its own type.
    pub expected: Option<(Dtype, Vec<u8>)>,
    /// Indices in order, with their marks.
    pub marked: Vec<(usize, u8)>,
}

impl Subject {
    /// Gives the batches of these runs to `take`, on another thread.
    pub async fn fold<State: Send + 'static>(
        &self,
        stop: &Stop,
        runs: Runs,
        mut state: State,
        take: fn(&mut State, &Batch),
        progress: Progress<'_>,
    ) -> Result<State> {
        let (mut done, all) = (0, runs.length());
        for run in runs.iter() {
            let mut chunks = self.buffer.read(stop, run);
            while let Some(chunk) = chunks.try_next().await? {
                let (dtype, comparison) = (self.buffer.dtype, self.comparison.clone());
                done += chunk.elements.len();
                let work = move || {
                    take(&mut state, &Batch::judge(chunk, dtype, comparison)?);
                    Result::<_>::Ok(state)
                };
                state = unblock(work).await?;
                progress(done, all);
            }
        }
        Ok(state)
    }
}

impl Batch {
    fn judge(chunk: Chunk, dtype: Dtype, comparison: Option<(Reference, Tolerance)>) -> Result<Self> {
        let elements = chunk.elements;
        let Some(bytes) = chunk.bytes else { return Ok(Self { elements, ..Self::default() }) };
        let mut levels = dtype.floats(&bytes);
        let Some((reference, tolerance)) = comparison else {
            return Ok(Self { bytes: Some(bytes), ..Self::of_values(elements.start, levels) });
        };
        let (their_type, theirs) = (reference.dtype().unwrap_or(dtype), reference.read(elements.clone())?);
        let (is_long, mut marked) = (dtype.long_integer(element(dtype, &bytes, 0)).is_some(), Vec::new());
        for (at, (level, expected)) in levels.iter_mut().zip(their_type.floats(&theirs)).enumerate() {
            let value = *level;
            let exact = if is_long { long_difference([(dtype, &bytes), (their_type, &theirs)], at) } else { None };
            let distance = exact.unwrap_or(if value == expected { 0.0 } else { value - expected }).abs();
            let is_close = distance == 0.0 || tolerance.allows(dtype, distance, expected);
            let marks = if value.is_finite() { 0 } else { mark::NON_FINITE } | if is_close { 0 } else { mark::DIFFERS };
            if marks != 0 {
                marked.push((elements.start + at, marks));
            }
            *level = if distance.is_finite() { distance } else { f64::NAN };
        }
        Ok(Self { elements, bytes: Some(bytes), levels, expected: Some((their_type, theirs)), marked })
    }

    pub fn of_values(start: usize, mut levels: Vec<f64>) -> Self {
        let mut marked = Vec::new();
        for (at, level) in levels.iter_mut().enumerate() {
            if !level.is_finite() {
                marked.push((start + at, mark::NON_FINITE));
                *level = f64::NAN;
            }
        }
        Self { elements: start..start + levels.len(), bytes: Some(Vec::new()), levels, expected: None, marked }
    }
}

pub fn element(dtype: Dtype, bytes: &[u8], at: usize) -> &[u8] {
    &bytes[at * dtype.size()..][..dtype.size()]
}

/// As doubles, two large integers can be the same.
fn long_difference(sides: [(Dtype, &[u8]); 2], at: usize) -> Option<f64> {
    let [value, expected] = sides.map(|(dtype, bytes)| dtype.long_integer(element(dtype, bytes, at)));
    Some((value? - expected?) as f64)
}

/// The least and the greatest level. While there is none, the least is the greater.
#[derive(Clone, Copy)]
pub struct Span {
    pub least: f64,
    pub greatest: f64,
}

impl Span {
    pub const EMPTY: Self = Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY };

    /// With every `stride`th of these too.
    pub fn with(mut self, levels: &[f64], stride: usize) -> Self {
        let mut at = 0;
        // Without an iterator, which is ten times as slow in the build that the tests run.
        while at < levels.len() {
            if levels[at] < self.least {
                self.least = levels[at];
            }
            if levels[at] > self.greatest {
                self.greatest = levels[at];
            }
            at += stride;
        }
        self
    }
}
