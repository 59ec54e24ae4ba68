//! The parts of C code that read or write through a pointer or an array.

use super::expression::bracketed;
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

static CAST_BEFORE: LazyLock<Regex> =
    regex!(r"\((?:[\w:@ ]+\*+|(?:\w+ )*(?:int|long|short|char|unsigned|float|double|size_t|u?int\w*_t)) ?\)$");
static POINTER_CAST: LazyLock<Regex> = regex!(r"^\([\w:@ <>,]+\*+ ?\)\s*&?");
static NAME: LazyLock<Regex> = regex!(r"^(?:[A-Za-z_]\w*(?:::\w+)*|0x\w+)");
static MEMBER: LazyLock<Regex> = regex!(r"^(\.|->)\w+");
static ASSIGNMENT: LazyLock<Regex> = regex!(r"^(?:\.\w+)*\s*(?:(=)(?:[^=]|$)|(?:[-+*/%&|^]|<<|>>)=|\+\+|--)");

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// `data[at]`, `*to`, `node->next`.
    pub expression: String,
    /// The pointer or array that it goes through.
    pub base: String,
    /// Where it starts in the code.
    pub start: usize,
    pub reads: bool,
    pub writes: bool,
}

impl Access {
    /// Inner ones first. `None` if one goes on beyond the code, or has a form that is not known.
    pub fn all_in(code: &str) -> Option<Vec<Self>> {
        let mut found = Vec::new();
        for (at, letter) in code.char_indices() {
            let (before, rest) = code.split_at(at);
            if letter == '*' && is_dereference(before, &rest[1..]) {
                let pointer = at + 1 + POINTER_CAST.find(&rest[1..]).map_or(0, |cast| cast.end());
                let end = operand(code, pointer, &mut Vec::new())?;
                found.push(access(code, at..end, &code[at + 1..end]));
            } else if !before.ends_with(|last: char| is_word(last) || ".:$".contains(last)) && !before.ends_with("->") {
                let is_group = letter == '(' && !before.ends_with([']', ')']);
                if is_group || NAME.is_match(rest) {
                    operand(code, at, &mut found)?;
                }
            }
        }
        found.sort_by_key(|access| access.expression.len());
        Some(found)
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Tells `*p` from a product and from a declaration.
fn is_dereference(before: &str, after: &str) -> bool {
    let previous = before.trim_end();
    let is_spaced_as_unary = previous.len() < before.len() && !after.starts_with(' ');
    let follows_value = match previous.chars().last() {
        Some(')') => !is_spaced_as_unary && !CAST_BEFORE.is_match(previous),
        Some(last) => {
            (is_word(last) || "]*".contains(last)) && !previous.ends_with("return") && !previous.ends_with("else")
        }
        None => false,
    };
    !follows_value && !after.trim_start().starts_with([')', '>'])
}

/// The end of the name or group at `start`, with its subscripts and members, whose accesses it notes.
fn operand(code: &str, start: usize, found: &mut Vec<Access>) -> Option<usize> {
    let mut end = match NAME.find(&code[start..]) {
        Some(name) => start + name.end(),
        None => start + bracketed(&code[start..], ['(', ')'])?.len(),
    };
    loop {
        let (base, rest) = (&code[start..end], &code[end..]);
        let (length, is_access) = match MEMBER.captures(rest) {
            Some(member) => (member[0].len(), &member[1] == "->"),
            None if rest.starts_with('[') => (bracketed(rest, ['[', ']'])?.len(), true),
            None if rest.starts_with('(') => (bracketed(rest, ['(', ')'])?.len(), false),
            None => return Some(end),
        };
        end += length;
        found.extend(is_access.then(|| access(code, start..end, base)));
    }
}

fn access(code: &str, span: Range<usize>, base: &str) -> Access {
    let assignment = ASSIGNMENT.captures(&code[span.end..]);
    Access {
        start: span.start,
        expression: code[span].to_owned(),
        base: base.to_owned(),
        reads: assignment.as_ref().is_none_or(|operator| operator.get(1).is_none()),
        writes: assignment.is_some(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_expressions_accesses_are_found_where_they_stand() {
        let code = "min[1] + (float)*p * q->n[in[i]] - *(@global float *)0x40 * (a)*b";
        let found = super::Access::all_in(code).unwrap();
        assert!(found.iter().all(|access| code[access.start..].starts_with(&access.expression)));
        assert_eq!(
            found.iter().map(|access| &access.expression).collect::<Vec<_>>(),
            ["*p", "q->n", "in[i]", "min[1]", "q->n[in[i]]", "*(@global float *)0x40"]
        );
    }
}
