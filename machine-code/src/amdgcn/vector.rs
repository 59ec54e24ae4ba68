//! AMD's vector arithmetic.

use super::syntax::{EXEC, Line, Operand, mask_with, own_bit};
use crate::instruction::Instruction;
use crate::term::{Register, Term, WORD};

pub fn decode(line: &Line) -> Option<Instruction> {
    let mut instruction = Instruction::default();
    let (name, operands) = (line.name, &line.operands[..]);
    if name.starts_with("movrel") || name.starts_with("swaprel") {
        return None;
    }
    // A modifier can clamp the result, or take an operand from another lane.
    let is_plain = line.modifiers.is_empty();
    if name.starts_with("cmp") {
        comparison(line, is_plain, &mut instruction);
    } else if !is_plain || arithmetic(line, &mut instruction).is_none() {
        let has_two_results =
            ["_co_", "swap", "div_scale", "mad_u64", "mad_i64"].iter().any(|part| name.contains(part));
        operands.iter().take(1 + usize::from(has_two_results)).for_each(|to| to.clobber(&mut instruction));
    }
    Some(instruction)
}

fn comparison(line: &Line, is_plain: bool, instruction: &mut Instruction) {
    let holds = || {
        let ([_, name, kind], [.., a, b]) = (&line.name.split('_').collect::<Vec<_>>()[..], &line.operands[..]) else {
            return None;
        };
        let words =
            1 + ["i32", "u32", "i64", "u64"].iter().position(|own| own == kind).filter(|_| is_plain)? as u16 / 2;
        a.value(words).compare(name, b.value(words), 32 * u64::from(words), kind.starts_with('i'))
    };
    let mask = mask_with(holds().unwrap_or_else(Term::unknown) & line.is_active());
    if let [to, _, _] = &line.operands[..] {
        to.write(instruction, mask.clone());
    }
    if line.name.starts_with("cmpx") {
        instruction.write(EXEC, line.mask_words(), mask);
    }
}

fn arithmetic(line: &Line, instruction: &mut Instruction) -> Option<()> {
    let (to, sources) =
        line.operands.split_first().filter(|(to, _)| matches!(to.registers(), Some((Register::Vector(_), _))))?;
    let bit = |mask: &Operand| own_bit(mask.value(line.mask_words()));
    let value = match (line.name, sources) {
        ("cndmask_b32", [a, b, mask]) => bit(mask).select(b.value(1), a.value(1)),
        ("mov_b64", [a]) => a.value(2),
        ("lshlrev_b64", [by, a]) => a.value(2) << (by.value(1) & 63),
        ("lshrrev_b64", [by, a]) => a.value(2) >> (by.value(1) & 63),
        ("ashrrev_i64", [by, a]) => a.value(2).shift_signed(by.value(1) & 63),
        ("lshl_add_u64", [a, by, b]) => (a.value(2) << (by.value(1) & 7)) + b.value(2),
        ("mad_u64_u32" | "mad_i64_i32" | "mad_co_u64_u32" | "mad_co_i64_i32", [carry, a, b, c]) => {
            let is_signed = line.name.ends_with("i32");
            carry.clobber(instruction);
            a.value(1).widened(is_signed) * b.value(1).widened(is_signed) + c.value(2)
        }
        (name, [carry_out, a, b, rest @ ..]) if name.contains("_co_") => {
            let (a, b, carry) = (a.value(1), b.value(1), rest.first().map_or(0.into(), bit));
            let sum = match name.split('_').next()? {
                "add" | "addc" => a + b + carry,
                "sub" | "subb" => a - b - carry,
                "subrev" | "subbrev" => b - a - carry,
                _ => return None,
            };
            carry_out.write(instruction, mask_with(line.is_active().select(sum.clone().high(), Term::unknown()) & 1));
            sum
        }
        (name, _) => on_words(name, &sources.iter().map(|source| source.value(1)).collect::<Vec<_>>())?,
    };
    to.write(instruction, value);
    Some(())
}

fn on_words(name: &str, sources: &[Term]) -> Option<Term> {
    let is_signed = name.ends_with("i32") || name.ends_with("i24");
    let narrow = |a: Term| if is_signed { a.signed(24) } else { a & 0xff_ffff };
    let source = |at: usize| sources.get(at).cloned();
    let (a, b, c) = (source(0)?, || source(1), || source(2));
    Some(match name {
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" | "accvgpr_mov_b32" => a,
        "not_b32" => a ^ WORD,
        "add_u32" | "add_nc_u32" if sources.len() == 2 => a + b()?,
        "sub_u32" | "sub_nc_u32" if sources.len() == 2 => a - b()?,
        "subrev_u32" | "subrev_nc_u32" if sources.len() == 2 => b()? - a,
        "add3_u32" => a + b()? + c()?,
        "mul_lo_u32" => a * b()?,
        "mul_hi_u32" | "mul_hi_i32" => (a.widened(is_signed) * b()?.widened(is_signed)).high(),
        "mul_u32_u24" | "mul_i32_i24" => narrow(a) * narrow(b()?),
        "mul_hi_u32_u24" | "mul_hi_i32_i24" => (narrow(a) * narrow(b()?)).high(),
        "mad_u32_u24" | "mad_i32_i24" => narrow(a) * narrow(b()?) + c()?,
        "lshlrev_b32" => b()? << (a & 31),
        "lshrrev_b32" => b()? >> (a & 31),
        "ashrrev_i32" => b()?.signed(32).shift_signed(a & 31),
        "lshl_add_u32" => (a << (b()? & 31)) + c()?,
        "add_lshl_u32" => (a + b()?) << (c()? & 31),
        "lshl_or_b32" => a << (b()? & 31) | c()?,
        "and_b32" => a & b()?,
        "or_b32" => a | b()?,
        "xor_b32" => a ^ b()?,
        "or3_b32" => a | b()? | c()?,
        "and_or_b32" => a & b()? | c()?,
        "xad_u32" => (a ^ b()?) + c()?,
        "bfe_u32" => a >> (b()? & 31) & ((Term::from(1) << (c()? & 31)) - 1),
        "bfe_i32" => {
            a.signed(32).shift_signed(b()? & 31).signed(c()?.constant().filter(|bits| (1..32).contains(bits))?)
        }
        "alignbit_b32" => Term::pair(b()?, a) >> (c()? & 31),
        "min_u32" | "min_i32" => a.minimum(b()?, is_signed),
        "max_u32" | "max_i32" => a.maximum(b()?, is_signed),
        _ => return None,
    })
}
