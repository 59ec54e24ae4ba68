//! Splits an expression, or a whole C source file, into tokens.

use super::operators::ASSIGNMENTS;
use super::type_names::is_type_keyword;
use crate::model::Language;
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

static C_TOKEN: LazyLock<Regex> = regex!(
    r#"(?x) //[^\n]* | (?s:/\*.*?\*/)
    | (?:u8|[LuU])?"(?:[^"\\\n]|\\.)*" | [LuU]?'(?:[^'\\\n]|\\.)*'
    | \.?[0-9](?:[eEpP][+-]|'[0-9a-fA-F]|[0-9A-Za-z_.])*
    | [0-9A-Za-z_$[^\x00-\x7f\s]]+
    | <<= | >>= | ->\*? | \+\+ | -- | << | >> | && | \|\| | :: | [-+*/%&|^<>=!]= | \S"#
);
static FORTRAN_TOKEN: LazyLock<Regex> = regex!(
    r#"(?x) "(?:[^"]|"")*" | '(?:[^']|'')*' | \.[A-Za-z]+\.
    | (?:[0-9]+(?:\.[0-9]+|\.\B|\.[eEdD][+-]?[0-9]+)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]+)?(?:_[0-9A-Za-z_]+)?[0-9A-Za-z]*
    | [0-9A-Za-z_$]+ | \*\* | :: | [/<>=]= | \S"#
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// It begins with `$`.
    Convenience,
    Number,
    Quoted,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Comments are left out.
pub fn tokens(text: &str, language: Language) -> Vec<Token<'_>> {
    let pattern = if language == Language::Fortran { &FORTRAN_TOKEN } else { &C_TOKEN };
    let found = pattern.find_iter(text).filter(|found| !["//", "/*"].iter().any(|it| found.as_str().starts_with(it)));
    found.map(|found| Token { kind: kind_of(found.as_str()), text: found.as_str(), start: found.start() }).collect()
}

fn kind_of(token: &str) -> TokenKind {
    match token.as_bytes() {
        [_, .., b'"' | b'\''] => TokenKind::Quoted,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => TokenKind::Number,
        [b'$', ..] => TokenKind::Convenience,
        [first, ..] if first.is_ascii_alphabetic() || *first == b'_' || !first.is_ascii() => TokenKind::Word,
        _ => TokenKind::Symbol,
    }
}

/// The position of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += nesting(&tokens[at]);
        depth == 0
    })
}

/// 1 for a bracket that opens, and -1 for one that closes.
pub fn nesting(token: &Token) -> i32 {
    i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"))
}

/// For text that has no tree. It errs towards yes.
pub fn hint_at_effects(text: &str) -> bool {
    let tokens = tokens(text, Language::C);
    let is_callee = |token: &Token| match token.kind {
        TokenKind::Word => !is_type_keyword(token.text) && !matches!(token.text, "sizeof" | "alignof"),
        TokenKind::Convenience | TokenKind::Quoted => true,
        TokenKind::Number | TokenKind::Symbol => matches!(token.text, ")" | "]" | ">" | ">>"),
    };
    tokens.iter().any(|token| ASSIGNMENTS.contains(&token.text) || matches!(token.text, "++" | "--"))
        || tokens.windows(2).any(|pair| pair[1].text == "(" && is_callee(&pair[0]))
}

/// For text that has no tree: every word that is no member.
pub fn hint_at_variables(text: &str) -> BTreeSet<String> {
    let tokens = tokens(text, Language::C);
    let is_member = |at: usize| tokens[..at].last().is_some_and(|before| matches!(before.text, "." | "->"));
    let is_variable = |at: &usize| tokens[*at].kind == TokenKind::Word && !is_member(*at);
    (0..tokens.len()).filter(is_variable).map(|at| tokens[at].text.to_owned()).collect()
}
