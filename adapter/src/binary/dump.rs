//! What a program or a dump is, from its ELF headers.

use crate::Result;
use crate::key::Key;
use crate::os::process;
use crate::vendor::Vendor;
use object::elf::{DT_NEEDED, ET_CORE, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionTable};
use object::{Endianness, ReadCache, ReadRef};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

type Header = FileHeader64<Endianness>;

const ARCHIVES: [(&[u8], &str); 4] =
    [(b"\xfd7zXZ", "xz -d"), (b"\x1f\x8b", "gunzip"), (b"\x28\xb5\x2f\xfd", "zstd -d"), (b"BZh", "bunzip2")];

/// The debugger for the device code that a program holds or links.
pub fn vendor_of_program(path: &Path) -> Option<Vendor> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let has_section = |name: &&str| sections.section_by_name(endian, name.as_bytes()).is_some();
    let libraries = dynamic_strings(&sections, endian, data, &[DT_NEEDED]);
    let is_linked = |name: &&str| libraries.iter().any(|library| library.starts_with(name));
    Vendor::find(|facts| facts.sections.iter().any(has_section))
        .or(Vendor::find(|facts| facts.libraries.iter().any(is_linked)))
}

/// The values of the dynamic section's entries that have one of these tags.
pub fn dynamic_strings<'a, Data: ReadRef<'a>>(
    sections: &SectionTable<'a, Header, Data>,
    endian: Endianness,
    data: Data,
    tags: &[u32],
) -> Vec<String> {
    let read = || {
        let (entries, strings) = sections.dynamic(endian, data).ok()??;
        let strings = sections.strings(endian, data, strings).ok()?;
        let wanted = entries.iter().filter(|entry| entry.tag32(endian).is_some_and(|tag| tags.contains(&tag)));
        let values = wanted.filter_map(|entry| strings.get(entry.val32(endian)?).ok());
        Some(values.map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect())
    };
    read().unwrap_or_default()
}

/// The vendor of the device code of a running process.
pub fn vendor_of_process(pid: u32) -> Option<Vendor> {
    vendor_of_program(&process::executable(pid)).or_else(|| vendor_of_libraries(&process::mapped_files(pid)))
}

fn vendor_of_libraries(files: &[PathBuf]) -> Option<Vendor> {
    let names: Vec<_> = files.iter().filter_map(|file| file.file_name()?.to_str()).collect();
    Vendor::find(|facts| facts.libraries.iter().any(|library| names.iter().any(|name| name.starts_with(library))))
}

pub struct Dump {
    pub path: PathBuf,
    pub vendor: Option<Vendor>,
    /// It holds a GPU and no host process.
    pub is_gpu_only: bool,
}

impl Dump {
    pub const HEADER_SIZE: usize = size_of::<Header>();

    /// For a dump on another machine, of which only the header is read.
    pub fn from_header(path: &Path, header: &[u8]) -> Result<Self> {
        let data = &ReadCache::new(std::io::Cursor::new(header));
        let (header, endian) = dump_header(path, data, header)?;
        let vendor = Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)));
        Ok(Self { path: path.to_owned(), vendor, is_gpu_only: vendor.is_some() })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let unreadable = |cause| error!("Cannot read {} {shown}: {cause}", Key::CoreDumpPath);
        let file = File::open(path).map_err(unreadable)?;
        let mut magic = Vec::new();
        (&file).take(8).read_to_end(&mut magic).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let data = &ReadCache::new(file);
        let (header, endian) = dump_header(path, data, &magic)?;
        let cut_short = || {
            error!(
                "{shown} is cut short: it ends after {size} bytes. Check the disk, and `ulimit -c`, where it was written."
            )
        };
        let segments = header.program_headers(endian, data).map_err(|_| cut_short())?;
        let gpu = Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)));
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
        Ok(Self { path: path.to_owned(), vendor: gpu.or(merged), is_gpu_only: gpu.is_some() })
    }
}

fn dump_header<'a>(path: &Path, data: impl ReadRef<'a>, start: &[u8]) -> Result<(&'a Header, Endianness)> {
    let shown = path.display();
    if let Some((_, tool)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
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
    Ok((header, endian))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_by_the_libraries_that_it_has_mapped() {
        let vendor = |library: &str| vendor_of_libraries(&["/usr/bin/python3".into(), library.into()]);
        assert_eq!(vendor("/my env/torch/lib/libamdhip64.so.7"), Some(Vendor::Amd));
        assert_eq!(vendor("/usr/lib/libcuda.so.580.65 (deleted)"), Some(Vendor::Nvidia));
        assert_eq!(vendor("/src/libcudart/libm.so.6"), None);
    }
}
