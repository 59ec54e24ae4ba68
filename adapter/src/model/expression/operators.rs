//! The operators, with their spellings and how tightly they bind.

use crate::model::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Comma,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    /// gdb's `@`.
    Repeat,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// Fortran's `**`.
    Power,
}

/// A higher one binds more tightly.
pub type Precedence = u8;

pub const ASSIGNMENT: Precedence = 2;
pub const CONDITIONAL: Precedence = 3;
/// Fortran's `.not.` takes a whole comparison.
pub const FORTRAN_NOT: Precedence = 8;
pub const PREFIX: Precedence = 16;
pub const POSTFIX: Precedence = 17;

pub const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The spellings in C and in Fortran. The first is the one that is printed.
type Spellings = [&'static [&'static str]; 2];

const UNARY: [(UnaryOp, Spellings); 6] = [
    (UnaryOp::Plus, [&["+"], &["+"]]),
    (UnaryOp::Negate, [&["-"], &["-"]]),
    (UnaryOp::Not, [&["!", "not"], &[".not."]]),
    (UnaryOp::Complement, [&["~"], &["~"]]),
    (UnaryOp::Dereference, [&["*"], &["*"]]),
    (UnaryOp::AddressOf, [&["&"], &["&"]]),
];

const BINARY: [(BinaryOp, Precedence, Spellings); 21] = [
    (BinaryOp::Comma, 1, [&[","], &[]]),
    (BinaryOp::Or, 4, [&["||", "or"], &[".or."]]),
    (BinaryOp::And, 5, [&["&&", "and"], &[".and."]]),
    (BinaryOp::BitOr, 6, [&["|"], &["|"]]),
    (BinaryOp::BitXor, 7, [&["^"], &["^"]]),
    (BinaryOp::BitAnd, 8, [&["&"], &["&"]]),
    (BinaryOp::Equal, 9, [&["=="], &["==", ".eq."]]),
    (BinaryOp::NotEqual, 9, [&["!="], &["/=", ".ne."]]),
    (BinaryOp::Less, 10, [&["<"], &["<", ".lt."]]),
    (BinaryOp::LessOrEqual, 10, [&["<="], &["<=", ".le."]]),
    (BinaryOp::Greater, 10, [&[">"], &[">", ".gt."]]),
    (BinaryOp::GreaterOrEqual, 10, [&[">="], &[">=", ".ge."]]),
    (BinaryOp::ShiftLeft, 11, [&["<<"], &[]]),
    (BinaryOp::ShiftRight, 11, [&[">>"], &[]]),
    (BinaryOp::Repeat, 12, [&["@"], &["@"]]),
    (BinaryOp::Add, 13, [&["+"], &["+"]]),
    (BinaryOp::Subtract, 13, [&["-"], &["-"]]),
    (BinaryOp::Multiply, 14, [&["*"], &["*"]]),
    (BinaryOp::Divide, 14, [&["/"], &["/"]]),
    (BinaryOp::Remainder, 14, [&["%"], &[]]),
    (BinaryOp::Power, 15, [&[], &["**"]]),
];

fn is_spelt(spellings: &Spellings, token: &str, language: Language) -> bool {
    match language {
        Language::C => spellings[0].contains(&token),
        Language::Fortran => spellings[1].iter().any(|known| known.eq_ignore_ascii_case(token)),
    }
}

/// The other language's serves for an operator that this one lacks, and the debugger then says so.
fn spelling(spellings: &Spellings, language: Language) -> &'static str {
    let own = spellings[usize::from(language == Language::Fortran)];
    own.iter().chain(spellings[0]).chain(spellings[1]).next().copied().unwrap_or_default()
}

impl UnaryOp {
    pub(super) fn spelt(token: &str, language: Language) -> Option<Self> {
        UNARY.iter().find(|(_, spellings)| is_spelt(spellings, token, language)).map(|(operator, _)| *operator)
    }

    pub(super) fn spelling(self, language: Language) -> &'static str {
        spelling(&UNARY[self as usize].1, language)
    }

    pub(super) fn precedence(self, language: Language) -> Precedence {
        if (self, language) == (Self::Not, Language::Fortran) { FORTRAN_NOT } else { PREFIX }
    }
}

impl BinaryOp {
    pub(super) fn spelt(token: &str, language: Language) -> Option<Self> {
        BINARY.iter().find(|(.., spellings)| is_spelt(spellings, token, language)).map(|(operator, ..)| *operator)
    }

    pub(super) fn spelling(self, language: Language) -> &'static str {
        spelling(&BINARY[self as usize].2, language)
    }

    pub(super) fn precedence(self) -> Precedence {
        BINARY[self as usize].1
    }

    pub fn is_comparison(self) -> bool {
        (Self::Equal as u8..=Self::GreaterOrEqual as u8).contains(&(self as u8))
    }

    pub(super) fn is_also_unary(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::BitAnd)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tables_are_in_the_order_of_the_operators() {
        assert!(super::UNARY.iter().enumerate().all(|(at, row)| row.0 as usize == at));
        assert!(super::BINARY.iter().enumerate().all(|(at, row)| row.0 as usize == at));
    }
}
