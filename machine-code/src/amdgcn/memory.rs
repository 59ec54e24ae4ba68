//! AMD's loads, stores and atomics: global, flat, scratch, buffer, LDS and scalar.

use super::syntax::{Line, Operand};
use crate::instruction::{Access, AccessKind, Instruction};
use crate::term::{Space, Term};

/// These go through the LDS's hardware, but not to an address.
const LDS_WITHOUT_ADDRESS: &[&str] = &["permute", "swizzle", "append", "consume", "gws", "nop", "addtid", "ordered"];

/// A space, an address in it, and whether a lane goes there.
type Place = (Space, Term, Term);

pub fn decode(line: &Line) -> Option<Instruction> {
    let mut instruction = Instruction::default();
    let operation = line.name.split('_').next()?.trim_end_matches("st64").trim_end_matches('2');
    let kind = match (line.unit, operation) {
        ("s", "load") => Some(AccessKind::Read),
        ("s", _) => return None,
        ("ds", _) if LDS_WITHOUT_ADDRESS.iter().any(|part| line.name.contains(part)) => None,
        ("global" | "flat" | "scratch" | "buffer" | "ds", "load" | "read") => Some(AccessKind::Read),
        ("global" | "flat" | "scratch" | "buffer" | "ds", "store" | "write") => Some(AccessKind::Write),
        ("global" | "flat" | "buffer", "atomic") | ("ds", _) => Some(AccessKind::Atomic),
        ("global" | "buffer" | "tbuffer" | "image", _) => None,
        _ => return None,
    };
    let Some(kind) = kind else {
        line.operands.iter().take(1).for_each(|to| to.clobber(&mut instruction));
        return Some(instruction);
    };
    let has_result = match (kind, line.unit) {
        (AccessKind::Read, _) => !line.name.contains("_lds") && !line.has("lds"),
        (AccessKind::Write, _) => false,
        (AccessKind::Atomic, "ds") => line.name.contains("_rtn"),
        (AccessKind::Atomic, unit) => line.operands.len() == if unit == "flat" { 3 } else { 4 },
    };
    let (results, rest) = line.operands.split_at_checked(usize::from(has_result))?;
    // A buffer's data come first, whichever way they go.
    let rest = if line.unit == "buffer" { line.operands.get(line.operands.len().checked_sub(3)?..)? } else { rest };
    let (size, is_signed) = size(line.name);
    let places = places(line, rest, size).unwrap_or_else(|| vec![(Space::Generic, Term::unknown(), 1.into())]);
    let is_repeatable = kind == AccessKind::Read && !line.name.contains("d16") && !line.name.contains("_tr");
    for result in results {
        match (result.registers(), &places[..]) {
            (Some((first, _)), [(space, address, _)]) if is_repeatable && !line.has("glc") && !line.has("sc1") => {
                instruction.load(first, (*space, size, address), is_signed);
            }
            _ => result.clobber(&mut instruction),
        }
    }
    let access = |(space, address, guard)| Access { kind, space, size, address, guard };
    instruction.accesses = places.into_iter().map(access).collect();
    Some(instruction)
}

/// Bytes, and whether a load extends their sign.
fn size(name: &str) -> (u32, bool) {
    let size = |part: &str| match part {
        "byte" | "ubyte" | "sbyte" => Some((1, part == "sbyte")),
        "short" | "ushort" | "sshort" => Some((2, part == "sshort")),
        "x2" => Some((8, false)),
        _ if name.contains("_pk_") => None,
        _ => match part.strip_prefix("dwordx") {
            Some(words) => Some((4 * u32::from(words.parse::<u8>().ok()?), false)),
            None => Some((part.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u32>().ok()? / 8, part.starts_with('i'))),
        },
    };
    name.split('_').find_map(size).filter(|(size, _)| (1..=64).contains(size)).unwrap_or((4, false))
}

/// `operands` starts at the address.
fn places(line: &Line, operands: &[Operand], size: u32) -> Option<Vec<Place>> {
    let offset = line.number("offset")?;
    let (space, address) = match (line.unit, operands) {
        ("global", [vector, .., base]) if !line.name.contains("addtid") => {
            (Space::Global, vector.value(2) + base.value(2))
        }
        ("flat", [vector, ..]) => (Space::Generic, vector.value(2)),
        ("s", [base, more]) => (Space::Global, base.value(2) + more.value(2)),
        ("scratch", [vector, .., base]) => {
            return Some(vec![(Space::Private, (vector.value(1) + base.value(1) + offset).low(), 1.into())]);
        }
        ("buffer", [vector, resource, more]) if !line.has("idxen") && !line.name.contains("format") => {
            return buffer(line, vector.value(1) + offset, resource, more.value(1));
        }
        ("ds", [vector, ..]) => {
            let stride =
                u64::from(size) * if line.name.contains("st64") || line.name.contains("stride64") { 64 } else { 1 };
            let is_pair = ["read2", "write2", "2addr", "xchg2"].iter().any(|part| line.name.contains(part));
            let offsets = match is_pair {
                true => {
                    vec![line.number("offset0")?.checked_mul(stride)?, line.number("offset1")?.checked_mul(stride)?]
                }
                false => vec![offset],
            };
            return Some(
                offsets.into_iter().map(|own| (Space::Shared, (vector.value(1) + own).low(), 1.into())).collect(),
            );
        }
        _ => return None,
    };
    Some(vec![(space, address + offset, 1.into())])
}

/// A buffer that interleaves its lanes is the stack. In any other, what is past the stated size is never accessed.
fn buffer(line: &Line, offset: Term, resource: &Operand, scalar_offset: Term) -> Option<Vec<Place>> {
    let (first, _) = resource.registers()?;
    let word = |at| Term::from(first.plus(at));
    let is_stack = (word(1) >> 30).equals(0).negated();
    let private = (offset.clone() + (scalar_offset.clone() >> u64::from(line.width.ilog2()))).low();
    let is_within = (word(1) >> 16).equals(0) & offset.clone().below(word(2));
    let global = Term::pair(word(0), word(1) & 0xffff) + scalar_offset + offset;
    Some(vec![(Space::Private, private, is_stack), (Space::Global, global, is_within)])
}
