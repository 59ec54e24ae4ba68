//! Reading bits as numbers, the GPU's small floats included.

use super::{Address, Part, Value};
use std::fmt;

/// Up to eight bytes, least significant first.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Integer(i128),
    /// A pointer, or an integer in hex.
    Address(Address),
    Float(f64, Precision),
}

/// The coarser comes first. A small float counts as single, so that a formula must fit it all but exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn epsilon(self) -> f64 {
        if self == Self::Single { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

impl Number {
    /// Exact, and distinct for the same offset in two address spaces.
    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Bool(truth) => Some(truth.into()),
            Self::Integer(value) => Some(value),
            Self::Address(address) => Some(((address.space as i128) << 64) + i128::from(address.offset)),
            Self::Float(..) => None,
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Float(value, _) => value,
            _ => self.integer().unwrap_or(0) as f64,
        }
    }

    /// The distance from `origin`, which keeps its low bits where both are large integers.
    pub fn minus(self, origin: Self) -> f64 {
        match (self.integer(), origin.integer()) {
            (Some(value), Some(origin)) => value.saturating_sub(origin) as f64,
            _ => self.float() - origin.float(),
        }
    }

    /// One name for each kind of value that is not a finite number, whatever a NaN's payload.
    pub fn non_finite(self) -> Option<&'static str> {
        match self.float() {
            f64::INFINITY => Some("inf"),
            f64::NEG_INFINITY => Some("-inf"),
            other => other.is_nan().then_some("NaN"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Hex(usize),
    F64,
    F32,
    F16,
    Bf16,
    /// `fnuz` is AMD's variant: no infinity, no negative zero, and a bias one higher.
    Fp8 {
        exponent_bits: u32,
        fnuz: bool,
    },
    /// An fp4 or fp6 in the low bits of a byte. It has no infinity and no NaN.
    Micro {
        exponent_bits: u32,
        mantissa_bits: u32,
    },
    /// A power of two, which scales a block of those.
    E8m0,
}

const E2M1: Scalar = Scalar::Micro { exponent_bits: 2, mantissa_bits: 1 };
const E4M3: Scalar = Scalar::Fp8 { exponent_bits: 4, fnuz: false };
const E5M2: Scalar = Scalar::Fp8 { exponent_bits: 5, fnuz: false };

/// The first name of a type is the one that is shown.
const NAMES: &[(&str, Scalar)] = &[
    ("i8", Scalar::Signed(1)),
    ("i16", Scalar::Signed(2)),
    ("i32", Scalar::Signed(4)),
    ("i64", Scalar::Signed(8)),
    ("u8", Scalar::Unsigned(1)),
    ("u16", Scalar::Unsigned(2)),
    ("u32", Scalar::Unsigned(4)),
    ("u64", Scalar::Unsigned(8)),
    ("x8", Scalar::Hex(1)),
    ("x16", Scalar::Hex(2)),
    ("x32", Scalar::Hex(4)),
    ("x64", Scalar::Hex(8)),
    ("f16", Scalar::F16),
    ("bf16", Scalar::Bf16),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("e4m3", E4M3),
    ("e5m2", E5M2),
    ("e4m3fnuz", Scalar::Fp8 { exponent_bits: 4, fnuz: true }),
    ("e5m2fnuz", Scalar::Fp8 { exponent_bits: 5, fnuz: true }),
    ("e2m1", E2M1),
    ("e2m3", Scalar::Micro { exponent_bits: 2, mantissa_bits: 3 }),
    ("e3m2", Scalar::Micro { exponent_bits: 3, mantissa_bits: 2 }),
    ("e8m0", Scalar::E8m0),
    ("fp8", E4M3),
    ("bf8", E5M2),
    ("half", Scalar::F16),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
    ("int", Scalar::Signed(4)),
];

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) | Self::Hex(size) => size,
            Self::F64 => 8,
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Fp8 { .. } | Self::Micro { .. } | Self::E8m0 => 1,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Signed(_) | Self::Unsigned(_) | Self::Hex(_))
    }

    /// One of C's own types of number, or a typedef that the standard fixes.
    pub fn of_c_name(name: &str) -> Option<Self> {
        let words: Vec<_> = name.split_whitespace().filter(|word| !matches!(*word, "const" | "volatile")).collect();
        let has = |word| words.contains(&word);
        match words[..] {
            ["float"] => return Some(Self::F32),
            ["double"] => return Some(Self::F64),
            ["_Float16" | "__fp16"] => return Some(Self::F16),
            ["__bf16"] => return Some(Self::Bf16),
            ["size_t"] => return Some(Self::Unsigned(8)),
            ["char"] if std::ffi::c_char::MIN == 0 => return Some(Self::Unsigned(1)),
            [only] if only.ends_with("_t") => {
                let (kind, bits) = only.trim_end_matches("_t").split_once("int")?;
                return NumberFormat::parse(&format!("{}{bits}", if kind.is_empty() { "i" } else { kind }))
                    .map(|it| it.scalar)
                    .filter(|it| !it.is_float());
            }
            _ => {}
        }
        let is_integer =
            words.iter().all(|word| matches!(*word, "unsigned" | "signed" | "char" | "short" | "int" | "long"));
        let size =
            [("char", 1), ("short", 2), ("long", 8)].into_iter().find(|(word, _)| has(word)).map_or(4, |it| it.1);
        (is_integer && !words.is_empty()).then_some(if has("unsigned") {
            Self::Unsigned(size)
        } else {
            Self::Signed(size)
        })
    }

    /// A small float has no name that every debugger knows, and is named as the `float` that holds it.
    pub fn c_name(self) -> &'static str {
        match self {
            Self::Signed(size) => ["signed char", "short", "int", "long long"][size.ilog2() as usize % 4],
            Self::Unsigned(size) | Self::Hex(size) => {
                ["unsigned char", "unsigned short", "unsigned int", "unsigned long long"][size.ilog2() as usize % 4]
            }
            Self::F64 => "double",
            _ => "float",
        }
    }

    /// The float that these bits are.
    pub fn float(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F16 => half::f16::from_bits(bits as u16).into(),
            Self::Bf16 => half::bf16::from_bits(bits as u16).into(),
            Self::Fp8 { exponent_bits, fnuz } => fp8(bits as u8, exponent_bits, fnuz).into(),
            Self::Micro { exponent_bits, mantissa_bits } => {
                finite(bits as u8, exponent_bits, mantissa_bits, (1 << (exponent_bits - 1)) - 1).into()
            }
            Self::E8m0 if bits as u8 == 0xff => f64::NAN,
            Self::E8m0 => 2f64.powi(i32::from(bits as u8) - 127),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    /// The bits of the small float that is nearest to `number`.
    pub fn nearest(self, number: f64) -> u64 {
        let distance = |bits: &u64| match self.float(*bits) {
            own if own == number || own.is_nan() && number.is_nan() => 0.0,
            own => Some((own - number).abs()).filter(|distance| !distance.is_nan()).unwrap_or(f64::INFINITY),
        };
        match self {
            Self::F16 => half::f16::from_f64(number).to_bits().into(),
            Self::Bf16 => half::bf16::from_f64(number).to_bits().into(),
            _ => (0..256).min_by(|a, b| distance(a).total_cmp(&distance(b)).then((a % 2).cmp(&(b % 2)))).unwrap_or(0),
        }
    }

    fn value(self, bytes: &[u8]) -> Value {
        let bits = little_endian(bytes);
        match self {
            Self::Signed(size) => {
                Value::of_integer(((bits << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)).into())
            }
            Self::Unsigned(_) => Value::of_integer(bits.into()),
            Self::Hex(_) => Value::of_number(Number::Address(Address::global(bits)), format!("{bits:#x}")),
            Self::F64 => {
                Value::of_number(Number::Float(self.float(bits), Precision::Double), show_float(self.float(bits)))
            }
            _ => Value::of_number(
                Number::Float(self.float(bits), Precision::Single),
                show_float(self.float(bits) as f32),
            ),
        }
    }
}

