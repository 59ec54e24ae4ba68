//! The type of number that an array is made of.

use crate::Result;
use crate::model::number::Scalar;
use crate::model::{FrameContext, NumberFormat, Radix, gpu_types, type_name};
use crate::stop::Stop;
use regex::Regex;
use std::sync::LazyLock;

static VECTOR: LazyLock<Regex> =
    regex!(r"^(?:HIP_vector_type<(.*), ?\w+>|(u)?(char|short|int|long|longlong|float|double)[1-4](?:_\d+a)?)$");

pub fn named(name: &str) -> Result<NumberFormat> {
    NumberFormat::parse(name).ok_or_else(|| error!("`{name}` is not a type. Types: {}.", NumberFormat::names()))
}

/// `None` for a struct of the user's. `element` is an expression for one of them.
pub async fn scalar(stop: &Stop, context: FrameContext, element: &str, declared: &str) -> Option<Scalar> {
    let name = type_name::innermost(declared);
    if let Some(scalar) = by_name(&name) {
        return Some(scalar);
    }
    // A typedef or a template's parameter: the debugger shows what it is by how it converts.
    let questions =
        [format!("sizeof({element})"), format!("(__typeof__({element}))0.5"), format!("(__typeof__({element}))-1 < 0")];
    let answers = stop.debugger.read_all(Some(context), &questions, Radix::Natural).await.ok()?;
    let [Ok(size), Ok(half), Ok(is_signed)] = &answers[..] else { return None };
    match (size.parse().ok()?, half == "0.5", matches!(is_signed.as_str(), "true" | "1")) {
        (4, true, _) => Some(Scalar::F32),
        (8, true, _) => Some(Scalar::F64),
        (size @ (1 | 2 | 4 | 8), false, true) => Some(Scalar::Signed(size)),
        (size @ (1 | 2 | 4 | 8), false, false) => Some(Scalar::Unsigned(size)),
        _ => None,
    }
}

fn by_name(name: &str) -> Option<Scalar> {
    if gpu_types::is_number(name) {
        let fnuz = name.ends_with("fnuz");
        return Some(match name.to_lowercase() {
            name if name.contains("e4m3") => Scalar::Fp8 { exponent_bits: 4, fnuz },
            name if name.contains("e5m2") => Scalar::Fp8 { exponent_bits: 5, fnuz },
            name if name.contains("bfloat") => Scalar::Bf16,
            _ => Scalar::F16,
        });
    }
    if let Some(parts) = VECTOR.captures(name) {
        let sign = if parts.get(2).is_some() { "unsigned " } else { "" };
        return by_name(&format!("{sign}{}", parts.get(1).or(parts.get(3))?.as_str()));
    }
    let size = match name.strip_prefix("unsigned ").unwrap_or(name) {
        "float" => return Some(Scalar::F32),
        "double" => return Some(Scalar::F64),
        "_Float16" | "__fp16" => return Some(Scalar::F16),
        "__bf16" => return Some(Scalar::Bf16),
        pointer if pointer.ends_with('*') => return None,
        "char" | "signed char" => 1,
        "short" => 2,
        "int" => 4,
        "long" | "long long" | "longlong" => 8,
        _ => return None,
    };
    Some(if name.starts_with("unsigned ") { Scalar::Unsigned(size) } else { Scalar::Signed(size) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn library_types_are_made_of_their_scalars() {
        let cases = [
            ("__half2", "f16"),
            ("c10::BFloat16", "bf16"),
            ("__hip_fp8_e4m3_fnuz", "e4m3fnuz"),
            ("uchar4", "u8"),
            ("HIP_vector_type<unsigned int, 2u>", "u32"),
            ("double2", "f64"),
        ];
        for (name, expected) in cases {
            assert_eq!(by_name(name), Some(named(expected).unwrap().scalar), "{name}");
        }
        assert_eq!(by_name("Pair"), None);
    }
}
