//! A line of SASS, and its operands as terms.

use crate::term::{Register, Space, Term, WORD};

pub struct Line<'a> {
    pub guard: Option<Term>,
    pub opcode: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Copy)]
pub struct Operand<'a>(pub &'a str);

/// `None` for the registers that are always zero or true.
pub fn register(name: &str) -> Option<Register> {
    let (file, number) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    let file = match file {
        "R" => Register::Vector,
        "UR" => Register::Scalar,
        "P" => Register::Predicate,
        "UP" => Register::ScalarPredicate,
        _ => return None,
    };
    number.parse().ok().map(file)
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let word = |text: &'a str| text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let text = text.split("(*").next()?.trim().trim_end_matches(';');
        let (guard, text) = match text.strip_prefix('@').map(word) {
            Some((guard, rest)) => (Some(Operand(guard).truth()?), rest),
            None => (None, text),
        };
        let (name, operands) = word(text);
        let mut modifiers = name.split('.');
        let operands = operands.split(',').map(str::trim).filter(|operand| !operand.is_empty());
        // cuda-gdb drops the comma in `LDS R6, [R6]`.
        let apart = |operand: &'a str| match operand.find('[') {
            Some(at) if operand.starts_with(['R', 'P', 'U']) => vec![operand[..at].trim(), &operand[at..]],
            _ => vec![operand],
        };
        let operands = operands.flat_map(apart).map(|text| Operand(text.trim_end_matches(".reuse"))).collect();
        Some(Self { guard, opcode: modifiers.next()?, modifiers: modifiers.collect(), operands })
    }

    /// The opcode without the `U` of its twin for uniform registers.
    pub fn family(&self) -> &'a str {
        self.opcode.strip_prefix('U').filter(|rest| *rest != "R2UP").unwrap_or(self.opcode)
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn has_only(&self, known: &[&str]) -> bool {
        self.modifiers.iter().all(|modifier| known.contains(modifier))
    }
}

impl<'a> Operand<'a> {
    pub fn is_predicate(&self) -> bool {
        self.truth().is_some()
    }

    pub fn truth(&self) -> Option<Term> {
        let (name, inversion) = self.0.strip_prefix('!').map_or((self.0, 0), |name| (name, 1));
        match (name, register(name)) {
            ("PT" | "UPT", _) => Some((1 ^ inversion).into()),
            (_, Some(own @ (Register::Predicate(_) | Register::ScalarPredicate(_)))) => {
                Some(Term::from(own) ^ inversion)
            }
            _ => None,
        }
    }

    pub fn destination(&self) -> Option<Register> {
        register(self.0.split('.').next()?)
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> + 'a {
        self.0.split(|letter: char| !letter.is_ascii_alphanumeric()).filter_map(register)
    }

    pub fn immediate(&self) -> Option<u64> {
        let number = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        self.0.strip_prefix('-').map_or(number(self.0), |rest| number(rest).map(u64::wrapping_neg))
    }

    /// The operand after a sign, unless the sign is a number's own.
    pub fn after(&self, sign: char) -> Option<Self> {
        self.0.strip_prefix(sign).filter(|_| self.immediate().is_none()).map(Self)
    }

    pub fn word(&self) -> Option<Term> {
        match (self.after('-'), self.after('~')) {
            (Some(rest), _) => Some((Term::from(0) - rest.word()?).low()),
            (_, Some(rest)) => Some(rest.word()? ^ WORD),
            _ => self.immediate().map(|value| (value & WORD).into()).or_else(|| self.part(0)),
        }
    }

    /// What it adds to a sum that has a carry. A negation is the complement plus one, which can be 2^32.
    pub fn addend(&self) -> Option<Term> {
        self.after('-').map_or_else(|| self.word(), |rest| Some((rest.word()? ^ WORD) + 1))
    }

    pub fn double_word(&self) -> Option<Term> {
        match self.after('-') {
            Some(rest) => Some(Term::from(0) - rest.double_word()?),
            None => Some(Term::pair(self.part(0)?, self.part(1)?)),
        }
    }

    /// A word of a register or a constant.
    fn part(&self, word: u16) -> Option<Term> {
        match (self.0, register(self.0)) {
            ("RZ" | "URZ", _) => Some(0.into()),
            (_, Some(own @ (Register::Vector(_) | Register::Scalar(_)))) => Some(own.plus(word).into()),
            _ => self.constant().map(|(bank, offset)| Term::load(bank, 4, offset + u64::from(4 * word))),
        }
    }

    /// The bank and the offset of `c[0x0][0x210]`.
    pub fn constant(&self) -> Option<(Space, Term)> {
        let (bank, offset) = self.0.strip_prefix("c[")?.split_once(']')?;
        let bank = Space::Constant(Operand(bank).immediate()?.try_into().ok()?);
        Some((bank, Operand(offset.trim()).address(false)?))
    }

    pub fn is_address(&self) -> bool {
        self.0.starts_with('[') || self.0.starts_with("desc[")
    }

    /// The sum in `[R2.64+UR4+-0x10]`. In a wide address a register is a pair, unless it says otherwise.
    pub fn address(&self, is_wide: bool) -> Option<Term> {
        let inside = self.0.strip_suffix(']')?.rsplit_once('[')?.1;
        let summand = |text: &str| {
            let (name, suffix) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
            let operand = Operand(name);
            match (operand.immediate(), suffix) {
                (Some(offset), "") => Some(offset.into()),
                (None, "" | "64") if is_wide => operand.double_word(),
                (None, "" | "U32") => operand.word(),
                (None, scale) => Some(operand.word()? * scale.strip_prefix('X')?.parse::<u64>().ok()?),
                (Some(_), _) => None,
            }
        };
        let sum = inside.split('+').map(summand).reduce(|a, b| Some(a? + b?))??;
        Some(if is_wide { sum } else { sum.low() })
    }
}
