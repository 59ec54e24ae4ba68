//! The pieces of device code in a file.

use super::{amd_bundle, elf, nvidia_fatbin};
use crate::model::number::little_endian;
use crate::vendor::{Vendor, amd, nvidia};
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ReadRef, SectionKind};
use regex::bytes::Regex;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

/// Of one piece, unpacked. A damaged header must not take all memory.
pub const MAX_SIZE: usize = 1 << 30;
const UNKNOWN_TARGET: &str = "an unknown GPU";

static AMD_TARGET: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"amdgcn-amd-amdhsa--((?-u)gfx[\w-]+(?::\w+[+-])*)").ok());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Nothing,
    Lines,
    Variables,
}

#[derive(Debug)]
pub struct Image {
    pub vendor: Option<Vendor>,
    /// `gfx942:xnack+`, `sm_90`, `compute_90` for PTX, or `spir64`.
    pub target: String,
    /// Of its debug information, if it can be read.
    pub detail: Option<Detail>,
    /// It is known to wait for its own faults before it exits, which matters only on NVIDIA's GPUs.
    pub has_error_barrier: bool,
}

impl Image {
    pub(super) fn new(vendor: Option<Vendor>, target: String, detail: Option<Detail>) -> Self {
        Self { vendor, target, detail, has_error_barrier: false }
    }

    pub fn unreadable(vendor: Vendor) -> Self {
        Self::new(Some(vendor), UNKNOWN_TARGET.into(), None)
    }

    pub fn has_target(&self) -> bool {
        self.target != UNKNOWN_TARGET
    }

    pub fn processor(&self) -> &str {
        self.target.split(':').next().unwrap_or_default()
    }

    /// False only where that is certain.
    pub fn may_run_on(&self, gpu: &str) -> bool {
        let number = |target: &str, prefix| target.strip_prefix(prefix)?.parse::<u32>().ok();
        match (number(gpu, "sm_"), number(&self.target, "sm_"), number(&self.target, "compute_")) {
            _ if self.vendor != Some(vendor_of_gpu(gpu)) => false,
            (Some(gpu), Some(built), _) => built / 10 == gpu / 10 && built <= gpu,
            (Some(gpu), _, Some(built)) => built <= gpu,
            // A family such as gfx11-generic, or code that is compiled when it loads.
            _ if !self.target.starts_with("gfx") || self.target.contains("generic") => true,
            _ => self.processor() == gpu,
        }
    }
}

pub fn vendor_of_gpu(gpu: &str) -> Vendor {
    if gpu.starts_with("gfx") { Vendor::Amd } else { Vendor::Nvidia }
}

pub fn images_in(path: &Path) -> Vec<Image> {
    let Ok(data) = elf::open(path) else { return Vec::new() };
    let Ok(file) = ElfFile64::<Endianness, _>::parse(&data) else { return Vec::new() };
    let mut images = Vec::from_iter(code_object(&file));
    for section in file.sections() {
        let bytes = || section.data().unwrap_or_default();
        match section.name().unwrap_or_default() {
            amd::FAT_BINARY_SECTION => images.extend(amd_bundle::images(bytes())),
            nvidia::FAT_BINARY_SECTION => images.extend(nvidia_fatbin::images(bytes())),
            // OpenMP's container holds whole code objects.
            ".llvm.offloading" => {
                let bytes = bytes();
                images.extend(
                    memchr::memmem::find_iter(bytes, b"\x7fELF").filter_map(|at| parse_code_object(&bytes[at..])),
                );
            }
            name => {
                let target = name.strip_prefix("__CLANG_OFFLOAD_BUNDLE__").and_then(|id| id.split('-').nth(1));
                let target = target.filter(|target| target.starts_with("spir"));
                images.extend(target.map(|target| Image::new(None, target.into(), None)));
            }
        }
    }
    images
}

pub fn parse_code_object(bytes: &[u8]) -> Option<Image> {
    code_object(&ElfFile64::parse(bytes).ok()?)
}

/// `None` for host code, and for the empty object that nvcc's linker adds.
fn code_object<'a>(file: &ElfFile64<'a, Endianness, impl ReadRef<'a>>) -> Option<Image> {
    let (header, endian) = (file.elf_header(), file.endian());
    let (vendor, target) = match Vendor::find(|facts| facts.elf_machine == Some(header.e_machine(endian)))? {
        Vendor::Amd => {
            let notes = file.section_by_name(".note").and_then(|notes| notes.data().ok()).unwrap_or_default();
            let found = AMD_TARGET.as_ref()?.captures(notes);
            (Vendor::Amd, found.map_or(UNKNOWN_TARGET.into(), |found| String::from_utf8_lossy(&found[1]).into()))
        }
        // The number moved up by a byte in version 8 of the ABI.
        Vendor::Nvidia => (
            Vendor::Nvidia,
            format!("sm_{}", header.e_flags(endian).to_le_bytes()[usize::from(header.e_ident().abi_version >= 8)]),
        ),
        Vendor::Intel => return None,
    };
    file.sections().find(|section| section.kind() == SectionKind::Text && section.size() > 0)?;
    let section = |name| file.section_by_name(name).filter(|section| section.size() > 0);
    let detail = match (section(".debug_info"), section(".debug_line")) {
        (_, None) => Detail::Nothing,
        (Some(_), _)
            if section(".debug_abbrev")
                .is_none_or(|table| table.uncompressed_data().map_or(true, |table| describes_variables(&table))) =>
        {
            Detail::Variables
        }
        _ => Detail::Lines,
    };
    Some(Image::new(Some(vendor), target, Some(detail)))
}

/// `-gline-tables-only` leaves a `.debug_info` too, but one with no kind of entry for a variable.
pub fn describes_variables(abbreviations: &[u8]) -> bool {
    let tables = gimli::DebugAbbrev::new(abbreviations, gimli::LittleEndian);
    let Ok(table) = tables.abbreviations(gimli::DebugAbbrevOffset(0)) else { return true };
    let mut tags = (1..).map_while(|code| table.get(code)).map(gimli::Abbreviation::tag);
    tags.any(|tag| [gimli::DW_TAG_variable, gimli::DW_TAG_formal_parameter, gimli::DW_TAG_base_type].contains(&tag))
}

/// A little-endian number of `size` bytes.
pub fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    usize::try_from(little_endian(bytes.get(at..)?.get(..size)?)).ok()
}

pub fn unzstd(packed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    ruzstd::decoding::StreamingDecoder::new(packed).ok()?.take(MAX_SIZE as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
