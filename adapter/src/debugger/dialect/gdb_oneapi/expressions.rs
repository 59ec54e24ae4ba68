//! Expressions that gdb-oneapi would read wrongly, and those that we ask for our own ends.

use crate::mi::{Command, Reply};
use crate::model::address::parse_unsigned;
use crate::model::expression::{BinaryOp, Node};
use crate::model::{Dim3, Expr};
use crate::{Error, Result};
use regex::Regex;
use std::sync::LazyLock;

static NUMBER: LazyLock<Regex> = regex!(r"0x[0-9a-f]+|\d+");

const MAX_SLICE: usize = 10_000;

/// `a[2]@3` as a list of its elements. gdb takes the address space from a value's own type, and the array that `@`
/// makes has none, so a slice of shared local memory would be read from global memory.
pub fn spell_out_slice(expression: &Expr) -> Option<Expr> {
    let (Node::Binary(BinaryOp::Repeat), [first, Expr { node: Node::Literal(length), .. }]) = expression.parts() else {
        return None;
    };
    let length = length.parse().ok().filter(|length| (1..MAX_SLICE).contains(length) && !first.has_effects())?;
    let start = Expr::new(Node::Group, [first.clone()]).address();
    Some(Expr::new(Node::List, (0..length).map(|index| start.index(index))))
}

/// The frame's own language may be Fortran.
pub fn in_c(expression: &str) -> Command {
    Command::new("-data-evaluate-expression --language c").arg(expression)
}

/// `None` if the debugger refused.
pub fn value(reply: Result<Reply>) -> Result<Option<String>> {
    match reply {
        Ok(reply) => Ok(reply.fields.str("value").map(str::to_owned)),
        Err(Error::Refused(_)) => Ok(None),
        Err(other) => Err(other),
    }
}

/// Reads `{1, 2, 0}`, and `{<x>: 1, <y>: 2, <z>: 0}` from the pretty-printer.
pub fn triple(text: &str) -> Option<Dim3> {
    let numbers: Option<Vec<_>> = NUMBER.find_iter(text).map(|number| parse_unsigned(number.as_str())).collect();
    Some(Dim3(numbers.filter(|_| text.starts_with('{'))?.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_slice_is_spelt_out() {
        assert_eq!(
            spell_out_slice(&Expr::c("(p + 1)[4]@2")).unwrap().to_string(),
            "{(&((p + 1)[4]))[0], (&((p + 1)[4]))[1]}"
        );
        for other in ["*(@slm int *)16", "a[0]@n", "x = a[0]@2", "(a[0]@2)[1]", "a[0]@0", "*p++@2"] {
            assert_eq!(spell_out_slice(&Expr::c(other)), None, "{other}");
        }
    }

    #[test]
    fn coordinates_are_read_with_and_without_python() {
        assert_eq!(["{1, 0x20, 0}", "{<x>: 1, <y>: 32, <z>: 0}"].map(triple), [Some(Dim3([1, 32, 0])); 2]);
        assert_eq!(triple("void"), None);
    }
}
