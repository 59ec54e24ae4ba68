//! The names of types, as they stand in casts.

use super::lexer::{self, Token, TokenKind};
use crate::model::Language;
use crate::model::number::Scalar;
use std::fmt;

const BUILT_IN: [&str; 15] = [
    "void", "bool", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "wchar_t",
    "__int128", "_Complex", "_Float16",
];
const QUALIFIERS: [&str; 5] = ["const", "volatile", "restrict", "__restrict", "__restrict__"];
const TAGS: [&str; 5] = ["struct", "class", "union", "enum", "typename"];
const TYPE_OF: [&str; 4] = ["typeof", "__typeof", "__typeof__", "decltype"];

/// Text that the debugger can take for nothing but a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeName(String);

pub fn is_type_keyword(word: &str) -> bool {
    [&BUILT_IN[..], &QUALIFIERS, &TAGS, &TYPE_OF].iter().any(|words| words.contains(&word))
}

impl TypeName {
    /// `None` unless all of `text`, which may come from debug information, is the name of a type.
    pub fn new(text: &str) -> Option<Self> {
        let tokens = lexer::tokens(text, Language::C);
        let is_whole = scan(&tokens).is_some_and(|found| found.length == tokens.len()) && !text.contains(['$', '/']);
        is_whole.then(|| Self::spanning(text, &tokens))
    }

    /// A class's name from debug information. gdb reads `(anonymous namespace)::Box` and its like only in quotes.
    pub fn of_class(name: &str) -> Option<Self> {
        let is_harmless = |letter: char| letter.is_alphanumeric() || "_:<>(), *&-".contains(letter);
        Self::new(name).or_else(|| (name.len() > 1 && name.chars().all(is_harmless)).then(|| Self(format!("'{name}'"))))
    }

    pub fn of_scalar(scalar: Scalar) -> Self {
        Self(scalar.c_name().into())
    }

    pub fn pointer(&self) -> Self {
        Self(format!("{self} *"))
    }

    pub fn type_of(expression: &super::Expr) -> Self {
        Self(format!("__typeof__({expression})"))
    }

    pub(super) fn spanning(text: &str, tokens: &[Token]) -> Self {
        let span = tokens.first().zip(tokens.last()).map_or("", |(first, last)| &text[first.start..last.end()]);
        Self(span.replace(['\n', '\r'], " "))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        Scalar::of_c_name(&self.0)
    }

    pub(super) fn is_indirect(&self) -> bool {
        self.0.ends_with(['*', '&', ']'])
    }

    /// The name, if it is only that, and so could be a variable's.
    pub(super) fn bare_name(&self) -> Option<&str> {
        Some(&*self.0).filter(|name| name.split("::").all(super::is_identifier) && !is_type_keyword(name))
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Tokens that can be read as a type.
pub struct Scanned {
    pub length: usize,
    /// They cannot be read as an expression too.
    pub is_certain: bool,
}

fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// The type at the start of `tokens`.
pub fn scan(tokens: &[Token]) -> Option<Scanned> {
    let (mut at, mut has_base, mut is_certain) = (0, false, false);
    loop {
        let word = text_at(tokens, at);
        let length = if let Some(length) = qualifier(&tokens[at..]) {
            length
        } else if TAGS.contains(&word) {
            1
        } else if BUILT_IN.contains(&word) {
            has_base = true;
            1
        } else if TYPE_OF.contains(&word) && text_at(tokens, at + 1) == "(" {
            has_base = true;
            lexer::closing(tokens, at + 1)? + 1 - at
        } else if let Some(length) = name_length(&tokens[at..], true).filter(|_| !has_base) {
            (at, has_base) = (at + length, true);
            is_certain |= text_at(tokens, at - 1).ends_with('>');
            continue;
        } else {
            break;
        };
        (at, is_certain) = (at + length, true);
    }
    // `a[3]` is an element, and `a * b` a product, which the caller finds when no bracket follows.
    let length = if is_certain || text_at(tokens, at) != "[" { at + declarator(&tokens[at..], 0) } else { at };
    has_base.then_some(Scanned { length, is_certain: is_certain || length > at })
}

/// `const`, or an address space such as `@shared`.
fn qualifier(tokens: &[Token]) -> Option<usize> {
    match tokens {
        [at, space, ..] if at.text == "@" && space.kind == TokenKind::Word => Some(2),
        [word, ..] if QUALIFIERS.contains(&word.text) => Some(1),
        _ => None,
    }
}

/// How many tokens an abstract declarator such as `* const (*)[4]` has.
fn declarator(tokens: &[Token], depth: usize) -> usize {
    const MAX_DEPTH: usize = 8;
    let mut at = 0;
    while let Some(length) = qualifier(&tokens[at..]).or(matches!(text_at(tokens, at), "*" | "&" | "&&").then_some(1)) {
        at += length;
    }
    let inner =
        if text_at(tokens, at) == "(" && depth < MAX_DEPTH { declarator(&tokens[at + 1..], depth + 1) } else { 0 };
    if inner > 0 && text_at(tokens, at + 1 + inner) == ")" {
        at += inner + 2;
        if text_at(tokens, at) == "(" {
            at = lexer::closing(tokens, at).map_or(at, |close| close + 1);
        }
    }
    loop {
        at += match &tokens[at..] {
            [open, close, ..] if (open.text, close.text) == ("[", "]") => 2,
            [open, size, close, ..] if (open.text, size.kind, close.text) == ("[", TokenKind::Number, "]") => 3,
            _ => return at,
        };
    }
}

/// How many tokens a name such as `::ns::Box<int, 4>::size` has.
///
/// Outside a type, `<` begins template arguments only if they can be nothing else and `::` or `(` follows.
pub fn name_length(tokens: &[Token], is_type: bool) -> Option<usize> {
    let mut at = usize::from(text_at(tokens, 0) == "::");
    loop {
        let is_part = |token: &&Token| match token.kind {
            TokenKind::Word => !is_type_keyword(token.text),
            _ => is_quoted_name(token) || token.kind == TokenKind::Quoted && text_at(tokens, at + 1) == "::",
        };
        tokens.get(at).filter(is_part)?;
        at += 1;
        at += template_arguments(&tokens[at..])
            .filter(|length| is_type || matches!(text_at(tokens, at + length), "::" | "("))
            .unwrap_or(0);
        if text_at(tokens, at) != "::" {
            return Some(at);
        }
        at += 1;
    }
}

/// gdb takes more than one character in single quotes for a name.
fn is_quoted_name(token: &Token) -> bool {
    token.text.starts_with('\'') && token.text.chars().count() > 3 && !token.text.contains('\\')
}

fn template_arguments(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.first().filter(|first| first.text == "<")?;
    for (at, token) in tokens.iter().enumerate() {
        let next = text_at(tokens, at + 1);
        match token.text {
            "<" => depth += 1,
            ">" => depth -= 1,
            ">>" => depth -= 2,
            "and" | "or" => return None,
            "," | "::" | "@" => {}
            "*" | "&" if matches!(next, "," | ">" | ">>" | "*" | "&" | "const") => {}
            "-" if matches!(tokens[at - 1].text, "<" | ",") => {}
            _ if matches!(token.kind, TokenKind::Word | TokenKind::Number) => {}
            _ => return None,
        }
        if depth <= 0 {
            return (depth == 0).then_some(at + 1);
        }
    }
    None
}
