//! An instruction of either vendor, reduced to what bears on addresses.

use crate::term::{Register, Space, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub kind: AccessKind,
    pub space: Space,
    pub size: u32,
    pub address: Term,
    /// 1 in the lanes that make it.
    pub guard: Term,
}

#[derive(Clone, Debug, Default)]
pub enum Flow {
    #[default]
    Next,
    /// Goes there if the term is 1.
    Jump(Target, Term),
    /// The callee's address, if the instruction has it.
    Call(Option<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Address(u64),
    Indirect,
    Return,
    Exit,
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// All take effect at once.
    pub writes: Vec<(Register, Term)>,
    /// Written registers whose terms serve later instructions, but need not be the hardware's bits.
    pub nominal: Vec<Register>,
    /// It may write any register and any memory.
    pub is_opaque: bool,
    pub accesses: Vec<Access>,
    /// Other waves may write shared memory once it has passed.
    pub is_barrier: bool,
    pub flow: Flow,
    /// The registers that it names, where the hardware waits for each to be loaded.
    pub awaits: Vec<Register>,
}

impl Instruction {
    pub fn opaque() -> Self {
        Self { is_opaque: true, ..Self::default() }
    }

    pub fn jump(target: Target, condition: impl Into<Term>) -> Self {
        Self { flow: Flow::Jump(target, condition.into()), ..Self::default() }
    }

    /// Spreads a value of one or two words over registers.
    pub fn write(&mut self, first: Register, words: u16, value: Term) {
        let word = |word: u16| (first.plus(word), (value.clone() >> (32 * u64::from(word))) & first.mask());
        self.writes.extend((0..words).map(word));
    }

    pub fn clobber(&mut self, first: Register, words: u16) {
        self.writes.extend((0..words).map(|word| (first.plus(word), Term::unknown() & first.mask())));
    }

    /// Loads registers from memory. What is less than a word is extended.
    pub fn load(&mut self, first: Register, access: (Space, u32, &Term), is_signed: bool) {
        let (space, size, address) = access;
        for word in 0..size.div_ceil(4) {
            let value = Term::load(space, size.min(4), address.clone() + u64::from(4 * word));
            let value = if is_signed && size < 4 { value.signed(8 * u64::from(size)) } else { value };
            self.write(first.plus(word as u16), 1, value);
        }
    }

    /// Makes the writes to these registers, and every access, depend on a condition.
    pub fn guard(&mut self, condition: &Term, is_guarded: impl Fn(Register) -> bool) {
        for (register, value) in self.writes.iter_mut().filter(|(register, _)| is_guarded(*register)) {
            *value = condition.clone().select(value.clone(), *register);
        }
        for access in &mut self.accesses {
            access.guard = access.guard.clone() & condition.clone();
        }
    }
}
