//! The parts of an ELF file that several readers need. Only what is asked for is read, as a program can have gigabytes.

use object::elf::FileHeader64;
use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable};
use object::{Endianness, ReadCache};
use std::fs::File;
use std::io;
use std::path::Path;

pub type Header = FileHeader64<Endianness>;
pub type Data = ReadCache<File>;

pub fn open(path: &Path) -> io::Result<Data> {
    crate::os::files::open(path).map(ReadCache::new)
}

pub struct Sections<'a> {
    table: SectionTable<'a, Header, &'a Data>,
    endian: Endianness,
    data: &'a Data,
}

impl<'a> Sections<'a> {
    pub fn parse(data: &'a Data) -> object::Result<Self> {
        let header = Header::parse(data)?;
        let endian = header.endian()?;
        Ok(Self { table: header.sections(endian, data)?, endian, data })
    }

    pub fn has(&self, name: &str) -> bool {
        self.table.section_by_name(self.endian, name.as_bytes()).is_some()
    }

    /// The bytes of each wanted section that has at most `max_size`.
    pub fn contents(&self, is_wanted: impl Fn(&str) -> bool, max_size: u64) -> Vec<&'a [u8]> {
        let name = |section| str::from_utf8(self.table.section_name(self.endian, section).ok()?).ok();
        let small = self.table.iter().filter(|section| section.sh_size(self.endian) <= max_size);
        let wanted = small.filter(|section| name(section).is_some_and(&is_wanted));
        wanted.flat_map(|section| section.data(self.endian, self.data)).collect()
    }

    /// The values of the dynamic section's entries that have one of these tags.
    pub fn dynamic_strings(&self, tags: &[u32]) -> Vec<String> {
        let Self { table, endian, data } = self;
        let read = || {
            let (entries, strings) = table.dynamic(*endian, *data).ok()??;
            let strings = table.strings(*endian, *data, strings).ok()?;
            let wanted = entries.iter().filter(|entry| entry.tag32(*endian).is_some_and(|tag| tags.contains(&tag)));
            let values = wanted.filter_map(|entry| strings.get(entry.val32(*endian)?).ok());
            Some(values.map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect())
        };
        read().unwrap_or_default()
    }
}