fn fp8(bits: u8, exponent_bits: u32, fnuz: bool) -> f32 {
    let special = match (fnuz, exponent_bits, bits & 0x7f) {
        (true, ..) if bits == 0x80 => f32::NAN,
        (false, 4, 0x7f) | (false, 5, 0x7d..) => f32::NAN,
        (false, 5, 0x7c) => f32::INFINITY,
        _ => return finite(bits, exponent_bits, 7 - exponent_bits, (1 << (exponent_bits - 1)) - i32::from(!fnuz)),
    };
    if bits & 0x80 == 0 { special } else { -special }
}

/// Bits above the sign are ignored.
fn finite(bits: u8, exponent_bits: u32, mantissa_bits: u32, bias: i32) -> f32 {
    let (one, sign) = (1u8 << mantissa_bits, 1u8 << (exponent_bits + mantissa_bits));
    let fraction = f32::from(bits % one) / f32::from(one);
    let value = match i32::from(bits % sign / one) {
        0 => fraction * 2f32.powi(1 - bias),
        exponent => (1.0 + fraction) * 2f32.powi(exponent - bias),
    };
    if bits & sign == 0 { value } else { -value }
}

/// The shortest text that reads back as the same number.
pub fn show_float<F: Copy + Into<f64> + fmt::Display + fmt::LowerExp>(value: F) -> String {
    let magnitude = value.into().abs();
    if magnitude != 0.0 && !(1e-5..1e15).contains(&magnitude) { format!("{value:e}") } else { value.to_string() }
}

