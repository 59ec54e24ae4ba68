//! NumPy's `.npy`, and the `.npz` that holds several.

use super::{Entry, Kind, choose};
use crate::buffer::Dtype;
use crate::buffer::layout::{Layout, product};
use crate::model::number::{Scalar, little_endian};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use zip::{CompressionMethod, ZipArchive};

pub const MAGIC: &[u8] = b"\x93NUMPY";
pub const ARCHIVE_MAGIC: &[u8] = b"PK";
/// NumPy's own limit. The parser takes long over a longer one.
const MAX_HEADER: usize = 10_000;
/// A header that is nested deeper describes records, and can take the parser for ever.
const MAX_BRACKETS: usize = 2;

pub fn type_name(dtype: Dtype) -> Option<String> {
    let letter = match dtype {
        Dtype::Bool => 'b',
        Dtype::Number(Scalar::Signed(_)) => 'i',
        Dtype::Number(Scalar::Unsigned(_)) => 'u',
        Dtype::Number(Scalar::F16 | Scalar::F32 | Scalar::F64) => 'f',
        Dtype::Number(_) => return None,
    };
    Some(format!("{}{letter}{}", if dtype.size() == 1 { '|' } else { '<' }, dtype.size()))
}

pub fn header(dtype: Dtype, shape: &[usize]) -> io::Result<Vec<u8>> {
    let name = type_name(dtype).unwrap_or_default().parse().map_err(io::Error::other)?;
    let shape: Vec<_> = shape.iter().map(|length| *length as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(name)).shape(&shape);
    options.writer(Vec::new()).write_header_only()
}

/// The array that begins at `start`.
pub fn entry(file: &File, start: u64) -> io::Result<Entry> {
    let mut text = header_text(file, start)?;
    if text.iter().skip(12).filter(|byte| b"[({".contains(byte)).count() > MAX_BRACKETS {
        return Err(io::Error::other("it holds records, not numbers"));
    }
    // The library multiplies the lengths unchecked.
    let lengths =
        text.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
    if product(&lengths.filter(|length| *length > 0).collect::<Vec<_>>()) == usize::MAX {
        return Err(io::Error::other("its header is damaged"));
    }
    // ml_dtypes writes e5m2 with a name that nothing reads.
    let odd_name = memchr::memmem::find(&text, b"'<f1'").inspect(|at| text[at + 2] = b'V');
    let header = NpyHeader::from_reader(&text[..]).map_err(|_| io::Error::other("its header is damaged"))?;
    let DType::Plain(own) = header.dtype() else { return Err(io::Error::other("it holds records, not numbers")) };
    let kind = match (own.type_char(), own.size_field() as usize) {
        _ if odd_name.is_some() => Kind::Typed(Dtype::Number(Scalar::Fp8 { exponent_bits: 5, fnuz: false })),
        (TypeChar::Bool, _) => Kind::Typed(Dtype::Bool),
        (TypeChar::Int, size) => Kind::Typed(Dtype::Number(Scalar::Signed(size))),
        (TypeChar::Uint, size) => Kind::Typed(Dtype::Number(Scalar::Unsigned(size))),
        (TypeChar::Float, 2) => Kind::Typed(Dtype::Number(Scalar::F16)),
        (TypeChar::Float, 4) | (TypeChar::Complex, 8) => Kind::Typed(Dtype::Number(Scalar::F32)),
        (TypeChar::Float, 8) | (TypeChar::Complex, 16) => Kind::Typed(Dtype::Number(Scalar::F64)),
        (TypeChar::RawData, size @ (1 | 2)) => Kind::Untyped(size),
        _ => Kind::Other(format!("NumPy's `{own}`")),
    };
    let mut shape: Vec<_> = header.shape().iter().map(|length| *length as usize).collect();
    let layout = match header.order() {
        Order::C => Layout::dense(&shape),
        Order::Fortran => {
            shape.reverse();
            Layout::dense(&shape).reversed()
        }
    };
    let layout = if own.type_char() == TypeChar::Complex { layout.split_elements(2) } else { layout };
    Ok(Entry { kind, layout, is_big_endian: own.endianness() == Endianness::Big, offset: start + text.len() as u64 })
}

/// The library would take any length at its word.
fn header_text(file: &File, start: u64) -> io::Result<Vec<u8>> {
    let read = |length| {
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, start).map(|()| bytes).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("it is cut short, inside its header"),
            _ => cause,
        })
    };
    let opening = read(12)?;
    let end = if opening[MAGIC.len()] == 1 { 10 } else { 12 };
    match little_endian(&opening[8..end]) as usize {
        length if length > MAX_HEADER || !opening.starts_with(MAGIC) => Err(io::Error::other("its header is damaged")),
        length => read(end + length),
    }
}

/// The name of the chosen array, the file that has it unpacked, and its entry there.
pub fn archived(file: File, asked: Option<&str>, buffer: &str) -> io::Result<(String, File, Entry)> {
    let damaged = |cause| io::Error::other(format!("it is a zip archive that is cut short or damaged ({cause})"));
    let mut archive = ZipArchive::new(&file).map_err(damaged)?;
    let members: Vec<String> = archive.file_names().flatten().map(String::from).collect();
    if members.iter().any(|name| name.ends_with("data.pkl")) {
        return Err(io::Error::other("it is PyTorch's own format. Save the tensor with safetensors or NumPy."));
    }
    let name =
        choose(members.iter().filter_map(|own| Some(own.strip_suffix(".npy")?.into())).collect(), asked, buffer)?;
    let mut member = archive.by_name(&format!("{name}.npy")).map_err(damaged)?;
    let (file, start) = match member.data_start().filter(|_| member.compression() == CompressionMethod::Stored) {
        Some(start) => (file.try_clone()?, start),
        None => {
            let mut unpacked = tempfile::tempfile()?;
            io::copy(&mut member, &mut unpacked)?;
            (unpacked, 0)
        }
    };
    entry(&file, start).map(|entry| (name, file, entry))
}
