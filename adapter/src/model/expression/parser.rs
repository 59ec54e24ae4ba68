//! The grammar of expressions, by precedence climbing.

use super::lexer::{Token, TokenKind};
use super::operators::{ASSIGNMENT, ASSIGNMENTS, CONDITIONAL, PREFIX, Precedence};
use super::type_names::{self, Scanned};
use super::{BinaryOp, Expr, Node, TypeName, UnaryOp};
use crate::model::Language;
use std::collections::HashMap;

/// Bounds the recursion of everything that walks a tree.
const MAX_DEPTH: usize = 100;
const QUERIES: [&str; 4] = ["sizeof", "alignof", "_Alignof", "typeid"];
const NAMED_CASTS: [&str; 4] = ["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"];

struct Parser<'a> {
    text: &'a str,
    rest: &'a [Token<'a>],
    language: Language,
    is_type: &'a HashMap<String, bool>,
}

/// `None` unless all of `tokens`, which are of `text`, make one expression.
pub fn parse(text: &str, tokens: &[Token], language: Language, is_type: &HashMap<String, bool>) -> Option<Expr> {
    let mut parser = Parser { text, rest: tokens, language, is_type };
    parser.expression(0, 0).filter(|_| parser.rest.is_empty())
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.rest.first().map_or("", |token| token.text)
    }

    fn advance(&mut self, count: usize) -> &'a [Token<'a>] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take(&mut self, token: &str) -> Option<()> {
        (self.peek() == token).then(|| self.advance(1)).map(|_| ())
    }

    fn take_one_of(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.take(token).is_some())
    }

    fn is_c(&self) -> bool {
        self.language == Language::C
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn expression(&mut self, least: Precedence, mut depth: usize) -> Option<Expr> {
        let mut left = self.prefixed(depth)?;
        loop {
            depth += 1;
            let binary = BinaryOp::spelt(self.peek(), self.language);
            left = if let Some(operator) = binary.filter(|operator| operator.precedence() >= least) {
                self.advance(1);
                let right = self.expression(operator.precedence() + u8::from(operator != BinaryOp::Power), depth)?;
                Expr::new(Node::Binary(operator), [left, right])
            } else if least <= CONDITIONAL && self.is_c() && self.take("?").is_some() {
                let yes = self.expression(0, depth)?;
                self.take(":")?;
                Expr::new(Node::Conditional, [left, yes, self.expression(CONDITIONAL, depth)?])
            } else if least <= ASSIGNMENT
                && let Some(operator) = self.take_one_of(&ASSIGNMENTS)
            {
                Expr::new(Node::Assign(operator), [left, self.expression(ASSIGNMENT, depth)?])
            } else {
                return Some(left);
            };
        }
    }

    fn prefixed(&mut self, depth: usize) -> Option<Expr> {
        if depth >= MAX_DEPTH {
            return None;
        }
        if let Some(operator) = UnaryOp::spelt(self.peek(), self.language) {
            self.advance(1);
            return Some(Expr::new(
                Node::Unary(operator),
                [self.expression(operator.precedence(self.language), depth + 1)?],
            ));
        }
        if let Some(operator) = self.take_one_of(&["++", "--"]) {
            return Some(Expr::new(Node::Step { operator, is_prefix: true }, [self.prefixed(depth + 1)?]));
        }
        if let Some(query) = self.take_one_of(&QUERIES) {
            let operand = match self.bracketed_type(|found, _| found.is_certain) {
                Some(name) => Expr::leaf(Node::Type(name)),
                None => self.expression(PREFIX, depth + 1)?.ungrouped().clone(),
            };
            return Some(Expr::new(Node::Query(query), [operand]));
        }
        if let Some(to) = self.cast() {
            return Some(Expr::new(Node::Cast(to), [self.prefixed(depth + 1)?]));
        }
        let primary = self.primary(depth + 1)?;
        self.postfixed(primary, depth)
    }

    fn cast(&mut self) -> Option<TypeName> {
        let (text, is_type) = (self.text, self.is_type);
        let tokens = self.rest.get(1..)?;
        self.bracketed_type(|found, next| {
            let name = TypeName::spanning(text, &tokens[..found.length]).to_string();
            let begins_operand = next.is_some_and(|next| match next.kind {
                TokenKind::Symbol => {
                    matches!(next.text, "(" | "!" | "~") || name.ends_with("_t") && "-+*&".contains(next.text)
                }
                _ => !matches!(next.text, "and" | "or"),
            });
            found.is_certain || is_type.get(&name).copied().unwrap_or(begins_operand)
        })
    }

    /// `(TYPE)`, if `accept` says so. That is also given the token after it.
    fn bracketed_type(&mut self, accept: impl Fn(&Scanned, Option<&Token>) -> bool) -> Option<TypeName> {
        let inside = self.rest.get(1..).filter(|_| self.is_c() && self.peek() == "(")?;
        let found =
            type_names::scan(inside).filter(|found| inside.get(found.length).is_some_and(|it| it.text == ")"))?;
        accept(&found, inside.get(found.length + 1)).then(|| {
            self.advance(found.length + 2);
            TypeName::spanning(self.text, &inside[..found.length])
        })
    }

    fn primary(&mut self, depth: usize) -> Option<Expr> {
        let first = *self.rest.first()?;
        if self.take("(").is_some() {
            let inner = self.expression(0, depth)?;
            return self.take(")").map(|()| Expr::new(Node::Group, [inner]));
        }
        if self.take("{").is_some() {
            return Some(Expr::new(Node::List, self.list("}", depth)?));
        }
        if let Some(keyword) = self.take_one_of(&NAMED_CASTS) {
            self.take("<")?;
            let length = type_names::scan(self.rest)?.length;
            let to = TypeName::spanning(self.text, self.advance(length));
            self.take(">").and(self.take("("))?;
            return Some(Expr::new(Node::NamedCast(keyword, to), [self.argument(depth)?]));
        }
        // `float(x)`.
        if let [_, next, ..] = self.rest
            && next.text == "("
            && let Some(to) = TypeName::new(first.text).filter(|to| to.scalar().is_some() && self.is_c())
        {
            self.advance(2);
            return Some(Expr::new(Node::Group, [Expr::new(Node::Group, [self.argument(depth)?]).cast(to)]));
        }
        let is_truth =
            ["true", "false"].contains(&first.text) || [".true.", ".false."].contains(&&*first.text.to_lowercase());
        if let Some(name) = if is_truth { None } else { self.name() } {
            return Some(match self.take("#") {
                Some(()) => Expr::new(Node::InSpace(name), [self.primary(depth + 1).filter(|_| depth < MAX_DEPTH)?]),
                None => Expr::leaf(Node::Name(name)),
            });
        }
        self.advance(1);
        match first.kind {
            TokenKind::Convenience => Some(Expr::leaf(Node::Convenience(first.text[1..].to_owned()))),
            TokenKind::Number | TokenKind::Quoted => Some(Expr::literal(first.text)),
            TokenKind::Word | TokenKind::Symbol => is_truth.then(|| Expr::literal(first.text)),
        }
    }

    fn argument(&mut self, depth: usize) -> Option<Expr> {
        self.expression(0, depth).filter(|_| self.take(")").is_some())
    }

    fn name(&mut self) -> Option<String> {
        if self.is_c() {
            let length = type_names::name_length(self.rest, false)?;
            return Some(TypeName::spanning(self.text, self.advance(length)).to_string());
        }
        let is_word = |token: &Token| token.kind == TokenKind::Word;
        let length = match self.rest {
            [module, scope, own, ..] if is_word(module) && scope.text == "::" && is_word(own) => 3,
            [own, ..] if is_word(own) => 1,
            _ => return None,
        };
        // Fortran ignores case, and debug information has its names in lower case.
        Some(self.advance(length).iter().map(|token| token.text.to_lowercase()).collect())
    }

    fn postfixed(&mut self, mut whole: Expr, mut depth: usize) -> Option<Expr> {
        while depth < MAX_DEPTH {
            depth += 1;
            let operators: &[_] = if self.is_c() { &["(", "[", ".", "->", "++", "--"] } else { &["(", "%"] };
            whole = match self.take_one_of(operators) {
                None => return Some(whole),
                Some("(") => {
                    let node = if self.is_c() { Node::Call } else { Node::Subscript };
                    Expr::new(node, [whole].into_iter().chain(self.list(")", depth)?))
                }
                Some("[") => {
                    Expr::new(Node::Index, [whole, self.expression(0, depth).filter(|_| self.take("]").is_some())?])
                }
                Some(operator @ ("++" | "--")) => Expr::new(Node::Step { operator, is_prefix: false }, [whole]),
                Some(selector) => {
                    Expr::new(Node::Member { name: self.name()?, is_indirect: selector == "->" }, [whole])
                }
            };
        }
        None
    }

    fn list(&mut self, close: &str, depth: usize) -> Option<Vec<Expr>> {
        let mut items = Vec::new();
        while self.take(close).is_none() {
            if !items.is_empty() {
                self.take(",")?;
            }
            items.push(if self.is_c() { self.expression(ASSIGNMENT, depth)? } else { self.subscript(depth)? });
        }
        Some(items)
    }

    fn subscript(&mut self, depth: usize) -> Option<Expr> {
        let mut bounds = Vec::new();
        loop {
            let is_omitted = matches!(self.peek(), ":" | "::" | "," | ")");
            bounds.push(if is_omitted { Expr::leaf(Node::Omitted) } else { self.expression(CONDITIONAL, depth)? });
            match self.take_one_of(&[":", "::"]) {
                Some("::") => bounds.push(Expr::leaf(Node::Omitted)),
                Some(_) => {}
                None if bounds.len() == 1 => return bounds.pop().filter(|_| !is_omitted),
                None => return Some(Expr::new(Node::Triplet, bounds)),
            }
        }
    }
}
