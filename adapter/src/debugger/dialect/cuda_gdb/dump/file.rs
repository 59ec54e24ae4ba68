//! Finds each lane's registers, memory and calls in a GPU core dump, as `cudacoredump.h` lays them out.
//!
//! The dump is an ELF file of tables. A section belongs to the row `sh_info` of the table `sh_link`.

use crate::binary::nvidia_dump::{
    BLOCKS, CALLS, DEVICES, LANES, MULTIPROCESSORS, PRIVATE_MEMORY, REGISTERS, WARPS, each_section, read_at,
};
use crate::model::number::little_endian;
use crate::model::{Dim3, Space};
use object::LittleEndian as LE;
use std::collections::HashMap;
use std::fs::File;

const SHARED_MEMORY: u32 = 0x8000_0004;
const CONTEXTS: u32 = 0x8000_000a;

/// Bytes of the file.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u64,
    size: u32,
    /// The size of a table's row, or the address of private memory.
    unit: u32,
}

struct Table {
    span: Span,
    owner: (u32, u32),
}

#[derive(Clone, Copy, Default)]
pub struct LaneSections {
    registers: Span,
    private: Span,
    calls: Span,
}

pub struct Warp {
    /// Any of its threads, which tells which of the block's warps it is.
    pub thread: Dim3,
    active_lanes: u32,
    table: Span,
    shared: Span,
    /// By row of the table.
    sections: Vec<LaneSections>,
}

pub struct Lane {
    pub index: u32,
    pub is_active: bool,
    pub thread: Dim3,
    pub pc: u64,
    pub sections: LaneSections,
}

/// A device, a grid and a block's position in it.
pub type BlockKey = (u64, u64, Dim3);

pub struct DumpFile {
    file: File,
    pub blocks: HashMap<BlockKey, Vec<Warp>>,
    /// The generic addresses at which shared and private memory begin.
    pub windows: Vec<(Space, u64)>,
}

fn number(row: &[u8], at: usize, size: usize) -> Option<u64> {
    row.get(at..at + size).map(little_endian)
}

fn position(row: &[u8], at: usize) -> Option<Dim3> {
    Some(Dim3([number(row, at, 4)?, number(row, at + 4, 4)?, number(row, at + 8, 4)?]))
}

impl DumpFile {
    /// It reads the file and does not map it: a full GPU has a million sections, of which little is needed.
    pub fn open(file: File) -> Option<Self> {
        let mut dump = Self { file, blocks: HashMap::new(), windows: Vec::new() };
        let (mut tables, mut lanes) = (HashMap::new(), HashMap::<u32, Vec<LaneSections>>::new());
        let (mut lane_tables, mut contexts, mut shared) = (Vec::new(), Vec::new(), HashMap::new());
        each_section(&dump.file, |index, header| {
            let (kind, owner) = (header.sh_type.get(LE), (header.sh_link.get(LE), header.sh_info.get(LE)));
            let unit = if kind == PRIVATE_MEMORY { header.sh_addr } else { header.sh_entsize }.get(LE);
            let span = || {
                let size = header.sh_size.get(LE).try_into().ok()?;
                Some(Span { start: header.sh_offset.get(LE), size, unit: unit.try_into().ok()? })
            };
            match kind {
                DEVICES | MULTIPROCESSORS | BLOCKS | WARPS => {
                    tables.insert(index, Table { span: span()?, owner });
                }
                CONTEXTS => contexts.push(span()?),
                SHARED_MEMORY => drop(shared.insert(owner, span()?)),
                LANES => lane_tables.push((index, Table { span: span()?, owner })),
                REGISTERS | PRIVATE_MEMORY | CALLS => {
                    let rows = lanes.entry(owner.0).or_insert_with(|| vec![Default::default(); 32]);
                    let LaneSections { registers, private, calls } = rows.get_mut(owner.1 as usize)?;
                    *match kind {
                        REGISTERS => registers,
                        PRIVATE_MEMORY => private,
                        _ => calls,
                    } = span()?;
                }
                _ => {}
            }
            Some(())
        })?;
        for (index, table) in lane_tables {
            let shared = tables.get(&table.owner.0).and_then(|warps| shared.get(&warps.owner).copied());
            let sections = lanes.remove(&index).unwrap_or_default();
            if let Some((key, warp)) = dump.warp(&tables, &table, sections, shared.unwrap_or_default()) {
                dump.blocks.entry(key).or_default().push(warp);
            }
        }
        let windows = |_, row: &[u8]| Some([(Space::Local, number(row, 8, 8)?), (Space::Private, number(row, 16, 8)?)]);
        let windows = contexts.into_iter().filter_map(|table| dump.rows(table, windows)).flatten().flatten();
        dump.windows = windows.filter(|(_, start)| *start != 0).collect();
        Some(dump)
    }

