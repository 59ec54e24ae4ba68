//! Expressions in C, C++ and Fortran, as trees. Text is parsed here once, and printed again only for the debugger.

pub mod access;
pub mod arithmetic;
pub mod coordinates;
pub mod declarations;
pub mod formula;
mod lexer;
pub mod lowering;
mod operators;
mod parser;
mod print;
pub mod source;
pub mod statements;
mod type_names;

pub use operators::{BinaryOp, UnaryOp};
pub use type_names::TypeName;

use super::Language;
use lexer::TokenKind;
use std::collections::{BTreeSet, HashMap};

/// Fortran's intrinsics that gdb evaluates itself.
const INTRINSICS: [&str; 15] = [
    "allocated",
    "associated",
    "ceiling",
    "cmplx",
    "floor",
    "kind",
    "lbound",
    "loc",
    "mod",
    "modulo",
    "rank",
    "shape",
    "size",
    "sizeof",
    "ubound",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub node: Node,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A number, a character, a string or a truth value, as it was written.
    Literal(String),
    /// Perhaps with scopes and template arguments.
    Name(String),
    /// A register or one of the debugger's own variables and functions, without its `$`.
    Convenience(String),
    /// The user's parentheses. They are kept, so that the debugger reads what the user wrote.
    Group,
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `=`, or `+=` and its kin.
    Assign(&'static str),
    /// `++` or `--`.
    Step {
        operator: &'static str,
        is_prefix: bool,
    },
    Conditional,
    Member {
        name: String,
        is_indirect: bool,
    },
    Index,
    /// Fortran's `a(i, j)`. Only the type of `a` tells whether that is a call instead.
    Subscript,
    /// `1:n:2` in a subscript.
    Triplet,
    /// A bound that is left out of a triplet.
    Omitted,
    /// The function, then its arguments.
    Call,
    Cast(TypeName),
    /// `static_cast` and its kin.
    NamedCast(&'static str, TypeName),
    /// `sizeof` and its kin, which do not evaluate their operand.
    Query(&'static str),
    /// The operand of a query.
    Type(TypeName),
    /// ROCgdb's `local#0x40`.
    InSpace(String),
    /// `{1, 2}`.
    List,
    /// Text that only the debugger may understand.
    Unparsed(String),
}

/// Debug information can hold any text as a name. Only an identifier may be given back to the debugger.
fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter))
}

/// The adapter's own, fixed expressions.
impl From<&'static str> for Expr {
    fn from(text: &'static str) -> Self {
        Self::c(text)
    }
}

/// Whether C text may assign or call. It is for those who must know before a frame is at hand.
pub fn may_have_effects(text: &str) -> bool {
    Expr::c(text).has_effects()
}

impl Expr {
    /// `text` must be the user's or our own. Names from a program go through [`variable`](Self::variable).
    pub fn parse(text: &str, language: Language) -> Self {
        Self::parse_knowing(text, language, &HashMap::new())
    }

    pub fn c(text: &str) -> Self {
        Self::parse(text, Language::C)
    }

    /// `is_type` settles the [`ambiguous_names`](Self::ambiguous_names).
    pub fn parse_knowing(text: &str, language: Language, is_type: &HashMap<String, bool>) -> Self {
        parser::parse(text, &lexer::tokens(text, language), language, is_type)
            .unwrap_or_else(|| Self::leaf(Node::Unparsed(text.trim().replace(['\n', '\r'], " "))))
    }

    /// `None` unless the name is an identifier, perhaps with scopes.
    pub fn variable(name: &str) -> Option<Self> {
        name.split("::").all(is_identifier).then(|| Self::leaf(Node::Name(name.to_owned())))
    }

    /// `None` unless the name is a word.
    pub fn convenience(name: &str) -> Option<Self> {
        let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_word.then(|| Self::leaf(Node::Convenience(name.to_owned())))
    }

    pub fn integer(number: impl Into<i128>) -> Self {
        let number = number.into();
        let magnitude = Self::literal(number.unsigned_abs().to_string());
        if number < 0 { magnitude.unary(UnaryOp::Negate) } else { magnitude }
    }

