//! Values as gdb prints them: `{key = 1, at = {0 <repeats 4 times>}}`, and in Fortran `( key = 1, at = (0, 0) )`.

use super::unavailable;
use crate::model::number::{Number, Precision};
use crate::model::{Address, Language, Part, Reading, Role, Unavailable, Value, ValueKind};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

static FALSE_SYMBOL: LazyLock<Regex> = regex!(r"\b(0x[0-9a-f]{1,4}) <[^=]*?\)(?: const)?\+\d+>");
static RUN_OF_CHARACTERS: LazyLock<Regex> =
    regex!(r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)+)' <repeats (\d{1,4}) times>"#);
static CHARACTER: LazyLock<Regex> = regex!(r"\\([0-7]{1,3})|\\(.)|.");
/// Deeper parts stay text.
const MAX_NESTING: usize = 24;
/// gdb prints a `float` with this many digits, and a `double` with 17.
const FLOAT_DIGITS: usize = 9;

/// A value, or what gdb prints in place of one: `<optimized out>`, `<error: …>`.
pub fn reading(text: &str, language: Language) -> Reading {
    value(without_reference(text), language).into_reading()
}

pub fn value(text: &str, language: Language) -> Value {
    nested(&without_false_symbols(text.trim()), language, 0)
}

/// MI prints some references as an address alone.
pub fn is_bare_reference(text: &str) -> bool {
    text.starts_with('@') && !text.contains(": ")
}

/// The bytes of an array that is printed as a string: `"ab\377", '\000' <repeats 12 times>`.
pub(super) fn characters(text: &str) -> Option<Vec<u8>> {
    let bytes = |character: regex::Captures| match (character.get(1), character.get(2)) {
        (Some(octal), _) => u8::from_str_radix(octal.as_str(), 8).ok().map(|byte| vec![byte]),
        (_, Some(letter)) if letter.as_str() == "e" => Some(vec![0x1b]),
        (_, Some(letter)) => match "abtnvfr".find(letter.as_str()) {
            Some(at) => Some(vec![7 + at as u8]),
            None => Some(letter.as_str().into()),
        },
        _ => Some(character[0].into()),
    };
    let run = |run: regex::Captures| {
        let once: Option<Vec<_>> = CHARACTER.captures_iter(run.get(1).or(run.get(2))?.as_str()).map(bytes).collect();
        Some(once?.concat().repeat(run.get(3).map_or(Some(1), |count| count.as_str().parse().ok())?))
    };
    let runs = RUN_OF_CHARACTERS.captures_iter(text.starts_with(['"', '\'']).then_some(text)?);
    Some(runs.map(run).collect::<Option<Vec<_>>>()?.concat())
}

/// `42` from `@0x7ffc: 42`.
fn without_reference(text: &str) -> &str {
    let uncast = if text.starts_with('(') { text.find(") @").map_or(text, |at| &text[at + 2..]) } else { text };
    uncast.strip_prefix('@').and_then(|rest| rest.split_once(": ")).map_or(text, |(_, value)| value)
}

/// cuda-gdb keeps kernels that are not loaded at address 0, and so names a small wild pointer `0x40 <kernel()+64>`.
fn without_false_symbols(text: &str) -> Cow<'_, str> {
    if text.contains('+') { FALSE_SYMBOL.replace_all(text, "$1") } else { text.into() }
}

fn nested(text: &str, language: Language, depth: usize) -> Value {
    let Some(inside) = inside_brackets(text, language).filter(|_| depth < MAX_NESTING) else {
        let is_cut = text.ends_with("...") || depth >= MAX_NESTING && text.contains("...");
        return Value { text: text.into(), kind: scalar(text), is_cut };
    };
    let listed = inside.strip_suffix("...").unwrap_or(inside).trim_end_matches([',', ' ']);
    let parts = parts(listed, language, depth);
    let is_cut = listed.len() < inside.trim_end().len() || parts.iter().any(|part| part.value.is_cut);
    Value { text: text.into(), kind: ValueKind::Parts(parts, language), is_cut }
}

