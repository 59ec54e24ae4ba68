//! Places values on a colour scale, from 0 to 1.

use crate::model::Address;

/// How many times the width of the middle three quarters counts as far.
const FAR: f64 = 10.0;

/// A printed value as a number, which may be a NaN or infinite.
pub fn number(text: &str) -> Option<f64> {
    if let Some(address) = Address::in_pointer(text) {
        return Some(address.offset as f64);
    }
    // A char is followed by its glyph, and gdb's NaN by its payload.
    match text.split([' ', '(']).next()? {
        "true" => Some(1.0),
        "false" => Some(0.0),
        digits if digits.starts_with(|first: char| first.is_ascii_digit()) => digits.parse().ok(),
        digits => digits.parse().ok().filter(|_| digits.starts_with('-') || ["nan", "NaN", "inf"].contains(&digits)),
    }
}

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
    pub fn over_most(numbers: &[f64]) -> Option<Self> {
        let mut sorted: Vec<_> = numbers.iter().copied().filter(|number| number.is_finite()).collect();
        sorted.sort_by(f64::total_cmp);
        let (low, high) = (*sorted.get(sorted.len() / 8)?, sorted[sorted.len() - 1 - sorted.len() / 8]);
        let reach = FAR * (high - low);
        let near: Vec<_> = sorted.iter().copied().filter(|own| (low - reach..=high + reach).contains(own)).collect();
        let are_few = reach > 0.0 && sorted.len() - near.len() <= sorted.len().div_ceil(32);
        Self::over(if are_few { near } else { sorted })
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

    #[test]
    fn printed_values_read_as_numbers() {
        let cases = [("-3.5", -3.5), ("97 'a'", 97.0), ("0x40 <tile>", 64.0), ("local#0x10", 16.0), ("true", 1.0)];
        for (text, expected) in cases {
            assert_eq!(number(text), Some(expected), "{text}");
        }
        assert!(["nan(0x7fffff)", "-nan(0x1)", "NaN"].iter().all(|text| number(text).unwrap().is_nan()));
        assert_eq!(["Reduce", "Infinity", "{1, 2}", "<optimized out>"].map(number), [None; 4]);
    }

    #[test]
    fn one_wild_value_does_not_flatten_the_scale() {
        let numbers: Vec<_> = (0..64).map(f64::from).chain([1e30, f64::NAN]).collect();
        let scale = Scale::over_most(&numbers).unwrap();
        assert_eq!((scale.least, scale.greatest, scale.holds(1e30)), (0.0, 63.0, false));
        assert_eq!([0.0, 31.5, 1e30, f64::NAN].map(|own| scale.heat(own)), [Some(0.0), Some(0.5), Some(1.0), None]);
    }

    #[test]
    fn the_widest_and_the_narrowest_scales_work() {
        assert_eq!(Scale::over([f64::MIN, f64::MAX]).unwrap().heat(0.0), Some(0.5));
        assert_eq!(Scale::over([7.0, 7.0]).unwrap().heat(7.0), None);
        assert!(Scale::over_most(&[f64::NAN]).is_none());
    }
}
