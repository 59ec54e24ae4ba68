//! The exceptions in an NVIDIA dump that no warp owns.
//!
//! If every warp that faulted had ended when the dump was written, only the table of multiprocessors has the exception.
//! Depending on its version, cuda-gdb then sees no fault, blames another warp, or aborts. So the exception is read here,
//! and cuda-gdb is given a copy without it.

use super::dump_copy::copy_with_holes;
use super::nvidia_dump::{
    GLOBAL_MEMORY, LANES, MANAGED_MEMORY, MULTIPROCESSORS, SectionHeader, each_section, file_header, read_at,
};
use crate::model::number::little_endian;
use object::LittleEndian as LE;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

/// Offsets in a multiprocessor's row, and in a lane's.
const EXCEPTION: u64 = 8;
const HAS_ERROR_PC: u64 = 12;
const ERROR_PC: u64 = 16;
const LANES_EXCEPTION: u64 = 32;

/// Global memory beyond this is left out of a copy, and is then unreadable.
const MAX_COPIED_MEMORY: u64 = 1 << 30;

/// An exception whose warp had ended.
#[derive(Clone, Copy)]
pub struct Orphan {
    /// A `CUDBGException_t`.
    pub exception: u32,
    pub pc: Option<u64>,
}

pub struct Orphans {
    pub first: Orphan,
    /// Where the rows start of the multiprocessors that have an exception.
    rows: Vec<u64>,
    /// The sections of global memory, with their indexes.
    memory: Vec<(u32, SectionHeader)>,
}

impl Orphans {
    /// `None` if there is no exception, or a lane has one.
    pub fn find(file: &File) -> Option<Self> {
        let (mut rows, mut memory) = (Vec::new(), Vec::new());
        each_section(file, |index, section| {
            match section.sh_type.get(LE) {
                MANAGED_MEMORY | GLOBAL_MEMORY => memory.push((index, *section)),
                MULTIPROCESSORS => rows.extend(rows_with(file, section, EXCEPTION)),
                // A GPU's lanes come after its multiprocessors.
                LANES if !rows.is_empty() && !rows_with(file, section, LANES_EXCEPTION).is_empty() => return None,
                _ => {}
            }
            Some(())
        })?;
        let field = |at: u64, size| Some(little_endian(&read_at(file, rows.first()? + at, size)?));
        let pc = field(ERROR_PC, 8).filter(|_| field(HAS_ERROR_PC, 4) != Some(0));
        Some(Self { first: Orphan { exception: field(EXCEPTION, 4)? as u32, pc }, rows, memory })
    }

    pub fn remove_from(&self, copy: &File) -> io::Result<()> {
        self.rows.iter().try_for_each(|row| copy.write_all_at(&[0; 4], row + EXCEPTION))
    }

    /// A copy of the dump, to remove them from.
    pub fn copy(&self, original: &File) -> io::Result<File> {
        self.copy_with_memory_up_to(MAX_COPIED_MEMORY, original)
    }

    fn copy_with_memory_up_to(&self, limit: u64, mut original: &File) -> io::Result<File> {
        let (mut copy, mut total, mut left_out) = (tempfile::tempfile()?, 0u64, Vec::new());
        original.rewind()?;
        for (index, section) in &self.memory {
            let (start, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
            let gap = start.checked_sub(original.stream_position()?);
            match gap.filter(|_| total.saturating_add(size) > limit) {
                None => total = total.saturating_add(size),
                Some(gap) => {
                    copy_with_holes(original.take(gap), &copy)?;
                    copy.seek(SeekFrom::Start(original.seek(SeekFrom::Start(start.saturating_add(size)))?))?;
                    left_out.push(u64::from(*index));
                }
            }
        }
        copy_with_holes(original, &copy)?;
        let headers = file_header(original).ok_or(io::ErrorKind::InvalidData)?.e_shoff.get(LE);
        for index in left_out {
            copy.write_all_at(&[0; size_of::<SectionHeader>()], headers + index * size_of::<SectionHeader>() as u64)?;
        }
        Ok(copy)
    }
}

/// Where the rows of a table start whose 32 bits at `field` are not zero. Older drivers' rows may end before it.
fn rows_with(file: &File, table: &SectionHeader, field: u64) -> Vec<u64> {
    let (start, row_size) = (table.sh_offset.get(LE), table.sh_entsize.get(LE).max(1));
    let bytes = read_at(file, start, table.sh_size.get(LE) as usize).unwrap_or_default();
    let is_set = |row: &[u8]| row.get(field as usize..field as usize + 4).is_some_and(|word| word != [0; 4]);
    let rows = bytes.chunks(row_size as usize).zip(0..);
    rows.filter(|(row, _)| is_set(row)).map(|(_, index)| start + index * row_size).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::dump_copy::unpack;

    fn sections(file: &File) -> Vec<(u32, Vec<u8>)> {
        let mut all = Vec::new();
        each_section(file, |_, section| {
            let bytes = read_at(file, section.sh_offset.get(LE), section.sh_size.get(LE) as usize)?;
            all.extend(Some((section.sh_type.get(LE), bytes)).filter(|(kind, _)| *kind != 0));
            Some(())
        })
        .unwrap();
        all
    }

    #[test]
    fn a_copy_lacks_only_the_memory_that_is_over_its_limit() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cores/optimised/store-null-li.nvcore.xz");
        let dump = unpack(&File::open(path).unwrap()).unwrap().unwrap();
        let (orphans, mut wanted) = (Orphans::find(&dump).unwrap(), sections(&dump));
        assert!(sections(&orphans.copy(&dump).unwrap()) == wanted);

        let (limit, count) = (1 << 20, wanted.len());
        wanted.retain(|(kind, bytes)| *kind != GLOBAL_MEMORY || bytes.len() <= limit);
        assert!(wanted.len() < count);
        assert!(sections(&orphans.copy_with_memory_up_to(limit as u64, &dump).unwrap()) == wanted);
    }
}
