//! Printed values as numbers.

use crate::model::Address;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    /// A pointer, or an integer in hex.
    Address(Address),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(address) = Address::in_pointer(text) {
            return Some(Self::Address(address));
        }
        // A char is printed with its glyph after it.
        let digits = text.split_once(" '").map_or(text, |(digits, _)| digits);
        let float = || digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Self::Float);
        digits.parse().map(Self::Integer).ok().or_else(float)
    }

    /// Exact, and distinct for the same offset in two address spaces.
    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Address(address) => Some(((address.space as i128) << 64) + i128::from(address.offset)),
            Self::Float(_) => None,
        }
    }

    /// The distance from `origin`, which keeps its low bits where both are large integers.
    pub fn minus(self, origin: Self) -> f64 {
        match (self.integer(), origin.integer()) {
            (Some(value), Some(origin)) => value.saturating_sub(origin) as f64,
            _ => self.float() - origin.float(),
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Float(value) => value,
            _ => self.integer().unwrap_or(0) as f64,
        }
    }
}

/// One name for each kind of value that is not a finite number. gdb prints a NaN with its payload.
pub fn non_finite(text: &str) -> Option<&'static str> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    match text {
        "inf" => Some("inf"),
        "-inf" => Some("-inf"),
        _ => (unsigned == "NaN" || unsigned == "nan" || unsigned.starts_with("nan(")).then_some("NaN"),
    }
}

/// The indices of the least and greatest numbers, and of up to `allowed` that lie far outside those two.
pub fn range(numbers: &[Number], allowed: usize) -> (usize, usize, Vec<usize>) {
    /// How many times the width of the middle three quarters counts as far.
    const FAR: f64 = 10.0;
    let mut order: Vec<usize> = (0..numbers.len()).collect();
    order.sort_by(|&a, &b| {
        numbers[a].float().total_cmp(&numbers[b].float()).then(numbers[a].integer().cmp(&numbers[b].integer()))
    });
    let (low, high) = (numbers[order[order.len() / 8]], numbers[order[order.len() - 1 - order.len() / 8]]);
    let reach = FAR * high.minus(low);
    let is_far = |&at: &usize| reach > 0.0 && (low.minus(numbers[at]) > reach || numbers[at].minus(high) > reach);
    let far: Vec<usize> = (0..numbers.len()).filter(is_far).collect();
    let far = if far.len() <= allowed { far } else { Vec::new() };
    order.retain(|at| !far.contains(at));
    (order[0], order[order.len() - 1], far)
}
