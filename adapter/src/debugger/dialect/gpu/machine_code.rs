//! What explaining a fault from its instruction needs, and what a kernel tells with no debug information.

use crate::debugger::Debugger;
use crate::model::expression::declarations::Declaration;
use crate::model::{Argument, Fault, Location, Wave};
use async_trait::async_trait;
use gpusan_machine_code::{InstructionSet, Read};
use std::ops::Range;

#[async_trait(?Send)]
pub trait MachineCode {
    /// For a wave whose registers have this many lanes.
    fn instruction_set(&self, width: u32) -> InstructionSet;

    /// An address within the instruction that faulted, if the hardware tells.
    async fn faulting_pc(&self, debugger: &Debugger, wave: &Wave, fault: &Fault) -> Option<u64>;

    /// The little-endian number at each place, or `None` where the GPU has no memory or the dump lacks it.
    async fn read_numbers(&self, debugger: &Debugger, wave: &Wave, reads: &[Read]) -> Vec<Option<u64>>;

    /// The generic addresses of the wave's local memory and of its private memory.
    async fn windows(&self, debugger: &Debugger, wave: &Wave) -> Option<[Range<u64>; 2]>;

    async fn rank_in_cluster(&self, _debugger: &Debugger, _wave: &Wave) -> Option<u64> {
        None
    }

    /// Those of the wave's kernel, which holds `pc`.
    async fn arguments(&self, debugger: &Debugger, wave: &Wave, pc: u64) -> Vec<Argument>;

    /// The variables of the scopes around `pc`, innermost first, in the call that is on `line` there.
    async fn declarations(&self, _debugger: &Debugger, _pc: u64, _line: u32) -> Vec<Declaration> {
        Vec::new()
    }

    /// The calls at an address, innermost first, if the debugger makes no frames of inlined ones.
    async fn inlined_calls(&self, _debugger: &Debugger, _pc: u64) -> Vec<Location> {
        Vec::new()
    }
}
