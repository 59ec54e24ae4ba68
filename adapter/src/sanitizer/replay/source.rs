//! What a line of C or C++ says about the memory that it touches, and whether it is in a loop.

use crate::model::expression::may_have_effects;
use regex::{Captures, Regex};
use std::sync::LazyLock;

static NOT_CODE: LazyLock<Regex> = regex!(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#);
static STRUCTURE: LazyLock<Regex> = regex!(r"\b(?:for|while|do)\b|[(){};]");
static LOOP: LazyLock<Regex> = regex!(r"\b(?:for|while|do)\b");
/// A macro can hide an access, and a second statement can change the first's variables.
static OBSCURE: LazyLock<Regex> = regex!(r"\b[A-Z][A-Z0-9_]+\s*\(|;[\s}]*[^\s}]");
static POSTFIX_STEP: LazyLock<Regex> = regex!(r"(\w)(?:\+\+|--)");
static NAME: LazyLock<Regex> = regex!(r"^[A-Za-z_]\w*(?:::\w+)*");
static MEMBER: LazyLock<Regex> = regex!(r"^(\.|->)\w+");
static ASSIGNMENT: LazyLock<Regex> = regex!(r"^(?:\.\w+)*\s*(?:(=)(?:[^=]|$)|(?:[-+*/%&|^]|<<|>>)=|\+\+|--)");

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// `data[at]`, `*to`, `node->next`. It has no side effects.
    pub expression: String,
    /// The pointer or array that it goes through.
    pub base: String,
    pub reads: bool,
    pub writes: bool,
}

/// A source file without its comments and literals.
pub struct Code(String);

impl Code {
    pub fn new(text: &str) -> Self {
        let blank = |found: &Captures| format!(" {}", "\n".repeat(found[0].matches('\n').count()));
        Self(NOT_CODE.replace_all(text, blank).into_owned())
    }

    fn line(&self, number: u32) -> Option<&str> {
        self.0.lines().nth(number.checked_sub(1)? as usize)
    }

    pub fn is_in_loop(&self, line: u32) -> bool {
        let start: usize = self.0.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
        let (mut blocks, mut awaits_body, mut depth) = (Vec::new(), false, 0);
        for token in STRUCTURE.find_iter(&self.0[..start]) {
            match token.as_str() {
                "(" => depth += 1,
                ")" => depth -= 1,
                "{" => blocks.push((std::mem::take(&mut awaits_body), std::mem::take(&mut depth))),
                "}" => (awaits_body, depth) = (false, blocks.pop().map_or(0, |(_, depth)| depth)),
                ";" => awaits_body &= depth > 0,
                _ => awaits_body = true,
            }
        }
        awaits_body
            || blocks.iter().any(|(is_loop, _)| *is_loop)
            || self.line(line).is_some_and(|code| LOOP.is_match(code))
    }

    /// Inner ones first. `None` if their addresses cannot all be told from the values at the line's start.
    pub fn accesses(&self, line: u32) -> Option<Vec<Access>> {
        let code = self.line(line).filter(|code| !LOOP.is_match(code) && !OBSCURE.is_match(code))?;
        // `*to++` uses the value that `to` has now.
        let code = POSTFIX_STEP.replace_all(code, "$1");
        let mut found = Vec::new();
        for (at, letter) in code.char_indices() {
            let (before, rest) = code.split_at(at);
            if letter == '*' && is_dereference(before, &rest[1..]) {
                let length = operand(&rest[1..], &mut Vec::new())?;
                found.push(access(rest, 1 + length, &rest[1..=length]));
            } else if !before.ends_with(|last: char| is_word(last) || ".:".contains(last)) && !before.ends_with("->") {
                let is_group = letter == '(' && !before.ends_with([']', ')']);
                if is_group || NAME.is_match(rest) {
                    operand(rest, &mut found)?;
                }
            }
        }
        found.sort_by_key(|access| access.expression.len());
        found.iter().all(|access| !may_have_effects(&access.expression)).then_some(found)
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
        Some(')') => !is_spaced_as_unary,
        Some(last) => {
            (is_word(last) || "]*".contains(last)) && !previous.ends_with("return") && !previous.ends_with("else")
        }
        None => false,
    };
    !follows_value && !after.trim_start().starts_with([')', '>'])
}

/// The length of the name or group that `code` starts with, with its subscripts and members, whose accesses it notes.
fn operand(code: &str, found: &mut Vec<Access>) -> Option<usize> {
    let mut end = match NAME.find(code) {
        Some(name) => name.end(),
        None if code.starts_with('(') => bracketed(code)?,
        None => return None,
    };
    loop {
        let (base, rest) = code.split_at(end);
        let (length, is_access) = match MEMBER.captures(rest) {
            Some(member) => (member[0].len(), &member[1] == "->"),
            None if rest.starts_with(['[', '(']) => (bracketed(rest)?, rest.starts_with('[')),
            None => return Some(end),
        };
        end += length;
        found.extend(is_access.then(|| access(code, end, base)));
    }
}

/// `None` if the bracket closes on a later line.
fn bracketed(code: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte));
        depth == 0
    };
    Some(code.bytes().position(closes)? + 1)
}

fn access(code: &str, length: usize, base: &str) -> Access {
    let (expression, rest) = code.split_at(length);
    let assignment = ASSIGNMENT.captures(rest);
    Access {
        expression: expression.to_owned(),
        base: base.to_owned(),
        reads: assignment.as_ref().is_none_or(|operator| operator.get(1).is_none()),
        writes: assignment.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accesses(line: &str) -> Option<Vec<String>> {
        let shown = |access: Access| {
            let flags = [(access.reads, "r"), (access.writes, "w")].map(|(is, flag)| if is { flag } else { "" });
            format!("{} {} via {}", flags.concat(), access.expression, access.base)
        };
        Some(Code::new(line).accesses(1)?.into_iter().map(shown).collect())
    }

    #[test]
    fn accesses_are_found_with_their_direction() {
        assert_eq!(
            accesses("out[i * 2].x = in[at[i]] * k; // not[this]").unwrap(),
            ["r at[i] via at", "r in[at[i]] via in", "w out[i * 2] via out"]
        );
        assert_eq!(accesses("if (a == b) *to++ += p->n;").unwrap(), ["rw *to via to", "r p->n via p"]);
        assert_eq!(accesses("int *p = (int *)*(q + 1);").unwrap(), Vec::<String>::new());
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
}
