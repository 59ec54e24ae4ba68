use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::text;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_SHOWN_BYTES: usize = 240;

/// Line `number`, from 1. A log can name anything, so pipes and devices are not opened.
pub fn line_of(path: &Path, number: u32) -> Option<String> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut reader = BufReader::new(file.take(MAX_FILE_BYTES));
    for _ in 1..number {
        reader.skip_until(b'\n').ok().filter(|&length| length > 0)?;
    }
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    Some(text::clip(String::from_utf8_lossy(&line).trim_end(), MAX_SHOWN_BYTES).replace('\t', "    "))
}