/// A scalar type, or several packed together: `f32`, `f16x2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberFormat {
    pub scalar: Scalar,
    pub count: usize,
}

impl NumberFormat {
    pub const HEX_WORD: Self = Self { scalar: Scalar::Hex(4), count: 1 };
    pub const SIGNED_WORD: Self = Self { scalar: Scalar::Signed(4), count: 1 };

    pub fn parse(text: &str) -> Option<Self> {
        let named =
            |name: &str, count| NAMES.iter().find(|known| known.0 == name).map(|&(_, scalar)| Self { scalar, count });
        named(text, 1).or_else(|| {
            let (name, count) = text.rsplit_once('x')?;
            named(name, count.parse().ok().filter(|count| (2..=16).contains(count))?)
                .filter(|format| !format.shares_bytes() || format.count.is_multiple_of(2))
        })
    }

    pub fn names() -> String {
        NAMES.iter().map(|known| known.0).collect::<Vec<_>>().join(" ")
    }

    pub fn size(self) -> usize {
        if self.shares_bytes() { self.count / 2 } else { self.scalar.size() * self.count }
    }

    /// Packed fp4s lie two in a byte, the first in its low half.
    pub fn shares_bytes(self) -> bool {
        self.scalar == E2M1 && self.count > 1
    }

    /// Reads little-endian bytes: one number, or an array if they hold more.
    pub fn value(self, bytes: &[u8]) -> Value {
        let halves =
            self.shares_bytes().then(|| bytes.iter().flat_map(|byte| [byte & 15, byte >> 4]).collect::<Vec<_>>());
        let numbers =
            halves.as_deref().unwrap_or(bytes).chunks_exact(self.scalar.size()).map(|bytes| self.scalar.value(bytes));
        match <[Value; 1]>::try_from(numbers.collect::<Vec<_>>()) {
            Ok([only]) => only,
            Err(numbers) => Value::of_parts(numbers.into_iter().map(Part::element).collect(), false),
        }
    }
}

impl fmt::Display for NumberFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES.iter().find(|known| known.1 == self.scalar).map_or("?", |known| known.0))?;
        if self.count > 1 { write!(f, "x{}", self.count) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(name: &str, bits: u64) -> String {
        let format = NumberFormat::parse(name).unwrap();
        format.value(&bits.to_le_bytes()[..format.size()]).text
    }

    #[test]
    fn bits_read_as_each_type() {
        assert_eq!(show("f32", 0x4321_0000), "161");
        assert_eq!(show("f32", 1), "1e-45");
        assert_eq!(show("f16x2", 0xc200_3e00), "{1.5, -3}");
        assert_eq!(show("bf16", 0x40c0), "6");
        assert_eq!(show("i16", 0xfffe), "-2");
        assert_eq!(show("u64", u64::MAX), "18446744073709551615");
        assert_eq!(show("x8x2", 0xff01), "{0x1, 0xff}");
    }

    #[test]
    fn the_smallest_floats_have_their_published_limits() {
        let cases = [
            ("e4m3", [(0x7e, "448"), (0x7f, "NaN"), (0x01, "0.001953125"), (0x80, "-0")]),
            ("e5m2", [(0x7b, "57344"), (0xfc, "-inf"), (0x7d, "NaN"), (0xc2, "-3")]),
            ("e4m3fnuz", [(0x7f, "240"), (0x80, "NaN"), (0x40, "1"), (0x01, "0.0009765625")]),
            ("e5m2fnuz", [(0x7f, "57344"), (0x80, "NaN"), (0x40, "1"), (0xfc, "-32768")]),
            ("e2m1", [(0x7, "6"), (0x1, "0.5"), (0x2, "1"), (0xf, "-6")]),
            ("e2m3", [(0x1f, "7.5"), (0x01, "0.125"), (0x08, "1"), (0x3f, "-7.5")]),
            ("e3m2", [(0x1f, "28"), (0x01, "0.0625"), (0x04, "0.25"), (0x3f, "-28")]),
            ("e8m0", [(0x7f, "1"), (0xff, "NaN"), (0x00, "5.877472e-39"), (0xfe, "1.7014118e38")]),
        ];
        for (name, values) in cases {
            for (bits, expected) in values {
                assert_eq!(show(name, bits), expected, "{name} {bits:#x}");
            }
        }
    }
}
