//! What a program or a dump is, from its ELF headers.

use crate::Result;
use crate::debugger::dialect::{KNOWN, Kind};
use object::elf::{DT_NEEDED, ET_CORE, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

type Header = FileHeader64<Endianness>;

const ARCHIVES: [(&[u8], &str); 4] =
    [(b"\xfd7zXZ", "xz -d"), (b"\x1f\x8b", "gunzip"), (b"\x28\xb5\x2f\xfd", "zstd -d"), (b"BZh", "bunzip2")];

/// The debugger for the device code that a program holds or links.
pub fn vendor_of_program(path: &Path) -> Option<&'static Kind> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let has_section = |name: &&str| sections.section_by_name(endian, name.as_bytes()).is_some();
    let libraries = || -> Option<Vec<&[u8]>> {
        let (entries, strings) = sections.dynamic(endian, data).ok()??;
        let strings = sections.strings(endian, data, strings).ok()?;
        Some(
            entries
                .iter()
                .filter(|entry| entry.tag32(endian) == Some(DT_NEEDED))
                .flat_map(|entry| strings.get(entry.val32(endian)?).ok())
                .collect(),
        )
    };
    let libraries = libraries().unwrap_or_default();
    let is_linked = |name: &&str| libraries.iter().any(|library| library.starts_with(name.as_bytes()));
    KNOWN
        .into_iter()
        .find(|kind| kind.sections.iter().any(has_section))
        .or(KNOWN.into_iter().find(|kind| kind.libraries.iter().any(is_linked)))
}

pub struct Dump {
    pub path: PathBuf,
    pub vendor: Option<&'static Kind>,
    /// It holds a GPU and no host process.
    pub is_gpu_only: bool,
}

impl Dump {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let unreadable = |cause| error!("Cannot read `coreDumpPath` {shown}: {cause}");
        let file = File::open(path).map_err(unreadable)?;
        let mut magic = Vec::new();
        (&file).take(8).read_to_end(&mut magic).map_err(unreadable)?;
        if let Some((_, tool)) = ARCHIVES.iter().find(|(start, _)| magic.starts_with(start)) {
            fail!("{shown} is compressed: unpack it with `{tool}` first");
        }
        let size = file.metadata().map_err(unreadable)?.len();
        let data = &ReadCache::new(file);
        let (header, endian) = Header::parse(data)
            .and_then(|header| Ok((header, header.endian()?)))
            .map_err(|_| error!("{shown} is not a core dump: it is no 64-bit ELF file"))?;
        if header.e_type(endian) != ET_CORE {
            fail!("{shown} is not a core dump: it is a program or a library");
        }
        let cut_short = || {
            error!(
                "{shown} is cut short: it ends after {size} bytes. Check the disk, and `ulimit -c`, where it was written."
            )
        };
        let segments = header.program_headers(endian, data).map_err(|_| cut_short())?;
        let gpu = KNOWN.into_iter().find(|kind| kind.dump_machine == Some(header.e_machine(endian)));
        let has_segment_past_end =
            segments.iter().any(|segment| segment.p_offset(endian).saturating_add(segment.p_filesz(endian)) > size);
        if has_segment_past_end || (gpu.is_some() && header.section_headers(endian, data).is_err()) {
            return Err(cut_short());
        }
        let notes = segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?);
        let owners: Vec<_> = notes.flat_map(|notes| notes.map_while(Result::ok)).map(|note| note.name()).collect();
        let merged =
            KNOWN.into_iter().find(|kind| kind.dump_note.is_some_and(|owner| owners.contains(&owner.as_bytes())));
        Ok(Self { path: path.to_owned(), vendor: gpu.or(merged), is_gpu_only: gpu.is_some() })
    }
}
