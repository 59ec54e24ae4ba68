//! Finds a linear formula, in the lane or in the work-item's position, that nearly all lanes follow.

use super::numbers::Number;
use super::{Sample, allowed_outliers};
use crate::model::number::show_float;

/// The rounding of a few `float` operations.
const FLOAT_TOLERANCE: f64 = 4e-7;

/// The formula, and the indices of the samples that miss it.
pub fn find(samples: &[Sample], numbers: &[Number]) -> Option<(String, Vec<usize>)> {
    if samples.len() < 3 {
        return None;
    }
    let lanes: Vec<_> = samples.iter().map(|sample| [sample.lane.into(), 0, 0]).collect();
    let by_lane = fit(&lanes, numbers).map(|fit| (fit.describe(["lane", "", ""]), fit.misses));
    let positions: Option<Vec<_>> = samples.iter().map(|sample| sample.local_id.map(|id| id.0)).collect();
    let positions = positions.filter(|positions| by_lane.is_none() || !one_lane_decides_a_slope(positions));
    let by_position = positions.and_then(|positions| fit(&positions, numbers));
    let by_position = by_position.map(|fit| (fit.describe(["threadIdx.x", "threadIdx.y", "threadIdx.z"]), fit.misses));
    by_lane.into_iter().chain(by_position).min_by_key(|(_, misses)| misses.len())
}

/// Such a formula fits that lane whatever its value, and would hide it.
fn one_lane_decides_a_slope(positions: &[[u64; 3]]) -> bool {
    (0..3).any(|axis| {
        let sharing = |one: &[u64; 3]| positions.iter().filter(|other| other[axis] == one[axis]).count();
        positions.iter().take(2).any(|one| sharing(one) + 1 == positions.len())
    })
}

struct Fit {
    /// A number that follows the formula, and where it is.
    anchor: (Number, [u64; 3]),
    slopes: [f64; 3],
    /// `None` if all numbers are integers, and the formula is exact.
    tolerance: Option<f64>,
    misses: Vec<usize>,
}

fn fit(positions: &[[u64; 3]], numbers: &[Number]) -> Option<Fit> {
    let mut sizes: Vec<f64> = numbers.iter().map(|number| number.float().abs()).collect();
    sizes.sort_by(f64::total_cmp);
    // Leave out the largest, so that a wild value cannot widen the tolerance for the rest.
    let size = sizes[sizes.len() - 1 - allowed_outliers(sizes.len())];
    let tolerance = numbers.iter().any(|number| number.integer().is_none()).then_some(size * FLOAT_TOLERANCE);
    let margin = tolerance.unwrap_or(0.0);
    let slopes: [f64; 3] = std::array::from_fn(|axis| slope(positions, numbers, axis, margin));
    let is_clear = |slope: &f64| {
        if tolerance.is_some() { slope.abs() > 100.0 * margin } else { slope.fract() == 0.0 && slope.abs() < 2e12 }
    };
    if slopes == [0.0; 3] || !slopes.iter().filter(|slope| **slope != 0.0).all(is_clear) {
        return None;
    }
    let misses_from = |anchor: usize| -> Vec<usize> {
        let rise = |at: usize| {
            (0..3).map(|axis| slopes[axis] * (positions[at][axis] as f64 - positions[anchor][axis] as f64)).sum::<f64>()
        };
        (0..numbers.len()).filter(|&at| (numbers[at].minus(numbers[anchor]) - rise(at)).abs() > margin).collect()
    };
    // One of the first few must be right, if there are few enough outliers.
    let allowed = allowed_outliers(numbers.len());
    let (anchor, misses) =
        (0..=allowed).map(|anchor| (anchor, misses_from(anchor))).find(|(_, misses)| misses.len() <= allowed)?;
    Some(Fit { anchor: (numbers[anchor], positions[anchor]), slopes, tolerance, misses })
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

impl Fit {
    fn describe(&self, names: [&str; 3]) -> String {
        let (anchor, position) = self.anchor;
        let margin = self.tolerance.unwrap_or(0.0);
        let terms = || {
            (0..3)
                .filter(|&axis| self.slopes[axis] != 0.0)
                .map(|axis| (rounded(self.slopes[axis], margin / 16.0), names[axis]))
        };
        if let Number::Address(_) = anchor {
            return terms().map(|(slope, name)| format!("{slope:+} per {name}")).collect::<Vec<_>>().join(", ");
        }
        let rise: f64 = (0..3).map(|axis| self.slopes[axis] * position[axis] as f64).sum();
        let mut formula = match (anchor, self.tolerance) {
            (Number::Integer(value), None) => value.saturating_sub(rise as i128).to_string(),
            _ => show_float(rounded(anchor.float() - rise, margin)),
        };
        for (slope, name) in terms() {
            let term =
                if slope.abs() == 1.0 { name.to_owned() } else { format!("{} × {name}", show_float(slope.abs())) };
            formula = match (formula.as_str(), slope < 0.0) {
                ("0", false) => term,
                ("0", true) => format!("-{term}"),
                (_, negative) => format!("{formula} {} {term}", if negative { '-' } else { '+' }),
            };
        }
        formula
    }
}
