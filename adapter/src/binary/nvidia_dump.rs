//! The sections of NVIDIA's dumps, as `cudacoredump.h` lays them out.

use object::LittleEndian as LE;
use object::elf::{EM_CUDA, FileHeader64, SectionHeader64};
use std::fs::File;
use std::os::unix::fs::FileExt;

pub const MANAGED_MEMORY: u32 = 0x8000_0001;
pub const GLOBAL_MEMORY: u32 = 0x8000_0002;
pub const PRIVATE_MEMORY: u32 = 0x8000_0003;
pub const REGISTERS: u32 = 0x8000_0005;
pub const CALLS: u32 = 0x8000_0008;
pub const DEVICES: u32 = 0x8000_0009;
pub const MULTIPROCESSORS: u32 = 0x8000_000b;
pub const BLOCKS: u32 = 0x8000_000d;
pub const WARPS: u32 = 0x8000_000e;
pub const LANES: u32 = 0x8000_000f;

const HEADERS_PER_READ: u64 = 4096;
/// No table is nearly as long, unless the file is damaged.
const MAX_READ: usize = 1 << 24;

pub type SectionHeader = SectionHeader64<LE>;

pub fn read_at(file: &File, start: u64, size: usize) -> Option<Vec<u8>> {
    let mut bytes = (size <= MAX_READ).then(|| vec![0; size])?;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}

pub(super) fn file_header(file: &File) -> Option<FileHeader64<LE>> {
    let start = read_at(file, 0, size_of::<FileHeader64<LE>>())?;
    Some(*object::pod::from_bytes::<FileHeader64<LE>>(&start).ok()?.0).filter(|elf| elf.e_machine.get(LE) == EM_CUDA)
}

/// Visits the sections until `visit` gives `None`. It keeps none: a full GPU has a million.
pub fn each_section(file: &File, mut visit: impl FnMut(u32, &SectionHeader) -> Option<()>) -> Option<()> {
    let elf = file_header(file)?;
    let headers = |first: u64, count: u64| {
        let at = elf.e_shoff.get(LE).checked_add(first * size_of::<SectionHeader>() as u64)?;
        read_at(file, at, count as usize * size_of::<SectionHeader>())
    };
    // A count that does not fit the ELF header is in the first section's.
    let count = match elf.e_shnum.get(LE) {
        0 => object::pod::from_bytes::<SectionHeader>(&headers(0, 1)?).ok()?.0.sh_size.get(LE),
        count => count.into(),
    };
    for first in (0..count).step_by(HEADERS_PER_READ as usize) {
        let bytes = headers(first, HEADERS_PER_READ.min(count - first))?;
        for (index, header) in (first..).zip(object::pod::slice_from_all_bytes::<SectionHeader>(&bytes).ok()?) {
            visit(index.try_into().ok()?, header)?;
        }
    }
    Some(())
}
