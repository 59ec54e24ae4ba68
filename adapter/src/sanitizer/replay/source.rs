//! What a line of C or C++ says about the memory that it touches, and whether it is in a loop.

use crate::model::Access;
use crate::model::expression::may_have_effects;
use regex::{Captures, Regex};
use std::sync::LazyLock;

static NOT_CODE: LazyLock<Regex> = regex!(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#);
static STRUCTURE: LazyLock<Regex> = regex!(r"\b(?:for|while|do)\b|[(){};]");
static LOOP: LazyLock<Regex> = regex!(r"\b(?:for|while|do)\b");
/// A macro can hide an access, and a second statement can change the first's variables.
static OBSCURE: LazyLock<Regex> = regex!(r"\b[A-Z][A-Z0-9_]+\s*\(|;[\s}]*[^\s}]");
static POSTFIX_STEP: LazyLock<Regex> = regex!(r"(\w)(?:\+\+|--)");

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

    /// Inner ones first, and none with side effects.
    /// `None` if their addresses cannot all be told from the values at the line's start.
    pub fn accesses(&self, line: u32) -> Option<Vec<Access>> {
        let code = self.line(line).filter(|code| !LOOP.is_match(code) && !OBSCURE.is_match(code))?;
        // `*to++` uses the value that `to` has now.
        let found = Access::all_in(&POSTFIX_STEP.replace_all(code, "$1"))?;
        found.iter().all(|access| !may_have_effects(&access.expression)).then_some(found)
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
}
