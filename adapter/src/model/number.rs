//! Reading bits as numbers, the GPU's small floats included.

use std::fmt;

/// Up to eight bytes, least significant first.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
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
}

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
            Self::Fp8 { .. } => 1,
        }
    }

    fn show(self, bytes: &[u8]) -> String {
        let bits = little_endian(bytes);
        match self {
            Self::Signed(size) => ((bits << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)).to_string(),
            Self::Unsigned(_) => bits.to_string(),
            Self::Hex(_) => format!("{bits:#x}"),
            Self::F64 => show_float(f64::from_bits(bits)),
            Self::F32 => show_float(f32::from_bits(bits as u32)),
            Self::F16 => show_float(half::f16::from_bits(bits as u16).to_f32()),
            Self::Bf16 => show_float(half::bf16::from_bits(bits as u16).to_f32()),
            Self::Fp8 { exponent_bits, fnuz } => show_float(fp8(bits as u8, exponent_bits, fnuz)),
        }
    }
}

fn fp8(bits: u8, exponent_bits: u32, fnuz: bool) -> f32 {
    let mantissa_bits = 7 - exponent_bits;
    let magnitude = bits & 0x7f;
    let (exponent, mantissa) = (i32::from(magnitude >> mantissa_bits), magnitude & ((1 << mantissa_bits) - 1));
    let bias = (1 << (exponent_bits - 1)) - i32::from(!fnuz);
    let fraction = f32::from(mantissa) / f32::from(1u8 << mantissa_bits);
    let value = match (fnuz, exponent_bits, magnitude) {
        (true, ..) if bits == 0x80 => f32::NAN,
        (false, 4, 0x7f) | (false, 5, 0x7d..) => f32::NAN,
        (false, 5, 0x7c) => f32::INFINITY,
        _ if exponent == 0 => fraction * 2f32.powi(1 - bias),
        _ => (1.0 + fraction) * 2f32.powi(exponent - bias),
    };
    if bits & 0x80 == 0 { value } else { -value }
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
        })
    }

    pub fn names() -> String {
        NAMES.iter().map(|known| known.0).collect::<Vec<_>>().join(" ")
    }

    pub fn size(self) -> usize {
        self.scalar.size() * self.count
    }

    /// Shows little-endian bytes: one number, or `{a, b}` if they hold more.
    pub fn show(self, bytes: &[u8]) -> String {
        let numbers: Vec<_> = bytes.chunks_exact(self.scalar.size()).map(|bytes| self.scalar.show(bytes)).collect();
        if numbers.len() == 1 { numbers.concat() } else { format!("{{{}}}", numbers.join(", ")) }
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
        format.show(&bits.to_le_bytes()[..format.size()])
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
    fn eight_bit_floats_have_their_published_limits() {
        let cases = [
            ("e4m3", [(0x7e, "448"), (0x7f, "NaN"), (0x01, "0.001953125"), (0x80, "-0")]),
            ("e5m2", [(0x7b, "57344"), (0xfc, "-inf"), (0x7d, "NaN"), (0xc2, "-3")]),
            ("e4m3fnuz", [(0x7f, "240"), (0x80, "NaN"), (0x40, "1"), (0x01, "0.0009765625")]),
            ("e5m2fnuz", [(0x7f, "57344"), (0x80, "NaN"), (0x40, "1"), (0xfc, "-32768")]),
        ];
        for (name, values) in cases {
            for (bits, expected) in values {
                assert_eq!(show(name, bits), expected, "{name} {bits:#x}");
            }
        }
    }
}
