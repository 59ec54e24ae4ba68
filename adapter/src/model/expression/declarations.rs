//! Where a source file declares its variables. It goes by the looks of the text, as it knows no types or macros.

use super::lexer::{self, Token, TokenKind};
use super::source::Code;
use crate::model::Language;
use regex::Regex;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

static FORTRAN_HEADING: LazyLock<Regex> = regex!(r"(?i)^\s*(?:\S+\s+)*?(?:subroutine|function|program)\b");

const CONTROL_WORDS: [&str; 5] = ["for", "if", "constexpr", "while", "switch"];
/// A name after one of these is used, and not declared.
const EXPRESSION_WORDS: [&str; 8] = ["return", "else", "do", "case", "goto", "delete", "throw", "sizeof"];

/// A variable, and a number that grows with its place in the source.
pub type Declaration = (String, usize);

/// The scopes of a file.
#[derive(Default)]
pub struct Declarations(Vec<Scope>);

struct Scope {
    lines: RangeInclusive<u32>,
    /// Of two scopes around one line, the inner has the higher.
    start: usize,
    variables: Vec<Declaration>,
}

impl Declarations {
    pub fn of(text: &str, language: Language) -> Self {
        match language {
            Language::C => Self(c_scopes(&Code::new(text))),
            Language::Fortran => Self(fortran_scopes(text)),
        }
    }

    /// Those of the scopes around a line, innermost first.
    pub fn around(&self, line: u32) -> Vec<Declaration> {
        let mut scopes: Vec<_> = self.0.iter().filter(|scope| scope.lines.contains(&line)).collect();
        scopes.sort_by_key(|scope| Reverse(scope.start));
        scopes.into_iter().flat_map(|scope| scope.variables.clone()).collect()
    }
}

/// A bracket that is open.
#[derive(Default)]
struct Bracket {
    start: usize,
    variables: Vec<Declaration>,
    /// The parentheses so far in the current statement. They may turn out to head a function or a loop.
    headings: Vec<Bracket>,
    /// It follows `for`, `if` or the like.
    is_control: bool,
    has_declared: bool,
    /// Up to the next comma or semicolon, nothing more can be declared.
    is_in_expression: bool,
    clauses: usize,
}

impl Bracket {
    fn declares(&self, tokens: &[Token], at: usize) -> bool {
        let mut before = tokens[self.start..at].iter().rev().skip_while(|token| is_declarator(token.text));
        let has_type = before.next().is_some_and(|before| match before.text {
            "," => self.has_declared,
            ">" | ">>" | ")" => true,
            _ => before.kind == TokenKind::Word,
        });
        let ends = match self.is_control {
            true if self.clauses > 0 => &[][..],
            true => &["=", ":"],
            false => &["=", ";", ",", "[", "]", "(", ")", "{"],
        };
        has_type && !self.is_in_expression && tokens.get(at + 1).is_some_and(|next| ends.contains(&next.text))
    }
}

fn is_declarator(text: &str) -> bool {
    matches!(text, "*" | "&" | "&&" | "(" | "[")
}

/// Whether a bracket is a part of a declaration: `float (*rows)[4]`, `auto [low, high]`.
fn holds_declarator(tokens: &[Token], open: usize) -> bool {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    match text(open) {
        "(" => matches!(text(open + 1), "*" | "&") && text(open + 3) == ")" && matches!(text(open + 4), "[" | "("),
        "[" => matches!(text(open.wrapping_sub(1)), "auto" | "&" | "&&"),
        _ => false,
    }
}

