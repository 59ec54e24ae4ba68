//! NVIDIA's SASS from sm_70 on, as cuda-gdb prints it.

mod arithmetic;
mod memory;
mod syntax;

pub use syntax::register;

use crate::instruction::{Flow, Instruction, Target};
use crate::term::{Register, Term};
use syntax::{Line, Operand};

const INSTRUCTION_SIZE: u64 = 16;
const MAX_SECTION: u64 = 1 << 28;

#[rustfmt::skip]
const WRITES_NOTHING: &[&str] = &[
    "NOP", "BSSY", "BSYNC", "BREAK", "YIELD", "WARPSYNC", "ENDCOLLECTIVE", "DEPBAR", "LDGDEPBAR", "MEMBAR", "ERRBAR",
    "CGAERRBAR", "CCTL", "UCCTL", "FENCE", "NANOSLEEP", "PMTRIG", "BPT", "WARPGROUP", "ARRIVES", "ACQBULK", "PREEXIT",
    "UTMACCTL", "UTMAPF", "UTMACMDFLUSH", "UBLKPF",
];

/// Each lets other waves, or the copy engine, write memory.
const BARRIERS: &[&str] =
    &["BAR", "UCGABAR_ARV", "UCGABAR_WAIT", "SYNCS", "UTMALDG", "UTMASTG", "UTMAREDG", "UBLKCP", "UBLKRED"];

/// Each writes its first register, or two if a modifier says so, and the predicates next to it.
#[rustfmt::skip]
const WRITES_A_NUMBER: &[&str] = &[
    "FADD", "FMUL", "FFMA", "FMNMX", "FSEL", "FSET", "FSETP", "FCHK", "FRND", "FSWZADD", "MUFU", "HADD2", "HMUL2",
    "HFMA2", "HMNMX2", "HSET2", "HSETP2", "DSETP", "F2F", "F2FP", "F2I", "F2IP", "I2F", "I2FP", "I2I", "I2IP", "POPC",
    "FLO", "BREV", "BMSK", "IDP", "VABSDIFF", "VABSDIFF4", "VHMNMX", "VIMNMX3", "SHFL", "VOTE", "VOTEU", "MATCH", "REDUX",
    "P2R", "UP2UR", "B2R", "BMOV", "MOVM", "QSPC", "ELECT", "MOV", "R2UR", "S2R", "S2UR", "LDC", "LDCU", "IMAD", "IADD",
    "IADD3", "VIADD", "LEA", "LOP3", "PLOP3", "SHF", "SGXT", "SEL", "IMNMX", "VIMNMX", "VIADDMNMX", "IABS", "PRMT", "ISETP",
];

/// cuda-gdb 12.4 counts a jump's target from the start of the section, and later ones give its address.
pub fn decode_all(lines: &[(u64, String)]) -> Vec<Instruction> {
    let mut all: Vec<_> = lines.iter().map(|(_, text)| decode(text)).collect();
    let (lowest, start) = (lines.iter().map(|(address, _)| *address).min().unwrap_or(0), section_start(lines));
    let is_offset = |target: u64| target < lowest && target < MAX_SECTION;
    for instruction in &mut all {
        match &mut instruction.flow {
            Flow::Jump(own @ Target::Address(_), _) => {
                if let Target::Address(target) = *own
                    && is_offset(target)
                {
                    *own = start.map_or(Target::Indirect, |start| Target::Address(start + target));
                }
            }
            Flow::Call(own) if own.is_some_and(is_offset) => {
                *own = start.zip(*own).map(|(start, target)| start + target)
            }
            _ => {}
        }
    }
    all
}

/// A section ends in a jump to itself, and a kernel starts its section by loading the stack pointer.
fn section_start(lines: &[(u64, String)]) -> Option<u64> {
    let (last, text) = lines.iter().filter(|(_, text)| !text.starts_with("NOP")).max()?;
    let before = lines.iter().find(|(address, _)| address + INSTRUCTION_SIZE == *last);
    let is_padding = before.is_some_and(|(_, text)| text.starts_with("EXIT") || text.starts_with("RET"));
    let own = text.strip_prefix("BRA ").filter(|_| is_padding).and_then(|target| Operand(target.trim()).immediate());
    let kernel = lines.first().filter(|(_, text)| text.contains(" R1,") && text.contains("c[0x0]"));
    kernel.map(|(address, _)| *address).or(own.and_then(|offset| last.checked_sub(offset)))
}

