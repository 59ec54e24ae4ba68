//! Rejoins a line that a terminal or a mail program broke before its location.

use super::cue::Cue;
use super::prefix::split_like;
use crate::families::Family;
use crate::text::{self, contains_any, starts_with_any};

const MAX_PIECES: usize = 32;
const MAX_JOINED_BYTES: usize = 64 * 1024;

/// Whether this is a kind of line that ends in a known way, and does not.
pub fn is_cut(text: &str) -> bool {
    if text.contains(")>>> (") && !text.ends_with("()") {
        // cuda-gdb wraps a kernel's frame between its arguments.
        text::line_suffix(text).is_none()
    } else if starts_with_any(text, &["#", "(inlined by)", "Device Frame:"]) {
        !ends_like_frame(text)
    } else if let Some(place) = text.strip_prefix("at ") {
        !(ends_like_frame(place) || place.starts_with("0x"))
    } else if starts_with_any(text, &["READ ", "WRITE ", "use ", "When "]) {
        text.contains(" kernel") && !(text.contains("GID(") && text.ends_with(')'))
    } else if text.starts_with("Memory access fault by GPU node") {
        !(text.contains("Reason") && text.ends_with('.'))
    } else if text.starts_with("Memory Fault Error [") {
        !text.ends_with(']')
    } else if text.starts_with("Queue at ") {
        // The runtime itself puts the status on the next line.
        text.contains(" inactivated ") && !text.contains("HSA_STATUS")
    } else {
        text.starts_with(['E', 'W', 'a']) && text.contains(" access at ") && !ends_like_frame(text)
    }
}

fn ends_like_frame(text: &str) -> bool {
    let last_word = text::last_word(text);
    match text::line_suffix(last_word) {
        Some((file, ..)) => file.contains(['.', '/', '?', '>']),
        None => last_word.contains("0x") || last_word == "hazards]" || contains_any(text, &["(BuildId", "(serialNo"]),
    }
}

/// A line held back in case the next ones complete it. If they do not, they were the program's.
pub struct CutLine {
    pub number: u64,
    family: Family,
    prefix: String,
    indent: Option<usize>,
    text: String,
    joined: String,
    pieces: usize,
}

impl CutLine {
    pub fn new(number: u64, cue: &Cue<'_>, ends_in_space: bool) -> Self {
        let joined = [cue.text, if ends_in_space { " " } else { "" }].concat();
        let (prefix, text) = (cue.prefix.to_owned(), cue.text.to_owned());
        Self { number, family: cue.family, prefix, indent: cue.indent, text, joined, pieces: 1 }
    }

    /// Says whether more may follow.
    pub fn absorb(&mut self, line: &str) -> bool {
        let piece = split_like(&self.prefix, line).map_or(line, |(_, rest)| rest.trim_start());
        let piece = if self.prefix.trim().is_empty() { line } else { piece };
        if lost_a_space(&self.joined, piece) {
            self.joined.push(' ');
        }
        self.joined.push_str(piece);
        self.pieces += 1;
        if !is_cut(self.joined.trim_end()) {
            self.text = self.joined.trim_end().to_owned();
            return false;
        }
        self.pieces < MAX_PIECES && self.joined.len() < MAX_JOINED_BYTES
    }

    pub fn cue(&self) -> Cue<'_> {
        Cue { family: self.family, prefix: &self.prefix, text: &self.text, indent: self.indent }
    }
}

/// Wrapping at a word drops the space there; wrapping at a column drops nothing.
fn lost_a_space(head: &str, tail: &str) -> bool {
    let last_word = text::last_word(head);
    matches!(last_word, "at" | "in" | "on" | "kernel" | "address")
        || starts_with_any(tail, &["at ", "in ", "on "])
        || (tail.starts_with('/') && !last_word.is_empty() && !last_word.contains('/'))
}
