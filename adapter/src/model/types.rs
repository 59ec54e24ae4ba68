//! The types of a program's values.

use super::NumberFormat;
use super::number::Scalar;
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

static FRAGMENT: LazyLock<Regex> = regex!(r"^(?:\w+::)*fragment<(?:\w+::)*(?:matrix_a|matrix_b|accumulator),.*>$");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    /// As the user knows it, without address spaces.
    pub name: String,
    pub kind: TypeKind,
    /// The debugger's word for where a value of this type lies, such as the `shared` of `@shared`.
    pub storage: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum TypeKind {
    Void,
    Bool,
    Number(Scalar),
    /// A library's type for a small float, or for a packed few.
    Packed(Packed),
    /// `float4` and its kin.
    Vector(Option<Scalar>),
    Pointer(Rc<Type>),
    Reference(Rc<Type>),
    /// The length is 0 if it is unknown, as that of an `extern __shared__` array is.
    Array(Rc<Type>, usize),
    /// The first index varies fastest.
    FortranArray(Rc<Type>, Vec<Bounds>),
    /// Fortran's `character`, and its length.
    Characters(Option<usize>),
    Function,
    /// Only a definition has these two.
    Enum {
        enumerators: Vec<String>,
        fits_int: bool,
    },
    Record(Vec<Field>),
    /// A name that does not say what it stands for.
    #[default]
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packed {
    pub format: NumberFormat,
    /// The member that holds the bits, where the debugger sees a struct.
    pub member: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub lower: i64,
    /// Unknown for an array of assumed size, and until the debugger has looked at an allocatable one.
    pub upper: Option<i64>,
    pub is_assumed_size: bool,
}

/// A member that lies in the record itself: no static one, and no reference.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    /// The width of a bit-field.
    pub bits: Option<u32>,
    /// It stands for a base class.
    pub is_base: bool,
}

impl Bounds {
    pub fn length(self) -> Option<usize> {
        Some(usize::try_from(self.upper?.saturating_sub(self.lower).saturating_add(1)).unwrap_or(0))
    }
}

impl Type {
    /// For a value that the adapter makes up itself.
    pub fn named(name: impl Into<String>) -> Rc<Self> {
        Rc::new(Self { name: name.into(), ..Self::default() })
    }

    /// `length` of these.
    pub fn array(self: &Rc<Self>, length: usize) -> Rc<Self> {
        let lengths: String = [length].iter().chain(&self.lengths()).map(|length| format!("[{length}]")).collect();
        let name = format!("{} {lengths}", self.innermost().name);
        Rc::new(Self { name, kind: TypeKind::Array(self.clone(), length), storage: self.storage.clone() })
    }

    /// The type itself, or what it refers to.
    pub fn referent(&self) -> &Self {
        if let TypeKind::Reference(referent) = &self.kind { referent } else { self }
    }

    /// Whether it is an array whose end the program does not know.
    pub fn has_unknown_length(&self) -> bool {
        match &self.referent().kind {
            TypeKind::Array(_, length) => *length == 0,
            TypeKind::FortranArray(_, bounds) => bounds.iter().any(|own| own.is_assumed_size),
            _ => false,
        }
    }

    /// Whether it is a lane's part of a matrix for the tensor cores, whose elements are its member `x`.
    pub fn is_fragment(&self) -> bool {
        FRAGMENT.is_match(self.referent().bare_name()) && self.pointee().is_none() && self.lengths().is_empty()
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.kind, TypeKind::Reference(_))
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let TypeKind::Pointer(pointee) = &self.referent().kind { Some(pointee) } else { None }
    }

    /// The lengths of a C array or a reference to one, outermost first. Empty for other types.
    pub fn lengths(&self) -> Vec<usize> {
        match &self.referent().kind {
            TypeKind::Array(element, length) => [vec![*length], element.lengths()].concat(),
            _ => Vec::new(),
        }
    }

    /// Without references and array lengths: `float` for `float (&)[5][7]`.
    pub fn innermost(&self) -> &Self {
        match &self.kind {
            TypeKind::Array(inner, _) | TypeKind::FortranArray(inner, _) | TypeKind::Reference(inner) => {
                inner.innermost()
            }
            _ => self,
        }
    }

    /// The number that it is, or that it is a few of if each has bytes of its own.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Number(scalar) | TypeKind::Vector(Some(scalar)) => Some(scalar),
            TypeKind::Packed(packed) if !packed.format.shares_bytes() => Some(packed.format.scalar),
            _ => None,
        }
    }

    /// The name of a pointer to it.
    pub fn pointer_name(&self) -> String {
        match self.lengths().iter().map(|length| format!("[{length}]")).collect::<String>() {
            lengths if lengths.is_empty() => format!("{} *", self.referent().name),
            lengths => format!("{} (*){lengths}", self.innermost().name),
        }
    }

    /// The name without `const` and its kin.
    pub fn bare_name(&self) -> &str {
        let mut name = self.name.as_str();
        while let Some(("const" | "volatile" | "struct" | "class", rest)) = name.split_once(' ') {
            name = rest;
        }
        name
    }
}
