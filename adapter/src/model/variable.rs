//! A named value in one frame.

use super::type_name;

/// A value as the debugger prints it, or why it cannot be read.
pub type Reading = Result<String, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Radix {
    #[default]
    Natural,
    Hex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Pointer,
    /// An `extern __shared__` array has the length 0.
    Array(usize),
    /// Anything else with parts: a struct, a container, an array behind a typedef.
    Record,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub type_name: String,
    pub shape: Shape,
    /// `None` until read: listings leave out the values of arrays and structs.
    pub value: Option<Reading>,
    /// Reads it again. `None` if it is shadowed, made by a pretty-printer, or has side effects.
    pub expression: Option<String>,
    /// The debugger's own handle, which lasts until the program resumes.
    pub object: Option<String>,
    /// A pretty-printer makes its children.
    pub is_container: bool,
}

impl Variable {
    /// Takes the shape from the type's name and the printed value, which is absent for aggregates.
    pub fn new(name: String, type_name: String, value: Option<Reading>, expression: Option<String>) -> Self {
        let printed = value.as_ref().map(|value| value.as_deref().unwrap_or(""));
        // An old gdb prints references to aggregates in full, and cuda-gdb only their address.
        let whole = printed.map(super::printed::without_reference);
        let shape = match (type_name::array_lengths(&type_name).first(), whole) {
            (Some(&length), _) => Shape::Array(length),
            (None, None) => Shape::Record,
            (None, Some(text)) if super::Address::in_pointer(text).is_some() => Shape::Pointer,
            (None, Some(text)) if text.starts_with('@') || (text.ends_with('}') && text.contains('{')) => Shape::Record,
            (None, Some(_)) => Shape::Scalar,
        };
        let value = value.filter(|_| matches!(shape, Shape::Scalar | Shape::Pointer) || expression.is_none());
        Self { name, type_name, shape, value, expression, object: None, is_container: false }
    }
}
