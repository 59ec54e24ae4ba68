//! A cubin's line table. NVIDIA extends DWARF's, so that a row can name its function and the row that called it.

use crate::model::Location;
use gimli::{
    DebugLine, DebugLineOffset, DebugStr, DebugStrOffset, EndianSlice, LineInstruction, LineRow, LittleEndian,
};
use gimli::{DwLne, Reader as _};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

const INLINED_CALL: DwLne = DwLne(0x90);
const SET_FUNCTION_NAME: DwLne = DwLne(0x91);

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Default)]
pub struct LineTable {
    /// By first address. Only those with an inlined call are kept.
    sequences: BTreeMap<u64, Sequence>,
    names: Vec<u8>,
}

struct Sequence {
    files: Rc<[Option<String>]>,
    /// The last only marks the end.
    rows: Vec<Row>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    address: u64,
    file: u32,
    line: u32,
    /// Counted from 1 in the sequence, or 0 if this code is not inlined.
    caller: u32,
    /// Where the inlined function's name is in `.debug_str`.
    name: u32,
}

impl LineTable {
    pub fn parse(section: &[u8], names: &[u8]) -> gimli::Result<Self> {
        let (mut table, mut offset) = (Self { names: names.to_vec(), ..Self::default() }, 0);
        while offset < section.len() {
            offset += table.add_program(section, offset)?;
        }
        Ok(table)
    }

    /// Gives the program's size.
    fn add_program(&mut self, section: &[u8], offset: usize) -> gimli::Result<usize> {
        let mut program = DebugLine::new(section, LittleEndian).program(DebugLineOffset(offset), 8, None, None)?;
        let header = program.header().clone();
        let files: Rc<[_]> = (0..=header.file_names().len() as u64).map(|index| path(&header, index)).collect();
        // A header of a table with inlined calls ends in the offset from which its names are counted.
        let header_end = header.raw_program_buf().offset_from(Bytes::new(section, LittleEndian));
        let first_name = Bytes::new(&section[header_end - 4..], LittleEndian).read_u32()?;
        let (mut instructions, mut state) = (header.instructions(), LineRow::new(&header));
        let (mut rows, mut row) = (Vec::new(), Row::default());
        while let Some(instruction) = instructions.next_instruction(&header)? {
            if let LineInstruction::UnknownExtended(code @ (INLINED_CALL | SET_FUNCTION_NAME), mut operands) =
                instruction
            {
                if code == INLINED_CALL {
                    row.caller = operands.read_uleb128_u32()?;
                }
                row.name = first_name.wrapping_add(operands.read_uleb128_u32()?);
            } else if state.execute(instruction, &mut program)? {
                let line = state.line().map_or(0, |line| line.get() as u32);
                rows.push(Row { address: state.address(), file: state.file_index() as u32, line, ..row });
                if state.end_sequence() {
                    let rows = std::mem::take(&mut rows);
                    if rows.iter().any(|row| row.caller != 0) {
                        self.sequences.insert(rows[0].address, Sequence { files: files.clone(), rows });
                    }
                    row = Row::default();
                }
                state.reset(&header);
            }
        }
        Ok(usize::from(header.format().initial_length_size()) + header.unit_length())
    }

    pub fn calls(&self, address: u64) -> Vec<Location> {
        let Some((_, Sequence { files, rows })) = self.sequences.range(..=address).next_back() else {
            return Vec::new();
        };
        let after = rows.partition_point(|row| row.address <= address);
        let innermost = after.checked_sub(1).filter(|_| after < rows.len());
        // A caller's row comes first, which also ends the chain in a damaged table.
        let caller = |at: &usize| (rows[*at].caller as usize).checked_sub(1).filter(|caller| caller < at);
        let location = |at: usize| Location {
            file: files.get(rows[at].file as usize).cloned().flatten(),
            line: Some(rows[at].line).filter(|line| *line > 0),
            function: caller(&at).and_then(|_| self.name(rows[at].name)),
        };
        std::iter::successors(innermost, caller).map(location).collect()
    }

    fn name(&self, offset: u32) -> Option<String> {
        let name = DebugStr::new(&self.names, LittleEndian).get_str(DebugStrOffset(offset as usize)).ok()?;
        Some(demangled(&name.to_string_lossy()))
    }
}

fn path(header: &gimli::LineProgramHeader<Bytes>, index: u64) -> Option<String> {
    let text = |value| {
        if let gimli::AttributeValue::<Bytes>::String(text) = value { Some(text.to_string_lossy()) } else { None }
    };
    let file = header.file(index)?;
    let folder = file.directory(header).and_then(text).unwrap_or_default();
    Some(Path::new(&*folder).join(&*text(file.path_name())?).to_string_lossy().into_owned())
}

/// With no parameters, as a debug build's frames are. nvcc puts static functions in a namespace of its own making.
fn demangled(name: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let plain = cpp_demangle::Symbol::new(name).ok().and_then(|symbol| symbol.demangle_with_options(&options).ok());
    let plain = plain.as_deref().unwrap_or(name);
    plain.strip_prefix("_INTERNAL_").and_then(|rest| rest.split_once("::")).map_or(plain, |(_, own)| own).to_owned()
}
