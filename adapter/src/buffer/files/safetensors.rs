//! The safetensors format: the length of a header, that header as JSON, and the elements.

use super::{Entry, Kind, choose};
use crate::buffer::Dtype;
use crate::buffer::layout::{Layout, product};
use crate::model::NumberFormat;
use crate::model::number::Scalar;
use safetensors::Dtype as Stored;
use safetensors::tensor::{Metadata, TensorInfo};
use std::fs::File;
use std::io::{self, BufReader, Read};

/// The library's own limit.
const MAX_HEADER: u64 = 100_000_000;
const LENGTH_SIZE: usize = size_of::<u64>();

const NUMBERS: [(Stored, &str); 17] = [
    (Stored::I8, "i8"),
    (Stored::I16, "i16"),
    (Stored::I32, "i32"),
    (Stored::I64, "i64"),
    (Stored::U8, "u8"),
    (Stored::U16, "u16"),
    (Stored::U32, "u32"),
    (Stored::U64, "u64"),
    (Stored::F16, "f16"),
    (Stored::BF16, "bf16"),
    (Stored::F32, "f32"),
    (Stored::F64, "f64"),
    (Stored::F8_E4M3, "e4m3"),
    (Stored::F8_E5M2, "e5m2"),
    (Stored::F8_E4M3FNUZ, "e4m3fnuz"),
    (Stored::F8_E5M2FNUZ, "e5m2fnuz"),
    (Stored::F8_E8M0, "e8m0"),
];

fn named(name: &str) -> Option<Dtype> {
    NumberFormat::parse(name).map(|format| Dtype::Number(format.scalar))
}

/// Readers before 0.8 refuse a whole file for an `fnuz` type, so those are only read.
pub fn type_name(dtype: Dtype) -> Option<Stored> {
    if matches!(dtype, Dtype::Number(Scalar::Fp8 { fnuz: true, .. })) {
        return None;
    }
    let number = NUMBERS.iter().find(|known| named(known.1) == Some(dtype)).map(|known| known.0);
    number.or((dtype == Dtype::Bool).then_some(Stored::BOOL))
}

pub fn header(name: &str, dtype: Dtype, shape: &[usize]) -> io::Result<Vec<u8>> {
    let stored = type_name(dtype).ok_or(io::ErrorKind::Unsupported)?;
    let info = TensorInfo { dtype: stored, shape: shape.to_vec(), data_offsets: (0, product(shape) * dtype.size()) };
    let mut json = serde_json::to_vec(&Metadata::new(None, vec![(name.into(), info)]).map_err(io::Error::other)?)?;
    json.resize(json.len().next_multiple_of(LENGTH_SIZE), b' ');
    Ok([&(json.len() as u64).to_le_bytes()[..], &json].concat())
}

/// The format has no magic number.
pub fn begins(start: &[u8]) -> bool {
    start
        .split_first_chunk()
        .is_some_and(|(length, rest)| u64::from_le_bytes(*length) <= MAX_HEADER && rest.starts_with(b"{"))
}

/// The name of the chosen tensor, and its entry.
pub fn entry(file: &File, asked: Option<&str>, buffer: &str) -> io::Result<(String, Entry)> {
    let (mut reader, mut length) = (BufReader::new(file), [0; LENGTH_SIZE]);
    reader.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let metadata: Metadata = serde_json::from_reader(reader.take(length)).map_err(|cause| match cause.is_eof() {
        true => io::Error::other("it is cut short, inside its header"),
        false => io::Error::other(format!("its header is damaged: {cause}")),
    })?;
    let name = choose(metadata.offset_keys(), asked, buffer)?;
    let info = metadata.info(&name).ok_or(io::ErrorKind::NotFound)?;
    let layout = Layout::dense(&info.shape);
    let number = NUMBERS.iter().find(|known| known.0 == info.dtype).and_then(|known| named(known.1));
    let (kind, layout) = match (info.dtype, number) {
        (_, Some(dtype)) => (Kind::Typed(dtype), layout),
        (Stored::BOOL, _) => (Kind::Typed(Dtype::Bool), layout),
        (Stored::C64, _) => (Kind::Typed(Dtype::Number(Scalar::F32)), layout.split_elements(2)),
        (Stored::F4, _) => (Kind::Packed(Dtype::Number(Scalar::Micro { exponent_bits: 2, mantissa_bits: 1 })), layout),
        (other, _) => (Kind::Other(other.to_string()), layout),
    };
    let offset = (LENGTH_SIZE as u64 + length).saturating_add(info.data_offsets.0 as u64);
    Ok((name, Entry { kind, layout, is_big_endian: false, offset }))
}
