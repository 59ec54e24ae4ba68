//! Takes apart values in the form that debuggers print them: `{key = 1, at = {0 <repeats 4 times>}}`.

use regex::Regex;
use std::sync::LazyLock;

static FALSE_SYMBOL: LazyLock<Regex> = regex!(r"\b(0x[0-9a-f]{1,4}) <[^=]*?\)(?: const)?\+\d+>");

/// Bounds the work on one value, whatever repeat counts and nesting it claims.
const MAX_ITEMS: usize = 1024;
const MAX_NESTING: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item<'a> {
    /// A member's name; `None` for an element.
    pub name: Option<&'a str>,
    pub text: &'a str,
}

/// `42` from `@0x7ffc: 42`.
pub fn without_reference(text: &str) -> &str {
    let uncast = if text.starts_with('(') { text.find(") @").map_or(text, |at| &text[at + 2..]) } else { text };
    uncast.strip_prefix('@').and_then(|rest| rest.split_once(": ")).map_or(text, |(_, value)| value)
}

/// cuda-gdb keeps kernels that are not loaded at address 0, and so names a small wild pointer `0x40 <kernel()+64>`.
pub fn without_false_symbols(text: String) -> String {
    if text.contains('+') { FALSE_SYMBOL.replace_all(&text, "$1").into_owned() } else { text }
}

/// Whether the text stands in for a value: `<optimized out>`, `<error: …>`.
pub fn is_placeholder(text: &str) -> bool {
    text.starts_with('<') && text.ends_with('>')
}

/// Whether it is what memory full of zeros would print as.
pub fn is_all_zero(text: &str) -> bool {
    let is_zero = |text: &str| {
        matches!(text.split(' ').next(), Some("0" | "0x0" | "false"))
            || text.starts_with("'\\000'")
            || text.trim_matches(['"', '\\', '0']).is_empty()
    };
    leaves(text).iter().all(|(_, text)| is_zero(text))
}

/// The parts of `{…}`, repeats written out. `None` for anything else.
pub fn items(text: &str) -> Option<Vec<Item<'_>>> {
    let inner = text.strip_prefix('{')?.strip_suffix('}')?;
    let inner = inner.strip_suffix("...").unwrap_or(inner);
    let mut found = Vec::new();
    for part in split_outside_brackets(inner, ", ").into_iter().filter(|part| !part.is_empty()) {
        let (name, text) = match split_outside_brackets(part, " = ")[..] {
            [name, _, ..] => (Some(name), &part[name.len() + 3..]),
            _ => (None, part),
        };
        let repeated = text.strip_suffix(" times>").and_then(|rest| rest.rsplit_once(" <repeats "));
        let (text, count) = repeated.and_then(|(text, count)| Some((text, count.parse().ok()?))).unwrap_or((text, 1));
        found.extend(std::iter::repeat_n(Item { name, text }, MAX_ITEMS.saturating_sub(found.len()).min(count)));
    }
    Some(found)
}

/// Every scalar inside a value, with its path: `at.x`, `[2]`. A scalar's own path is empty.
pub fn leaves(text: &str) -> Vec<(String, &str)> {
    let mut found = Vec::new();
    collect_leaves(text, String::new(), 0, &mut found);
    found
}

fn collect_leaves<'a>(text: &'a str, path: String, depth: usize, found: &mut Vec<(String, &'a str)>) {
    let Some(items) = items(text).filter(|_| depth < MAX_NESTING) else {
        return found.push((path, text));
    };
    let is_record = items.iter().any(|item| item.name.is_some());
    for (index, item) in items.iter().enumerate() {
        let path = match item.name {
            _ if found.len() >= MAX_ITEMS => return,
            // Base classes and anonymous unions add nothing to a member's name.
            Some(name) if name.starts_with('<') => path.clone(),
            None if is_record => path.clone(),
            Some(name) if path.is_empty() => name.to_owned(),
            Some(name) => format!("{path}.{name}"),
            None => format!("{path}[{index}]"),
        };
        collect_leaves(item.text, path, depth + 1, found);
    }
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth, mut quote, mut escaped) = (Vec::new(), 0, 0usize, None, false);
    for (at, letter) in text.char_indices() {
        match (quote, letter) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '{' | '(' | '[' | '<') => depth += 1,
            (None, '}' | ')' | ']' | '>') => depth = depth.saturating_sub(1),
            (None, _) if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            (None, _) => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_written_out() {
        let texts: Vec<_> = items("{0x1, 0x0 <repeats 63 times>}").unwrap().iter().map(|item| item.text).collect();
        assert_eq!((texts.len(), texts[0], texts[63]), (64, "0x1", "0x0"));
        assert_eq!(items("{0 <repeats 99999999999 times>}").unwrap().len(), MAX_ITEMS);
    }

    #[test]
    fn leaves_have_paths_and_keep_their_punctuation() {
        let text = r#"{<Base<int, 4>> = {id = 44 ','}, name = "a, }\"", at = {1, 2}, {f = 0x4 <f(int, int)>}}"#;
        let expected =
            [("id", "44 ','"), ("name", r#""a, }\"""#), ("at[0]", "1"), ("at[1]", "2"), ("f", "0x4 <f(int, int)>")];
        assert_eq!(leaves(text), expected.map(|(path, text)| (path.to_owned(), text)));
    }

    #[test]
    fn a_reference_reads_as_its_value() {
        assert_eq!(without_reference("@generic#0x40: 42"), "42");
        assert_eq!(without_reference("(int &) @0x40: 42"), "42");
        assert_eq!(without_reference("@0x40"), "@0x40");
    }
}
