//! Lanes read straight from a core dump or a snapshot.
//!
//! cuda-gdb says where a variable is, once for all lanes in the same calls.

mod file;
mod snapshot;

pub use snapshot::LiveSnapshots;

use super::{CudaGdb, WARP_SIZE, memory, table_rows};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Bulk, LaneGroup, Located, Piece, Snapshots, VarLocation, word};
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Address, FrameContext, Lane, LaneState, Space, Wave, WaveKey};
use async_trait::async_trait;
use file::DumpFile;
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::rc::Rc;
use std::sync::LazyLock;

static SAVED_REGISTER: LazyLock<Regex> = regex!(r"\bR(\d+) at (0x[0-9a-f]+)");

const STACK_POINTER: u32 = 1;
const WINDOW_SIZE: u64 = 1 << 24;

/// A warp, and its lanes.
type Listing = (WaveKey, Rc<[file::Lane]>);

pub struct Dump {
    file: DumpFile,
    /// The dump's number for each of cuda-gdb's kernels.
    grids: HashMap<u64, u64>,
    /// A warp is read several times in a row.
    last: RefCell<Option<Listing>>,
}

impl Dump {
    async fn index(debugger: &Debugger, file: File) -> Option<Rc<Self>> {
        let kernels = debugger.mi.send(Command::new("-cuda-info-kernels")).await.ok()?.fields;
        let grids = table_rows(&kernels).filter_map(|row| row.parse("kernel").zip(row.parse("grid"))).collect();
        Some(Rc::new(Self { file: DumpFile::open(file)?, grids, last: RefCell::default() }))
    }
}

impl CudaGdb {
    async fn dump(&self, debugger: &Debugger) -> Option<Rc<Dump>> {
        if let Some(path) = debugger.local_dump.get() {
            self.dump.get_or_init(async || Dump::index(debugger, File::open(path).ok()?).await).await;
        }
        self.indexed_dump()
    }

    fn indexed_dump(&self) -> Option<Rc<Dump>> {
        self.dump.get().cloned().unwrap_or_else(|| self.snapshots.dump())
    }

    fn warp_in<'a>(&self, dump: &'a Dump, key: WaveKey) -> Option<&'a file::Warp> {
        let WaveKey::Positioned { dispatch, group, index } = key else { return None };
        let kernel = self.known_kernel(dispatch).ok()?;
        let warps = dump.file.blocks.get(&(kernel.gpu, *dump.grids.get(&dispatch)?, group))?;
        warps.iter().find(|warp| warp.thread.flatten(kernel.group_size) / u64::from(WARP_SIZE) == u64::from(index))
    }

    fn lanes_in(&self, dump: &Dump, key: WaveKey) -> Option<Rc<[file::Lane]>> {
        let mut last = dump.last.borrow_mut();
        if last.as_ref().is_none_or(|(known, _)| *known != key) {
            *last = Some((key, dump.file.lanes(self.warp_in(dump, key)?)?.into()));
        }
        last.as_ref().map(|(_, lanes)| lanes.clone())
    }
}

#[async_trait(?Send)]
impl Bulk for CudaGdb {
    async fn groups(&self, debugger: &Debugger, wave: &Wave) -> Option<Vec<LaneGroup>> {
        let dump = self.dump(debugger).await?;
        let with_path = |lane: &file::Lane| {
            let mut path = dump.file.return_addresses(lane)?;
            // `alloca` moves the frames of callees.
            if !path.is_empty() {
                path.push(word(&dump.file.register(lane, STACK_POINTER)?).into());
            }
            path.push(lane.pc);
            let state = if lane.is_active { LaneState::Active } else { LaneState::Divergent };
            Some((path, Lane { index: lane.index, state, local_id: Some(lane.thread), pc: Some(lane.pc) }))
        };
        self.lanes_in(&dump, wave.key)?.iter().map(with_path).collect::<Option<Vec<_>>>().map(LaneGroup::gather)
    }

    async fn locate(&self, debugger: &Debugger, context: FrameContext, variable: Located<'_>) -> Option<VarLocation> {
        if let Some(registers) = variable.registers() {
            self.dump(debugger).await?;
            let saved = saved_registers(debugger, context).await?;
            let piece = |name: &&str| {
                let number = name.strip_prefix("$R")?.parse().ok()?;
                Some(saved.get(&number).map_or(Piece::Register(number), |&offset| Piece::Private { offset, size: 4 }))
            };
            let pieces: Vec<_> = registers.iter().map(piece).collect::<Option<_>>()?;
            return (pieces.len() == variable.size.div_ceil(4)).then_some(VarLocation::Lane(pieces));
        }
        match memory::in_space_of(variable.address.clone().ok()?, variable.definition) {
            Address { space: Space::Private, offset } => {
                self.dump(debugger).await.and(VarLocation::private(offset, variable.size))
            }
            Address { space: Space::Local, .. } => Some(VarLocation::Wave),
            _ => memory::is_parameter(variable.definition).then_some(VarLocation::Dispatch),
        }
    }

    async fn read_piece(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        piece: Piece,
        lanes: &[Lane],
    ) -> Option<Vec<u32>> {
        let dump = self.dump(debugger).await?;
        let stored = self.lanes_in(&dump, context.thread.wave()?)?;
        let read = |lane: &Lane| {
            let lane = stored.iter().find(|stored| stored.index == lane.index)?;
            match piece {
                Piece::Register(number) => dump.file.register(lane, number),
                Piece::Private { offset, size } => dump.file.private(lane, offset, size),
            }
        };
        lanes.iter().map(|lane| read(lane).as_deref().map(word)).collect()
    }

    fn place(&self, generic: u64) -> Address {
        let within = |&(space, start): &(Space, u64)| {
            generic.checked_sub(start).filter(|offset| *offset < WINDOW_SIZE).map(|offset| Address { space, offset })
        };
        self.indexed_dump()
            .and_then(|dump| dump.file.windows.iter().find_map(within))
            .unwrap_or(Address::global(generic))
    }

    async fn read_run(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        Address { space, offset }: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        if space == Space::Global {
            // A generic address that has not been placed may lead to other bytes in another block.
            return memory::read_global_run(debugger, context, offset, length).await;
        }
        let dump = self.dump(debugger).await;
        match dump.as_deref().and_then(|dump| Some((dump, self.warp_in(dump, context.thread.wave()?)?))) {
            Some((dump, warp)) => Ok(dump.file.shared(warp, offset, length)),
            None => debugger.read_run(context, Address { space, offset }, length).await,
        }
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        (!self.is_dump.get()).then_some(&self.snapshots)
    }
}

/// Where in private memory the callees of a frame have put its registers.
async fn saved_registers(debugger: &Debugger, context: FrameContext) -> Option<HashMap<u32, u64>> {
    let Some(level) = context.level.checked_sub(1) else { return Some(HashMap::new()) };
    let callee = debugger.at(FrameContext { level, ..context }, Command::console("info frame")).await.ok()?.console;
    let saved = callee.split_once("Saved registers:").map_or("", |(_, saved)| saved);
    SAVED_REGISTER.captures_iter(saved).map(|found| found[1].parse().ok().zip(parse_unsigned(&found[2]))).collect()
}
