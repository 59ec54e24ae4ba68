//! SASS's integer and predicate instructions. A form that is not understood in full gives `None`.

use super::syntax::{Line, Operand};
use crate::instruction::Instruction;
use crate::term::{Id, Term, WORD};
use half::f16;

/// What an instruction gives its register, and the predicates that follow it.
struct Outcome {
    value: Term,
    words: u16,
    carries: Vec<Term>,
}

impl From<Term> for Outcome {
    fn from(value: Term) -> Self {
        Self { value, words: 1, carries: Vec::new() }
    }
}

impl Outcome {
    fn wide(value: Term) -> Self {
        Self { words: 2, ..value.into() }
    }

    /// Two predicates hold a carry of up to 2 between them.
    fn with_carry(sum: Term) -> Self {
        Self { carries: [0, 1].map(|least| Term::from(least).below(sum.clone().high())).into(), ..sum.into() }
    }
}

pub fn decode(line: &Line) -> Option<Instruction> {
    let mut instruction = Instruction::default();
    let results = match line.family() {
        "ISETP" => comparison(line)?,
        "PLOP3" => predicate_logic(line)?,
        "LOP3" => logic(line)?,
        family => {
            let (to, rest) = line.operands.split_first().filter(|(to, _)| !to.is_predicate())?;
            let (carries, sources) = rest.split_at(rest.iter().take_while(|own| own.is_predicate()).count());
            let outcome = outcome(family, line, sources)?;
            to.destination().into_iter().for_each(|to| instruction.write(to, outcome.words, outcome.value.clone()));
            let carries: Vec<_> = carries.iter().filter_map(Operand::destination).collect();
            for (at, carry) in carries.iter().enumerate() {
                instruction.write(*carry, 1, outcome.carries.get(at).cloned().unwrap_or_else(Term::unknown));
            }
            if carries.len() > 1 {
                instruction.nominal = carries;
            }
            Vec::new()
        }
    };
    for (operand, value) in line.operands.iter().zip(results) {
        operand.destination().into_iter().for_each(|to| instruction.write(to, 1, value.clone()));
    }
    Some(instruction)
}

fn outcome(family: &str, line: &Line, sources: &[Operand]) -> Option<Outcome> {
    let is_signed = !line.has("U32");
    let extreme = |a: Term, b: Term, is_least: &Operand| {
        Some(is_least.truth()?.select(a.clone().minimum(b.clone(), is_signed), a.maximum(b, is_signed)))
    };
    let value = match (family, &line.modifiers[..], sources) {
        ("IMAD", ..) => return multiply_add(line, sources),
        ("LEA", ..) => return shift_add(line, sources),
        ("IADD3" | "IADD" | "VIADD", [] | ["X"], _) => {
            let summand = |own: &Operand| own.truth().or_else(|| own.addend());
            return sources.iter().map(summand).reduce(|a, b| Some(a? + b?))?.map(Outcome::with_carry);
        }
        ("IADD", ["64"], [a, b]) => return Some(Outcome::wide(a.double_word()? + b.double_word()?)),
        ("MOV", ["64"], [a]) => return a.double_word().map(Outcome::wide),
        ("CS2R", [], [Operand("SRZ")]) => return Some(Outcome::wide(0.into())),
        ("MOV" | "R2UR", [], [a]) => a.word()?,
        ("S2R" | "S2UR", [], [name]) => special_register(name.0)?,
        ("SHF", _, [low, by, high]) => funnel_shift(line, Term::pair(low.word()?, high.word()?), by.word()?)?,
        ("SGXT", [] | ["U32"], [a, bits]) => match bits.immediate().filter(|bits| (1..=32).contains(bits))? {
            bits if is_signed => a.word()?.signed(bits),
            bits => a.word()? & ((1 << bits) - 1),
        },
        ("SEL", [], [a, b, condition]) => condition.truth()?.select(a.word()?, b.word()?),
        ("IMNMX" | "VIMNMX", [] | ["U32" | "S32"], [a, b, is_least]) => extreme(a.word()?, b.word()?, is_least)?,
        ("VIADDMNMX", [] | ["U32"], [a, b, c, is_least]) => {
            extreme((a.word()? + b.word()?).low(), c.word()?, is_least)?
        }
        ("IABS", [], [a]) => (a.word()? >> 31).select(Term::from(0) - a.word()?, a.word()?),
        ("PRMT", [], [a, selector, b]) => permutation(Term::pair(a.word()?, b.word()?), selector.immediate()?),
        // The compiler's way to load a constant on another pipeline.
        ("HFMA2", [] | ["MMA"], [Operand("-RZ"), Operand("RZ"), high, low]) => {
            let bits = |own: &Operand| Some(f16::from_f64(own.0.parse().ok()?)).filter(|own| own.is_finite());
            (u64::from(bits(high)?.to_bits()) << 16 | u64::from(bits(low)?.to_bits())).into()
        }
        _ => return None,
    };
    Some(value.into())
}

