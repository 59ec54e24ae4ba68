//! A named value in one frame.

use super::{Expr, Reading, Type, TypeKind, ValueKind};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Radix {
    #[default]
    Natural,
    /// The bits of every number.
    Hex,
    /// Integers in hex and floats as they are, as gdb's `output-radix 16` has it.
    HexIntegers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Pointer,
    /// An `extern __shared__` array has the length 0, as has one of Fortran's assumed size.
    Array(usize),
    /// Anything else with parts: a struct, a container, a Fortran array, an array behind a typedef.
    Record,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub declared: Rc<Type>,
    pub shape: Shape,
    /// `None` until read: listings leave out the values of arrays and structs.
    pub value: Option<Reading>,
    /// Reads it again. `None` if it is shadowed, made by a pretty-printer, has side effects or has no proper name.
    pub expression: Option<Expr>,
    /// The debugger's own handle, which lasts until the program resumes.
    pub object: Option<String>,
    /// A pretty-printer makes its children.
    pub is_container: bool,
}

impl Variable {
    /// Takes the shape from the type and the value, which is absent for aggregates.
    pub fn new(name: String, declared: Rc<Type>, value: Option<Reading>, expression: Option<Expr>) -> Self {
        let shape = match (&declared.referent().kind, &value) {
            (TypeKind::Array(_, length), _) => Shape::Array(*length),
            (TypeKind::FortranArray(..), _) if declared.has_unknown_length() => Shape::Array(0),
            (TypeKind::FortranArray(..), _) | (_, None) => Shape::Record,
            (_, Some(Ok(value))) if value.address().is_some() => Shape::Pointer,
            (_, Some(Ok(value))) if matches!(value.kind, ValueKind::Parts(..)) => Shape::Record,
            (_, Some(_)) => Shape::Scalar,
        };
        let value = value.filter(|_| matches!(shape, Shape::Scalar | Shape::Pointer) || expression.is_none());
        Self { name, declared, shape, value, expression, object: None, is_container: false }
    }

    /// Whether it is one number or pointer to the user, though it may be a struct to the debugger.
    pub fn is_scalar(&self) -> bool {
        matches!(self.shape, Shape::Scalar | Shape::Pointer)
            || matches!(self.declared.referent().kind, TypeKind::Packed(_))
    }
}
