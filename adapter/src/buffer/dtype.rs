//! The type of a buffer's elements.

use crate::model::number::{Number, Scalar, little_endian};
use crate::model::{NumberFormat, Value};
use half::slice::HalfFloatSliceExt;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Bool,
    Number(Scalar),
}

impl Dtype {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Unsigned(1),
            Self::Number(scalar) => scalar,
        }
    }

    /// In bytes. An element of a [`Chunk`](super::Chunk) has at least one to itself.
    pub fn size(self) -> usize {
        self.scalar().size()
    }

    /// Hex is only a way to show an unsigned number.
    pub(super) fn stored(self) -> Self {
        if let Self::Number(Scalar::Hex(size)) = self { Self::Number(Scalar::Unsigned(size)) } else { self }
    }

    /// One element, with its text.
    pub fn value(self, bytes: &[u8]) -> Value {
        match self {
            Self::Bool => Value::of_number(Number::Bool(bytes[0] != 0), (bytes[0] != 0).to_string()),
            Self::Number(scalar) => NumberFormat { scalar, count: 1 }.value(bytes),
        }
    }

    /// Exact, except for integers beyond 2^53.
    pub fn floats(self, bytes: &[u8]) -> Vec<f64> {
        match self.scalar() {
            Scalar::F64 => each(bytes, f64::from_le_bytes),
            Scalar::F32 => each(bytes, |bytes| f32::from_le_bytes(bytes).into()),
            Scalar::Signed(8) => each(bytes, |bytes| i64::from_le_bytes(bytes) as f64),
            Scalar::Signed(4) => each(bytes, |bytes| i32::from_le_bytes(bytes).into()),
            Scalar::Unsigned(8) | Scalar::Hex(8) => each(bytes, |bytes| u64::from_le_bytes(bytes) as f64),
            Scalar::Unsigned(4) | Scalar::Hex(4) => each(bytes, |bytes| u32::from_le_bytes(bytes).into()),
            _ => each(&self.widened(bytes), |bytes| f32::from_le_bytes(bytes).into()),
        }
    }

    /// Elements of one or two bytes as those of `f32`, which holds each of them exactly.
    pub(super) fn widened(self, bytes: &[u8]) -> Vec<u8> {
        let wide = match self.scalar() {
            Scalar::F16 => {
                let halves = each(bytes, half::f16::from_le_bytes);
                halves.to_f32_vec().into_iter().map(f32::to_le_bytes).collect()
            }
            Scalar::Bf16 => each(bytes, |bytes| (u32::from(u16::from_le_bytes(bytes)) << 16).to_le_bytes()),
            Scalar::Signed(2) => each(bytes, |bytes| f32::from(i16::from_le_bytes(bytes)).to_le_bytes()),
            Scalar::Unsigned(2) | Scalar::Hex(2) => {
                each(bytes, |bytes| f32::from(u16::from_le_bytes(bytes)).to_le_bytes())
            }
            _ => {
                let table: [_; 256] = std::array::from_fn(|byte| self.of_byte(byte as u8).to_le_bytes());
                each(bytes, |[byte]| table[usize::from(byte)])
            }
        };
        wide.into_flattened()
    }

    fn of_byte(self, byte: u8) -> f32 {
        match self {
            Self::Bool => (byte != 0).into(),
            Self::Number(Scalar::Signed(_)) => byte.cast_signed().into(),
            Self::Number(scalar) if scalar.is_float() => scalar.float(byte.into()) as f32,
            Self::Number(_) => byte.into(),
        }
    }

    /// One element, if it is an integer that a double may not hold.
    pub fn long_integer(self, bytes: &[u8]) -> Option<i128> {
        match self.stored().scalar() {
            Scalar::Signed(8) => Some(little_endian(bytes).cast_signed().into()),
            Scalar::Unsigned(8) => Some(little_endian(bytes).into()),
            _ => None,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => f.write_str("bool"),
            Self::Number(scalar) => NumberFormat { scalar, count: 1 }.fmt(f),
        }
    }
}

fn each<const N: usize, T>(bytes: &[u8], decode: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|element| decode(*element)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_numbers_reads_as_each_does_alone() {
        let bytes: Vec<u8> = (0..=255).flat_map(|byte| [byte, 255 - byte, byte / 3]).collect();
        let named = NumberFormat::names();
        let numbers = named.split(' ').map(|name| Dtype::Number(NumberFormat::parse(name).unwrap().scalar));
        for dtype in numbers.chain([Dtype::Bool]) {
            let alone = bytes.chunks(dtype.size()).map(|bytes| dtype.value(bytes).number().unwrap().float());
            assert_eq!(format!("{:?}", dtype.floats(&bytes)), format!("{:?}", alone.collect::<Vec<_>>()), "{dtype}");
        }
    }
}
