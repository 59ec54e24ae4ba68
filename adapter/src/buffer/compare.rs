//! A buffer against a reference, as `numpy.isclose` judges.

use super::{Buffer, Dtype, Gaps, Progress, Reference};
use crate::Result;
use crate::model::Value;
use crate::model::number::Scalar;
use crate::os::files;
use crate::stop::Stop;
use futures_util::TryStreamExt;

/// Both sides are turned into doubles, which take up to eight times the room.
const ELEMENTS_AT_ONCE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Default for Tolerance {
    /// NumPy's.
    fn default() -> Self {
        Self { relative: 1e-5, absolute: 1e-8 }
    }
}

impl Tolerance {
    /// `dtype` is the buffer's. NumPy computes in that type, which decides the cases at the edge.
    pub fn allows(self, dtype: Dtype, distance: f64, expected: f64) -> bool {
        let round = |number: f64| match dtype.scalar() {
            Scalar::F16 => half::f16::from_f64(number).into(),
            scalar if scalar.is_float() && scalar != Scalar::F64 => (number as f32).into(),
            _ => number,
        };
        let allowed = round(round(self.absolute) + round(round(self.relative) * expected.abs()));
        expected.is_finite() && round(distance) <= allowed
    }
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub position: usize,
    pub value: Value,
    pub expected: Value,
    /// Not finite unless both are.
    pub distance: f64,
}

#[derive(Debug, Default)]
pub struct Comparison {
    /// How many are not close.
    pub differing: usize,
    pub first: Option<Difference>,
    /// The farthest apart of those whose distance is finite.
    pub worst: Option<Difference>,
    /// Those of which one side is a NaN or an infinity, and the first of them.
    pub not_finite: usize,
    pub first_not_finite: Option<Difference>,
    /// Those that are a NaN on both sides, which is not close either.
    pub both_nan: usize,
    /// The farthest apart of those that are close.
    pub worst_close: Option<Difference>,
    pub gaps: Gaps,
}

/// The buffer must be [like](super::Region::like) the reference.
pub async fn compare(
    stop: &Stop,
    buffer: &Buffer,
    reference: &Reference,
    tolerance: Tolerance,
    progress: Progress<'_>,
) -> Result<Comparison> {
    let (mut comparison, mut chunks) = (Comparison::default(), buffer.read(stop, 0..buffer.count()));
    let reference = reference.aligned_with(buffer);
    let dtypes = [buffer.dtype, reference.dtype().unwrap_or(buffer.dtype)];
    while let Some(chunk) = chunks.try_next().await? {
        progress(chunk.elements.end, buffer.count());
        let Some(own) = chunk.bytes else {
            comparison.gaps.add(chunk.elements);
            continue;
        };
        let reference = reference.clone();
        let judge = move || {
            let expected = reference.read(chunk.elements.clone())?;
            let [own_size, expected_size] = dtypes.map(|dtype| dtype.size() * ELEMENTS_AT_ONCE);
            let parts = own.chunks(own_size).zip(expected.chunks(expected_size));
            for (first, (own, expected)) in chunk.elements.step_by(ELEMENTS_AT_ONCE).zip(parts) {
                comparison.add(tolerance, dtypes, [own, expected], first);
            }
            Result::<_>::Ok(comparison)
        };
        comparison = files::unblock(judge).await?;
    }
    buffer.check_readable(stop, &comparison.gaps).map(|()| comparison)
}

impl Comparison {
    /// Each pair has the buffer's side, and then the reference's.
    fn add(&mut self, tolerance: Tolerance, dtypes: [Dtype; 2], bytes: [&[u8]; 2], first: usize) {
        let element = |side: usize, at: usize| &bytes[side][at * dtypes[side].size()..][..dtypes[side].size()];
        let is_long = dtypes[0].size() == 8 && !dtypes[0].scalar().is_float();
        let pairs = dtypes[0].floats(bytes[0]).into_iter().zip(dtypes[1].floats(bytes[1]));
        for (at, (value, expected)) in pairs.enumerate().filter(|(_, (value, expected))| is_long || value != expected) {
            // As doubles, two large integers can be the same.
            let exact = dtypes[0].long_integer(element(0, at)).zip(dtypes[1].long_integer(element(1, at)));
            let distance = exact.map_or(value - expected, |(value, expected)| (value - expected) as f64).abs();
            let difference = || {
                let [value, expected] = [0, 1].map(|side| dtypes[side].value(element(side, at)));
                Difference { position: first + at, value, expected, distance }
            };
            let keep_if_worse = |worst: &mut Option<Difference>| {
                if distance > worst.as_ref().map_or(0.0, |worst| worst.distance) {
                    *worst = Some(difference());
                }
            };
            if distance == 0.0 || tolerance.allows(dtypes[0], distance, expected) {
                keep_if_worse(&mut self.worst_close);
                continue;
            }
            self.differing += 1;
            self.first.get_or_insert_with(difference);
            if value.is_finite() && expected.is_finite() {
                keep_if_worse(&mut self.worst);
            } else {
                self.not_finite += 1;
                self.first_not_finite.get_or_insert_with(difference);
                self.both_nan += usize::from(value.is_nan() && expected.is_nan());
            }
        }
    }
}
