//! A value of the program's, or why it has none.

use super::number::{Number, Precision, Scalar};
use super::types::Packed;
use super::{Address, Language, NumberFormat, Type, TypeKind};
use std::fmt;

/// No value that a debugger prints whole has more parts, whatever repeat counts it claims.
const MAX_PARTS: usize = 1 << 16;

pub type Reading = Result<Value, Unavailable>;

/// Two values are equal if they read the same.
#[derive(Clone, Debug)]
pub struct Value {
    pub text: String,
    pub kind: ValueKind,
    /// The debugger has left some of it out.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Number(Number),
    /// A struct, an array or a container.
    Parts(Vec<Part>, Language),
    /// What stands in place of a part that has no value.
    Missing(Unavailable),
    /// An enumerator, a string, or whatever else is only text.
    Other,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub role: Role,
    pub value: Value,
    pub repeats: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Member(String),
    /// A base class, with its name.
    Base(String),
    /// An anonymous union or struct.
    Anonymous,
    Element,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unavailable {
    pub kind: Lack,
    pub message: String,
    /// The debugger prints the message in place of the value, and does not fail.
    pub is_placeholder: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    OptimizedOut,
    /// Its memory cannot be read.
    NoAccess,
    /// It is in registers or nowhere, and was asked for as a run of memory.
    NotInMemory,
    /// A name means nothing in this frame.
    NoSuchSymbol,
    /// The expression has no meaning, whatever the values.
    Invalid,
    /// It is larger than the debugger will read.
    TooLarge,
    /// The debugger would give a value that is not the program's.
    Untrusted,
    Other,
}

impl Unavailable {
    pub fn new(kind: Lack, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_placeholder: false }
    }

    pub fn other(message: impl Into<String>) -> Self {
        Self::new(Lack::Other, message)
    }

