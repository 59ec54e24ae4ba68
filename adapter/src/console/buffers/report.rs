//! What `stats`, `save` and `compare` have found, in words. What matters most comes first, as Helix shows one line.

use crate::buffer::{Buffer, Comparison, Difference, Dtype, Occurrences, Region, Saved, Stats, Tolerance};
use crate::model::number::{Scalar, show_float};
use crate::model::{Space, Value, Vocabulary, counted};
use std::path::{Path, PathBuf};

pub struct Report(pub(super) Box<Facts>);

pub(super) struct Facts {
    pub words: Vocabulary,
    /// The function in whose frame it was found, if that is not the selected one.
    pub caller: Option<String>,
    /// The lane is inactive.
    pub may_be_stale: bool,
    pub region: Region,
    pub buffer: Buffer,
    pub outcome: Outcome,
}

pub(super) enum Outcome {
    Stats(Box<Stats>),
    Saved(PathBuf, Saved),
    Compared { reference: String, tolerance: Tolerance, comparison: Box<Comparison> },
}

impl Report {
    pub fn lines(&self) -> Vec<String> {
        let lines = match &self.0.outcome {
            Outcome::Stats(stats) => self.0.stats(stats),
            Outcome::Saved(path, saved) => self.0.saved(path, saved),
            Outcome::Compared { reference, tolerance, comparison } => {
                self.0.compared(reference, *tolerance, comparison)
            }
        };
        lines.into_iter().chain(self.0.remarks()).flatten().collect()
    }
}

impl Facts {
    /// Each lane has its own private memory.
    fn name(&self) -> String {
        match self.buffer.address.space {
            Space::Private => format!("{} in lane {}", self.region.name, self.buffer.context.lane),
            _ => self.region.name.clone(),
        }
    }

    fn remarks(&self) -> [Option<String>; 3] {
        let (group, lane) = (self.words.group, self.buffer.context.lane);
        let is_to_end = self.region.reaches_end() && !matches!(self.outcome, Outcome::Compared { .. });
        [
            is_to_end
                .then(|| format!("Its length is unknown, so it was read to the end of the {group}'s shared memory.")),
            self.caller.as_ref().map(|caller| format!("`{}` was found in the caller `{caller}`.", self.region.name)),
            (self.may_be_stale && self.buffer.address.space != Space::Local)
                .then(|| format!("Lane {lane} is inactive, so its pointers and its own arrays may be stale.")),
        ]
    }

    /// The index, and the position too where a pointer would take that.
    fn place(&self, position: usize) -> String {
        let index = self.buffer.index_text(position);
        match self.buffer.shape() {
            [_, _, ..] if self.buffer.is_dense() && index.starts_with('[') => format!("{index} (element {position})"),
            _ => index,
        }
    }

    /// A mean or a distance, with no more digits than the elements have.
    fn number(&self, number: f64) -> String {
        let scalar = self.buffer.dtype.scalar();
        let is_single = scalar.is_float() && scalar != Scalar::F64 && (number as f32).is_normal();
        if is_single { show_float(number as f32) } else { show_float(number) }
    }

    fn stats(&self, stats: &Stats) -> Vec<Option<String>> {
        let buffer = &self.buffer;
        let heading = format!("{}: {}, {}", self.name(), buffer.description(), counted(buffer.count(), "element"));
        let occurrences = |Occurrences { count, first }, one: &str, many: &str| {
            let counted = format!("{count} {}", if count == 1 { one } else { many });
            let place =
                first.map(|first| format!("{} at {}", if count > 1 { ", the first" } else { "" }, self.place(first)));
            buffer.dtype.scalar().is_float().then(|| counted + &place.unwrap_or_default())
        };
        let end = |(value, position): &(Value, usize)| format!("{value} at {}", buffer.index_text(*position));
        let range =
            stats.least.as_ref().zip(stats.greatest.as_ref()).zip(stats.mean()).map(|((least, greatest), mean)| {
                let of = match (stats.finite < buffer.count() - stats.gaps.count, stats.gaps.count > 0) {
                    (false, false) => String::new(),
                    (true, false) => format!("of the {} finite: ", stats.finite),
                    (false, true) => format!("of the {} readable: ", stats.finite),
                    (true, true) => format!("of the {} readable and finite: ", stats.finite),
                };
                let (mean, zeros) = (self.number(mean), counted(stats.zeros, "zero"));
                format!("{of}least {}, greatest {}, mean {mean}, {zeros}", end(least), end(greatest))
            });
        vec![
            Some(heading),
            stats.gaps.text(buffer),
            occurrences(stats.nans, "NaN", "NaNs"),
            occurrences(stats.infinities, "infinity", "infinities"),
            range,
        ]
    }

    fn saved(&self, path: &Path, saved: &Saved) -> Vec<Option<String>> {
        let tensor = saved.tensor.as_ref().map(|name| format!(", as the tensor `{name}`")).unwrap_or_default();
        let (own, written) = (self.buffer.dtype, saved.dtype);
        let is_widened = written == Dtype::Number(Scalar::F32) && own != written;
        vec![
            Some(format!("Saved {}, {}, to {}{tensor}", self.name(), self.buffer.description(), path.display())),
            is_widened.then(|| format!("This format has no {own}, so the file holds the same values as {written}.")),
        ]
    }

    fn compared(&self, reference: &str, tolerance: Tolerance, comparison: &Comparison) -> Vec<Option<String>> {
        let Comparison { differing, not_finite, both_nan, .. } = *comparison;
        let (buffer, gaps) = (&self.buffer, &comparison.gaps);
        let compared =
            counted(buffer.count() - gaps.count, if gaps.count > 0 { "readable element" } else { "element" });
        let heading = format!(
            "{}: {differing} of {compared} {} from {reference} ({}, rtol {}, atol {})",
            self.name(),
            if differing == 1 { "differs" } else { "differ" },
            buffer.description(),
            show_float(tolerance.relative),
            show_float(tolerance.absolute),
        );
        let line = |label: &str, difference: &Option<Difference>| {
            let Difference { position, value, expected, distance } = difference.as_ref()?;
            let distance =
                if distance.is_finite() { format!(", off by {}", self.number(*distance)) } else { String::new() };
            Some(format!("{label} at {}: {value}, expected {expected}{distance}", self.place(*position)))
        };
        vec![
            Some(heading),
            gaps.text(buffer),
            line("first", &comparison.first),
            line("worst", &comparison.worst),
            line(&format!("{not_finite} with a NaN or an infinity, the first"), &comparison.first_not_finite),
            (both_nan > 0).then(|| format!("{both_nan} with a NaN on both sides, which counts as a difference")),
            line("largest difference", &comparison.worst_close).filter(|_| differing == 0),
        ]
    }
}
