//! What a line of C or C++ source says about the memory that it touches, and whether it is in a loop.

use super::access::Access;
use super::lexer::{self, Token, TokenKind};
use super::{Expr, Node, UnaryOp, parser};
use crate::model::Language;
use std::collections::HashMap;
use std::ops::Range;

const LOOPS: [&str; 3] = ["for", "while", "do"];

pub struct Code<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    line_starts: Vec<usize>,
}

/// An expression in a statement, and the conditions of the `if`s that lead to it.
pub struct Clause {
    pub expression: Expr,
    pub guards: Vec<Expr>,
}

impl Clause {
    pub fn accesses(&self) -> Vec<Access> {
        self.expression.guarded_accesses(&self.guards)
    }
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts: Vec<_> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut tokens = lexer::tokens(text, Language::C);
        tokens.retain(|token| {
            let line = line_starts[line_starts.partition_point(|start| *start <= token.start) - 1];
            !text[line..].trim_start_matches([' ', '\t']).starts_with('#')
        });
        Self { text, tokens, line_starts }
    }

    pub(super) fn tokens(&self) -> &[Token<'a>] {
        &self.tokens
    }

    pub(super) fn line_of(&self, token: &Token) -> u32 {
        self.line_starts.partition_point(|start| *start <= token.start) as u32
    }

    /// The positions of a line's tokens.
    fn span(&self, line: u32) -> Range<usize> {
        let start = |line: usize| {
            let offset = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(usize::MAX);
            self.tokens.partition_point(|token| token.start < offset)
        };
        start(line as usize)..start(line as usize + 1)
    }

    pub fn is_in_loop(&self, line: u32) -> bool {
        let span = self.span(line);
        let (mut blocks, mut awaits_body, mut depth) = (Vec::new(), false, 0);
        for token in &self.tokens[..span.start] {
            match token.text {
                "(" => depth += 1,
                ")" => depth -= 1,
                "{" => blocks.push((std::mem::take(&mut awaits_body), std::mem::take(&mut depth))),
                "}" => (awaits_body, depth) = (false, blocks.pop().map_or(0, |(_, depth)| depth)),
                ";" => awaits_body &= depth > 0,
                word => awaits_body |= LOOPS.contains(&word),
            }
        }
        awaits_body
            || blocks.iter().any(|(is_loop, _)| *is_loop)
            || self.tokens[span].iter().any(|token| LOOPS.contains(&token.text))
    }

    /// The expressions of the statements that reach into a line, for a thread that has since got to the line `now`.
    ///
    /// They are guarded by the blocks that it has left too. A guard that cannot be worked out is an unparsed one, and
    /// a statement that cannot be parsed is left out.
    pub fn clauses_behind(&self, line: u32, now: Option<u32>) -> Vec<Clause> {
        let (span, mut clauses) = (self.span(line), Vec::new());
        if span.is_empty() {
            return clauses;
        }
        let is_end = |token: &Token| matches!(token.text, ";" | "{" | "}");
        // The semicolons of a `for` end nothing.
        let mut depth = 0;
        let is_last_end = |token: &Token| {
            depth = (depth + i32::from(token.text == ")") - i32::from(token.text == "(")).max(0);
            depth == 0 && is_end(token)
        };
        let start = self.tokens[..span.start].iter().rposition(is_last_end).map_or(0, |end| end + 1);
        let end = self.tokens[span.end - 1..].iter().position(is_end).map_or(span.end, |end| span.end + end);
        self.statements(&self.tokens[start..end], &mut clauses);
        let here = now.map(|now| self.span(now).start);
        let is_left = |open: &usize| {
            lexer::closing(&self.tokens, *open)
                .is_some_and(|close| here.is_none_or(|here| !(*open..=close).contains(&here)))
        };
        let left: Vec<_> =
            self.open_blocks(start).into_iter().filter(is_left).filter_map(|open| self.guard_of_block(open)).collect();
        for clause in &mut clauses {
            // The thread's being on the line says more than an `else` whose `if` is on another.
            clause.guards.retain(|guard| guard.is_parsed() || now != Some(line));
            clause.guards.splice(0..0, left.iter().cloned());
            clause.expression = without_postfix_steps(&clause.expression);
        }
        clauses
    }

    /// The positions of the braces that are open at a position, outermost first.
    fn open_blocks(&self, position: usize) -> Vec<usize> {
        let mut open = Vec::new();
        for (at, token) in self.tokens[..position].iter().enumerate() {
            match token.text {
                "{" => open.push(at),
                "}" => drop(open.pop()),
                _ => {}
            }
        }
        open
    }

    /// `None` for a block that is always entered, such as a function's.
    fn guard_of_block(&self, open: usize) -> Option<Expr> {
        let before = &self.tokens[..open];
        if before.last()?.text == "else" {
            return Some(unknown_guard());
        }
        let mut depth = 0;
        let start = before.iter().rposition(|token| {
            depth += lexer::nesting(token);
            depth == 0
        })?;
        let is_chained = start > 1 && before[start - 2].text == "else";
        match before[..start].last().filter(|_| before[start].text == "(")?.text {
            "if" | "while" if !is_chained => {
                Some(self.expression(&before[start + 1..open - 1]).unwrap_or_else(unknown_guard))
            }
            "if" | "while" | "for" | "switch" => Some(unknown_guard()),
            _ => None,
        }
    }

    /// A line's accesses, short ones first, and none with side effects.
    /// `None` if their addresses cannot all be told from the values at the line's start.
    pub fn accesses_ahead(&self, line: u32) -> Option<Vec<Access>> {
        let tokens = &self.tokens[self.span(line)];
        // A macro can hide an access, and a second statement can change the first's variables.
        let is_macro =
            |word: &str| word.len() > 1 && word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
        let is_obscure = tokens.iter().any(|token| LOOPS.contains(&token.text))
            || tokens.windows(2).any(|pair| pair[1].text == "(" && is_macro(pair[0].text))
            || tokens.iter().skip_while(|token| token.text != ";").skip(1).any(|token| token.text != "}");
        let mut clauses = Vec::new();
        if is_obscure || !self.statements(tokens, &mut clauses) {
            return None;
        }
        let found = clauses.into_iter().flat_map(|clause| without_postfix_steps(&clause.expression).accesses());
        let mut found: Vec<_> = found.collect();
        found.sort_by_cached_key(|access| access.expression.to_string().len());
        found.iter().all(|access| !access.expression.has_effects()).then_some(found)
    }

    /// Returns whether all was understood.
    fn statements(&self, mut tokens: &[Token], clauses: &mut Vec<Clause>) -> bool {
        let (mut guards, mut last_test, mut is_understood) = (Vec::new(), None::<Expr>, true);
        while let [first, rest @ ..] = tokens {
            let heading = rest.first().filter(|open| open.text == "(").and(lexer::closing(tokens, 1));
            tokens = match (first.text, heading) {
                ("if" | "while" | "switch" | "for", Some(close)) => {
                    for part in tokens[2..close].split(|token| token.text == ";") {
                        is_understood &= self.simple_statement(part, &guards, clauses);
                    }
                    if first.text == "if" {
                        last_test = self.expression(&tokens[2..close]);
                        guards.push(last_test.clone().unwrap_or_else(unknown_guard));
                    }
                    &tokens[close + 1..]
                }
                ("else", _) => {
                    guards.push(last_test.take().map_or_else(unknown_guard, |test| test.unary(UnaryOp::Not)));
                    rest
                }
                ("}", _) => {
                    guards.clear();
                    rest
                }
                ("{" | "do" | "return", _) => rest,
                _ => {
                    let (statement, rest) = split_outside_brackets(tokens, ";");
                    is_understood &= self.simple_statement(statement, &guards, clauses);
                    guards.clear();
                    rest
                }
            };
        }
        is_understood
    }

    /// An expression, or a declaration with its initialisers.
    fn simple_statement(&self, mut tokens: &[Token], guards: &[Expr], clauses: &mut Vec<Clause>) -> bool {
        let mut add = |expression| clauses.push(Clause { expression, guards: guards.to_vec() });
        if let Some(expression) = self.expression(tokens) {
            add(expression);
            return true;
        }
        while !tokens.is_empty() {
            let (declarator, rest) = split_outside_brackets(tokens, "=");
            let (initialiser, rest) = split_outside_brackets(rest, ",");
            let is_declared = declarator.iter().filter(|token| token.kind == TokenKind::Word).count() > 0
                && !declarator.iter().any(|token| matches!(token.text, "(" | "{" | "->" | "++" | "--" | "+"));
            match self.expression(initialiser) {
                Some(expression) if is_declared => add(expression),
                _ => return is_declared && initialiser.is_empty(),
            }
            tokens = rest;
        }
        true
    }

    /// A source file has no business with the debugger's own variables and functions.
    pub(super) fn expression(&self, tokens: &[Token]) -> Option<Expr> {
        let is_foreign = tokens.iter().any(|token| token.kind == TokenKind::Convenience);
        parser::parse(self.text, tokens, Language::C, &HashMap::new()).filter(|_| !is_foreign)
    }
}

