//! Finds a linear formula, in the lane or in the work-item's position, that nearly all lanes follow.

use super::{Sample, allowed_outliers};
use crate::model::number::{Number, Precision, show_float};
use std::fmt;

/// How many times a type's epsilon a formula may be off by: the rounding of a product and a sum.
const ROUNDINGS: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Linear {
    /// The value at position 0. Of an address, only the slopes are told.
    pub intercept: Number,
    pub slopes: [f64; 3],
    /// It is in the work-item's position, and not in the lane.
    pub is_by_position: bool,
}

/// The formula, and the indices of the samples that miss it.
pub fn find(samples: &[Sample], numbers: &[Number]) -> Option<(Linear, Vec<usize>)> {
    if samples.len() < 3 {
        return None;
    }
    let lanes: Vec<_> = samples.iter().map(|sample| [sample.lane.into(), 0, 0]).collect();
    let by_lane = fit(&lanes, numbers, false);
    if by_lane.as_ref().is_some_and(|(_, misses)| misses.is_empty()) {
        return by_lane;
    }
    let positions: Option<Vec<_>> = samples.iter().map(|sample| sample.local_id.map(|id| id.0)).collect();
    let positions = positions.filter(|positions| by_lane.is_none() || !one_lane_decides_a_slope(positions));
    let by_position = positions.and_then(|positions| fit(&positions, numbers, true));
    by_lane.into_iter().chain(by_position).min_by_key(|(_, misses)| misses.len())
}

/// Such a formula fits that lane whatever its value, and would hide it.
fn one_lane_decides_a_slope(positions: &[[u64; 3]]) -> bool {
    (0..3).any(|axis| {
        let sharing = |one: &[u64; 3]| positions.iter().filter(|other| other[axis] == one[axis]).count();
        positions.iter().take(2).any(|one| sharing(one) + 1 == positions.len())
    })
}

/// Each term of a formula at a position.
fn terms(slopes: [f64; 3], position: [u64; 3]) -> [f64; 3] {
    std::array::from_fn(|axis| slopes[axis] * position[axis] as f64)
}

fn fit(positions: &[[u64; 3]], numbers: &[Number], is_by_position: bool) -> Option<(Linear, Vec<usize>)> {
    let precision = |number: &Number| if let Number::Float(_, precision) = number { Some(*precision) } else { None };
    let (intercept, slopes, misses) = match numbers.iter().filter_map(precision).min() {
        Some(precision) => fit_floats(positions, numbers, precision),
        None => fit_integers(positions, numbers),
    }?;
    Some((Linear { intercept, slopes, is_by_position }, misses))
}

fn fit_integers(positions: &[[u64; 3]], numbers: &[Number]) -> Option<(Number, [f64; 3], Vec<usize>)> {
    let slopes: [f64; 3] = std::array::from_fn(|axis| slope(positions, numbers, axis, 0.0));
    if slopes == [0.0; 3] || !slopes.iter().all(|slope| slope.fract() == 0.0 && slope.abs() < 2e12) {
        return None;
    }
    let rise = |at: usize| terms(slopes, positions[at]).iter().map(|term| *term as i128).sum::<i128>();
    let intercept = |at: usize| numbers[at].integer().map(|number| number.saturating_sub(rise(at)));
    // One of the first few must be right, if there are few enough outliers.
    let allowed = allowed_outliers(numbers.len());
    (0..=allowed).find_map(|anchor| {
        let misses: Vec<_> = (0..numbers.len()).filter(|at| intercept(*at) != intercept(anchor)).collect();
        let own = if let Number::Address(_) = numbers[anchor] {
            numbers[anchor]
        } else {
            Number::Integer(intercept(anchor)?)
        };
        (misses.len() <= allowed).then_some((own, slopes, misses))
    })
}

