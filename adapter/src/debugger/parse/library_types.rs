//! The types in which GPU libraries wrap their numbers.

use super::values::characters;
use crate::model::number::Scalar;
use crate::model::types::Packed;
use crate::model::{NumberFormat, Part, Role, Type, TypeKind, Value, ValueKind};
use regex::Regex;
use std::sync::LazyLock;

static TINY_FLOAT: LazyLock<Regex> = regex!(r"^__(?:nv|hip)_fp[468](x[24])?_(e\dm\d)(?:_(fnuz))?$");
static VECTOR: LazyLock<Regex> =
    regex!(r"^(?:HIP_vector_type<(.*), ?\w+>|(u)?(char|short|int|long|longlong|float|double)[1-4](?:_\d+a)?)$");

pub fn kind_of(name: &str) -> Option<TypeKind> {
    packed(name).map(TypeKind::Packed).or_else(|| {
        let parts = VECTOR.captures(name)?;
        let sign = if parts.get(2).is_some() { "unsigned " } else { "" };
        let component = parts.get(1).or(parts.get(3))?.as_str().replace("longlong", "long");
        Some(TypeKind::Vector(Scalar::of_c_name(&format!("{sign}{component}"))))
    })
}

/// Whether a part of the value has the looks of one of these structs. Only its type can tell if it is one.
pub fn may_wrap_bits(value: &Value) -> bool {
    // A union may have the number beside its bits.
    let is_alone =
        value.parts().len() == 1 || value.parts().len() == 2 && value.parts()[0].role == Role::Member("data".into());
    value.parts().iter().any(|part| match &part.role {
        Role::Member(name) if part.value.number().is_some() => {
            name == "__x" || is_alone && matches!(&**name, "x" | "data" | "storage")
        }
        // A fragment's elements.
        Role::Member(name) if name == "x" && !matches!(part.value.kind, ValueKind::Missing(_)) => true,
        Role::Base(name) if name.starts_with("HIP_vector_base<") => true,
        _ => may_wrap_bits(&part.value),
    })
}

/// The elements of a value whose type [is a fragment](Type::is_fragment).
pub fn fragment_elements(own: &Type, fragment: &Value) -> Option<Value> {
    let elements = *fragment.members_named("x").first()?;
    let Some(mut bytes) = characters(&elements.text) else { return Some(elements.clone()) };
    // They fill whole registers, and gdb leaves out a string's last zero.
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let number = |byte: u8| if own.name.contains("unsigned char") { byte.into() } else { byte.cast_signed().into() };
    Some(Value::of_parts(bytes.into_iter().map(|byte| Part::element(Value::of_integer(number(byte)))).collect(), false))
}

fn packed(name: &str) -> Option<Packed> {
    let (scalar, count, member) = match name {
        "__half" | "half" | "__nv_half" | "nv_half" => (Scalar::F16, 1, "__x"),
        "__half_raw" => (Scalar::F16, 1, "x"),
        "__half2_raw" => (Scalar::F16, 2, "x"),
        "__nv_bfloat16_raw" | "__hip_bfloat16_raw" => (Scalar::Bf16, 1, "x"),
        "__nv_bfloat162_raw" | "__hip_bfloat162_raw" => (Scalar::Bf16, 2, "x"),
        "__half2" | "half2" | "__nv_half2" | "nv_half2" => (Scalar::F16, 2, "__x"),
        "__nv_bfloat16" | "nv_bfloat16" | "__hip_bfloat16" => (Scalar::Bf16, 1, "__x"),
        "__nv_bfloat162" | "nv_bfloat162" | "__hip_bfloat162" => (Scalar::Bf16, 2, "__x"),
        "hip_bfloat16" => (Scalar::Bf16, 1, "data"),
        "c10::Half" | "at::Half" => (Scalar::F16, 1, "x"),
        "c10::BFloat16" | "at::BFloat16" => (Scalar::Bf16, 1, "x"),
        "cutlass::half_t" => (Scalar::F16, 1, "storage"),
        "cutlass::bfloat16_t" => (Scalar::Bf16, 1, "storage"),
        _ => {
            let parts = TINY_FLOAT.captures(name)?;
            let format: String = [2, 3, 1].into_iter().filter_map(|at| Some(parts.get(at)?.as_str())).collect();
            return Some(Packed { format: NumberFormat::parse(&format)?, member: "__x" });
        }
    };
    Some(Packed { format: NumberFormat { scalar, count }, member })
}

#[cfg(test)]
mod tests {
    use crate::debugger::parse::{declared_type, value};
    use crate::model::{Language, NumberFormat};

    fn show(type_name: &str, text: &str) -> String {
        value(text, Language::C).of_type(&declared_type(type_name, Language::C)).text
    }

    #[test]
    fn a_fragment_of_bytes_is_no_string() {
        let elements = |element: &str, text: &str| {
            let own = declared_type(&format!("fragment<matrix_a, 32, 8, 16, {element}, row_major>"), Language::C);
            super::fragment_elements(&own, &value(&format!("{{__b_4Base = {{x = {text}}}}}"), Language::C))
                .unwrap()
                .text
        };
        assert_eq!(elements("signed char", r#""\377\a\"é,\\""#), "{-1, 7, 34, -61, -87, 44, 92, 0}");
        let repeated = format!("{{255, {}39}}", "0, ".repeat(14));
        assert_eq!(elements("unsigned char", r#""\377", '\000' <repeats 14 times>, "'""#), repeated);
    }

    #[test]
    fn wrapped_bits_read_as_numbers() {
        assert_eq!(show("const __half", "{{data = 1.5, __x = 15872}}"), "1.5");
        assert_eq!(show("__half2", "{x = {__x = 15872}, y = {__x = 49664}}"), "{1.5, -3}");
        assert_eq!(show("@local __nv_fp8x2_e4m3", "{__x = 32304}"), "{0.5, 448}");
        assert_eq!(show("__hip_fp8_e4m3_fnuz", "{__x = 64 '@', static __we = 4}"), "1");
        assert_eq!(show("__half [30]", "{{__x = 15360} <repeats 30 times>}"), "{1 <repeats 30 times>}");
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

    #[test]
    fn library_types_are_made_of_their_scalars() {
        let scalar = |name| declared_type(name, Language::C).scalar();
        for (name, expected) in [
            ("__half2", "f16"),
            ("c10::BFloat16", "bf16"),
            ("__hip_fp8_e4m3_fnuz", "e4m3fnuz"),
            ("uchar4", "u8"),
            ("HIP_vector_type<unsigned int, 2u>", "u32"),
            ("double2", "f64"),
        ] {
            assert_eq!(scalar(name), Some(NumberFormat::parse(expected).unwrap().scalar), "{name}");
        }
        assert_eq!(scalar("Pair"), None);
    }
}
