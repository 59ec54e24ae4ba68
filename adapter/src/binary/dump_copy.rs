//! Copies of dumps that no debugger can open as they are. They have no name, and so are gone when this process is.

use super::elf::Header;
use gpusan_reports::Compression;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

const CHUNK: usize = 1 << 16;

/// A path by which another process can open a file that has no name.
pub fn path_of(copy: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), copy.as_raw_fd()).into()
}

/// `None` unless it is packed with gzip or xz.
pub fn unpack(packed: &File) -> io::Result<Option<File>> {
    let mut start = [0; 16];
    let size = packed.read_at(&mut start, 0)?;
    let input = BufReader::new(packed);
    let mut reader: Box<dyn Read> = match Compression::of(&start[..size]).map(|format| format.name) {
        Some("gzip") => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Some("xz") => Box::new(lzma_rust2::XzReader::new(input, true)),
        _ => return Ok(None),
    };
    let mut file = tempfile::tempfile()?;
    io::copy(&mut reader.by_ref().take(size_of::<Header>() as u64), &mut file)?;
    // Of anything else, the start is enough to say what it is.
    if file.read_exact_at(&mut start, 0).is_ok() && start.starts_with(b"\x7fELF") {
        copy_with_holes(reader, &file)?;
    }
    file.rewind()?;
    Ok(Some(file))
}

/// Most of a dump is zeros, which then take no room.
pub fn copy_with_holes(mut reader: impl Read, mut file: &File) -> io::Result<()> {
    let (mut chunk, zeros) = (Vec::with_capacity(CHUNK), vec![0; CHUNK]);
    while reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)? > 0 {
        if chunk == zeros {
            file.seek(SeekFrom::Current(CHUNK as i64))?;
        } else {
            file.write_all(&chunk)?;
        }
        chunk.clear();
    }
    let end = file.stream_position()?;
    file.set_len(end)
}