fn special_register(name: &str) -> Option<Term> {
    let axis = |axis: &str| ["X", "Y", "Z"].iter().position(|own| *own == axis);
    let id = match name.split_once('.').unwrap_or((name, "")) {
        ("SR_TID", own) => Id::Local(axis(own)?),
        ("SR_CTAID", own) => Id::Group(axis(own)?),
        ("SR_LANEID", _) => Id::Lane,
        ("SR_CgaCtaId", _) => Id::RankInCluster,
        _ => return None,
    };
    Some(id.into())
}

/// The carry that comes in, which only `.X` has.
fn carry_in(line: &Line, rest: &[Operand]) -> Option<Term> {
    match (line.has("X"), rest) {
        (false, []) => Some(0.into()),
        (true, [carry]) => carry.truth(),
        _ => None,
    }
}

fn multiply_add(line: &Line, sources: &[Operand]) -> Option<Outcome> {
    let [a, b, c, rest @ ..] = sources else { return None };
    // MOV, IADD and SHL only say what the multiplication is for.
    let carry = carry_in(line, rest).filter(|_| line.has_only(&["U32", "MOV", "IADD", "SHL", "WIDE", "HI", "X"]))?;
    if !line.has("WIDE") && !line.has("HI") {
        return Some((a.word()? * b.word()? + c.word()? + carry).into());
    }
    let factor = |own: &Operand| Some(own.word().filter(|_| own.after('-').is_none())?.widened(!line.has("U32")));
    let (product, addend) = (factor(a)? * factor(b)?, c.double_word()?);
    let sum = product + addend.clone() + carry;
    let carries = Vec::from_iter(
        (line.has("U32") && rest.is_empty() && c.after('-').is_none()).then(|| sum.clone().below(addend)),
    );
    Some(Outcome { carries, ..if line.has("HI") { sum.high().into() } else { Outcome::wide(sum) } })
}

fn shift_add(line: &Line, sources: &[Operand]) -> Option<Outcome> {
    let (a, b, shifted, rest) = match (line.has("HI"), line.has("SX32"), sources) {
        (false, false, [a, b, by, rest @ ..]) => (a, b, a.word()? << by.immediate()?, rest),
        (true, true, [a, b, by, rest @ ..]) => (a, b, (a.word()?.signed(32) << by.immediate()?).high(), rest),
        (true, false, [a, b, c, by, rest @ ..]) => {
            (a, b, (Term::pair(a.word()?, c.word()?) << by.immediate()?).high(), rest)
        }
        _ => return None,
    };
    let sum = shifted.low() + b.addend()? + carry_in(line, rest).filter(|_| line.has_only(&["HI", "SX32", "X"]))?;
    match a.after('-').or(a.after('~')) {
        None => Some(Outcome::with_carry(sum)),
        Some(_) => (!line.has("HI") && a.after('-').is_some()).then(|| sum.into()),
    }
}