fn inside_brackets(text: &str, language: Language) -> Option<&str> {
    if language == Language::Fortran {
        let inside = text.strip_prefix('(')?.strip_suffix(')')?.trim();
        // A complex number has no space after its comma.
        let is_complex = inside.contains(',') && !inside.contains([' ', '(']);
        return (!is_complex).then_some(inside);
    }
    // A pretty-printer puts a heading first.
    let open = text.strip_suffix('}')?;
    let start = if text.starts_with('{') { 0 } else { text.find(" = {")? + " = ".len() };
    open.get(start + 1..)
}

fn parts(listed: &str, language: Language, depth: usize) -> Vec<Part> {
    let mut pieces: Vec<(Option<&str>, std::ops::Range<usize>)> = Vec::new();
    // Fortran's rows have only a space between them.
    let separator = if language == Language::Fortran && listed.starts_with('(') { "(" } else { ", " };
    for span in split_outside_brackets(listed, separator) {
        let piece = &listed[span.clone()];
        match (split_outside_brackets(piece, " = ").as_slice(), pieces.last_mut()) {
            ([name, value, ..], _) => pieces.push((Some(&piece[name.clone()]), span.start + value.start..span.end)),
            // A string goes on after a run of one character.
            (_, Some((Some(_), string))) if piece.starts_with(['"', '\'']) => string.end = span.end,
            _ if piece.is_empty() => {}
            _ => pieces.push((None, span)),
        }
    }
    let is_record = pieces.iter().any(|(name, _)| name.is_some());
    let part = |(name, span): (Option<&str>, std::ops::Range<usize>)| {
        let text = listed[span].trim_end_matches([',', ' ']);
        let role = match name {
            Some(name) if name.starts_with('<') && name.ends_with('>') => Role::Base(name[1..name.len() - 1].into()),
            Some(name) => Role::Member(name.into()),
            None if is_record => Role::Anonymous,
            None => Role::Element,
        };
        let repeated = text.strip_suffix(" times>").filter(|_| !is_record).and_then(|it| it.rsplit_once(" <repeats "));
        let (text, repeats) = repeated.and_then(|(text, count)| Some((text, count.parse().ok()?))).unwrap_or((text, 1));
        Part { role, value: nested(text, language, depth + 1), repeats }
    };
    pieces.into_iter().map(part).collect()
}

/// A separator that is a bracket stays with what follows it.
fn split_outside_brackets(text: &str, separator: &str) -> Vec<std::ops::Range<usize>> {
    let (mut spans, mut start, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, 0usize, None, false);
    for (at, byte) in text.bytes().enumerate() {
        if quote.is_none() && depth == 0 && at >= start && text.as_bytes()[at..].starts_with(separator.as_bytes()) {
            spans.push(start..at);
            start = at + separator.trim_start_matches('(').len();
        }
        match (quote, byte) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'(' | b'[' | b'<') => depth += 1,
            (None, b'}' | b')' | b']' | b'>') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
    }
    spans.push(start..text.len());
    spans
}

