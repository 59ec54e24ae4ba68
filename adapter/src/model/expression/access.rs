//! The parts of an expression that read or write through a pointer or an array.

use super::{BinaryOp, Expr, Node, UnaryOp};

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// `data[at]`, `*to`, `node->next`.
    pub expression: Expr,
    /// What is used of it: `data[at].x`, or all of it.
    pub value: Expr,
    /// The pointer or array that it goes through.
    pub base: Expr,
    pub reads: bool,
    pub writes: bool,
    /// It only leads to another access, as the `m[1]` of `m[1][2]` does.
    pub is_link: bool,
    /// It is made only where all of these hold.
    pub guards: Vec<Expr>,
}

/// What the surrounding expression does with a value.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Write,
    Update,
    Link,
    Address,
}

impl Expr {
    /// Inner ones first.
    pub fn accesses(&self) -> Vec<Access> {
        self.guarded_accesses(&[])
    }

    pub(super) fn guarded_accesses(&self, guards: &[Self]) -> Vec<Access> {
        let mut found = Vec::new();
        collect(self, self, Use::Read, guards, &mut found);
        found
    }
}

/// `value` is the selection that `expr` is the start of.
fn collect(expr: &Expr, value: &Expr, usage: Use, guards: &[Expr], found: &mut Vec<Access>) {
    let mut visit = |operand: &Expr, usage, guard: Option<Expr>| {
        collect(operand, operand, usage, &guards.iter().cloned().chain(guard).collect::<Vec<_>>(), found);
    };
    match expr.parts() {
        (Node::Query(_), _) => {}
        (Node::Group | Node::Member { is_indirect: false, .. }, [whole]) => collect(whole, value, usage, guards, found),
        (Node::Binary(BinaryOp::Repeat), [first, count]) => {
            visit(count, Use::Read, None);
            collect(first, value, usage, guards, found);
        }
        (
            Node::Index | Node::Subscript | Node::Member { .. } | Node::Unary(UnaryOp::Dereference),
            [base, indices @ ..],
        ) => {
            visit(base, Use::Link, None);
            indices.iter().for_each(|index| visit(index, Use::Read, None));
            found.extend((usage != Use::Address).then(|| Access {
                expression: expr.clone(),
                value: value.clone(),
                base: base.clone(),
                reads: usage != Use::Write,
                writes: matches!(usage, Use::Write | Use::Update),
                is_link: usage == Use::Link,
                guards: guards.to_vec(),
            }));
        }
        (Node::Unary(UnaryOp::AddressOf), [operand]) => visit(operand, Use::Address, None),
        (Node::Step { .. }, [operand]) => visit(operand, Use::Update, None),
        (Node::Assign(operator), [to, from]) => {
            visit(from, Use::Read, None);
            visit(to, if *operator == "=" { Use::Write } else { Use::Update }, None);
        }
        (Node::Conditional, [test, yes, no]) => {
            visit(test, Use::Read, None);
            visit(yes, Use::Read, Some(test.clone()));
            visit(no, Use::Read, Some(test.unary(UnaryOp::Not)));
        }
        (Node::Binary(operator @ (BinaryOp::And | BinaryOp::Or)), [left, right]) => {
            visit(left, Use::Read, None);
            visit(
                right,
                Use::Read,
                Some(if *operator == BinaryOp::And { left.clone() } else { left.unary(UnaryOp::Not) }),
            );
        }
        (_, operands) => operands.iter().for_each(|operand| visit(operand, Use::Read, None)),
    }
}

#[cfg(test)]
mod tests {
    use super::Expr;

    #[test]
    fn an_expressions_accesses_are_found_inner_ones_first() {
        let found = Expr::c("min[1] + (float)*p * q->n[in[i]] - *(@global float *)0x40 * (a)*b").accesses();
        assert_eq!(
            found.iter().map(|access| access.expression.to_string()).collect::<Vec<_>>(),
            ["min[1]", "*p", "q->n", "in[i]", "q->n[in[i]]", "*(@global float *)0x40"]
        );
    }

    #[test]
    fn an_access_knows_when_it_is_made() {
        let found = Expr::c("i < n && (left ? *left : *right)").accesses();
        let guards: Vec<Vec<_>> = found.iter().map(|it| it.guards.iter().map(Expr::to_string).collect()).collect();
        assert_eq!(guards, [["i < n", "left"], ["i < n", "!left"]]);
    }
}
