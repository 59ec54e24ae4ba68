//! How a value varies across lanes, and which lanes stand out.

mod linear;
pub mod range;
mod words;

use super::number::Number;
use super::{Dim3, Value, ValueKind};
pub use linear::Linear;

/// More outliers than this are a pattern of their own, not mistakes.
const MAX_OUTLIERS: usize = 4;
const MAX_GROUPS: usize = 3;

/// One lane's value.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub lane: u32,
    pub local_id: Option<Dim3>,
    pub value: &'a Value,
}

/// The scalars that differ, those with outliers first. There are none if all lanes agree.
#[derive(Clone, Debug, Default)]
pub struct Summary(pub Vec<Variation>);

/// How one scalar varies.
#[derive(Clone, Debug, Default)]
pub struct Variation {
    /// Where it is in a struct or an array. Empty for the value itself.
    pub path: String,
    /// What the finite values do.
    pub pattern: Option<Pattern>,
    /// The lanes that break the pattern.
    pub exceptions: Vec<(u32, Value)>,
    /// `NaN`, `inf` and `-inf`, with their lanes.
    pub non_finite: Vec<(&'static str, Vec<u32>)>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Constant(Value),
    Linear(Linear),
    /// A few values with their lanes, commonest first.
    Groups(Vec<(Value, Vec<u32>)>),
    Range(Value, Value),
    /// This many different values, which are not numbers.
    Distinct(usize),
}

impl Summary {
    /// `samples` must ascend by lane.
    pub fn of(samples: &[Sample]) -> Self {
        let mut variations = Vec::new();
        compare(samples, String::new(), &mut variations);
        variations.sort_by_key(|variation| variation.outliers().is_empty());
        Self(variations)
    }

    pub fn outliers(&self) -> Vec<u32> {
        let mut lanes: Vec<_> = self.0.iter().flat_map(Variation::outliers).collect();
        lanes.sort_unstable();
        lanes.dedup();
        lanes
    }

    /// Whether every lane follows one formula, or has one value.
    pub fn is_exact(&self) -> bool {
        self.0.iter().all(|own| matches!(own.pattern, Some(Pattern::Linear(_))) && own.outliers().is_empty())
    }
}

impl Variation {
    fn outliers(&self) -> Vec<u32> {
        let mut lanes: Vec<_> = self.exceptions.iter().map(|(lane, _)| *lane).collect();
        lanes.extend(self.non_finite.iter().flat_map(|(_, lanes)| lanes));
        if let Some(Pattern::Groups(groups)) = &self.pattern
            && groups[0].1.len() > 2
        {
            lanes.extend(groups.iter().filter(|(_, lanes)| lanes.len() == 1).map(|(_, lanes)| lanes[0]));
        }
        lanes
    }
}

/// A struct or an array is compared part by part, if all lanes have the same parts.
fn compare(samples: &[Sample], path: String, found: &mut Vec<Variation>) {
    if samples.windows(2).all(|pair| pair[0].value == pair[1].value) {
        return;
    }
    let parts: Vec<Vec<_>> = samples.iter().map(|sample| sample.value.each_part().collect()).collect();
    let is_alike =
        |own: &Vec<_>| parts[0].iter().map(|part| &part.role).eq(own.iter().map(|part: &&super::Part| &part.role));
    let count = found.len();
    if let ValueKind::Parts(_, language) = samples[0].value.kind
        && parts.iter().all(is_alike)
        && !samples.iter().any(|sample| sample.value.has_countless_parts())
    {
        for (at, part) in parts[0].iter().enumerate() {
            let column =
                samples.iter().zip(&parts).map(|(sample, parts)| Sample { value: &parts[at].value, ..*sample });
            compare(&column.collect::<Vec<_>>(), part.path(&path, at, language), found);
        }
    }
    if found.len() == count {
        found.push(Variation { path, ..scalars(samples) });
    }
}

fn scalars(samples: &[Sample]) -> Variation {
    let non_finite = |sample: &Sample| sample.value.number()?.non_finite();
    let (odd, ordinary): (Vec<Sample>, Vec<_>) = samples.iter().partition(|sample| non_finite(sample).is_some());
    let non_finite = groups(odd.iter().filter_map(|sample| Some((non_finite(sample)?, sample.lane))));
    let (pattern, exceptions) = pattern(&ordinary).unzip();
    let exception = |at: usize| (ordinary[at].lane, ordinary[at].value.clone());
    let exceptions = exceptions.into_iter().flatten().map(exception).collect();
    Variation { path: String::new(), pattern, exceptions, non_finite }
}

/// Also gives the indices of the samples that break it.
fn pattern(samples: &[Sample]) -> Option<(Pattern, Vec<usize>)> {
    let groups = groups(samples.iter().map(|sample| (sample.value, sample.lane)));
    let (common, most) = groups.first()?;
    if samples.len() - most.len() <= allowed_outliers(samples.len()) {
        let others = (0..samples.len()).filter(|at| samples[*at].value != *common).collect();
        return Some((Pattern::Constant((*common).clone()), others));
    }
    let number = |sample: &Sample| sample.value.number().filter(|number| !matches!(number, Number::Bool(_)));
    let numbers: Option<Vec<Number>> = samples.iter().map(number).collect();
    if let Some((formula, misses)) = numbers.as_ref().and_then(|numbers| linear::find(samples, numbers)) {
        return Some((Pattern::Linear(formula), misses));
    }
    Some(match numbers {
        _ if groups.len() <= MAX_GROUPS => {
            (Pattern::Groups(groups.into_iter().map(|(value, lanes)| (value.clone(), lanes)).collect()), Vec::new())
        }
        Some(numbers) => {
            let range::Range { least, greatest, far } = range::of(&numbers, allowed_outliers(samples.len()))?;
            (Pattern::Range(samples[least].value.clone(), samples[greatest].value.clone()), far)
        }
        None => (Pattern::Distinct(groups.len()), Vec::new()),
    })
}

fn allowed_outliers(lanes: usize) -> usize {
    if lanes < 4 { 0 } else { (lanes / 8).clamp(1, MAX_OUTLIERS) }
}

/// The lanes that have each value, commonest first.
fn groups<T: PartialEq>(values: impl Iterator<Item = (T, u32)>) -> Vec<(T, Vec<u32>)> {
    let mut groups: Vec<(T, Vec<u32>)> = Vec::new();
    for (value, lane) in values {
        match groups.iter_mut().find(|(known, _)| *known == value) {
            Some((_, lanes)) => lanes.push(lane),
            None => groups.push((value, vec![lane])),
        }
    }
    groups.sort_by_key(|(_, lanes)| std::cmp::Reverse(lanes.len()));
    groups
}