fn unknown_guard() -> Expr {
    Expr::leaf(Node::Unparsed(String::new()))
}

/// `*to++` uses the value that `to` has now.
fn without_postfix_steps(expression: &Expr) -> Expr {
    expression.rewrite(&mut |part| match part.parts() {
        (Node::Step { is_prefix: false, .. }, [variable]) if variable.name().is_some() => Some(variable.clone()),
        _ => None,
    })
}

/// What comes before the first `separator`, and what comes after it.
fn split_outside_brackets<'t, 'a>(tokens: &'t [Token<'a>], separator: &str) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let mut depth = 0;
    let is_it = |token: &Token| {
        depth += lexer::nesting(token);
        depth <= 0 && token.text == separator
    };
    tokens.iter().position(is_it).map_or((tokens, &[]), |at| (&tokens[..at], &tokens[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accesses(line: &str) -> Option<Vec<String>> {
        let shown = |access: Access| {
            let flags = [(access.reads, "r"), (access.writes, "w")].map(|(is, flag)| if is { flag } else { "" });
            format!("{} {} via {}", flags.concat(), access.expression, access.base)
        };
        Some(Code::new(line).accesses_ahead(1)?.into_iter().map(shown).collect())
    }

    #[test]
    fn accesses_are_found_with_their_direction() {
        assert_eq!(
            accesses("out[i * 2].x = in[at[i]] * k; // not[this]").unwrap(),
            ["r at[i] via at", "r in[at[i]] via in", "w out[i * 2] via out"]
        );
        assert_eq!(accesses("if (a == b) *to++ += p->n;").unwrap(), ["rw *to via to", "r p->n via p"]);
        assert_eq!(accesses("int *p = (int *)*(q + 1);").unwrap(), ["r *(q + 1) via (q + 1)"]);
        assert_eq!(accesses("*(float4 *)to = (a)*b;").unwrap(), ["w *(float4 *)to via (float4 *)to"]);
        assert_eq!(accesses("return *(q + 1);").unwrap(), ["r *(q + 1) via (q + 1)"]);
    }

    #[test]
    fn a_line_that_could_mislead_is_refused() {
        for line in [
            "for (i = 0; i < n; i++) a[i] = 0;",
            "j = 3; a[j] = 0;",
            "a[++i] = 0;",
            "a[f(i)] = 0;",
            "f(i)[0] = 0;",
            "s += AT(i);",
            "a[i +",
            "*++p = é;",
        ] {
            assert_eq!(accesses(line), None, "{line}");
        }
    }

    #[test]
    fn loops_are_recognised_with_and_without_braces() {
        let code = Code::new(
            "void f() { // for\n a();\n for (;;)\n  b();\n c();\n do {\n  if (x) {\n   d();\n  }\n } while (y);\n e();\n while (z) g();\n}\n",
        );
        assert_eq!((1..=13).filter(|line| code.is_in_loop(*line)).collect::<Vec<_>>(), [3, 4, 6, 7, 8, 9, 10, 12]);
    }

    #[test]
    fn a_statement_is_read_whole_and_with_its_conditions() {
        let code = Code::new(
            "#pragma unroll\nfor (int k = 0; k < n; k++)\n  if (k)\n    float x = a[k] +\n b[k], y = *c;\nd[0] = 1;",
        );
        let shown = |access: Access| format!("{} if {}", access.expression, access.guards[0]);
        let found: Vec<_> = code.clauses_behind(4, Some(4)).iter().flat_map(Clause::accesses).map(shown).collect();
        assert_eq!(found, ["a[k] if k", "b[k] if k", "*c if k"]);
        assert!(Code::new("a[$_shell(\"x\")] = 1;").clauses_behind(1, None).is_empty());
    }
}