    pub fn hex(number: u64) -> Self {
        Self::literal(format!("{number:#x}"))
    }

    fn literal(text: impl Into<String>) -> Self {
        Self::leaf(Node::Literal(text.into()))
    }

    fn leaf(node: Node) -> Self {
        Self::new(node, [])
    }

    pub fn new(node: Node, operands: impl IntoIterator<Item = Self>) -> Self {
        Self { node, operands: operands.into_iter().collect() }
    }

    pub fn unary(&self, operator: UnaryOp) -> Self {
        Self::new(Node::Unary(operator), [self.clone()])
    }

    pub fn binary(&self, operator: BinaryOp, right: Self) -> Self {
        Self::new(Node::Binary(operator), [self.clone(), right])
    }

    pub fn address(&self) -> Self {
        self.unary(UnaryOp::AddressOf)
    }

    pub fn pointee(&self) -> Self {
        self.unary(UnaryOp::Dereference)
    }

    pub fn size(&self) -> Self {
        Self::new(Node::Query("sizeof"), [self.ungrouped().clone()])
    }

    pub fn index(&self, index: usize) -> Self {
        Self::new(Node::Index, [self.clone(), Self::integer(index as u64)])
    }

    /// The `length` elements from `first` on, of an array or at a pointer.
    pub fn slice(&self, first: usize, length: usize) -> Self {
        self.index(first).binary(BinaryOp::Repeat, Self::integer(length as u64))
    }

    /// The array and the indices, if it is a [`slice`](Self::slice).
    pub fn as_slice(&self) -> Option<(&Self, std::ops::Range<usize>)> {
        let number = |part: &Self| if let Node::Literal(text) = &part.node { text.parse::<usize>().ok() } else { None };
        let (Node::Binary(BinaryOp::Repeat), [element, length]) = self.parts() else { return None };
        let (Node::Index, [array, first]) = element.parts() else { return None };
        Some((array, number(first)?..number(first)?.checked_add(number(length)?)?))
    }