fn scalar(text: &str) -> ValueKind {
    match text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        Some(message) => ValueKind::Missing(Unavailable { is_placeholder: true, ..unavailable(message) }),
        None => number(text).map_or(ValueKind::Other, ValueKind::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    // A pointer may have its type before it and a symbol or a string after it, and a character has its glyph.
    let uncast = if text.starts_with('(') { text.split_once(") ")?.1 } else { text };
    let (word, rest) = uncast.split_once(' ').unwrap_or((uncast, ""));
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    match word {
        _ if unsigned.starts_with("nan(") || unsigned == "nan" => Some(Number::Float(f64::NAN, Precision::Double)),
        _ if word.contains("0x") => Address::parse(word).map(Number::Address),
        _ if !rest.is_empty() && !rest.starts_with('\'') => None,
        "true" | ".TRUE." => Some(Number::Bool(true)),
        "false" | ".FALSE." => Some(Number::Bool(false)),
        _ if unsigned != "inf" && !unsigned.starts_with(|first: char| first.is_ascii_digit()) => None,
        "-0" => Some(Number::Float(-0.0, Precision::Double)),
        _ => word.parse().map(Number::Integer).ok().or_else(|| float(word)),
    }
}

/// It counts as a `double` unless no `double` would be printed so.
fn float(text: &str) -> Option<Number> {
    let number: f64 = text.parse().ok()?;
    let digits = |text: &str| {
        let mantissa: String = text.chars().take_while(|letter| *letter != 'e').filter(char::is_ascii_digit).collect();
        mantissa.trim_matches('0').len()
    };
    let is_single = digits(text) <= FLOAT_DIGITS && digits(&format!("{number:.16e}")) > FLOAT_DIGITS;
    Some(Number::Float(number, if is_single { Precision::Single } else { Precision::Double }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Lack;

    fn leaves(text: &str, language: Language) -> Vec<String> {
        let value = value(text, language);
        value.leaves(99).unwrap().iter().map(|(path, leaf)| format!("{path}: {leaf}")).collect()
    }

    #[test]
    fn repeats_are_written_out() {
        let vector = value("{0x1, 0x0 <repeats 63 times>}", Language::C);
        let words: Vec<_> = vector.each_part().map(|part| part.value.unsigned().unwrap()).collect();
        assert_eq!((words.len(), words[0], words[63]), (64, 1, 0));
        assert!(value("{0 <repeats 99999999999 times>}", Language::C).has_countless_parts());
    }

    #[test]
    fn leaves_have_paths_and_keep_their_punctuation() {
        let text = r#"{<Base<int, 4>> = {id = 44 ','}, name = "a, }\"", '\000' <repeats 11 times>, at = {1, 2}, {f = 0x4 <f(int, int)>}}"#;
        let expected = [
            "id: 44 ','",
            r#"name: "a, }\"", '\000' <repeats 11 times>"#,
            "at[0]: 1",
            "at[1]: 2",
            "f: 0x4 <f(int, int)>",
        ];
        assert_eq!(leaves(text, Language::C), expected);
    }

    #[test]
    fn fortran_has_other_brackets() {
        assert_eq!(
            leaves(
                "( at = ( z = (1,2) ), u = ((1, 2) (3, 4)), s = 'it\\'s, ', zs = ((1,2), (3,4)) )",
                Language::Fortran
            ),
            [
                "at%z: (1,2)",
                "u(#1)(#1): 1",
                "u(#1)(#2): 2",
                "u(#2)(#1): 3",
                "u(#2)(#2): 4",
                "s: 'it\\'s, '",
                "zs(#1): (1,2)",
                "zs(#2): (3,4)"
            ]
        );
        assert!(value("(1, 2, ...)", Language::Fortran).is_cut);
    }

    #[test]
    fn what_is_left_out_is_noticed_at_any_depth() {
        for cut in
            ["{a = {1, 2...}, b = 1}", "{a = {...}}", r#"{s = "ab"..., b = 1}"#, "vector of length 9 = {1, 2...}"]
        {
            assert!(value(cut, Language::C).is_cut, "{cut}");
        }
        assert!(!value(r#"{s = "ab...", b = 1}"#, Language::C).is_cut);
    }

    #[test]
    fn a_reference_reads_as_its_value() {
        for text in ["@generic#0x40: 42", "(int &) @0x40: 42"] {
            assert_eq!(reading(text, Language::C).unwrap().unsigned(), Some(42));
        }
        assert_eq!(reading("@0x40: <optimized out>", Language::C).unwrap_err().kind, Lack::OptimizedOut);
    }

    #[test]
    fn printed_values_read_as_numbers() {
        let cases = [("-3.5", -3.5), ("97 'a'", 97.0), ("0x40 <tile>", 64.0), ("(int *) 0x10", 16.0), ("true", 1.0)];
        for (text, expected) in cases {
            assert_eq!(number(text).map(Number::float), Some(expected), "{text}");
        }
        assert!(["nan(0x7fffff)", "-nan(0x1)"].iter().all(|text| number(text).unwrap().float().is_nan()));
        assert_eq!(["Reduce", "Infinity", "{1, 2}", "<optimized out>", "3 apples"].map(number), [None; 5]);
        let is_single = |text| matches!(number(text), Some(Number::Float(_, Precision::Single)));
        assert_eq!(["0.666666687", "1.5", "5.0000200000000001"].map(is_single), [true, false, false]);
    }
}
