//! The memory and the arguments that a wave's machine code refers to.

use super::RocGdb;
use super::memory::apertures;
use super::waves::dispatch_row;
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::MachineCode;
use crate::model::address::parse_unsigned;
use crate::model::argument::{Parameter, parameters};
use crate::model::number::little_endian;
use crate::model::{Address, Argument, Fault, FrameContext, Wave};
use async_trait::async_trait;
use futures_util::future::join_all;
use gpusan_machine_code::{InstructionSet, Read};
use std::ops::Range;

#[async_trait(?Send)]
impl MachineCode for RocGdb {
    fn instruction_set(&self, width: u32) -> InstructionSet {
        InstructionSet::Amdgcn(width)
    }

    /// With precise memory, a wave stops just after the access.
    async fn faulting_pc(&self, _debugger: &Debugger, _wave: &Wave, fault: &Fault) -> Option<u64> {
        fault.site.as_ref()?.pc.checked_sub(1)
    }

    async fn read_numbers(&self, debugger: &Debugger, wave: &Wave, reads: &[Read]) -> Vec<Option<u64>> {
        let one = async |read: &Read| {
            let context = FrameContext { lane: read.lane, ..wave.context() };
            bytes(debugger, context, Address::of_machine(read.address)?, read.size as usize).await
        };
        join_all(reads.iter().map(one)).await.into_iter().map(|bytes| bytes.as_deref().map(little_endian)).collect()
    }

    async fn windows(&self, _debugger: &Debugger, _wave: &Wave) -> Option<[Range<u64>; 2]> {
        Some(apertures::ranges())
    }

    async fn arguments(&self, debugger: &Debugger, wave: &Wave, pc: u64) -> Vec<Argument> {
        let dispatch = dispatch_row(debugger, wave.dispatch).await.ok().flatten();
        let Some(start) = dispatch.and_then(|row| parse_unsigned(row.str("kernel-args")?)) else { return Vec::new() };
        let Some(kernel) = debugger.symbol_at(pc).await else { return Vec::new() };
        let read = async |Parameter { type_name, place }| {
            let read = async {
                let place: Range<usize> = place?;
                bytes(debugger, wave.context(), Address::global(start.checked_add(place.start as u64)?), place.len())
                    .await
            };
            Argument { type_name, bytes: read.await }
        };
        join_all(parameters(&kernel.name, None).into_iter().map(read)).await
    }
}

async fn bytes(debugger: &Debugger, context: FrameContext, address: Address, size: usize) -> Option<Vec<u8>> {
    debugger.read_memory(context, address, size).await.ok().filter(|bytes| bytes.len() == size)
}
