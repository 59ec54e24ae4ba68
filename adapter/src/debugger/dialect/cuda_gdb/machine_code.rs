//! A warp's constant banks and cubin, which hold what the machine code refers to.

use super::{CudaGdb, memory, table_rows};
use crate::binary::{InlinedCalls, declarations_at, parameter_bank};
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::MachineCode;
use crate::debugger::symbols::Symbol;
use crate::mi::Command;
use crate::model::argument::{Parameter, parameters};
use crate::model::expression::declarations::Declaration;
use crate::model::frame::bare_name;
use crate::model::number::little_endian;
use crate::model::{Address, Argument, Expr, Fault, FrameContext, Location, Space, Wave};
use async_trait::async_trait;
use futures_util::future::join_all;
use gpusan_machine_code::{self as machine, InstructionSet, Read};
use std::ops::Range;

const WINDOW_SIZE: u64 = 1 << 24;

/// Where the driver puts things in constant bank 0.
struct FirstBank {
    block_size: u64,
    grid_size: u64,
    /// Shared memory's generic address, and then private memory's.
    windows: Option<u64>,
    arguments: u64,
}

impl FirstBank {
    async fn of(debugger: &Debugger, wave: &Wave) -> Option<Self> {
        let devices = debugger.mi.send(Command::new("-cuda-info-devices")).await.ok()?.fields;
        let name = table_rows(&devices).find(|row| row.parse("device") == wave.gpu)?.str("sm_type")?;
        let usual = Self { block_size: 0, grid_size: 0xc, windows: Some(0x18), arguments: 0x160 };
        match name.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()? {
            70..90 => Some(usual),
            90 => Some(Self { arguments: 0x210, ..usual }),
            100..130 => Some(Self { block_size: 0x360, grid_size: 0x370, windows: None, arguments: 0x380 }),
            _ => None,
        }
    }
}

#[async_trait(?Send)]
impl MachineCode for CudaGdb {
    fn instruction_set(&self, _width: u32) -> InstructionSet {
        InstructionSet::Sass
    }

    async fn faulting_pc(&self, debugger: &Debugger, wave: &Wave, _fault: &Fault) -> Option<u64> {
        debugger.read_number(wave.context(), "$errorpc").await.ok()
    }

    async fn read_numbers(&self, debugger: &Debugger, wave: &Wave, reads: &[Read]) -> Vec<Option<u64>> {
        let one = async |&Read { address, size, lane }: &Read| {
            let (own, offset) = (FrameContext { lane, ..wave.context() }, address.offset);
            match address.space {
                machine::Space::Global => number(debugger, wave.context(), "@global", offset, size).await,
                machine::Space::Shared => number(debugger, wave.context(), "@shared", offset, size).await,
                machine::Space::Private => number(debugger, own, "@local", offset, size).await,
                machine::Space::Constant(bank) => self.constant(debugger, wave, (bank, offset), size).await,
                machine::Space::Generic => {
                    let bytes = memory::read(debugger, own, Address { space: Space::Generic, offset }, size as usize);
                    bytes.await.ok().filter(|bytes| bytes.len() == size as usize).map(|bytes| little_endian(&bytes))
                }
            }
        };
        join_all(reads.iter().map(one)).await
    }

    async fn windows(&self, debugger: &Debugger, wave: &Wave) -> Option<[Range<u64>; 2]> {
        let first = FirstBank::of(debugger, wave).await?.windows?;
        let window = async |at| {
            let start = self.constant(debugger, wave, (0, at), 8).await.filter(|start| *start != 0)?;
            Some(start..start.checked_add(WINDOW_SIZE)?)
        };
        Some([window(first).await?, window(first + 8).await?])
    }

    /// A block that is in no cluster has the rank 0.
    async fn rank_in_cluster(&self, debugger: &Debugger, wave: &Wave) -> Option<u64> {
        Some(debugger.read_number(wave.context(), "$cluster_ctarank").await.unwrap_or(0))
    }

    async fn arguments(&self, debugger: &Debugger, wave: &Wave, pc: u64) -> Vec<Argument> {
        let Some(kernel) = debugger.symbol_at(pc).await else { return Vec::new() };
        let bank =
            kernel.file.zip(kernel.section.strip_prefix(".text.")).and_then(|(file, name)| parameter_bank(&file, name));
        let (start, places) = match bank {
            Some(bank) => (Some(bank.start), Some(bank.places)),
            None => (FirstBank::of(debugger, wave).await.map(|bank| bank.arguments), None),
        };
        let read = async |Parameter { type_name, place }| {
            let bytes = async {
                let (place, first): (Range<usize>, _) = (place?, start?);
                let read =
                    memory::read_typed(debugger, wave.context(), "@parameter", first + place.start as u64, place.len());
                read.await.ok().filter(|bytes| bytes.len() == place.len())
            };
            Argument { type_name, bytes: bytes.await }
        };
        join_all(parameters(&kernel.name, places).into_iter().map(read)).await
    }

    async fn declarations(&self, debugger: &Debugger, pc: u64, line: u32) -> Vec<Declaration> {
        let cubin = debugger.symbol_at(pc).await.and_then(|symbol| symbol.file);
        cubin.and_then(|cubin| declarations_at(&cubin, pc, line)).unwrap_or_default()
    }

    async fn inlined_calls(&self, debugger: &Debugger, pc: u64) -> Vec<Location> {
        let Some(Symbol { name, file: Some(file), .. }) = debugger.symbol_at(pc).await else { return Vec::new() };
        let mut calls =
            self.inlined_calls.borrow_mut().entry(file).or_insert_with_key(|file| InlinedCalls::read(file)).at(pc);
        if let Some(real) = calls.last_mut() {
            real.function = Some(bare_name(&name).to_owned());
        }
        for file in calls.iter_mut().filter_map(|call| call.file.as_mut()) {
            *file = debugger.full_path(file).await;
        }
        calls.into_iter().map(|call| debugger.jit.to_user(call, pc)).collect()
    }
}

impl CudaGdb {
    /// A dump that lacks the banks still has the arguments and the launch's shape.
    async fn constant(&self, debugger: &Debugger, wave: &Wave, (bank, offset): (u8, u64), size: u32) -> Option<u64> {
        let context = wave.context();
        if bank == 0
            && let found @ Some(_) = number(debugger, context, "@parameter", offset, size).await
        {
            return found;
        }
        let address = debugger.read_number(context, Expr::c(&format!("$_cuda_const_bank({bank}, {offset})"))).await;
        if let Ok(address) = address
            && let found @ Some(_) = number(debugger, context, "@global", address, size).await
        {
            return found;
        }
        let (layout, kernel) = (FirstBank::of(debugger, wave).await?, self.known_kernel(wave.dispatch?).ok()?);
        let shapes = [(layout.block_size, kernel.group_size), (layout.grid_size, kernel.grid)];
        let mut words = shapes.into_iter().flat_map(|(start, shape)| (start..).step_by(4).zip(shape.0));
        words.find(|(at, _)| (0, *at, 4) == (bank, offset, size)).map(|(_, length)| length)
    }
}

async fn number(debugger: &Debugger, context: FrameContext, qualifier: &str, first: u64, size: u32) -> Option<u64> {
    let reply = debugger.at(context, memory::typed_read(qualifier, first, size as usize)).await.ok()?;
    memory::hex_bytes(&reply.console).filter(|bytes| bytes.len() == size as usize).map(|bytes| little_endian(&bytes))
}
