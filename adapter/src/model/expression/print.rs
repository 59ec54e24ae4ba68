//! Prints a tree in a frame's language, with the parentheses that its shape needs.

use super::operators::{ASSIGNMENT, CONDITIONAL, POSTFIX, PREFIX, Precedence};
use super::{BinaryOp, Expr, Node};
use crate::model::Language;
use std::fmt;

/// In C, for messages. The debugger is given [`Expr::print`].
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.print(Language::C))
    }
}

impl Expr {
    pub fn print(&self, language: Language) -> String {
        let operand = |at: usize, least| self.operands.get(at).map_or(String::new(), |it| it.within(least, language));
        let list = |first: usize, separator: &str| {
            (first..self.operands.len()).map(|at| operand(at, ASSIGNMENT)).collect::<Vec<_>>().join(separator)
        };
        let own = self.precedence(language);
        match &self.node {
            Node::Literal(text) | Node::Name(text) | Node::Unparsed(text) => text.clone(),
            Node::Convenience(name) => format!("${name}"),
            Node::Type(name) => name.to_string(),
            Node::Omitted => String::new(),
            Node::Group => format!("({})", operand(0, 0)),
            Node::Unary(operator) => prefixed(operator.spelling(language), &operand(0, own)),
            Node::Binary(BinaryOp::Repeat) => format!("{}@{}", operand(0, own), operand(1, own + 1)),
            Node::Binary(BinaryOp::Power) => format!("{} ** {}", operand(0, own + 1), operand(1, own)),
            Node::Binary(operator) => {
                format!("{} {} {}", operand(0, own), operator.spelling(language), operand(1, own + 1))
            }
            Node::Assign(operator) => format!("{} {operator} {}", operand(0, own + 1), operand(1, own)),
            Node::Step { operator, is_prefix: true } => prefixed(operator, &operand(0, own)),
            Node::Step { operator, is_prefix: false } => operand(0, own) + operator,
            Node::Conditional => format!("{} ? {} : {}", operand(0, own + 1), operand(1, own), operand(2, own)),
            Node::Member { name, is_indirect } => match (language, is_indirect) {
                (Language::Fortran, _) => format!("{}%{name}", operand(0, own)),
                (Language::C, true) => format!("{}->{name}", operand(0, own)),
                (Language::C, false) => format!("{}.{name}", operand(0, own)),
            },
            Node::Index if language == Language::C => format!("{}[{}]", operand(0, own), operand(1, 0)),
            Node::Index | Node::Subscript | Node::Call => format!("{}({})", operand(0, own), list(1, ", ")),
            Node::Triplet => list(0, ":"),
            Node::Cast(to) => format!("({to}){}", operand(0, own)),
            Node::NamedCast(keyword, to) => {
                let space = if to.to_string().ends_with('>') { " " } else { "" };
                format!("{keyword}<{to}{space}>({})", operand(0, 0))
            }
            Node::Query(keyword) => format!("{keyword}({})", operand(0, 0)),
            Node::InSpace(space) => format!("{space}#{}", operand(0, POSTFIX)),
            Node::List => format!("{{{}}}", list(0, ", ")),
        }
    }

    fn within(&self, least: Precedence, language: Language) -> String {
        let text = self.print(language);
        if self.precedence(language) < least { format!("({text})") } else { text }
    }

    fn precedence(&self, language: Language) -> Precedence {
        match self.node {
            Node::Unparsed(_) => 0,
            Node::Assign(_) => ASSIGNMENT,
            Node::Conditional => CONDITIONAL,
            Node::Binary(operator) => operator.precedence(),
            Node::Unary(operator) => operator.precedence(language),
            Node::Step { is_prefix: true, .. } | Node::Cast(_) | Node::Query(_) | Node::InSpace(_) => PREFIX,
            _ => POSTFIX,
        }
    }
}

/// `- -x` is not `--x`.
fn prefixed(operator: &str, operand: &str) -> String {
    let would_join = operator.ends_with('.') || operator != "!" && operand.starts_with(&operator[..1]);
    format!("{operator}{}{operand}", if would_join && operator != "*" { " " } else { "" })
}
