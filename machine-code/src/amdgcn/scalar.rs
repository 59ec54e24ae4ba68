//! AMD's scalar arithmetic and branches.

use super::syntax::{EXEC, Line, Operand, SCC, VCC};
use crate::instruction::{Flow, Instruction, Target};
use crate::term::{Term, WORD};

#[rustfmt::skip]
const WRITE_NOTHING: &[&str] = &[
    "wait", "nop", "sleep", "clause", "delay", "sendmsg", "setprio", "setreg", "trap", "dcache", "icache", "gl1_inv",
    "inst_prefetch", "set_inst_prefetch", "prefetch", "round_mode", "denorm_mode", "set_gpr_idx", "code_end", "store",
];

pub fn decode(address: u64, line: &Line) -> Option<Instruction> {
    if let Some(instruction) = flow(address, line) {
        return Some(instruction);
    }
    let mut instruction = Instruction { is_barrier: line.name.starts_with("barrier"), ..Instruction::default() };
    if WRITE_NOTHING.iter().any(|start| line.name.starts_with(start)) && !line.name.contains("rtn") {
        return Some(instruction);
    }
    if line.name.starts_with("movrel") || line.name.contains("branch") || line.name.starts_with("subvector") {
        return None;
    }
    if arithmetic(line, &mut instruction).is_none() {
        let is_test = line.name.starts_with("cmp") || line.name.starts_with("bitcmp");
        line.operands.first().filter(|_| !is_test).into_iter().for_each(|to| to.clobber(&mut instruction));
        instruction.clobber(SCC, 1);
        instruction.clobber(EXEC, if line.name.contains("exec") { 2 } else { 0 });
    }
    Some(instruction)
}

fn flow(address: u64, line: &Line) -> Option<Instruction> {
    let is_zero = |first| line.mask(first).equals(0);
    let condition = match line.name {
        "setpc_b64" | "set_pc_i64" => {
            let is_return = line.operands.first()?.0 == "s[30:31]";
            return Some(Instruction::jump(if is_return { Target::Return } else { Target::Indirect }, 1));
        }
        "swappc_b64" | "swap_pc_i64" | "call_b64" => {
            return Some(Instruction { flow: Flow::Call(None), ..Instruction::opaque() });
        }
        name if name.starts_with("endpgm") => return Some(Instruction::jump(Target::Exit, 1)),
        "branch" => 1.into(),
        name => match name.strip_prefix("cbranch_")? {
            "scc0" => Term::from(SCC).negated(),
            "scc1" => SCC.into(),
            "execz" => is_zero(EXEC),
            "execnz" => is_zero(EXEC).negated(),
            "vccz" => is_zero(VCC),
            "vccnz" => is_zero(VCC).negated(),
            _ => Term::unknown() & 1,
        },
    };
    // The operand counts words from the next instruction, in 16 bits.
    let words = line.operands.first().and_then(Operand::immediate).map(|words| i64::from(words as i16));
    let target = words.map_or(Target::Indirect, |words| Target::Address(address.wrapping_add_signed(4 + 4 * words)));
    Some(Instruction::jump(target, condition))
}

/// Both the old and the new names, such as `andn2` and `and_not1`.
fn bitwise(operation: &str, a: Term, b: Term, ones: u64) -> Option<Term> {
    Some(match operation {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "andn1" | "and_not0" => (a ^ ones) & b,
        "andn2" | "and_not1" => a & (b ^ ones),
        "orn2" | "or_not1" => a | (b ^ ones),
        _ => return None,
    })
}

fn arithmetic(line: &Line, instruction: &mut Instruction) -> Option<()> {
    let (operation, kind) = line.name.rsplit_once('_')?;
    let (is_signed, words) = match kind {
        "b32" | "u32" | "i32" => (kind == "i32", 1),
        "b64" | "u64" | "i64" => (kind == "i64", 2),
        _ => return None,
    };
    let (bits, ones) = if words == 1 { (32, WORD) } else { (64, u64::MAX) };
    let (to, sources) = line.operands.split_first()?;
    let (a, b) = (sources.first()?.value(words), sources.get(1).map_or_else(Term::unknown, |b| b.value(words)));
    if let Some(name) = operation.strip_prefix("cmp_") {
        instruction.write(SCC, 1, to.value(words).compare(name, a, bits, is_signed)?);
        return Some(());
    }
    let nonzero = |value: Term| (value.clone(), Some((value & ones).equals(0).negated()));
    // A signed sum sets `scc` on overflow, which no address depends on.
    let carrying = |sum: Term| (sum.clone(), Some(if is_signed { Term::unknown() } else { sum.high() }));
    let by = || b.clone() & (bits - 1);
    let (value, flag) = match (operation, words) {
        ("mov", _) => (a, None),
        ("movk", 1) => (a.signed(16), None),
        ("addk" | "addk_co", 1) => carrying(to.value(1) + a.signed(16)),
        ("mulk", 1) => (to.value(1) * a.signed(16), None),
        ("cselect", _) => (Term::from(SCC).select(a, b), None),
        ("add" | "add_co", 1) => carrying(a + b),
        ("sub" | "sub_co", 1) => carrying(a - b),
        ("addc" | "add_co_ci", 1) => carrying(a + b + SCC),
        ("subb" | "sub_co_ci", 1) => carrying(a - b - SCC),
        ("add_nc", 2) => (a + b, None),
        ("sub_nc", 2) => (a - b, None),
        ("mul", _) => (a * b, None),
        ("mul_hi", 1) => ((a.widened(is_signed) * b.widened(is_signed)).high(), None),
        ("min", 1) => (a.minimum(b, is_signed), Some(Term::unknown())),
        ("max", 1) => (a.maximum(b, is_signed), Some(Term::unknown())),
        ("lshl", _) => nonzero(a << by()),
        ("lshr", _) => nonzero(a >> by()),
        ("ashr", _) => nonzero(a.signed(bits).shift_signed(by())),
        ("not", _) => nonzero(a ^ ones),
        _ => match operation.strip_suffix("_saveexec") {
            Some(operation) => {
                let (mask, flag) = nonzero(bitwise(operation, a, line.mask(EXEC), ones)?);
                instruction.write(EXEC, words, mask);
                (line.mask(EXEC), flag)
            }
            None => nonzero(bitwise(operation, a, b, ones)?),
        },
    };
    to.write(instruction, value);
    flag.into_iter().for_each(|flag| instruction.write(SCC, 1, flag));
    Some(())
}
