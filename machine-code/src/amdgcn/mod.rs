//! AMD's CDNA and RDNA instructions, as amd-dbgapi prints them.
//!
//! A mask such as `exec` is an ordinary number here, of which a lane may know only its own bit.

mod memory;
mod scalar;
mod syntax;
mod vector;

use crate::instruction::Instruction;
use crate::term::{Id, Register, Term};
use crate::wave::Wave;
use syntax::{EXEC, Line, Operand};

pub fn registers(name: &str) -> Vec<Register> {
    let (first, words) = Operand(name).registers().unwrap_or((EXEC, 0));
    (0..words).map(|word| first.plus(word)).collect()
}

pub fn decode_all(lines: &[(u64, String)], width: u32) -> Vec<Instruction> {
    let mut is_indexed = false;
    let each = |(address, text): &(u64, String)| {
        // In this mode, `m0` is added to the numbers of the registers that an instruction names.
        is_indexed = (is_indexed || text.starts_with("s_set_gpr_idx_on")) && !text.starts_with("s_set_gpr_idx_off");
        decode(*address, text, width).filter(|_| !is_indexed).unwrap_or_else(Instruction::opaque)
    };
    lines.iter().map(each).collect()
}

fn decode(address: u64, text: &str, width: u32) -> Option<Instruction> {
    if let Some((first, second)) = text.split_once("::") {
        let mut both = decode(address, first, width)?;
        both.writes.extend(decode(address, second, width)?.writes);
        return Some(both);
    }
    let line = Line::parse(text, width)?;
    let mut instruction = match line.unit {
        "s" => memory::decode(&line).or_else(|| scalar::decode(address, &line))?,
        "v" => vector::decode(&line)?,
        _ => memory::decode(&line)?,
    };
    // One lane of a register is written whatever `exec` says.
    let is_masked = |register| matches!(register, Register::Vector(_)) && !line.name.starts_with("writelane");
    instruction.guard(&line.is_active(), is_masked);
    Some(instruction)
}

/// What the hardware gives a kernel: `exec`, and in `v0` the work-item's X, with Y and Z above it on some GPUs.
pub fn kernel_entry(wave: &Wave) -> Instruction {
    let is_flat = wave.lanes.iter().all(|lane| matches!(lane.local_id, Some([_, 0, 0])));
    let above = if is_flat { 0.into() } else { Term::unknown() << 10 };
    let mut entry = Instruction::default();
    entry.write(Register::Vector(0), 1, above | Id::Local(0));
    entry.write(EXEC, 2, syntax::mask_with(1.into()));
    entry
}
