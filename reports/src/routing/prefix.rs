//! Makes sense of what launchers, test runners and CI put before a line.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{self, skip_digits};

pub const MAX_PREFIX_BYTES: usize = 512;

/// Appends what stays the same along one process's lines: the prefix without times and padding.
pub fn append_key(prefix: &str, key: &mut String) {
    let start = key.len();
    let mut rest = text::clip(prefix, MAX_PREFIX_BYTES).trim();
    while let Some(first) = rest.bytes().next() {
        let end = match first {
            b'0'..=b'9' => rest.bytes().position(|byte| !is_part_of_time(byte)),
            b' ' => Some(1),
            _ => rest.bytes().position(|byte| byte == b' ' || byte.is_ascii_digit()),
        };
        let length = end.unwrap_or(rest.len());
        let (piece, tail) = rest.split_at(length);
        let is_padding = first == b' ' && (key.len() == start || key.ends_with([' ', '[']));
        let varies = first.is_ascii_digit() && is_time(piece);
        if !is_padding && !varies {
            key.push_str(piece);
        }
        rest = tail;
    }
    key.truncate(key.trim_end().len().max(start));
}

pub fn key(prefix: &str) -> String {
    let mut key = String::new();
    append_key(prefix, &mut key);
    key
}

pub fn differ_in_numbers(one: &str, other: &str) -> bool {
    let is_kept = |byte: &u8| !byte.is_ascii_digit();
    one.bytes().filter(is_kept).eq(other.bytes().filter(is_kept))
}

/// The rank before a report of one line, where no second line can show that a number is no rank.
///
/// A framework's sentence may come between, so the numbers of `CUDA error 700: `, `at line 42: ` and NCCL's
/// `HOST:PID:TID [DEVICE]` do not count.
pub fn rank_of_line(prefix: &str) -> Option<u32> {
    static COUNTED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?:^|[ :])([A-Za-z]+|[0-9]+:[0-9]+):? (?:[0-9]+:|\[[0-9]+\])(?: |$)").ok());
    let key = key(prefix);
    let mut words = COUNTED.as_ref()?.captures_iter(&key).filter_map(|found| found.get(1));
    let end = words.find(|word| !word.as_str().eq_ignore_ascii_case("rank")).map_or(key.len(), |word| word.start());
    rank(&key[..end]).filter(|_| !is_line_number(prefix))
}

fn is_part_of_time(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b':' | b'.' | b',' | b'-' | b'+' | b'T' | b'Z')
}

/// A clock, seconds with a fraction, or an epoch; not a rank, a `host01:pid` or an IP address.
fn is_time(piece: &str) -> bool {
    const EPOCH_DIGITS: usize = 9;
    let digits = |text: &str| text.len() - skip_digits(text).len();
    let after_each = |mark: u8| {
        piece.bytes().enumerate().filter(move |&(_, byte)| byte == mark).map(|(at, _)| digits(&piece[at + 1..]))
    };
    after_each(b':').any(|digits| digits == 2)
        || after_each(b'.').filter(|&digits| digits > 0).count() == 1
        || digits(piece) >= EPOCH_DIGITS
}

/// The rank in the tags of Open MPI, torchrun, MPICH, Intel MPI, Slurm and PALS, in that order of certainty.
pub fn rank(key: &str) -> Option<u32> {
    const TAGS: [&str; 4] = [
        r",([0-9]+)\]<std(?:out|err)>",
        r"(?i-u:\brank[ =_:]?|\[default)([0-9]+)",
        r"(?:^|[ >\]])\[([0-9]+)\](?:$| )",
        r"(?:^|[ >\]|])([0-9]+):(?:$| )",
    ];
    const COUNTED: [&str; 10] =
        ["epoch", "step", "iter", "iteration", "batch", "episode", "round", "trial", "fold", "timestep"];
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| TAGS.iter().flat_map(|tag| Regex::new(tag)).collect());
    if !key.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // `Epoch 3: 45%` is a progress bar's label.
    let is_count = |tag: &regex::Match| {
        COUNTED
            .iter()
            .any(|word| text::last_word(&key[..tag.start()]).trim_start_matches('[').eq_ignore_ascii_case(word))
    };
    let tag = PATTERNS.iter().find_map(|pattern| pattern.find_iter(key).find(|tag| !is_count(tag)))?.as_str();
    text::decimal(tag.trim_start_matches(|c: char| !c.is_ascii_digit()))?.try_into().ok()
}

/// `95:` as `grep -n` writes it. A launcher's rank has a space after it.
pub fn is_line_number(prefix: &str) -> bool {
    prefix.len() > 1 && skip_digits(prefix) == ":"
}

/// How many words two keys have in the same place.
pub fn likeness(one: &str, other: &str) -> usize {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    one.split(is_separator)
        .zip(other.split(is_separator))
        .filter(|(one, other)| one == other && !one.is_empty())
        .count()
}

/// The keys that `key` could be, if program output with no newline came between the prefix and the report.
pub fn shorter_keys(key: &str) -> impl Iterator<Item = &str> {
    let is_word = |at: usize| key.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    (1..key.len()).filter(move |&end| !(is_word(end - 1) && is_word(end))).filter_map(|end| key.get(..end))
}

/// Splits off a prefix that is like `model` in all but its numbers and padding.
pub fn split_like<'a>(model: &str, line: &'a str) -> Option<(&'a str, &'a str)> {
    let (mut model, mut rest) = (model.trim(), line);
    while let Some(wanted) = model.chars().next() {
        rest = rest.trim_start_matches(' ');
        if wanted.is_ascii_digit() && rest.starts_with(|c: char| c.is_ascii_digit()) {
            (model, rest) = (skip_digits(model), skip_digits(rest));
        } else {
            (model, rest) = (&model[wanted.len_utf8()..], rest.strip_prefix(wanted)?);
        }
        model = model.trim_start_matches(' ');
    }
    Some(line.split_at(line.len() - rest.len()))
}
