//! Finds a path behind a progress bar, or behind other output that had no newline.
//!
//! Only a report that starts with a path needs this. Any other starts with a phrase, whatever precedes it.

use crate::text;

const RATES: [&str; 5] = ["it/s", "s/it", "s/step", "B/s", "b/s"];
const MAX_COUNT_BYTES: usize = 64;

/// The path that `text` ends in.
pub fn last_path(text: &str) -> &str {
    let text = Some(after_progress(text)).filter(|rest| !rest.is_empty()).unwrap_or(text);
    let path = &text[text::path_start(text)..];
    // `reading /data/in.bin a.c` and `45 / 100 a.c` are no paths with a space in them.
    let is_complete = |word: &str| word == "/" || word.rsplit('/').next().is_some_and(|name| name.contains('.'));
    match (path.split_once(' '), text::last_word(path)) {
        (Some((first, _)), last) if is_complete(first) && (first == "/" || !last.contains('/')) => last,
        _ => path,
    }
}

fn after_progress(text: &str) -> &str {
    let (mut start, mut open, mut has_slash) = (0, Vec::new(), false);
    for (at, letter) in text.char_indices() {
        let (before, (head, rest)) = (&text[start..at], text.split_at(at + letter.len_utf8()));
        let is_end = match letter {
            '[' | '(' => {
                open.push((at, letter == '[' && !has_slash && (before.is_empty() || before.ends_with(' '))));
                false
            }
            // A path can have brackets, but those are paired, and are neither a tag before it nor a count.
            ']' | ')' => {
                open.pop().is_none_or(|(from, is_tag)| is_tag || from < start || is_count(&text[from + 1..at]))
            }
            // Not `my%20project`, or a folder `50%`.
            '%' => before.ends_with(|last: char| last.is_ascii_digit()) && !has_slash && !rest.starts_with("20"),
            // Box drawing, blocks, shapes, and the Braille of spinners.
            '>' | '|' | '…' | '\u{2500}'..='\u{28ff}' => true,
            // Not `/home/.../a.c`, in which someone has left folders out.
            '.' => head.ends_with("...") && !(head.ends_with("/...") && rest.starts_with('/')),
            '=' | '#' | '*' => head.ends_with("===") || head.ends_with("##") || head.ends_with("**"),
            _ => RATES.iter().filter_map(|rate| head.strip_suffix(rate)).any(ends_in_number),
        };
        let is_in_count = before.ends_with(|last: char| last.is_ascii_digit() || last == ' ')
            && rest.starts_with(|next: char| next.is_ascii_digit() || next == ' ');
        has_slash = !is_end && (has_slash || (letter == '/' && !is_in_count));
        if is_end {
            start = head.len();
        }
    }
    &text[start..]
}

/// `45/100`, `45%` or `00:03`.
fn is_count(text: &str) -> bool {
    text.len() <= MAX_COUNT_BYTES
        && text.trim_start().starts_with(|first: char| first.is_ascii_digit())
        && text.contains(['/', '%', ':'])
}

/// `12.1`, `5m` or `1.2 Mi`, before a unit.
fn ends_in_number(text: &str) -> bool {
    let bare = text.strip_suffix('i').unwrap_or(text);
    let bare = bare.strip_suffix(['k', 'K', 'M', 'G', 'm', 'u']).unwrap_or(bare);
    bare.strip_suffix(' ').unwrap_or(bare).ends_with(|last: char| last.is_ascii_digit())
}
