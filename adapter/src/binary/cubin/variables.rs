//! The order in which a cubin's debug information declares a function's variables.

use super::MAX_SECTION;
use crate::binary::elf::{self, Sections};
use crate::model::expression::declarations::Declaration;
use gimli::{AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, EntriesTreeNode, LittleEndian, UnitRef};
use std::path::Path;

/// Only a damaged file has scopes that are nested deeper.
const MAX_DEPTH: usize = 200;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Those of the scopes around `pc`, innermost first. Of the inlined calls there, the one on `line` is meant.
pub fn declarations_at(cubin: &Path, pc: u64, line: u32) -> Option<Vec<Declaration>> {
    let data = elf::open(cubin).ok()?;
    let sections = Sections::parse(&data).ok()?;
    let section = |wanted: gimli::SectionId| {
        let bytes = sections.contents(|name| name == wanted.name(), MAX_SECTION).pop();
        gimli::Result::Ok(Bytes::new(bytes.unwrap_or_default(), LittleEndian))
    };
    let dwarf = Dwarf::load(section).ok()?;
    let (mut headers, mut found) = (dwarf.units(), Vec::new());
    while let Some(header) = headers.next().ok()?.filter(|_| found.is_empty()) {
        let unit = dwarf.unit(header).ok()?;
        let search = Search { unit: unit.unit_ref(&dwarf), pc, line };
        search.enter(unit.entries_tree(None).ok()?.root().ok()?, 0, &mut found).ok()?;
    }
    found.sort_by_key(|(depth, ..)| std::cmp::Reverse(*depth));
    Some(found.into_iter().map(|(_, declaration)| declaration).collect())
}

struct Search<'a, 'b> {
    unit: UnitRef<'a, Bytes<'b>>,
    pc: u64,
    line: u32,
}

impl<'b> Search<'_, 'b> {
    /// `found` gains each variable with the depth of its scope.
    fn enter(
        &self,
        scope: EntriesTreeNode<'_, '_, Bytes<'b>>,
        depth: usize,
        found: &mut Vec<(usize, Declaration)>,
    ) -> gimli::Result<()> {
        let is_code = !matches!(scope.entry().tag(), gimli::DW_TAG_compile_unit | gimli::DW_TAG_namespace);
        let mut children = scope.children();
        while let Some(child) = children.next()?.filter(|_| depth < MAX_DEPTH) {
            let entry = child.entry();
            match entry.tag() {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter if is_code => {
                    found.extend(self.declaration(entry, found.len()).map(|own| (depth, own)));
                }
                gimli::DW_TAG_namespace => self.enter(child, depth + 1, found)?,
                gimli::DW_TAG_subprogram | gimli::DW_TAG_lexical_block if self.holds_pc(entry)? => {
                    self.enter(child, depth + 1, found)?;
                }
                gimli::DW_TAG_inlined_subroutine
                    if self.holds_pc(entry)? && number(entry, gimli::DW_AT_call_line) != Some(self.line.into()) =>
                {
                    self.enter(child, depth + 1, found)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn holds_pc(&self, entry: &DebuggingInformationEntry<Bytes<'b>>) -> gimli::Result<bool> {
        let mut ranges = self.unit.die_ranges(entry)?;
        while let Some(range) = ranges.next()? {
            if (range.begin..range.end).contains(&self.pc) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `rank` orders those of one line.
    fn declaration(&self, entry: &DebuggingInformationEntry<Bytes<'b>>, rank: usize) -> Option<Declaration> {
        let origin = match entry.attr_value(gimli::DW_AT_abstract_origin) {
            Some(AttributeValue::UnitRef(offset)) => Some(self.unit.entry(offset).ok()?),
            _ => None,
        };
        let entry = origin.as_ref().unwrap_or(entry);
        let name = self.unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?;
        let line = u32::try_from(number(entry, gimli::DW_AT_decl_line)?).ok()?;
        Some((name.to_string_lossy().into_owned(), ((line as usize) << 16) + rank))
    }
}

fn number(entry: &DebuggingInformationEntry<Bytes<'_>>, attribute: gimli::DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}