fn funnel_shift(line: &Line, both: Term, by: Term) -> Option<Term> {
    let bits = if line.has("U64") || line.has("S64") { 64 } else { 32 };
    let by = if line.has("W") { by & (bits - 1) } else { by.minimum(bits.into(), false) };
    let shifted = match line.has("L") {
        true => both << by,
        false if line.has("S32") || line.has("S64") => both.shift_signed(by),
        false => both >> by,
    };
    line.has_only(&["L", "R", "W", "HI", "U32", "S32", "U64", "S64"])
        .then(|| if line.has("HI") { shifted.high() } else { shifted })
}

/// Each digit of the selector picks one of eight bytes, or with its top bit that byte's sign.
fn permutation(bytes: Term, selector: u64) -> Term {
    (0..4).fold(0.into(), |word: Term, at| {
        let digit = selector >> (4 * at);
        let byte = bytes.clone() >> (8 * (digit & 7));
        word | (if digit & 8 == 0 { byte } else { byte.signed(8) >> 8 } & 0xff) << (8 * at)
    })
}

/// A function of bits from its truth table, in which the first input is the most significant.
fn table(entries: u64, inputs: &[Term], ones: u64) -> Term {
    let Some((first, rest)) = inputs.split_first() else { return ((entries & 1) * ones).into() };
    let half = 1 << rest.len();
    let all = (1 << half) - 1;
    let (if_zero, if_one) = (entries & all, entries >> half & all);
    let (first, part) = (first.clone(), |entries| table(entries, rest, ones));
    match (if_zero, if_one) {
        _ if if_zero == if_one => part(if_zero),
        _ if if_zero == if_one ^ all => first ^ part(if_zero),
        _ if if_one == all => first | part(if_zero),
        _ => first.clone() & part(if_one) | (first ^ ones) & part(if_zero),
    }
}

fn logic(line: &Line) -> Option<Vec<Term>> {
    let has_predicate = line.operands.first()?.is_predicate();
    let [_, a, b, c, entries, last] = &line.operands[usize::from(has_predicate)..] else { return None };
    let value =
        table(entries.immediate().filter(|_| line.modifiers == ["LUT"])?, &[a.word()?, b.word()?, c.word()?], WORD);
    let is_plain = last.truth()?.constant() == Some(0);
    let is_nonzero = if is_plain { value.clone().equals(0).negated() } else { Term::unknown() };
    Some(has_predicate.then_some(is_nonzero).into_iter().chain([value]).collect())
}

fn predicate_logic(line: &Line) -> Option<Vec<Term>> {
    let [_, _, a, b, c, entries, _] = &line.operands[..] else { return None };
    Some(vec![table(entries.immediate()?, &[a.truth()?, b.truth()?, c.truth()?], 1), Term::unknown()])
}

fn comparison(line: &Line) -> Option<Vec<Term>> {
    let ([_, _, a, b, other, rest @ ..], [name, ..]) = (&line.operands[..], &line.modifiers[..]) else { return None };
    let is_known = line.has_only(&[name, "U32", "AND", "OR", "XOR", "EX"]);
    let own = a.word()?.compare(name, b.word()?, 32, !line.has("U32")).filter(|_| is_known)?;
    let holds = match (line.has("EX"), rest) {
        (false, []) => own,
        // These are the high words. If they are equal, the low words' comparison decides.
        (true, [low]) => a.word()?.equals(b.word()?).select(low.truth()?, own),
        _ => return None,
    };
    let other = other.truth()?;
    let combined = |own: Term| match (line.has("AND"), line.has("OR")) {
        (true, _) => own & other.clone(),
        (_, true) => own | other.clone(),
        _ => own ^ other.clone(),
    };
    Some(vec![combined(holds.clone()), combined(holds.negated())])
}
