//! A line of AMD's assembly, and its operands as terms.

use crate::instruction::Instruction;
use crate::term::{Id, Register, Term, WORD};

// The hardware's own numbers for the special scalar registers.
pub const VCC: Register = Register::Scalar(106);
pub const EXEC: Register = Register::Scalar(126);
pub const SCC: Register = Register::ScalarPredicate(0);
const FIRST_TRAP_REGISTER: u16 = 108;
const FIRST_ACCUMULATOR: u16 = 1024;

pub struct Line<'a> {
    /// `v` for `v_add_u32_e32`.
    pub unit: &'a str,
    /// `add_u32` for the same.
    pub name: &'a str,
    pub operands: Vec<Operand<'a>>,
    /// What follows the last operand, such as `offset:16`.
    pub modifiers: Vec<&'a str>,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub struct Operand<'a>(pub &'a str);

/// A mask of which this lane's bit is known.
pub fn mask_with(bit: Term) -> Term {
    Term::unknown() & ((Term::from(1) << Id::Lane) ^ u64::MAX) | bit << Id::Lane
}

pub fn own_bit(mask: Term) -> Term {
    mask >> Id::Lane & 1
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str, width: u32) -> Option<Self> {
        let text = text.split(['#', ';']).next()?.split("//").next()?.trim();
        let (mnemonic, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (unit, name) = mnemonic.split_once('_')?;
        let name = name.trim_start_matches("dual_").trim_end_matches("_e32").trim_end_matches("_e64");
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for piece in rest.split(',') {
            let mut words = piece.split_whitespace();
            operands.extend(words.next().filter(|_| modifiers.is_empty()).map(Operand));
            modifiers.extend(words);
        }
        Some(Self { unit, name, operands, modifiers, width })
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// The number after `offset:` or its like, which is left out where it is 0.
    pub fn number(&self, key: &str) -> Option<u64> {
        let found = self.modifiers.iter().find_map(|own| own.strip_prefix(key)?.strip_prefix(':'));
        found.map_or(Some(0), |number| Operand(number).immediate())
    }

    pub fn mask_words(&self) -> u16 {
        if self.width == 32 { 1 } else { 2 }
    }

    /// `exec` or `vcc`, as wide as the wave.
    pub fn mask(&self, first: Register) -> Term {
        if self.width == 32 { first.into() } else { Term::pair(first.into(), first.plus(1).into()) }
    }

    pub fn is_active(&self) -> Term {
        own_bit(self.mask(EXEC))
    }
}

impl Operand<'_> {
    /// The first register, and how many there are.
    pub fn registers(&self) -> Option<(Register, u16)> {
        let (name, half) = self.0.rsplit_once('_').unwrap_or((self.0, ""));
        let special = match name {
            "vcc" => VCC,
            "exec" => EXEC,
            "m0" => return Some((Register::Scalar(124), 1)),
            _ => return self.numbered(),
        };
        Some((special.plus(u16::from(half == "hi")), if half.is_empty() { 2 } else { 1 }))
    }

    fn numbered(&self) -> Option<(Register, u16)> {
        let (file, range) = self.0.split_at(self.0.find(|letter: char| !letter.is_ascii_alphabetic())?);
        let range = range.trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
        let zeroth = match file {
            "v" => Register::Vector(0),
            "a" | "acc" => Register::Vector(FIRST_ACCUMULATOR),
            "s" => Register::Scalar(0),
            "ttmp" => Register::Scalar(FIRST_TRAP_REGISTER),
            _ => return None,
        };
        Some((zeroth.plus(first), last.checked_sub(first)?.checked_add(1)?))
    }

    pub fn immediate(&self) -> Option<u64> {
        let number = |text: &str| text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
        self.0.strip_prefix('-').map_or(number(self.0), |rest| number(rest).map(u64::wrapping_neg))
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.0, "off" | "null")
    }

    /// A value of one word or of two. What is not understood, such as `src_shared_base`, is unknown.
    pub fn value(&self, words: u16) -> Term {
        let mask = if words == 1 { WORD } else { u64::MAX };
        match (self.registers(), self.immediate()) {
            (Some((first, 1)), _) => first.into(),
            (Some((first, 2)), _) => Term::pair(first.into(), first.plus(1).into()),
            // Whether a literal's sign is extended depends on the instruction.
            (_, Some(0x8000_0000..=WORD)) if words == 2 => Term::unknown(),
            (_, Some(number)) => (number & mask).into(),
            _ if self.is_absent() => 0.into(),
            _ => Term::unknown() & mask,
        }
    }

    pub fn write(&self, instruction: &mut Instruction, value: Term) {
        match self.registers() {
            Some((first, words @ ..=2)) => instruction.write(first, words, value),
            _ => self.clobber(instruction),
        }
    }

    /// Half of a register, as in `v0.l`, counts as all of it.
    pub fn clobber(&self, instruction: &mut Instruction) {
        if let Some((first, words)) = Operand(self.0.split('.').next().unwrap_or_default()).registers() {
            instruction.clobber(first, words);
        }
    }
}
