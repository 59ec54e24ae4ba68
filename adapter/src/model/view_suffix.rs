//! The suffixes of a watch: `in,256`, `C,128x64`, `gid,x`, `$v3,f16x2`.

use super::address::parse_unsigned;
use super::{NumberFormat, Radix};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    /// Show a pointer as this many elements.
    pub count: Option<usize>,
    /// Read the bits as this type.
    pub format: Option<NumberFormat>,
    pub radix: Radix,
}

/// Splits a watch into its expression and its view. A shape counts as its number of elements.
pub fn split(watch: &str) -> (&str, View) {
    let (expression, view, _) = split_with_shape(watch);
    (expression, view)
}

/// Also gives the lengths, rows first: none, the count alone, or those of `128x64`.
pub fn split_with_shape(watch: &str) -> (&str, View, Vec<usize>) {
    let (mut expression, mut view, mut shape) = (watch.trim(), View::default(), Vec::new());
    while let Some((rest, suffix)) = expression.rsplit_once(',') {
        let suffix = suffix.trim();
        if matches!(suffix, "x" | "X" | "h") && view.radix == Radix::Natural {
            view.radix = Radix::Hex;
        } else if let (Some(format), None) = (NumberFormat::parse(suffix), view.format) {
            view.format = Some(format);
        } else if let (Some(lengths), None) = (lengths(suffix), view.count) {
            view.count = Some(lengths.iter().fold(1, |count: usize, length| count.saturating_mul(*length)));
            shape = lengths;
        } else {
            break;
        }
        expression = rest.trim_end();
    }
    (expression, view, shape)
}

/// `0x40` is a count in hex.
fn lengths(suffix: &str) -> Option<Vec<usize>> {
    match parse_unsigned(suffix) {
        Some(count) => Some(vec![usize::try_from(count).ok()?]),
        None => suffix.split(['x', 'X', '×']).map(|length| length.trim().parse().ok()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_combine() {
        assert_eq!(split("in + 4, 16,x"), ("in + 4", View { count: Some(16), format: None, radix: Radix::Hex }));
        assert_eq!(split("$v3,f16x2"), ("$v3", View { format: NumberFormat::parse("f16x2"), ..View::default() }));
    }

    #[test]
    fn a_shape_is_told_from_a_hex_count() {
        let shapes = ["C,128x64,bf16", "C, 2 x 3 x 4", "C,0x40", "C,4x"].map(|watch| split_with_shape(watch).2);
        assert_eq!(shapes, [vec![128, 64], vec![2, 3, 4], vec![64], vec![]]);
    }

    #[test]
    fn an_expression_keeps_its_own_commas() {
        for expression in ["f(a,3)", "size<float,3>", "c == ','", "a[i,x]"] {
            assert_eq!(split(expression), (expression, View::default()));
        }
    }
}