fn c_scopes(code: &Code) -> Vec<Scope> {
    let (tokens, mut scopes) = (code.tokens(), Vec::new());
    let mut close = |bracket: Bracket, end: &Token| {
        let lines = code.line_of(&tokens[bracket.start])..=code.line_of(end);
        scopes.push(Scope { lines, start: bracket.start, variables: bracket.variables });
    };
    let (mut current, mut outer, mut is_in_declarator) = (Bracket::default(), Vec::new(), false);
    for (at, token) in tokens.iter().enumerate() {
        match (token.text, lexer::nesting(token)) {
            (_, 1) if holds_declarator(tokens, at) => is_in_declarator = true,
            (_, -1) if is_in_declarator => is_in_declarator = false,
            (text, 1) => {
                let is_control = text == "(" && at > 0 && CONTROL_WORDS.contains(&tokens[at - 1].text);
                outer.push(std::mem::replace(&mut current, Bracket { start: at, is_control, ..Bracket::default() }));
            }
            (text, -1) => {
                let inner = std::mem::replace(&mut current, outer.pop().unwrap_or_default());
                if text == ")" {
                    current.headings.push(inner);
                } else if text == "}" {
                    current.headings.drain(..).chain([inner]).for_each(|bracket| close(bracket, token));
                    current.is_in_expression = false;
                }
            }
            (";", _) => {
                current.headings.drain(..).filter(|own| own.is_control).for_each(|heading| close(heading, token));
                (current.has_declared, current.is_in_expression) = (false, false);
                current.clauses += 1;
            }
            (",", _) => current.is_in_expression = false,
            (text, _) if text.ends_with('=') || EXPRESSION_WORDS.contains(&text) => current.is_in_expression = true,
            (name, _) if token.kind == TokenKind::Word && current.declares(tokens, at) => {
                current.variables.push((name.to_owned(), at));
                current.has_declared = true;
            }
            _ => {}
        }
    }
    scopes
}

/// A procedure declares its variables before it uses them, so the first mention of each is enough.
fn fortran_scopes(text: &str) -> Vec<Scope> {
    let (mut scopes, mut seen, mut count) = (Vec::<Scope>::new(), HashSet::new(), 0);
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('!').next().unwrap_or(line).to_lowercase();
        if FORTRAN_HEADING.is_match(&line) && !line.trim_start().starts_with("end") {
            if let Some(last) = scopes.last_mut() {
                last.lines = *last.lines.start()..=number - 1;
            }
            scopes.push(Scope { lines: number..=u32::MAX, start: count, variables: Vec::new() });
            seen.clear();
        }
        for word in lexer::tokens(&line, Language::Fortran) {
            count += 1;
            if let Some(scope) = scopes.last_mut().filter(|_| seen.insert(word.text.to_owned())) {
                scope.variables.push((word.text.to_owned(), count));
            }
        }
    }
    scopes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The innermost declaration of each name at the line that has `HERE`, in their order.
    fn order(text: &str, language: Language, names: &str) -> String {
        let line = 1 + text.lines().position(|line| line.contains("HERE")).unwrap();
        let around = Declarations::of(text, language).around(line as u32);
        let mut names: Vec<_> = names.split(' ').collect();
        names.sort_by_cached_key(|name| around.iter().find(|own| own.0 == *name).expect(name).1);
        names.join(" ")
    }

    #[test]
    fn only_the_scopes_around_a_line_count() {
        let text =
            "int late;\r\nvoid other(int j, int b) { int k; }\r\ntemplate <int N> void f(const float *z, int n) {
            for (int j = 0; j < n; j++) use(j); // int b;
            { int b = 0, k = 1; }
            float y = *z, *x, w[2] = {y * y, 2};
            for (int k = 0; n > y; k++)
              for (auto &j : w) {
                y = k * n; call(k * z, *x); if (k > n) y *= n;
                int b = HERE;
              }
            int late;\n}";
        assert_eq!(order(text, Language::C, "b j k late n w x y z"), "z n y x w k j b late");
    }

    #[test]
    fn a_declaration_has_many_forms() {
        let text = "void f() {\n int d;\n auto g = [&](T *__restrict__ h) {
            fragment<a, 16, Box<half>> f2;  float (*e)[4] = 0;  auto [d, c] = pair();  Pair b{1, 2}, a(3, 4);
            HERE; };\n}";
        assert_eq!(order(text, Language::C, "a b c d e f2 h"), "h f2 e d c b a");
    }

    #[test]
    fn fortran_declares_at_the_start_of_a_procedure() {
        let text = "subroutine one(a)\n real :: a, b\nend subroutine\npure real function two(N) ! a\n \
                    real :: c(n), b, a\n HERE\nend function";
        assert_eq!(order(text, Language::Fortran, "a b c n"), "n c b a");
    }

    #[test]
    fn brackets_that_do_not_match_do_no_harm() {
        for text in ["", ")}] int a;", "({[ int a;", "(*", "auto ["] {
            assert!(Declarations::of(text, Language::C).around(1).is_empty());
        }
    }
}
