//! What can be told about a C expression without evaluating it.

use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

static LITERALS: LazyLock<Regex> = regex!(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#);
static CHANGES: LazyLock<Regex> = regex!(r"\+\+|--|<<=|>>=|(?:^|[^=!<>])=(?:[^=]|$)");
static CALLS: LazyLock<Regex> = regex!(r"([$\w]+)\s*(?:<[^()]*>)?\s*\(");
/// `table[0](x)` and `(*pointer)(x)`; but `(float)(x)` and `(int (*)(int))p` are casts.
static INDIRECT_CALLS: LazyLock<Regex> =
    regex!(r"\]\s*\(|\)\s*\(\s*\)|\(\s*[*&]\s*[\w(][^()]*\)\s*\(|(?:\.|->)\s*\*?\w+\s*\)\s*\(");
static NAMES: LazyLock<Regex> = regex!(r"(\.|->|\$)?\s*\b([A-Za-z_]\w*)");
static POSTFIX: LazyLock<Regex> = regex!(r"^\$?[A-Za-z_]\w*(?:\[\w+\]|(?:\.|->|::)\w+)*$");

fn code(expression: &str) -> Cow<'_, str> {
    LITERALS.replace_all(expression, "0")
}

/// Whether it assigns or calls. Such an expression must be evaluated once, in one lane.
pub fn may_have_effects(expression: &str) -> bool {
    let code = code(expression);
    let is_function = |name: &str| {
        let is_keyword = matches!(name, "sizeof" | "alignof" | "_Alignof" | "typeof" | "decltype" | "typeid")
            || matches!(name, "int" | "float" | "double" | "char" | "short" | "long" | "unsigned" | "void" | "bool")
            || name.ends_with("_cast");
        name == "$_shell" || !(is_keyword || name.starts_with('$'))
    };
    CHANGES.is_match(&code)
        || INDIRECT_CALLS.is_match(&code)
        || CALLS.captures_iter(&code).any(|call| is_function(&call[1]))
}

pub fn reads_through_pointer(expression: &str) -> bool {
    !expression.starts_with('&') && ["[", "*", "->"].iter().any(|operator| expression.contains(operator))
}

/// Debug information can hold any text as a name. Only an identifier may be given back to the debugger.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter))
}

/// The variables that it names, without members and registers.
pub fn variables(expression: &str) -> Vec<String> {
    let code = code(expression);
    NAMES.captures_iter(&code).filter(|name| name.get(1).is_none()).map(|name| name[2].to_owned()).collect()
}

/// Puts `replacement` wherever the expression names `variable`.
pub fn substitute(expression: &str, variable: &str, replacement: &str) -> String {
    let replace = |name: &regex::Captures| match name.get(1) {
        None if &name[2] == variable => name[0].replace(variable, replacement),
        _ => name[0].to_owned(),
    };
    NAMES.replace_all(expression, replace).into_owned()
}

/// The expression, in parentheses if `[0]` or `.member` could not follow it as it is.
pub fn operand(expression: &str) -> String {
    if POSTFIX.is_match(expression) { expression.to_owned() } else { format!("({expression})") }
}

/// The start of `text`, from an opening bracket to the one that closes it.
pub fn bracketed(text: &str, [open, close]: [char; 2]) -> Option<&str> {
    let mut depth = 0;
    let end = text.strip_prefix(open).and(text.find(|letter| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    }))?;
    Some(&text[..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effects_are_recognised() {
        for expression in [
            "i++",
            "--i",
            "a = 1",
            "a+=1",
            "a<<=1",
            "launch_missiles()",
            "v.clear ()",
            "f<int>(1)",
            "(*f)(1)",
            "table[0](1)",
        ] {
            assert!(may_have_effects(expression), "{expression}");
        }
        for expression in [
            "a == 1",
            "a <= b",
            "a != b",
            "(float)(a + b)",
            "sizeof(a)",
            "*(float (*)[4])p",
            "c == '='",
            "$_streq(a, \"f()\")",
        ] {
            assert!(!may_have_effects(expression), "{expression}");
        }
    }

    #[test]
    fn members_are_not_variables() {
        assert_eq!(variables("tile[p.key + q->weight] + $v3 + 0x1f"), ["tile", "p", "q"]);
    }
}
