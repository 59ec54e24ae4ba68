//! Says in a few words how a value varies across lanes, and which lanes stand out.

mod numbers;
mod pattern;

use super::{Dim3, lane_set, printed};
use numbers::Number;

/// More outliers than this are a pattern of their own, not mistakes.
const MAX_OUTLIERS: usize = 4;
const MAX_GROUPS: usize = 3;
const MAX_MEMBERS: usize = 3;

/// One lane's value.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub lane: u32,
    pub local_id: Option<Dim3>,
    pub text: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Empty if all lanes agree.
    pub clauses: Vec<String>,
    pub outliers: Vec<u32>,
    /// Every lane follows one formula, or has one value.
    pub is_exact: bool,
}

/// `samples` must ascend by lane.
pub fn summarise(samples: &[Sample]) -> Summary {
    if samples.windows(2).all(|pair| pair[0].text == pair[1].text) {
        return Summary { is_exact: true, ..Summary::default() };
    }
    by_member(samples).unwrap_or_else(|| scalars(samples))
}

/// A struct or array is summarised member by member, those with outliers first.
fn by_member(samples: &[Sample]) -> Option<Summary> {
    let leaves: Vec<_> = samples.iter().map(|sample| printed::leaves(sample.text)).collect();
    let paths = || leaves[0].iter().map(|(path, _)| path);
    if !samples[0].text.starts_with('{') || leaves.iter().any(|lane| !lane.iter().map(|(path, _)| path).eq(paths())) {
        return None;
    }
    let column = |at: usize| {
        samples.iter().zip(&leaves).map(|(sample, leaves)| Sample { text: leaves[at].1, ..*sample }).collect::<Vec<_>>()
    };
    let mut members: Vec<_> = paths().enumerate().map(|(at, path)| (path, scalars(&column(at)))).collect();
    members.retain(|(_, summary)| !summary.clauses.is_empty());
    members.sort_by_key(|(_, summary)| summary.outliers.is_empty());
    let shown = members.iter().take(MAX_MEMBERS);
    let mut clauses: Vec<_> = shown.map(|(path, summary)| format!("{path}: {}", summary.clauses.join(", "))).collect();
    if members.len() > MAX_MEMBERS {
        clauses.push(format!("{} more differ", members.len() - MAX_MEMBERS));
    }
    let mut outliers: Vec<_> = members.iter().flat_map(|(_, summary)| summary.outliers.clone()).collect();
    outliers.sort_unstable();
    outliers.dedup();
    Some(Summary { clauses, outliers, is_exact: members.iter().all(|(_, summary)| summary.is_exact) })
}

fn scalars(samples: &[Sample]) -> Summary {
    if groups(samples).len() == 1 {
        return Summary { is_exact: true, ..Summary::default() };
    }
    let named = samples
        .iter()
        .map(|sample| Sample { text: numbers::non_finite(sample.text).unwrap_or(sample.text), ..*sample });
    let (odd, ordinary): (Vec<_>, Vec<_>) = named.partition(|sample| numbers::non_finite(sample.text).is_some());
    let mut summary = ordinary_values(&ordinary);
    for (text, lanes) in groups(&odd) {
        summary.clauses.push(format!("{text} in {}", lane_set::describe(&lanes)));
        summary.outliers.extend(lanes);
        summary.is_exact = false;
    }
    summary
}

fn ordinary_values(samples: &[Sample]) -> Summary {
    let groups = groups(samples);
    let Some((common, most)) = groups.first() else { return Summary::default() };
    if samples.len() - most.len() <= allowed_outliers(samples.len()) {
        return with_outliers(
            format!("others {}", brief(common)),
            samples.iter().filter(|sample| sample.text != *common),
        );
    }
    let numbers: Option<Vec<Number>> = samples.iter().map(|sample| Number::parse(sample.text)).collect();
    if let Some((formula, misses)) = numbers.as_ref().and_then(|numbers| pattern::find(samples, numbers)) {
        return Summary {
            is_exact: misses.is_empty(),
            ..with_outliers(formula, misses.iter().map(|&at| &samples[at]))
        };
    }
    if groups.len() <= MAX_GROUPS {
        let clause = |(text, lanes): &(&str, Vec<u32>)| match lanes[..] {
            [lane] => format!("lane {lane}: {}", brief(text)),
            _ => format!("{} in {}", brief(text), lane_set::describe(lanes)),
        };
        let alone = groups.iter().filter(|(_, lanes)| lanes.len() == 1 && most.len() > 2).map(|(_, lanes)| lanes[0]);
        return Summary { clauses: groups.iter().map(clause).collect(), outliers: alone.collect(), is_exact: false };
    }
    match numbers {
        Some(numbers) => {
            let (least, greatest, far) = numbers::range(&numbers, allowed_outliers(samples.len()));
            let range = format!("{} … {}", brief(samples[least].text), brief(samples[greatest].text));
            with_outliers(range, far.iter().map(|&at| &samples[at]))
        }
        None => Summary { clauses: vec![format!("{} different values", groups.len())], ..Summary::default() },
    }
}

fn allowed_outliers(lanes: usize) -> usize {
    if lanes < 4 { 0 } else { (lanes / 8).clamp(1, MAX_OUTLIERS) }
}

fn with_outliers<'a>(rule: String, outliers: impl Iterator<Item = &'a Sample<'a>>) -> Summary {
    let mut summary = Summary { clauses: vec![rule], ..Summary::default() };
    for sample in outliers {
        summary.clauses.push(format!("lane {}: {}", sample.lane, brief(sample.text)));
        summary.outliers.push(sample.lane);
    }
    summary
}

/// The lanes that have each value, commonest first.
pub fn groups<'a>(samples: &[Sample<'a>]) -> Vec<(&'a str, Vec<u32>)> {
    let mut groups: Vec<(&str, Vec<u32>)> = Vec::new();
    for sample in samples {
        match groups.iter_mut().find(|(text, _)| *text == sample.text) {
            Some((_, lanes)) => lanes.push(sample.lane),
            None => groups.push((sample.text, vec![sample.lane])),
        }
    }
    groups.sort_by_key(|(_, lanes)| std::cmp::Reverse(lanes.len()));
    groups
}

fn brief(text: &str) -> String {
    text.char_indices().nth(40).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests;