    fn warp(
        &self,
        tables: &HashMap<u32, Table>,
        lanes: &Table,
        sections: Vec<LaneSections>,
        shared: Span,
    ) -> Option<(BlockKey, Warp)> {
        let owner = |table: &Table| tables.get(&table.owner.0);
        let owners_row = |table: &Table| self.row(owner(table)?.span, table.owner.1);
        let warps = owner(lanes)?;
        let (block, device) = (owners_row(warps)?, owners_row(owner(owner(warps)?)?)?);
        let key = (number(&device, 24, 4)?, number(&block, 0, 8)?, position(&block, 8)?);
        let (thread, active_lanes) = (position(&self.row(lanes.span, 0)?, 20)?, number(&owners_row(lanes)?, 16, 4)?);
        Some((key, Warp { thread, active_lanes: active_lanes as u32, table: lanes.span, shared, sections }))
    }

    fn within(&self, span: Span, offset: u64, size: usize) -> Option<Vec<u8>> {
        let fits = offset.checked_add(size as u64)? <= span.size.into();
        read_at(&self.file, span.start.checked_add(offset).filter(|_| fits)?, size)
    }

    fn row(&self, table: Span, index: u32) -> Option<Vec<u8>> {
        self.within(table, u64::from(index) * u64::from(table.unit), table.unit as usize)
    }

    fn rows<T>(&self, table: Span, parse: impl Fn(usize, &[u8]) -> Option<T>) -> Option<Vec<T>> {
        let bytes = self.within(table, 0, table.size as usize)?;
        bytes.chunks(table.unit.max(1) as usize).enumerate().map(|(index, row)| parse(index, row)).collect()
    }

    pub fn lanes(&self, warp: &Warp) -> Option<Vec<Lane>> {
        self.rows(warp.table, |row_index, row| {
            let index = number(row, 16, 4).filter(|index| *index < 32)? as u32;
            Some(Lane {
                index,
                is_active: warp.active_lanes >> index & 1 == 1,
                thread: position(row, 20)?,
                pc: number(row, 0, 8)?,
                sections: *warp.sections.get(row_index)?,
            })
        })
    }

    pub fn return_addresses(&self, lane: &Lane) -> Option<Vec<u64>> {
        self.rows(lane.sections.calls, |_, row| number(row, 8, 8))
    }

    pub fn register(&self, lane: &Lane, number: u32) -> Option<Vec<u8>> {
        self.within(lane.sections.registers, 4 * u64::from(number), 4)
    }

    /// As much as the block has.
    pub fn shared(&self, warp: &Warp, offset: u64, length: usize) -> Vec<u8> {
        let room = u64::from(warp.shared.size).saturating_sub(offset);
        self.within(warp.shared, offset, room.min(length as u64) as usize).unwrap_or_default()
    }

    pub fn private(&self, lane: &Lane, address: u64, size: usize) -> Option<Vec<u8>> {
        let memory = lane.sections.private;
        self.within(memory, address.checked_sub(memory.unit.into())?, size)
    }
}
