//! What an NVIDIA cubin tells of its code even with no debug information.

mod lines;
mod variables;

pub use variables::declarations_at;

use super::device_code::{describes_variables, number};
use super::elf::{self, Sections};
use crate::model::Location;
use lines::LineTable;
use std::ops::Range;
use std::path::Path;

const MAX_SECTION: u64 = 1 << 28;

// The entries of a kernel's `.nv.info`.
const SIZED_FORMAT: u8 = 4;
const PARAMETER_BANK: u8 = 0x0a;
const PARAMETER: u8 = 0x17;
/// Where a kernel has more than 4 KiB of them.
const LARGE_PARAMETER: u8 = 0x45;

/// Where a kernel's arguments are in constant bank 0.
pub struct ParameterBank {
    pub start: u64,
    /// From `start`, in the order of the arguments.
    pub places: Vec<Range<usize>>,
}

pub fn parameter_bank(cubin: &Path, kernel: &str) -> Option<ParameterBank> {
    let data = elf::open(cubin).ok()?;
    let sections = Sections::parse(&data).ok()?;
    let mut rest = sections.contents(|name| name.strip_prefix(".nv.info.") == Some(kernel), MAX_SECTION).pop()?;
    let (mut start, mut places) = (None, Vec::new());
    while let [format, attribute, _, _, after @ ..] = rest {
        let size = if *format == SIZED_FORMAT { number(rest, 2, 2)? } else { 0 };
        let entry;
        (entry, rest) = after.split_at_checked(size)?;
        match *attribute {
            PARAMETER_BANK => start = number(entry, 4, 2),
            PARAMETER | LARGE_PARAMETER => {
                let size = if *attribute == PARAMETER { number(entry, 8, 4)? >> 18 } else { number(entry, 8, 2)? };
                let offset = number(entry, 6, 2)?;
                places.push((number(entry, 4, 2)?, offset..offset + size));
            }
            _ => {}
        }
    }
    places.sort_by_key(|(ordinal, _)| *ordinal);
    let is_whole = places.iter().enumerate().all(|(at, (ordinal, _))| at == *ordinal);
    let places = places.into_iter().map(|(_, place)| place).collect();
    is_whole.then_some(ParameterBank { start: start? as u64, places })
}

/// The inlined calls that a `-lineinfo` build keeps in its line table, and that cuda-gdb makes no frames of.
#[derive(Default)]
pub struct InlinedCalls(LineTable);

impl InlinedCalls {
    /// Empty for a debug build, whose inlined calls are frames with variables.
    pub fn read(cubin: &Path) -> Self {
        let read = || {
            let data = elf::open(cubin).ok()?;
            let sections = Sections::parse(&data).ok()?;
            let section = |wanted: &str| sections.contents(|name| name == wanted, MAX_SECTION).pop();
            if section(".debug_abbrev").is_some_and(describes_variables) {
                return None;
            }
            LineTable::parse(section(".debug_line")?, section(".debug_str").unwrap_or_default()).ok()
        };
        Self(read().unwrap_or_default())
    }

    /// Innermost first. The last is in the function that holds the address, and has no name.
    pub fn at(&self, address: u64) -> Vec<Location> {
        self.0.calls(address)
    }
}
