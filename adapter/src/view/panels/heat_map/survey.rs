//! What one pass over a whole buffer learns: its colour scale, and where its marked elements are.

use super::batch::{Batch, Span, mark};
use crate::model::number::{Number, Precision};
use crate::model::summary::range;
use crate::view::panels::heat::Scale;
use serde::Serialize;
use std::collections::BTreeMap;

const SAMPLE: usize = 16_384;
/// So many far values are no outliers, but part of the data.
const MANY: usize = 256;
const BLOCK: usize = 256;
const MOST_LISTED: usize = 1024;

/// The elements that have one mark.
#[derive(Clone, Default, Serialize)]
pub struct Found {
    pub count: usize,
    /// All of them, or of very many the first and an even spread.
    pub at: Vec<usize>,
    #[serde(skip)]
    gap: usize,
}

impl Found {
    fn add(&mut self, index: usize, count: usize) {
        self.count += count;
        if self.at.last().is_none_or(|last| index - last >= self.gap) {
            self.at.push(index);
        }
        if self.at.len() > MOST_LISTED {
            self.gap = (index - self.at[0]).div_ceil(MOST_LISTED / 2);
            self.at.dedup_by(|next, kept| *next - *kept < self.gap);
        }
    }
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marked {
    non_finite: Found,
    differs: Found,
    pub outlier: Found,
    pub unreadable: Found,
}

pub struct Survey {
    pub marked: Marked,
    /// With the indices of its least and greatest element. `None` if no level is finite.
    pub scale: Option<(Scale, [usize; 2])>,
}

impl Survey {
    /// From 0 to 254.
    pub fn heat(&self, level: f64) -> Option<u8> {
        let (scale, _) = self.scale.filter(|_| level.is_finite())?;
        Some((scale.heat(level).unwrap_or(0.0) * 254.0).round() as u8)
    }
}

pub struct Surveyor {
    marked: Marked,
    unreadable_end: Option<usize>,
    stride: usize,
    sample: BTreeMap<usize, f64>,
    ends: [End; 2],
}

impl Surveyor {
    pub fn new(count: usize) -> Self {
        // An odd stride does not keep to a few columns.
        let (stride, ends) = ((count / SAMPLE) | 1, [End::new(-1.0), End::new(1.0)]);
        Self { marked: Marked::default(), unreadable_end: None, stride, sample: BTreeMap::new(), ends }
    }

    pub fn take(&mut self, Batch { elements, bytes, levels, marked, .. }: &Batch) {
        if bytes.is_none() {
            match self.unreadable_end.replace(elements.end) {
                Some(end) if end == elements.start => self.marked.unreadable.count += elements.len(),
                _ => self.marked.unreadable.add(elements.start, elements.len()),
            }
            return;
        }
        for &(index, marks) in marked {
            if marks & mark::NON_FINITE != 0 {
                self.marked.non_finite.add(index, 1);
            }
            if marks & mark::DIFFERS != 0 {
                self.marked.differs.add(index, 1);
            }
        }
        let sampled = (elements.start.next_multiple_of(self.stride)..elements.end).step_by(self.stride);
        self.sample.extend(sampled.map(|index| (index, levels[index - elements.start])));
        for (block, start) in levels.chunks(BLOCK).zip(elements.clone().step_by(BLOCK)) {
            let span = Span::EMPTY.with(block, 1);
            self.ends[0].offer(span.least, start, block);
            self.ends[1].offer(span.greatest, start, block);
        }
    }

