//! Whose a core dump is, and whether it is whole.

use super::dump_copy;
use super::elf::Header;
use super::orphans::{Orphan, Orphans};
use crate::Result;
use crate::key::Key;
use crate::os::files;
use crate::vendor::{Vendor, amd};
use gpusan_reports::Compression;
use object::elf::{EM_AMDGPU, ET_CORE};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, ReadRef};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub struct Dump {
    pub path: PathBuf,
    pub vendor: Option<Vendor>,
    /// The dump holds a GPU and no host process.
    pub is_gpu_only: bool,
    /// What to do about a GPU's dump that lies beside this host dump.
    pub other_part: Option<String>,
    /// An exception that the debugger is not shown.
    pub orphan: Option<Orphan>,
    /// What the debugger opens instead of the file itself.
    copy: Option<File>,
}

impl Dump {
    pub const HEADER_SIZE: usize = size_of::<Header>();

    /// For a dump on another machine, of which only the header is read.
    pub fn from_header(path: &Path, header: &[u8]) -> Result<Self> {
        let data = &ReadCache::new(std::io::Cursor::new(header));
        let (header, endian) = dump_header(path, data, header)?;
        let vendor = Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)));
        Ok(Self {
            path: path.to_owned(),
            vendor,
            is_gpu_only: vendor.is_some(),
            other_part: None,
            orphan: None,
            copy: None,
        })
    }

    /// Makes a copy if the debugger needs one, which can take long.
    pub fn read(path: &Path) -> Result<Self> {
        let original = files::open(path).map_err(|cause| unreadable(path, &cause))?;
        let failed = |cause| cannot_copy(path, &cause);
        let unpacked = dump_copy::unpack(&original).map_err(failed)?;
        let whole = unpacked.as_ref().unwrap_or(&original);
        let dump = Self::examine(path, whole)?;
        let Some(orphans) = Orphans::find(whole) else { return Ok(Self { copy: unpacked, ..dump }) };
        let copy = unpacked.map_or_else(|| orphans.copy(&original), Ok).map_err(failed)?;
        orphans.remove_from(&copy).map_err(failed)?;
        Ok(Self { orphan: Some(orphans.first), copy: Some(copy), ..dump })
    }

    /// What a debugger can open, for as long as this lives.
    pub fn path_for_debugger(&self) -> PathBuf {
        self.copy.as_ref().map_or_else(|| self.path.clone(), dump_copy::path_of)
    }

    fn examine(path: &Path, file: &File) -> Result<Self> {
        let (shown, mut magic) = (path.display(), Vec::new());
        let unreadable = |cause| unreadable(path, &cause);
        file.take(Self::HEADER_SIZE as u64).read_to_end(&mut magic).map_err(unreadable)?;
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
        Ok(Self { path: path.to_owned(), vendor, is_gpu_only: gpu.is_some(), other_part, orphan: None, copy: None })
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> crate::Error {
    error!("Cannot read {} {}: {cause}", Key::CoreDumpPath, path.display())
}

fn cannot_copy(path: &Path, cause: &io::Error) -> crate::Error {
    let (shown, folder) = (path.display(), std::env::temp_dir());
    match (cause.kind(), cause.raw_os_error()) {
        (ErrorKind::UnexpectedEof, _) => error!("{shown} is cut short: its compressed data ends early"),
        (_, None) => error!("{shown} is damaged: {cause}"),
        _ => error!("{shown} must be copied into {} (TMPDIR) to be opened, which failed: {cause}", folder.display()),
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
        .map_err(|_| error!("{shown} is not a core dump: it is not a 64-bit ELF file"))?;
    if header.e_type(endian) != ET_CORE {
        fail!("{shown} is not a core dump: it is a program or a library");
    }
    if header.e_machine(endian) == EM_AMDGPU {
        fail!("{}", amd::advice_on_gpu_dump(path));
    }
    Ok((header, endian))
}
