use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::text;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_SHOWN_BYTES: usize = 240;
#[rustfmt::skip]
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cp", "cpp", "cxx", "c++", "cppm", "ixx", "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp",
    "txx", "cu", "cuh", "hip", "cl", "clcpp", "sycl", "ispc", "cce", "f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03",
    "f08", "f18", "cuf", "s", "asm", "ptx", "ll", "mlir", "ttir", "ttgir", "py", "pyx", "jl", "rs", "go", "zig", "mojo",
    "chpl", "m", "mm",
];

/// Whether a line of this file may be shown. A log or a dump can name any file, and so can a link, so the file that
/// the path leads to must be regular and have a programming language's extension.
pub fn is_source_file(path: &Path) -> bool {
    let is_known = |extension: &OsStr| SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.canonicalize().is_ok_and(|real| real.extension().is_some_and(is_known) && real.is_file())
}

/// Line `number`, from 1, of a source file.
pub fn line_of(path: &Path, number: u32) -> Option<String> {
    let file = is_source_file(path).then(|| File::open(path))?.ok()?;
    let mut reader = BufReader::new(file.take(MAX_FILE_BYTES));
    for _ in 1..number {
        reader.skip_until(b'\n').ok().filter(|&length| length > 0)?;
    }
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    Some(text::clip(String::from_utf8_lossy(&line).trim_end(), MAX_SHOWN_BYTES).replace('\t', "    "))
}
