//! What an instruction computes, as a tree of 64-bit operations on the registers before it.

use std::ops;
use std::rc::Rc;

/// 32 bits, or one for a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Register {
    /// Each lane's own: SASS's `R`, AMD's `v`.
    Vector(u16),
    /// The wave's: SASS's `UR`, AMD's `s`.
    Scalar(u16),
    Predicate(u16),
    /// SASS's `UP`, and as number 0 AMD's `scc`.
    ScalarPredicate(u16),
}

impl Register {
    pub(crate) fn mask(self) -> u64 {
        if matches!(self, Self::Vector(_) | Self::Scalar(_)) { WORD } else { 1 }
    }

    pub(crate) fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::ScalarPredicate(_))
    }

    /// The register that holds a later word of a wide value.
    pub(crate) fn plus(self, words: u16) -> Self {
        match self {
            Self::Vector(number) => Self::Vector(number.saturating_add(words)),
            Self::Scalar(number) => Self::Scalar(number.saturating_add(words)),
            predicate => predicate,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    /// A workgroup's: shared memory, or LDS.
    Shared,
    /// A lane's: NVIDIA's local memory, AMD's scratch.
    Private,
    /// Any of those, chosen by the address.
    Generic,
    /// One of NVIDIA's constant banks.
    Constant(u8),
}

/// What a lane knows of itself. The numbers are axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    Lane,
    Local(usize),
    Group(usize),
    RankInCluster,
}

/// A shift by 64 or more shifts everything out, and a comparison gives 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Below,
}

pub const WORD: u64 = 0xffff_ffff;

#[derive(Debug)]
pub enum Node {
    Constant(u64),
    Register(Register),
    Id(Id),
    Unknown,
    Binary(Operator, Term, Term),
    /// The second if the first is 1, and the third if it is 0.
    Select(Term, Term, Term),
    /// Of at most 8 bytes.
    Load(Space, u32, Term),
}

#[derive(Clone, Debug)]
pub struct Term(pub Rc<Node>);

impl From<u64> for Term {
    fn from(value: u64) -> Self {
        Node::Constant(value).into()
    }
}

impl From<Register> for Term {
    fn from(register: Register) -> Self {
        Node::Register(register).into()
    }
}

impl From<Id> for Term {
    fn from(id: Id) -> Self {
        Node::Id(id).into()
    }
}

impl From<Node> for Term {
    fn from(node: Node) -> Self {
        Self(Rc::new(node))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),+) => {$(
        impl<Other: Into<Term>> ops::$name<Other> for Term {
            type Output = Term;

            fn $method(self, other: Other) -> Term {
                self.binary(Operator::$operator, other)
            }
        }
    )+};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Shl shl ShiftLeft, Shr shr ShiftRight);

impl Term {
    pub fn unknown() -> Self {
        Node::Unknown.into()
    }

    /// A 64-bit value from its two words.
    pub fn pair(low: Self, high: Self) -> Self {
        low | high << 32
    }

    pub fn load(space: Space, size: u32, address: Self) -> Self {
        Node::Load(space, size, address).into()
    }

    pub fn constant(&self) -> Option<u64> {
        if let Node::Constant(value) = *self.0 { Some(value) } else { None }
    }

    fn binary(self, operator: Operator, other: impl Into<Self>) -> Self {
        Node::Binary(operator, self, other.into()).into()
    }

    pub fn select(self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Node::Select(self, yes.into(), no.into()).into()
    }

    pub fn low(self) -> Self {
        self & WORD
    }

    pub fn high(self) -> Self {
        self >> 32
    }

    /// Extends the sign of the lowest `bits` bits.
    pub fn signed(self, bits: u64) -> Self {
        (self << (64 - bits)).shift_signed(64 - bits)
    }

    /// A word as a 64-bit number.
    pub fn widened(self, is_signed: bool) -> Self {
        if is_signed { self.signed(32) } else { self }
    }

    pub fn shift_signed(self, by: impl Into<Self>) -> Self {
        self.binary(Operator::ShiftRightSigned, by)
    }

    pub fn equals(self, other: impl Into<Self>) -> Self {
        self.binary(Operator::Equal, other)
    }

    pub fn below(self, other: impl Into<Self>) -> Self {
        self.binary(Operator::Below, other)
    }

    /// Compares numbers of `bits` bits.
    pub fn less(self, other: Self, bits: u64, is_signed: bool) -> Self {
        let bias = u64::from(is_signed) << (bits - 1);
        (self ^ bias).below(other ^ bias)
    }

    /// A comparison by the name that both vendors give it, in either case.
    pub fn compare(self, name: &str, other: Self, bits: u64, is_signed: bool) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "eq" => self.equals(other),
            "ne" | "lg" => self.equals(other).negated(),
            "lt" => self.less(other, bits, is_signed),
            "ge" => self.less(other, bits, is_signed).negated(),
            "gt" => other.less(self, bits, is_signed),
            "le" => other.less(self, bits, is_signed).negated(),
            _ => return None,
        })
    }

    /// The smaller of two words.
    pub fn minimum(self, other: Self, is_signed: bool) -> Self {
        self.clone().less(other.clone(), 32, is_signed).select(self, other)
    }

    /// The larger of two words.
    pub fn maximum(self, other: Self, is_signed: bool) -> Self {
        self.clone().less(other.clone(), 32, is_signed).select(other, self)
    }

    /// Of a truth value.
    pub fn negated(self) -> Self {
        self ^ 1
    }
}
