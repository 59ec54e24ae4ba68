//! Whose a core dump is, and whether it is whole.

use super::elf::Header;
use crate::Result;
use crate::key::Key;
use crate::os::files;
use crate::vendor::{Vendor, amd};
use gpusan_reports::Compression;
use object::elf::{EM_AMDGPU, ET_CORE};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, ReadRef};
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct Dump {
    pub path: PathBuf,
    pub vendor: Option<Vendor>,
    /// The dump holds a GPU and no host process.
    pub is_gpu_only: bool,
    /// What to do about a GPU's dump that lies beside this host dump.
    pub other_part: Option<String>,
}

impl Dump {
    pub const HEADER_SIZE: usize = size_of::<Header>();

    /// For a dump on another machine, of which only the header is read.
    pub fn from_header(path: &Path, header: &[u8]) -> Result<Self> {
        let data = &ReadCache::new(std::io::Cursor::new(header));
        let (header, endian) = dump_header(path, data, header)?;
        let vendor = Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)));
        Ok(Self { path: path.to_owned(), vendor, is_gpu_only: vendor.is_some(), other_part: None })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let unreadable = |cause| error!("Cannot read {} {shown}: {cause}", Key::CoreDumpPath);
        let file = files::open(path).map_err(unreadable)?;
        let mut magic = Vec::new();
        (&file).take(Self::HEADER_SIZE as u64).read_to_end(&mut magic).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let data = &ReadCache::new(file);
        let (header, endian) = dump_header(path, data, &magic)?;
        let gpu = Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)));
        let why = match gpu {
            Some(Vendor::Nvidia) => {
                "The driver stopped writing it, or is not done yet. It gives up with some \
                 CUDA_COREDUMP_GENERATION_FLAGS: with skip_global_memory, add skip_constbank_memory. It also stops if \
                 the process is killed meanwhile."
            }
            _ => "Check the disk, and `ulimit -c`, where it was written.",
        };
        let cut_short = || error!("{shown} is cut short: it ends after {size} bytes. {why}");
        let segments = header.program_headers(endian, data).map_err(|_| cut_short())?;
        let has_segment_past_end =
            segments.iter().any(|segment| segment.p_offset(endian).saturating_add(segment.p_filesz(endian)) > size);
        // They are not read: a full GPU's take 50 MB.
        let has_all_sections = header.shnum(endian, data).is_ok_and(|count| {
            let length = (count as u64).saturating_mul(header.e_shentsize(endian).into());
            header.e_shoff(endian).saturating_add(length) <= size
        });
        if has_segment_past_end || (gpu.is_some() && !has_all_sections) {
            return Err(cut_short());
        }
        let notes = segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?);
        let owners: Vec<_> = notes.flat_map(|notes| notes.map_while(Result::ok)).map(|note| note.name()).collect();
        let merged = Vendor::find(|facts| facts.dump_note.is_some_and(|owner| owners.contains(&owner.as_bytes())));
        let vendor = gpu.or(merged);
        let other_part = if vendor.is_none() { amd::advice_on_host_dump(path) } else { None };
        Ok(Self { path: path.to_owned(), vendor, is_gpu_only: gpu.is_some(), other_part })
    }
}

fn dump_header<'a>(path: &Path, data: impl ReadRef<'a>, start: &[u8]) -> Result<(&'a Header, Endianness)> {
    let shown = path.display();
    if let Some(Compression { tool, .. }) = Compression::of(start) {
        fail!("{shown} is compressed: unpack it with `{tool}` first");
    }
    if b"\x7fELF\x02".iter().zip(start).all(|(a, b)| a == b)
        && data.len().is_ok_and(|size| size < Dump::HEADER_SIZE as u64)
    {
        fail!("{shown} is cut short: it ends inside its header");
    }
    let (header, endian) = Header::parse(data)
        .and_then(|header| Ok((header, header.endian()?)))
        .map_err(|_| error!("{shown} is not a core dump: it is no 64-bit ELF file"))?;
    if header.e_type(endian) != ET_CORE {
        fail!("{shown} is not a core dump: it is a program or a library");
    }
    if header.e_machine(endian) == EM_AMDGPU {
        fail!("{}", amd::advice_on_gpu_dump(path));
    }
    Ok((header, endian))
}