/// It is the formula with its digits as they are shown that is checked, against each lane's own rounding.
fn fit_floats(
    positions: &[[u64; 3]],
    numbers: &[Number],
    precision: Precision,
) -> Option<(Number, [f64; 3], Vec<usize>)> {
    let (allowed, relative) = (allowed_outliers(numbers.len()), ROUNDINGS * precision.epsilon());
    let mut sizes: Vec<f64> = numbers.iter().map(|number| number.float().abs()).collect();
    sizes.sort_by(f64::total_cmp);
    // Leave out the largest, so that a wild value cannot widen it.
    let noise = relative * sizes[sizes.len() - 1 - allowed];
    let slopes: [f64; 3] = std::array::from_fn(|axis| rounded(slope(positions, numbers, axis, noise), noise / 16.0));
    if slopes == [0.0; 3] || slopes.iter().any(|slope| *slope != 0.0 && slope.abs() <= 100.0 * noise) {
        return None;
    }
    let rise = |at: usize| terms(slopes, positions[at]).iter().sum::<f64>();
    let size =
        |at: usize, intercept: f64| intercept.abs() + terms(slopes, positions[at]).map(f64::abs).iter().sum::<f64>();
    let fit = |anchor: usize| {
        let exact = numbers[anchor].float() - rise(anchor);
        let intercept = rounded(exact, relative / 2.0 * size(anchor, exact));
        let error = |at: usize| (numbers[at].float() - intercept - rise(at)).abs();
        let (misses, hits): (Vec<_>, Vec<_>) =
            (0..numbers.len()).partition(|at| error(*at) > relative * size(*at, intercept));
        // Where other lanes round, a miss that small may be rounding too, of a larger term that has cancelled.
        let is_clear = misses.iter().all(|at| error(*at) > 2.0 * noise) || hits.iter().all(|at| error(*at) == 0.0);
        (misses.len() <= allowed && is_clear).then_some((Number::Float(intercept, precision), slopes, misses))
    };
    (0..=allowed).filter_map(fit).min_by_key(|(.., misses)| misses.len())
}

/// The median slope between positions that differ only along `axis`.
fn slope(positions: &[[u64; 3]], numbers: &[Number], axis: usize, margin: f64) -> f64 {
    let mut slopes = Vec::new();
    for (a, from) in positions.iter().enumerate() {
        for (b, to) in positions.iter().enumerate().skip(a + 1) {
            if (0..3).all(|other| (from[other] == to[other]) != (other == axis)) {
                slopes.push(numbers[b].minus(numbers[a]) / (to[axis] as f64 - from[axis] as f64));
            }
        }
    }
    slopes.sort_by(f64::total_cmp);
    let median = slopes.get(slopes.len() / 2).copied().unwrap_or(0.0);
    // With few lanes, one outlier can hold the median.
    let support = |slope: &&f64| slopes.iter().filter(|other| (*other - *slope).abs() <= margin).count();
    if positions.len() < 8 { slopes.iter().max_by_key(support).copied().unwrap_or(0.0) } else { median }
}

/// The number with the fewest digits that is within `tolerance` of `value`.
fn rounded(value: f64, tolerance: f64) -> f64 {
    let candidates = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    std::iter::once(0.0).chain(candidates).find(|candidate| (candidate - value).abs() <= tolerance).unwrap_or(value)
}

impl fmt::Display for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = if self.is_by_position { ["threadIdx.x", "threadIdx.y", "threadIdx.z"] } else { ["lane", "", ""] };
        let terms = self.slopes.into_iter().zip(names).filter(|(slope, _)| *slope != 0.0);
        let mut formula = match self.intercept {
            Number::Address(_) => {
                return f.write_str(
                    &terms.map(|(slope, name)| format!("{slope:+} per {name}")).collect::<Vec<_>>().join(", "),
                );
            }
            Number::Integer(value) => value.to_string(),
            other => show_float(other.float()),
        };
        for (slope, name) in terms {
            let term =
                if slope.abs() == 1.0 { name.to_owned() } else { format!("{} × {name}", show_float(slope.abs())) };
            formula = match (formula.as_str(), slope < 0.0) {
                ("0", false) => term,
                ("0", true) => format!("-{term}"),
                (_, negative) => format!("{formula} {} {term}", if negative { '-' } else { '+' }),
            };
        }
        f.write_str(&formula)
    }
}