    /// A difference has no outliers: the greatest is what its reader looks for.
    pub fn finish(mut self, has_outliers: bool) -> Survey {
        self.sample.extend(self.ends.into_iter().flat_map(End::farthest));
        thin_background(&mut self.sample);
        let indices: Vec<_> = self.sample.keys().copied().collect();
        let numbers: Vec<_> = self.sample.values().map(|&level| Number::Float(level, Precision::Double)).collect();
        // Fewer than `MANY` are all among the farthest, so the count is exact although the rest is a sample.
        let allowed = if has_outliers { numbers.len().div_ceil(32).min(MANY - 1) } else { 0 };
        let scale = range::of(&numbers, allowed).map(|range| {
            range.far.iter().for_each(|&at| self.marked.outlier.add(indices[at], 1));
            let [least, greatest] = [range.least, range.greatest].map(|at| numbers[at].float());
            (Scale { least, greatest }, [indices[range.least], indices[range.greatest]])
        });
        Survey { marked: self.marked, scale }
    }
}

/// In a buffer that is mostly one value, such as zero, nothing would be far from the rest. So that is cut to half.
fn thin_background(sample: &mut BTreeMap<usize, f64>) {
    let mut finite: Vec<_> = sample.values().copied().filter(|level| level.is_finite()).collect();
    finite.sort_by(f64::total_cmp);
    let Some(&median) = finite.get(finite.len() / 2) else { return };
    let mut room = 0..finite.iter().filter(|&&level| level != median).count().max(1);
    sample.retain(|_, level| *level != median || room.next().is_some());
}

/// The `MANY` levels that lie farthest to one side. They are all in the `MANY` blocks that reach farthest.
struct End {
    sign: f64,
    /// How far each reaches, its first index, and its levels.
    blocks: Vec<(f64, usize, Vec<f64>)>,
    least_reach: f64,
}

impl End {
    fn new(sign: f64) -> Self {
        Self { sign, blocks: Vec::new(), least_reach: f64::NEG_INFINITY }
    }

    fn offer(&mut self, farthest: f64, start: usize, levels: &[f64]) {
        if farthest * self.sign > self.least_reach {
            self.blocks.push((farthest * self.sign, start, levels.to_vec()));
        }
        if self.blocks.len() == 2 * MANY {
            self.blocks.sort_by(|a, b| b.0.total_cmp(&a.0));
            self.blocks.truncate(MANY);
            self.least_reach = self.blocks[MANY - 1].0;
        }
    }

    fn farthest(self) -> Vec<(usize, f64)> {
        let levels = self.blocks.into_iter().flat_map(|(_, start, levels)| (start..).zip(levels));
        let mut levels: Vec<_> = levels.filter(|(_, level)| level * self.sign >= self.least_reach).collect();
        levels.sort_by(|a, b| (b.1 * self.sign).total_cmp(&(a.1 * self.sign)));
        levels.truncate(MANY);
        levels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(count: usize, value: impl Fn(usize) -> f64) -> Survey {
        let mut surveyor = Surveyor::new(count);
        for start in (0..count).step_by(70_001) {
            surveyor.take(&Batch::of_values(start, (start..count.min(start + 70_001)).map(&value).collect()));
        }
        surveyor.finish(true)
    }

    #[test]
    fn outliers_and_the_scale_are_exact_although_most_is_not_kept() {
        let wild = [2, 3, 250_001];
        let Survey { marked, scale } =
            survey(400_000, |index| if wild.contains(&index) { 1e30 * (index as f64 - 2.5) } else { index as f64 });
        let (scale, ends) = scale.unwrap();
        assert_eq!((marked.outlier.at, scale.least, scale.greatest, ends), (wild.into(), 0.0, 399_999.0, [0, 399_999]));
    }

    #[test]
    fn an_outlier_is_found_among_mostly_zeros() {
        let sparse = |index| if index % 50 == 0 { 1000.0 + (index % 7) as f64 } else { 0.0 };
        let Survey { marked, scale } = survey(400_000, |index| if index == 77 { 1e30 } else { sparse(index) });
        assert_eq!((marked.outlier.at, scale.unwrap().0.least, scale.unwrap().0.greatest), (vec![77], 0.0, 1006.0));
        assert_eq!(survey(400_000, |_| 0.0).scale.unwrap().0.greatest, 0.0);
    }

    #[test]
    fn many_far_values_are_on_the_scale() {
        let Survey { marked, scale } = survey(400_000, |index| if index % 1000 == 7 { -1e9 } else { index as f64 });
        assert_eq!((marked.outlier.count, scale.unwrap().0.least), (0, -1e9));
    }

    #[test]
    fn of_very_many_nans_the_first_and_a_lone_one_are_listed() {
        let is_bad = |index| (5..100_000).contains(&index) || index == 300_000;
        let found = survey(400_000, |index| if is_bad(index) { f64::NAN } else { 1.0 }).marked.non_finite;
        assert_eq!((found.count, found.at[0], found.at.last()), (99_996, 5, Some(&300_000)));
        assert!(found.at.len() <= MOST_LISTED && found.at.iter().all(|&index| is_bad(index)));
    }
}