    pub fn subscript(&self, indices: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Node::Subscript, [self.clone()].into_iter().chain(indices))
    }

    /// `None` unless the name is an identifier. The member of `*p` is `p->name`.
    pub fn member(&self, name: &str) -> Option<Self> {
        let (whole, is_indirect) = match self.parts() {
            (Node::Unary(UnaryOp::Dereference), [pointer]) => (pointer, true),
            _ => (self, false),
        };
        is_identifier(name).then(|| Self::new(Node::Member { name: name.to_owned(), is_indirect }, [whole.clone()]))
    }

    pub fn cast(&self, to: TypeName) -> Self {
        Self::new(Node::Cast(to), [self.clone()])
    }

    /// An object as one of its base or derived classes. One behind a pointer is cast by that, and so keeps its address.
    pub fn as_class(&self, class: TypeName) -> Self {
        let cast = |to, operand: &Self| Self::new(Node::NamedCast("static_cast", to), [operand.clone()]);
        let (Node::Unary(UnaryOp::Dereference), [pointer]) = self.parts() else { return cast(class, self) };
        match pointer.parts() {
            (Node::Unary(UnaryOp::AddressOf), [object]) if object.node == self.node => object.as_class(class),
            _ => cast(class.pointer(), pointer).pointee(),
        }
    }

    pub fn assigned(&self, value: Self) -> Self {
        Self::new(Node::Assign("="), [self.clone(), value])
    }

    /// For matching on a node and its operands at once.
    pub fn parts(&self) -> (&Node, &[Self]) {
        (&self.node, &self.operands)
    }

    pub fn ungrouped(&self) -> &Self {
        match self.parts() {
            (Node::Group, [inner]) => inner.ungrouped(),
            _ => self,
        }
    }

    pub fn name(&self) -> Option<&str> {
        if let Node::Name(name) = &self.ungrouped().node { Some(name) } else { None }
    }

    /// Every node, outer ones first.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.operands.iter().rev())))
    }

    /// The tree with each outermost part for which `replacement` has something replaced.
    pub fn rewrite(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        replacement(self).unwrap_or_else(|| {
            Self::new(self.node.clone(), self.operands.iter().map(|operand| operand.rewrite(replacement)))
        })
    }

    pub fn is_parsed(&self) -> bool {
        self.walk().all(|part| !matches!(part.node, Node::Unparsed(_)))
    }

    /// Whether it may leave one of its operands unevaluated.
    pub fn is_choice(&self) -> bool {
        matches!(self.node, Node::Conditional | Node::Binary(BinaryOp::And | BinaryOp::Or))
    }

    /// Whether it assigns or calls. Such an expression must be evaluated once, in one lane.
    pub fn has_effects(&self) -> bool {
        match self.parts() {
            (Node::Assign(_) | Node::Step { .. }, _) => true,
            (Node::Query(_), _) => false,
            (Node::Unparsed(text), _) => lexer::hint_at_effects(text),
            (Node::Call, [function, ..]) if !function.is_pure_function() => true,
            (Node::Call, [_, arguments @ ..]) => arguments.iter().any(Self::has_effects),
            (_, operands) => operands.iter().any(Self::has_effects),
        }
    }

    fn is_pure_function(&self) -> bool {
        match &self.node {
            Node::Convenience(name) => name != "_shell",
            Node::Name(name) => lowering::Builtin::named(name).is_some(),
            _ => false,
        }
    }

    /// Whether this is the `size` of Fortran's `size(a)`, unless the program has an array of that name.
    fn is_intrinsic(&self) -> bool {
        self.name().is_some_and(|name| INTRINSICS.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The variables that it names, without members, functions, types and registers.
    pub fn variables(&self) -> BTreeSet<String> {
        match self.parts() {
            (Node::Name(name), _) => BTreeSet::from([name.clone()]),
            (Node::Unparsed(text), _) => lexer::hint_at_variables(text),
            (Node::Call, [function, arguments @ ..]) if function.name().is_some() => {
                arguments.iter().flat_map(Self::variables).collect()
            }
            (Node::Subscript, [function, arguments @ ..]) if function.is_intrinsic() || function.is_pure_function() => {
                arguments.iter().flat_map(Self::variables).collect()
            }
            (_, operands) => operands.iter().flat_map(Self::variables).collect(),
        }
    }

    /// Whether it names a register or a variable of the debugger's, which can differ from lane to lane.
    pub fn has_convenience(&self) -> bool {
        self.walk().any(|part| matches!(part.node, Node::Convenience(_)))
    }

    /// The names that decide how it is parsed, by being types or not: `(T) - x` and `(f)(x)`.
    pub fn ambiguous_names(&self) -> BTreeSet<&str> {
        fn last(expr: &Expr) -> Option<&str> {
            match expr.parts() {
                (Node::Group, [inner]) => inner.name(),
                (Node::Binary(_) | Node::Unary(_) | Node::Cast(_), [.., right]) => last(right),
                _ => None,
            }
        }
        self.walk()
            .filter_map(|part| match part.parts() {
                (Node::Binary(operator), [left, _]) if operator.is_also_unary() => last(left),
                (Node::Cast(to), [operand]) if operand.node == Node::Group => to.bare_name(),
                _ => None,
            })
            .collect()
    }

    /// The start of a call or a group that the text leaves open: `isnan(`.
    pub fn unclosed(&self) -> Option<&str> {
        let Node::Unparsed(text) = &self.node else { return None };
        let (tokens, mut open) = (lexer::tokens(text, Language::C), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            let callee = tokens[..at].last().filter(|before| before.kind == TokenKind::Word).unwrap_or(token);
            match token.text {
                "(" => open.push(&text[callee.start..token.end()]),
                ")" => drop(open.pop()),
                _ => {}
            }
        }
        open.pop()
    }
}

#[cfg(test)]
mod tests;
