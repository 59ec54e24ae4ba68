//! The global and host memory in a dump, read from the file itself.

use super::elf::Header;
use super::nvidia_dump::{GLOBAL_MEMORY, MANAGED_MEMORY, each_section, file_header};
use crate::os::files;
use object::elf::PT_LOAD;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, ReadCache};
use rustix::buffer::spare_capacity;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

pub struct DumpedMemory {
    file: File,
    /// Addresses, and where in the file the first of them is. They are sorted.
    held: Vec<(Range<u64>, u64)>,
    left_out: Vec<Range<u64>>,
}

/// What a dump has from an address on.
#[derive(Debug, PartialEq)]
pub enum Dumped {
    Bytes(Vec<u8>),
    /// The process had this many bytes there, which were not written. A debugger reads them from the file that was
    /// mapped, or else makes up zeros.
    LeftOut(usize),
    /// It says nothing of this many bytes.
    Unknown(usize),
}

impl DumpedMemory {
    pub fn open(path: &Path) -> Option<Self> {
        let file = files::open(path).ok()?;
        let (mut held, mut left_out) = (Vec::new(), Vec::new());
        let span = |start: u64, size: u64| start..start.saturating_add(size);
        if file_header(&file).is_some() {
            each_section(&file, |_, section| {
                if matches!(section.sh_type.get(LE), GLOBAL_MEMORY | MANAGED_MEMORY) {
                    held.push((span(section.sh_addr.get(LE), section.sh_size.get(LE)), section.sh_offset.get(LE)));
                }
                Some(())
            })?;
        } else {
            let data = &ReadCache::new(&file);
            let header = Header::parse(data).ok()?;
            let endian = header.endian().ok()?;
            for load in header.program_headers(endian, data).ok()?.iter().filter(|own| own.p_type(endian) == PT_LOAD) {
                let written = span(load.p_vaddr(endian), load.p_filesz(endian));
                left_out.push(written.end..span(written.start, load.p_memsz(endian)).end);
                held.push((written, load.p_offset(endian)));
            }
        }
        held.retain(|(addresses, _)| !addresses.is_empty());
        left_out.retain(|addresses| !addresses.is_empty());
        held.sort_by_key(|(addresses, _)| addresses.start);
        Some(Self { file, held, left_out })
    }

    /// At least one byte and at most `length`. What is held counts first: a GPU's part of a merged dump has the
    /// memory that the host's part leaves out.
    pub fn read(&self, address: u64, length: usize) -> Dumped {
        let up_to = |end: u64| (end - address).min(length as u64) as usize;
        let (before, after) = self.held.split_at(self.held.partition_point(|(held, _)| held.start <= address));
        if let Some((held, offset)) = before.last().filter(|(held, _)| held.contains(&address)) {
            // Filling it with zeros first would take a third as long as the read.
            let (length, start) = (up_to(held.end), offset.saturating_add(address - held.start));
            let mut bytes = Vec::with_capacity(length);
            let read = rustix::io::pread(&self.file, spare_capacity(&mut bytes), start);
            bytes.truncate(length);
            return if matches!(read, Ok(1..)) { Dumped::Bytes(bytes) } else { Dumped::LeftOut(length) };
        }
        let next_held = after.first().map_or(u64::MAX, |(held, _)| held.start);
        if let Some(own) = self.left_out.iter().find(|own| own.contains(&address)) {
            return Dumped::LeftOut(up_to(own.end.min(next_held)));
        }
        let later = self.left_out.iter().map(|own| own.start).filter(|start| *start > address);
        Dumped::Unknown(up_to(later.fold(next_held, u64::min)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::FileExt;

    #[test]
    fn what_the_gpus_part_holds_is_not_left_out() {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&[1, 2, 3, 4], 0).unwrap();
        let dump = DumpedMemory { file, held: vec![(20..24, 0), (50..58, 0)], left_out: vec![10..30, 40..45] };
        let expected = [
            (0, Dumped::Unknown(10)),
            (12, Dumped::LeftOut(8)),
            (21, Dumped::Bytes(vec![2, 3, 4])),
            (24, Dumped::LeftOut(6)),
            (55, Dumped::LeftOut(3)),
            (58, Dumped::Unknown(100)),
        ];
        for (address, expected) in expected {
            assert_eq!(dump.read(address, 100), expected, "{address}");
        }
    }
}
