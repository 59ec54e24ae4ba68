//! The suffixes of a watch: `in,256`, `gid,x`, `$v3,f16x2`.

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

/// Splits a watch into its expression and its view.
pub fn split(watch: &str) -> (&str, View) {
    let (mut expression, mut view) = (watch.trim(), View::default());
    while let Some((rest, suffix)) = expression.rsplit_once(',') {
        let suffix = suffix.trim();
        if matches!(suffix, "x" | "X" | "h") && view.radix == Radix::Natural {
            view.radix = Radix::Hex;
        } else if let (Some(format), None) = (NumberFormat::parse(suffix), view.format) {
            view.format = Some(format);
        } else if let (Some(count), None) = (parse_unsigned(suffix), view.count) {
            view.count = usize::try_from(count).ok();
        } else {
            break;
        }
        expression = rest.trim_end();
    }
    (expression, view)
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
    fn an_expression_keeps_its_own_commas() {
        for expression in ["f(a,3)", "size<float,3>", "c == ','", "a[i,x]"] {
            assert_eq!(split(expression), (expression, View::default()));
        }
    }
}
