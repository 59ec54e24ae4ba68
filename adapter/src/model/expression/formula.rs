//! A lowered condition, compiled so that it can be evaluated in many lanes without the debugger.

use super::arithmetic::{Doubt, Operand};
use super::{BinaryOp, Expr, Node, UnaryOp};
use crate::model::number::Scalar;

#[derive(Debug)]
pub enum Step {
    Constant(Operand),
    Term(usize),
    Unary(UnaryOp, Box<Step>),
    Cast(Scalar, Box<Step>),
    Binary(BinaryOp, Box<[Step; 2]>),
    Choice(Box<[Step; 3]>),
}

#[derive(Debug)]
pub struct Formula {
    root: Step,
    /// What it reads from the program, each once: `gid`, `p.key`, `tile[i + 1]`, `*p`.
    pub terms: Vec<Expr>,
}

impl Formula {
    /// `None` for what is left to the debugger whole.
    pub fn of(condition: &Expr) -> Option<Self> {
        let mut terms = Vec::new();
        compile(condition, &mut terms).map(|root| Self { root, terms })
    }

    pub fn holds(&self, term: &impl Fn(usize) -> Result<Operand, Doubt>) -> Result<bool, Doubt> {
        self.root.value(term).map(Operand::is_true)
    }

    /// Compiles an index or a pointer that leads to one of the terms. Its own terms are added.
    pub fn part(&mut self, part: &Expr) -> Option<Step> {
        compile(part, &mut self.terms)
    }
}

impl Step {
    pub fn value(&self, term: &impl Fn(usize) -> Result<Operand, Doubt>) -> Result<Operand, Doubt> {
        evaluate(self, term)
    }
}

impl Expr {
    /// The variables, members and elements whose values it uses, each once.
    pub fn terms(&self) -> Vec<&Self> {
        let within = match self.parts() {
            (Node::Name(name), _) if name == "nullptr" || name == "NULL" => &[],
            _ if is_term(self) && self.node != Node::Subscript => return vec![self],
            (Node::Subscript, [array, ..]) if !array.is_pure_function() => return vec![self],
            (Node::Call | Node::Subscript, [_, arguments @ ..]) => arguments,
            (Node::Query(_), _) => &[],
            (_, operands) => operands,
        };
        let mut terms = Vec::new();
        for term in within.iter().flat_map(Self::terms) {
            if !terms.contains(&term) {
                terms.push(term);
            }
        }
        terms
    }
}

fn is_term(expression: &Expr) -> bool {
    matches!(
        expression.node,
        Node::Name(_)
            | Node::Convenience(_)
            | Node::Member { .. }
            | Node::Index
            | Node::Subscript
            | Node::Unary(UnaryOp::Dereference)
    )
}

fn compile(expression: &Expr, terms: &mut Vec<Expr>) -> Option<Step> {
    Some(match expression.parts() {
        (Node::Literal(text), _) => Step::Constant(Operand::of_literal(text)?),
        (Node::Group, [inner]) => compile(inner, terms)?,
        (Node::Cast(to), [operand]) if to.scalar().is_some() => {
            Step::Cast(to.scalar()?, compile(operand, terms)?.into())
        }
        (Node::Unary(operator), [operand]) if !matches!(operator, UnaryOp::Dereference | UnaryOp::AddressOf) => {
            Step::Unary(*operator, compile(operand, terms)?.into())
        }
        (Node::Binary(BinaryOp::Comma | BinaryOp::Repeat | BinaryOp::Power) | Node::Unparsed(_), _) => return None,
        (Node::Binary(operator), [left, right]) => {
            Step::Binary(*operator, [compile(left, terms)?, compile(right, terms)?].into())
        }
        (Node::Conditional, [test, yes, no]) => {
            Step::Choice([compile(test, terms)?, compile(yes, terms)?, compile(no, terms)?].into())
        }
        _ => Step::Term(terms.iter().position(|known| known == expression).unwrap_or_else(|| {
            terms.push(expression.clone());
            terms.len() - 1
        })),
    })
}

fn evaluate(step: &Step, term: &impl Fn(usize) -> Result<Operand, Doubt>) -> Result<Operand, Doubt> {
    let value = |step| evaluate(step, term);
    match step {
        Step::Constant(constant) => Ok(*constant),
        Step::Term(index) => term(*index),
        Step::Unary(operator, operand) => value(operand)?.unary(*operator),
        Step::Cast(scalar, operand) => value(operand)?.cast(*scalar),
        Step::Binary(BinaryOp::And, sides) => Ok((value(&sides[0])?.is_true() && value(&sides[1])?.is_true()).into()),
        Step::Binary(BinaryOp::Or, sides) => Ok((value(&sides[0])?.is_true() || value(&sides[1])?.is_true()).into()),
        Step::Binary(operator, sides) => value(&sides[0])?.binary(*operator, value(&sides[1])?),
        // Lowering has put a cast to the branches' common type around it.
        Step::Choice(parts) => value(&parts[if value(&parts[0])?.is_true() { 1 } else { 2 }]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool, Doubt> {
        Formula::of(&Expr::c(text)).unwrap().holds(&|_| Err(Doubt::Undecided))
    }

    #[test]
    fn arithmetic_is_that_of_c() {
        for truth in [
            "1 + 2 * 3 == 7 && (1 << 3 | 1) == 9",
            "-7 / 2 == -3 && -7 % 3 == -1",
            "!(-1 < 1u) && -1L < 1u && -1 < 4000000000 && 0xffffffff == -1",
            "2147483647 + 1 < 0 && 0u - 1 > 0 && (short)65535 == -1",
            "1.1f != 1.1 && (float)1.1 == 1.1f && 16777217 == 16777216.f",
            "0.0 / 0 != 0.0 / 0 && !(0.0 / 0 >= 0) && 1e-3 < .5",
            "(0 ? 1 : 1 ? 2 : 3) == 2 && 010 == 8 && 'a' == 97 && (int)-2.9 == -2",
        ] {
            assert_eq!(holds(truth), Ok(true), "{truth}");
        }
    }

    #[test]
    fn what_is_not_certain_is_left_to_the_debugger() {
        for doubtful in ["x", "1 && *p", "1 << 32", "(int)1e10", "1.5 % 2", "sizeof(x) > 4", "(T)x", "(a).b"] {
            assert_eq!(holds(doubtful), Err(Doubt::Undecided), "{doubtful}");
        }
        assert_eq!(holds("0 && x"), Ok(false));
        assert!(matches!(holds("1 / 0"), Err(Doubt::Unknown(why)) if why.to_string() == "Division by zero"));
        for foreign in ["x@2", "1 +", "1.0L", &"(".repeat(5000)] {
            assert!(Formula::of(&Expr::c(foreign)).is_none(), "{foreign}");
        }
    }

    #[test]
    fn terms_are_whole_paths() {
        let condition = Expr::c("p.key * q->w + tile[a[0] + 1].x > *r && p.key");
        let terms = Formula::of(&condition).unwrap().terms;
        assert_eq!(terms.iter().map(Expr::to_string).collect::<Vec<_>>(), ["p.key", "q->w", "tile[a[0] + 1].x", "*r"]);
        assert!(condition.terms().into_iter().eq(&terms));
    }
}
