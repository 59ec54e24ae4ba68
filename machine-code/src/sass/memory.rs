//! SASS's loads, stores, atomics and asynchronous copies.

use super::syntax::{Line, Operand};
use crate::instruction::AccessKind::{Atomic, Read, Write};
use crate::instruction::{Access, Instruction};
use crate::term::{Id, Space, Term};

pub fn decode(line: &Line) -> Option<Instruction> {
    let (kind, space) = match line.opcode {
        "LDC" | "ULDC" | "LDCU" => return constant(line),
        "LDGSTS" => return asynchronous_copy(line),
        "LD" => (Read, Space::Generic),
        "LDG" => (Read, Space::Global),
        "LDS" | "LDSM" => (Read, Space::Shared),
        "LDL" => (Read, Space::Private),
        "ST" => (Write, Space::Generic),
        "STG" => (Write, Space::Global),
        "STS" | "STSM" => (Write, Space::Shared),
        "STL" => (Write, Space::Private),
        "ATOM" | "RED" => (Atomic, Space::Generic),
        "ATOMG" | "REDG" => (Atomic, Space::Global),
        "ATOMS" => (Atomic, Space::Shared),
        _ => return None,
    };
    let at = line.operands.iter().position(Operand::is_address)?;
    let address = line.operands[at].address(line.has("E")).unwrap_or_else(Term::unknown);
    let (mut size, mut guard) = (size(line), last_predicate(line));
    let mut words = size.div_ceil(4) as u16;
    if line.opcode.ends_with("SM") {
        // Eight lanes give the rows of each matrix, and every lane gets a word of it.
        words = line.modifiers.last().and_then(|count| count.parse().ok()).unwrap_or(1).min(4);
        (size, guard) = (16, Term::from(Id::Lane).below(8 * u64::from(words)));
    }
    // Memory that other threads are meant to write cannot be read again.
    let is_repeatable = kind == Read && at == 1 && line.opcode != "LDSM" && !line.has("STRONG") && !line.has("MMIO");
    let mut instruction = Instruction::default();
    for operand in &line.operands[..at] {
        match operand.destination() {
            Some(first) if operand.is_predicate() => instruction.clobber(first, 1),
            Some(first) if is_repeatable && guard.constant() == Some(1) => {
                instruction.load(first, (space, size, &address), is_signed(line));
            }
            Some(first) => instruction.clobber(first, words),
            None => {}
        }
    }
    instruction.accesses.push(Access { kind, space, size, address, guard });
    Some(instruction)
}

fn size(line: &Line) -> u32 {
    let size = |modifier: &&str| match *modifier {
        "U8" | "S8" => Some(1),
        "U16" | "S16" => Some(2),
        "64" | "U64" | "S64" | "F64" | "F32x2" | "F16x4" | "BF16x4" => Some(8),
        "128" | "F32x4" | "F16x8" | "BF16x8" => Some(16),
        "256" => Some(32),
        _ => None,
    };
    line.modifiers.iter().find_map(size).unwrap_or(4)
}

fn is_signed(line: &Line) -> bool {
    line.has("S8") || line.has("S16")
}

/// A load may end in a predicate, and gives zeros where that is false.
fn last_predicate(line: &Line) -> Term {
    line.operands.last().and_then(Operand::truth).unwrap_or(1.into())
}

fn constant(line: &Line) -> Option<Instruction> {
    let [to, from] = &line.operands[..] else { return None };
    let (bank, offset) = from.constant().filter(|_| line.has_only(&["U8", "S8", "U16", "S16", "64", "128"]))?;
    let mut instruction = Instruction::default();
    instruction.load(to.destination()?, (bank, size(line), &offset), is_signed(line));
    Some(instruction)
}

fn asynchronous_copy(line: &Line) -> Option<Instruction> {
    let [to, from, ..] = &line.operands[..] else { return None };
    let size = size(line);
    // With ZFILL the low bits are not a part of the address. They count the bytes to fill.
    let mask = if line.has("ZFILL") { !u64::from(size - 1) } else { u64::MAX };
    let address = |operand: &Operand, is_wide| operand.address(is_wide).unwrap_or_else(Term::unknown) & mask;
    let accesses = vec![
        Access { kind: Write, space: Space::Shared, size, address: address(to, false), guard: 1.into() },
        Access { kind: Read, space: Space::Global, size, address: address(from, true), guard: last_predicate(line) },
    ];
    Some(Instruction { accesses, ..Instruction::default() })
}
