//! Reads the small fields that all formats share.

use crate::Dim3;

/// Template instances reach megabytes; nobody reads past this.
const MAX_NAME_BYTES: usize = 2048;

#[inline]
pub fn after<'a>(text: &'a str, needle: &str) -> Option<&'a str> {
    split(text, needle).map(|(_, rest)| rest)
}

/// All of `text` if it lacks `needle`.
#[inline]
pub fn before<'a>(text: &'a str, needle: &str) -> &'a str {
    split(text, needle).map_or(text, |(head, _)| head)
}

/// `str::split_once` without its set-up cost, which dominates on lines this short.
#[inline]
pub fn split<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, wanted) = (text.as_bytes(), needle.as_bytes());
    // Most needles start with a space, which is too common to search for.
    let lead = usize::from(wanted.len() > 1 && wanted[0] == b' ');
    let mut starts = memchr::memchr_iter(*wanted.get(lead)?, bytes).filter_map(|at| at.checked_sub(lead));
    let start = starts.find(|&at| bytes[at..].starts_with(wanted))?;
    Some((text.get(..start)?, text.get(start + needle.len()..)?))
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| start.bytes().next() == text.bytes().next() && text.starts_with(start))
}

pub fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| split(text, part).is_some())
}

pub fn without<'a>(text: &'a str, suffix: &str) -> &'a str {
    text.strip_suffix(suffix).unwrap_or(text)
}

pub fn last_word(text: &str) -> &str {
    &text[memchr::memrchr(b' ', text.as_bytes()).map_or(0, |space| space + 1)..]
}

pub fn skip_digits(text: &str) -> &str {
    &text[text.bytes().take_while(u8::is_ascii_digit).count()..]
}

pub fn drop_digits(text: &str) -> &str {
    &text[..text.len() - text.bytes().rev().take_while(u8::is_ascii_digit).count()]
}

/// The decimal number that `text` starts with.
pub fn decimal(text: &str) -> Option<u64> {
    let text = text.trim_ascii_start();
    text[..text.len() - skip_digits(text).len()].parse().ok()
}

/// A whole number that may have any locale's thousands separators.
pub fn byte_count(text: &str) -> Option<u64> {
    let mut value = decimal(text)?;
    let mut rest = skip_digits(text.trim_start());
    while let Some(group) = rest.strip_prefix([',', '.', '\'', '’', ' ', '\u{202f}']) {
        rest = skip_digits(group);
        let digits = group.len() - rest.len();
        // Indian grouping has pairs.
        if !(2..=3).contains(&digits) {
            break;
        }
        value = value.checked_mul(10u64.pow(digits as u32))?.checked_add(decimal(group)?)?;
    }
    Some(value)
}

/// The `0x` number that `text` starts with. A redacted one such as `0x12XXXX` is none.
pub fn hex(text: &str) -> Option<u64> {
    let text = text.trim_start();
    if text.starts_with("(nil)") {
        return Some(0);
    }
    bare_hex(text.strip_prefix("0x")?)
}

pub fn bare_hex(text: &str) -> Option<u64> {
    let end = text.bytes().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(text.len());
    u64::from_str_radix(&text[..end], 16).ok()
}

pub fn first_hex(text: &str) -> Option<u64> {
    bare_hex(after(text, "0x")?)
}

/// The `(x, y, z)` that `text` starts with.
pub fn triple(text: &str) -> Option<Dim3> {
    let (inside, _) = text.trim_start().strip_prefix('(')?.split_once(')')?;
    let mut axes = inside.split(',').map(|axis| axis.trim().parse().ok());
    Some([axes.next()??, axes.next()??, axes.next()??])
}

/// Splits `ANYTHING:LINE[:COLUMN]` from the right.
pub fn line_suffix(text: &str) -> Option<(&str, u32, Option<u32>)> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        let head = drop_digits(text);
        Some((head.strip_suffix(':')?, text[head.len()..].parse().ok()?))
    }
    let (head, last) = last_number(text)?;
    Some(last_number(head).map_or((head, last, None), |(head, line)| (head, line, Some(last))))
}

/// Where the path starts in `FUNCTION PATH`, when both may contain spaces.
pub fn path_start(text: &str) -> usize {
    let is_rooted = |rest: &str| starts_with_any(rest, &["/", "./", "../"]) || rest.get(1..3) == Some(":\\");
    let mut starts = memchr::memrchr_iter(b' ', text.as_bytes()).map(|space| space + 1).chain([0]).peekable();
    let last_word = starts.peek().copied().unwrap_or(0);
    let is_path = |path: &str| !path.contains('>') && !contains_any(path, &[": ", "::"]);
    starts.find(|&start| is_rooted(&text[start..])).filter(|&start| is_path(&text[start..])).unwrap_or(last_word)
}

pub fn clip(text: &str, max_bytes: usize) -> &str {
    let end = (0..=max_bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

pub fn clipped(text: &str) -> String {
    let kept = clip(text, MAX_NAME_BYTES);
    if kept.len() == text.len() { kept.to_owned() } else { format!("{kept}…") }
}

/// A name, unless it is one of the tools' words for not knowing.
pub fn known(name: &str) -> Option<String> {
    let name = name.trim();
    let is_unknown =
        matches!(name, "" | "?" | "??" | "..." | "<null>" | "<unavailable>") || name.starts_with("<unknown");
    (!is_unknown).then(|| clipped(name))
}

/// `Illegal instruction` as `illegal-instruction`.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())).take(6);
    let slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if slug.is_empty() { "unknown".to_owned() } else { clipped(&slug) }
}
