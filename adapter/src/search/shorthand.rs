//! What a condition may say though no debugger understands it, written out in plain C.

use crate::Result;
use crate::model::expression::{bracketed, substitute};
use crate::model::number::Scalar;
use regex::Regex;
use std::sync::LazyLock;

static CALL: LazyLock<Regex> = regex!(r"(?:^|[^\w.>$:]|[^-]>)((?:std::|::)?(isnan|isinf|isfinite|fabs|abs)f?\s*)\(");

const MAX_LENGTH: usize = 16_384;

/// A GPU cannot call functions. The `+` makes a struct an error: gdb would compare its bytes.
fn meaning(function: &str, x: &str) -> String {
    match function {
        "isnan" => format!("(+{x} != {x})"),
        "isinf" => format!("({x} == {x} && {x} - {x} != 0)"),
        "isfinite" => format!("({x} - {x} == 0)"),
        _ => format!("({x} < 0 ? -{x} : {x})"),
    }
}

pub fn expand(condition: &str) -> Result<String> {
    let mut text = ["nullptr", "NULL"].iter().fold(condition.to_owned(), |text, null| substitute(&text, null, "0"));
    while let Some((call, function)) = CALL.captures(&text).and_then(|found| found.get(1).zip(found.get(2))) {
        let Some(argument) = bracketed(&text[call.end()..], ['(', ')']) else {
            fail!("`{}(` has no `)`", function.as_str());
        };
        let (span, written_out) = (call.start()..call.end() + argument.len(), meaning(function.as_str(), argument));
        text.replace_range(span, &written_out);
        if text.len() > MAX_LENGTH {
            fail!("The condition is too long");
        }
    }
    Ok(text)
}

/// The `double` that a struct around a 16-bit float stands for. `bits` is its member.
pub fn small_float(bits: &str, scalar: Scalar) -> Option<String> {
    let mantissa_bits: i32 = [(Scalar::F16, 10), (Scalar::Bf16, 7)].iter().find(|known| known.0 == scalar)?.1;
    let (exponent_bits, one) = (15 - mantissa_bits, 1 << mantissa_bits);
    let (mantissa, exponent_mask) = (format!("({bits} & {})", one - 1), 0x8000 - one);
    let powers: String = (0..exponent_bits)
        .map(|bit| format!(" * ({bits} & {} ? {:e} : 1.0)", one << bit, 2f64.powi(1 << bit)))
        .collect();
    let unit = 2f64.powi(1 - (1 << (exponent_bits - 1)) - mantissa_bits);
    let finite = format!("({bits} & {exponent_mask} ? {mantissa} + {one} : 2 * {mantissa}) * {unit:e}{powers}");
    let special = format!("({mantissa} ? 0.0 : 1.0) / 0.0");
    Some(format!("(({bits} & 32768 ? -1.0 : 1.0) * (~{bits} & {exponent_mask} ? {finite} : {special}))"))
}

#[cfg(test)]
mod tests {
    use super::super::formula::Formula;
    use super::super::value::{Type, Value};
    use super::*;

    fn holds(condition: &str, x: Value) -> bool {
        Formula::parse(&expand(condition).unwrap()).unwrap().holds(&|_| Ok(x)).unwrap()
    }

    #[test]
    fn the_classes_of_floats_are_told_apart() {
        let classes = |x| ["isnan(x)", "std::isinf (x)", "isfinite(x)", "1>fabsf(x)"].map(|test| holds(test, x));
        assert_eq!(classes(Value::Float(f64::NAN, Scalar::F32)), [true, false, false, false]);
        assert_eq!(classes(Value::Float(f64::NEG_INFINITY, Scalar::F64)), [false, true, false, false]);
        assert_eq!(classes(Value::Float(-0.5, Scalar::F16)), [false, false, true, true]);
        assert_eq!(expand("v.abs(1) + p->abs(1) + labs(1)").unwrap(), "v.abs(1) + p->abs(1) + labs(1)");
        assert!(expand(&format!("{}x{}", "abs(".repeat(30), ")".repeat(30))).is_err());
    }

    #[test]
    fn every_small_float_is_decoded_exactly() {
        for scalar in [Scalar::F16, Scalar::Bf16] {
            let decoded = small_float("bits", scalar).unwrap();
            let formula = Formula::parse(&format!("{decoded} == x || x != x && {decoded} != {decoded}")).unwrap();
            for bits in (0..=0xffff).step_by(3).chain([0x7c00, 0x7f80]) {
                let terms = [Scalar::Unsigned(2), scalar].map(|scalar| Type::Number(scalar).of_bits(bits));
                assert_eq!(formula.holds(&|term| Ok(terms[term])), Ok(true), "{scalar:?} {bits:#x}");
            }
        }
    }
}