    /// What a row shows in place of the value.
    pub fn in_brackets(&self) -> String {
        format!("<{}{}>", if self.is_placeholder { "" } else { "unreadable: " }, self.message)
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Unavailable> for crate::Error {
    fn from(why: Unavailable) -> Self {
        Self::Refused(why.message)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Part {
    pub fn member(name: &str, value: Value) -> Self {
        Self { role: Role::Member(name.into()), value, repeats: 1 }
    }

    pub fn element(value: Value) -> Self {
        Self { role: Role::Element, value, repeats: 1 }
    }

    /// The path of this part, which is the `index`th of the one at `parent`.
    pub fn path(&self, parent: &str, index: usize, language: Language) -> String {
        match (&self.role, language) {
            (Role::Base(_) | Role::Anonymous, _) => parent.into(),
            (Role::Member(name), _) if parent.is_empty() || name.starts_with('[') => format!("{parent}{name}"),
            (Role::Member(name), Language::C) => format!("{parent}.{name}"),
            (Role::Member(name), Language::Fortran) => format!("{parent}%{name}"),
            (Role::Element, Language::C) => format!("{parent}[{index}]"),
            // A printed array does not say what its bounds are.
            (Role::Element, Language::Fortran) => format!("{parent}(#{})", index + 1),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.role {
            Role::Member(name) => write!(f, "{name} = {}", self.value),
            Role::Base(name) => write!(f, "<{name}> = {}", self.value),
            Role::Element if self.repeats > 1 => write!(f, "{} <repeats {} times>", self.value, self.repeats),
            Role::Anonymous | Role::Element => write!(f, "{}", self.value),
        }
    }
}

impl Value {
    pub fn other(text: impl Into<String>) -> Self {
        Self { text: text.into(), kind: ValueKind::Other, is_cut: false }
    }

    pub fn of_number(number: Number, text: String) -> Self {
        Self { text, kind: ValueKind::Number(number), is_cut: false }
    }

    pub fn of_integer(number: i128) -> Self {
        Self::of_number(Number::Integer(number), number.to_string())
    }

    /// `goes_on` says that there are more parts than these.
    pub fn of_parts(parts: Vec<Part>, goes_on: bool) -> Self {
        let listed: Vec<_> = parts.iter().map(Part::to_string).collect();
        let text = format!("{{{}{}}}", listed.join(", "), if goes_on { "..." } else { "" });
        let is_cut = goes_on || parts.iter().any(|part| part.value.is_cut);
        Self { text, kind: ValueKind::Parts(parts, Language::C), is_cut }
    }

    /// Says that this is only the beginning of an array.
    pub fn going_on(self) -> Self {
        let text = match self.text.strip_suffix('}') {
            Some(open) => format!("{}, ...}}", open.trim_end_matches("...")),
            None => format!("{}...", self.text.trim_end_matches("...")),
        };
        Self { text, is_cut: true, ..self }
    }

    pub fn into_reading(self) -> Reading {
        if let ValueKind::Missing(why) = self.kind { Err(why) } else { Ok(self) }
    }

    /// Short enough for a summary.
    pub fn brief(&self) -> String {
        const MAX_LENGTH: usize = 40;
        self.text.char_indices().nth(MAX_LENGTH).map_or(self.text.clone(), |(end, _)| format!("{}…", &self.text[..end]))
    }

    pub fn number(&self) -> Option<Number> {
        if let ValueKind::Number(number) = self.kind { Some(number) } else { None }
    }

    pub fn address(&self) -> Option<Address> {
        if let Some(Number::Address(address)) = self.number() { Some(address) } else { None }
    }

    /// A whole number that is not negative, in whichever radix.
    pub fn unsigned(&self) -> Option<u64> {
        match self.number()? {
            Number::Address(address) => Some(address.offset),
            other => other.integer()?.try_into().ok(),
        }
    }

    pub fn truth(&self) -> Option<bool> {
        self.number().map(|number| number.float() != 0.0)
    }

    pub fn parts(&self) -> &[Part] {
        if let ValueKind::Parts(parts, _) = &self.kind { parts } else { &[] }
    }

    /// The parts, with repeats written out.
    pub fn each_part(&self) -> impl Iterator<Item = &Part> {
        self.parts().iter().flat_map(|part| std::iter::repeat_n(part, part.repeats)).take(MAX_PARTS)
    }

    pub fn has_countless_parts(&self) -> bool {
        self.parts().iter().fold(0usize, |count, part| count.saturating_add(part.repeats)) > MAX_PARTS
    }

    /// The scalars inside, with their paths: `at.x`, `[2]`. A scalar's own path is empty. `None` beyond `limit`.
    pub fn leaves(&self, limit: usize) -> Option<Vec<(String, &Self)>> {
        let (mut pending, mut found) = (vec![(String::new(), self)], Vec::new());
        while let Some((path, value)) = pending.pop() {
            match &value.kind {
                ValueKind::Parts(_, language) => {
                    let parts = value.each_part().take(limit + 1).enumerate();
                    let parts: Vec<_> =
                        parts.map(|(at, part)| (part.path(&path, at, *language), &part.value)).collect();
                    pending.extend(parts.into_iter().rev());
                }
                _ => found.push((path, value)),
            }
            if found.len() + pending.len() > limit {
                return None;
            }
        }
        Some(found)
    }

    /// The values of all members of this name, however deep.
    pub fn members_named(&self, name: &str) -> Vec<&Self> {
        self.parts()
            .iter()
            .flat_map(|part| match &part.role {
                Role::Member(own) if own == name => vec![&part.value],
                _ => part.value.members_named(name),
            })
            .collect()
    }

    /// The value as one of this type reads best: small floats as numbers, and vectors as their components.
    pub fn of_type(self, own: &Type) -> Self {
        match (&own.referent().kind, &self.kind) {
            (TypeKind::Packed(packed), ValueKind::Parts(..)) => self.unpacked(*packed).unwrap_or(self),
            (TypeKind::Vector(_), ValueKind::Parts(..)) => self.components().unwrap_or(self),
            (TypeKind::Array(element, _), ValueKind::Parts(..))
                if matches!(element.innermost().kind, TypeKind::Packed(_) | TypeKind::Vector(_)) =>
            {
                self.with_parts(|part| part.value.clone().of_type(element))
            }
            (
                TypeKind::Number(scalar) | TypeKind::Packed(Packed { format: NumberFormat { scalar, .. }, .. }),
                ValueKind::Number(number),
            ) if scalar.is_float() && !matches!(number, Number::Address(_)) => {
                let precision = if *scalar == Scalar::F64 { Precision::Double } else { Precision::Single };
                Self { kind: ValueKind::Number(Number::Float(number.float(), precision)), ..self }
            }
            _ => self,
        }
    }

    /// The same struct or array, with another value for each part.
    pub fn with_parts(&self, value: impl Fn(&Part) -> Self) -> Self {
        let part = |part: &Part| Part { role: part.role.clone(), value: value(part), repeats: part.repeats };
        let own = Self::of_parts(self.parts().iter().map(part).collect(), self.text.ends_with("...}"));
        // A pretty-printer's heading stays.
        Self { text: format!("{}{}", self.text.split('{').next().unwrap_or(""), own.text), ..own }
    }

    /// `None` if the debugger has decoded it itself.
    fn unpacked(&self, Packed { format, member }: Packed) -> Option<Self> {
        // A pair of raw bits is `x` and `y`, and each may be a struct with an `x` of its own.
        let raw = |axis| self.members_named(axis).first().map(|half| half.members_named("x").pop().unwrap_or(half));
        let pieces =
            if member == "x" && format.count == 2 { vec![raw("x")?, raw("y")?] } else { self.members_named(member) };
        let size = format.size().checked_div(pieces.len()).filter(|size| size * pieces.len() == format.size())?;
        let mut bytes = Vec::new();
        for piece in pieces {
            bytes.extend(piece.number()?.integer()?.to_le_bytes().get(..size)?);
        }
        Some(format.value(&bytes))
    }

    /// A library may bury `x`, `y`, `z` and `w` in a base class and a union. A byte's glyph says nothing here.
    fn components(&self) -> Option<Self> {
        let component = |axis| {
            let value = *self.members_named(axis).first()?;
            let without_glyph = value.text.split_once(" '").map_or(&*value.text, |(number, _)| number);
            Some(Part::member(axis, Self { text: without_glyph.into(), ..value.clone() }))
        };
        let found: Vec<_> = ["x", "y", "z", "w"].into_iter().filter_map(component).collect();
        (!found.is_empty()).then(|| Self::of_parts(found, false))
    }
}