fn decode(text: &str) -> Instruction {
    let Some(line) = Line::parse(text) else { return Instruction::opaque() };
    let mut instruction = flow(&line)
        .or_else(|| memory::decode(&line))
        .or_else(|| arithmetic::decode(&line))
        .or_else(|| unmodelled(&line))
        .unwrap_or_else(Instruction::opaque);
    if let Some(guard) = &line.guard {
        instruction.guard(guard, |_| true);
    }
    instruction.awaits = line.operands.iter().flat_map(Operand::registers).collect();
    instruction
}

/// 1 in the lanes that run an instruction.
pub fn guard(text: &str) -> Term {
    Line::parse(text).and_then(|line| line.guard).unwrap_or(1.into())
}

fn flow(line: &Line) -> Option<Instruction> {
    let address = line.operands.last().and_then(Operand::immediate);
    let (target, operands) = match (line.opcode, address) {
        ("EXIT" | "KILL", _) => (Target::Exit, 0),
        ("RET", _) => (Target::Return, line.operands.len()),
        ("BRX" | "BRXU" | "JMX" | "JMXU", _) | ("BRA" | "JMP", None) => (Target::Indirect, line.operands.len()),
        ("BRA" | "JMP", Some(address)) => (Target::Address(address), 1),
        ("WARPSYNC", Some(address)) if line.has("COLLECTIVE") => (Target::Address(address), 0),
        ("CALL", _) => return Some(Instruction { flow: Flow::Call(address), ..Instruction::opaque() }),
        _ => return None,
    };
    let further = match &line.operands[..] {
        _ if line.has("DIV") || line.has("CONV") => Some(Term::unknown() & 1),
        all if all.len() == operands => None,
        [predicate, ..] if predicate.is_predicate() && !line.has("ANY") => predicate.truth(),
        _ => Some(Term::unknown() & 1),
    };
    let condition = line.guard.clone().into_iter().chain(further).reduce(|a, b| a & b);
    Some(Instruction::jump(target, condition.unwrap_or(1.into())))
}

/// An instruction of which only the registers that it writes are known.
fn unmodelled(line: &Line) -> Option<Instruction> {
    let is_among = |names: &[&str]| names.contains(&line.opcode) || names.contains(&line.family());
    let mut instruction = Instruction { is_barrier: is_among(BARRIERS), ..Instruction::default() };
    let words = match line.family() {
        _ if is_among(WRITES_NOTHING) => return Some(instruction),
        "R2P" | "UR2UP" | "R2UP" => {
            let file = if line.family() == "R2P" { Register::Predicate } else { Register::ScalarPredicate };
            (0..7).for_each(|number| instruction.clobber(file(number), 1));
            return Some(instruction);
        }
        "SYNCS" | "DADD" | "DMUL" | "DFMA" | "CS2R" | "CS2UR" | "LEPC" => 2,
        _ if instruction.is_barrier => return Some(instruction),
        "HMMA" | "IMMA" | "BMMA" | "QMMA" | "DMMA" => 8,
        "HGMMA" | "IGMMA" | "QGMMA" | "BGMMA" => 128,
        _ if line.has("128") => 4,
        _ if is_among(WRITES_A_NUMBER) => {
            1 + u16::from(line.modifiers.iter().any(|own| own.ends_with("64") || *own == "WIDE"))
        }
        _ => return None,
    };
    let leading = line.operands.iter().take_while(|operand| operand.is_predicate()).count();
    let sets_predicates = line.opcode.contains("SETP") || matches!(line.family(), "PLOP3" | "FCHK");
    let trailing = line.operands.iter().skip(leading + 1).take_while(|operand| operand.is_predicate()).count();
    let count = if sets_predicates { leading.min(2) } else { leading + 1 + trailing };
    for operand in line.operands.iter().take(count) {
        operand
            .destination()
            .into_iter()
            .for_each(|own| instruction.clobber(own, if operand.is_predicate() { 1 } else { words }));
    }
    Some(instruction)
}
