//! Places values on a colour scale, from 0 to 1.

use crate::model::number::Number;
use crate::model::summary::range;

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub least: f64,
    pub greatest: f64,
}

impl Scale {
    /// `None` if no number is finite.
    pub fn over(numbers: impl IntoIterator<Item = f64>) -> Option<Self> {
        let finite = numbers.into_iter().filter(|number| number.is_finite());
        finite
            .map(|number| Self { least: number, greatest: number })
            .reduce(|a, b| Self { least: a.least.min(b.least), greatest: a.greatest.max(b.greatest) })
    }

    /// Leaves out a few numbers that lie far from the rest, and would give all others one colour.
    pub fn over_most(numbers: &[Number]) -> Option<Self> {
        let range = range::of(numbers, numbers.len().div_ceil(32))?;
        Some(Self { least: numbers[range.least].float(), greatest: numbers[range.greatest].float() })
    }

    pub fn holds(self, number: f64) -> bool {
        (self.least..=self.greatest).contains(&number)
    }

    /// `None` for a number that is not finite, and where all are equal.
    pub fn heat(self, number: f64) -> Option<f64> {
        // Halves, as the difference of two doubles can overflow.
        let share = (number / 2.0 - self.least / 2.0) / (self.greatest / 2.0 - self.least / 2.0);
        (number.is_finite() && self.least < self.greatest).then(|| (share.clamp(0.0, 1.0) * 1000.0).round() / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::Precision;

    fn floats(numbers: impl IntoIterator<Item = f64>) -> Vec<Number> {
        numbers.into_iter().map(|number| Number::Float(number, Precision::Double)).collect()
    }

    #[test]
    fn one_wild_value_does_not_flatten_the_scale() {
        let numbers = floats((0..64).map(f64::from).chain([1e30, f64::NAN]));
        let scale = Scale::over_most(&numbers).unwrap();
        assert_eq!((scale.least, scale.greatest, scale.holds(1e30)), (0.0, 63.0, false));
        assert_eq!([0.0, 31.5, 1e30, f64::NAN].map(|own| scale.heat(own)), [Some(0.0), Some(0.5), Some(1.0), None]);
    }

    #[test]
    fn the_widest_and_the_narrowest_scales_work() {
        assert_eq!(Scale::over([f64::MIN, f64::MAX]).unwrap().heat(0.0), Some(0.5));
        assert_eq!(Scale::over([7.0, 7.0]).unwrap().heat(7.0), None);
        assert!(Scale::over_most(&floats([f64::NAN])).is_none());
    }
}
