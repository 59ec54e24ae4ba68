//! The library types that wrap a GPU's numbers, shown as the numbers that they hold.

use super::number::{NumberFormat, Scalar};
use super::{printed, type_name};
use regex::Regex;
use std::sync::LazyLock;

static FP8: LazyLock<Regex> = regex!(r"^__(?:nv|hip)_fp8(?:x([24]))?_(e4m3|e5m2)(_fnuz)?$");
static VECTOR: LazyLock<Regex> =
    regex!(r"^(HIP_vector_type<.*>|(u?(char|short|int|long|longlong)|float|double)[1-4](_\d+a)?)$");

/// A struct around raw bits.
struct Wrapper {
    format: NumberFormat,
    /// The member that holds them.
    member: &'static str,
}

fn wrapper(name: &str) -> Option<Wrapper> {
    let (scalar, count, member) = match name {
        "__half" | "half" | "__nv_half" | "nv_half" | "__half_raw" => (Scalar::F16, 1, "__x"),
        "__half2" | "half2" | "__nv_half2" | "nv_half2" => (Scalar::F16, 2, "__x"),
        "__nv_bfloat16" | "nv_bfloat16" | "__hip_bfloat16" => (Scalar::Bf16, 1, "__x"),
        "__nv_bfloat162" | "nv_bfloat162" | "__hip_bfloat162" => (Scalar::Bf16, 2, "__x"),
        "hip_bfloat16" => (Scalar::Bf16, 1, "data"),
        "c10::Half" | "at::Half" => (Scalar::F16, 1, "x"),
        "c10::BFloat16" | "at::BFloat16" => (Scalar::Bf16, 1, "x"),
        "cutlass::half_t" => (Scalar::F16, 1, "storage"),
        "cutlass::bfloat16_t" => (Scalar::Bf16, 1, "storage"),
        _ => {
            let parts = FP8.captures(name)?;
            let scalar =
                Scalar::Fp8 { exponent_bits: if &parts[2] == "e4m3" { 4 } else { 5 }, fnuz: parts.get(3).is_some() };
            (scalar, parts.get(1).map_or(Some(1), |count| count.as_str().parse().ok())?, "__x")
        }
    };
    Some(Wrapper { format: NumberFormat { scalar, count }, member })
}

/// Whether a struct of this type is really one number, or a packed few.
pub fn is_number(type_name: &str) -> bool {
    type_name::array_lengths(type_name).is_empty() && wrapper(&type_name::innermost(type_name)).is_some()
}

/// The number that a struct of this type is, and the member that holds its bits.
pub fn bits_of(type_name: &str) -> Option<(Scalar, &'static str)> {
    let wrapper = wrapper(&type_name::innermost(type_name)).filter(|_| is_number(type_name))?;
    (wrapper.format.count == 1).then_some((wrapper.format.scalar, wrapper.member))
}

/// Rewrites a printed value of one of these types, or an array of them. Anything else is left alone,
/// and so is a value that the debugger has decoded itself.
pub fn show(type_name: &str, text: &str) -> String {
    let text = printed::without_reference(text);
    if !text.starts_with('{') {
        return text.to_owned();
    }
    let name = type_name::innermost(type_name);
    let dimensions = type_name::array_lengths(type_name).len();
    let rewritten = match wrapper(&name) {
        Some(wrapper) => in_arrays(text, dimensions, &|text| unwrap_bits(text, &wrapper)),
        None if VECTOR.is_match(&name) => in_arrays(text, dimensions, &components),
        None => None,
    };
    rewritten.unwrap_or_else(|| text.to_owned())
}

fn in_arrays(text: &str, dimensions: usize, rewrite: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    if dimensions == 0 {
        return rewrite(text);
    }
    let elements = printed::items(text)?.into_iter().map(|item| in_arrays(item.text, dimensions - 1, rewrite));
    let cut = if text.ends_with("...}") { "..." } else { "" };
    Some(format!("{{{}{cut}}}", elements.collect::<Option<Vec<_>>>()?.join(", ")))
}

fn members<'a>(text: &'a str, wanted: &str) -> Vec<&'a str> {
    let leaves = printed::leaves(text).into_iter().filter(|(path, _)| path.rsplit('.').next() == Some(wanted));
    // A byte is printed with its character after it.
    leaves.filter_map(|(_, text)| if text.starts_with('<') { Some(text) } else { text.split(' ').next() }).collect()
}

fn unwrap_bits(text: &str, wrapper: &Wrapper) -> Option<String> {
    let parts = members(text, wrapper.member);
    let part_size =
        wrapper.format.size().checked_div(parts.len()).filter(|size| size * parts.len() == wrapper.format.size())?;
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend(&part.parse::<i64>().ok()?.to_le_bytes()[..part_size]);
    }
    Some(wrapper.format.show(&bytes))
}

/// HIP's vectors bury `x`, `y`, `z` and `w` in a base class and a union.
fn components(text: &str) -> Option<String> {
    let found =
        ["x", "y", "z", "w"].into_iter().filter_map(|axis| Some(format!("{axis} = {}", members(text, axis).first()?)));
    Some(found.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty()).map(|all| format!("{{{all}}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_bits_read_as_numbers() {
        assert_eq!(show("const __half", "{{data = 1.5, __x = 15872}}"), "1.5");
        assert_eq!(show("__half2", "{x = {__x = 15872}, y = {__x = 49664}}"), "{1.5, -3}");
        assert_eq!(show("@local __nv_fp8x2_e4m3", "{__x = 32304}"), "{0.5, 448}");
        assert_eq!(show("__hip_fp8_e4m3_fnuz", "{__x = 64 '@', static __we = 4}"), "1");
        assert_eq!(show("__half [3]", "{{__x = 15360} <repeats 3 times>}"), "{1, 1, 1}");
    }

    #[test]
    fn what_the_debugger_decoded_is_not_decoded_again() {
        assert_eq!(show("__half2", "{x = 1, y = -3}"), "{x = 1, y = -3}");
        assert_eq!(show("__half [2]", "{1, 2}"), "{1, 2}");
    }

    #[test]
    fn vectors_show_their_components() {
        let hip = "{<HIP_vector_base<float, 2>> = {{data = {1, 2}, {x = 1, y = 2}}}, <No data fields>}";
        assert_eq!(show("HIP_vector_type<float, 2>", hip), "{x = 1, y = 2}");
        assert_eq!(show("uchar2", "{x = 3 '\\003', y = 65 'A'}"), "{x = 3, y = 65}");
    }
}
