//! Removes what terminals and web pages add to a line.

use std::iter::Peekable;
use std::str::Chars;

const ESCAPE: char = '\x1b';

/// The line without colours, control characters or byte order marks. `buffer` holds it if it had any.
pub fn plain<'a>(line: &'a [u8], buffer: &'a mut String) -> &'a str {
    // A fold, because it vectorises where `all` does not.
    let is_printable = line.iter().fold(true, |so_far, byte| so_far & (b' '..=b'~').contains(byte));
    if is_printable && let Ok(text) = simdutf8::basic::from_utf8(line) {
        return text;
    }
    buffer.clear();
    let text = String::from_utf8_lossy(line);
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            ESCAPE => skip_sequence(&mut chars),
            '\t' => buffer.push_str("    "),
            '\u{a0}' => buffer.push(' '),
            '\u{feff}' | '\u{200b}' => {}
            _ if next.is_control() => {}
            _ => buffer.push(next),
        }
    }
    buffer
}

/// Unlike a terminal's state machine, this ends with the line, so that a stray escape cannot hide a report.
fn skip_sequence(chars: &mut Peekable<Chars<'_>>) {
    match chars.next_if(|next| "[]_()".contains(*next)) {
        Some('[') => {
            while chars.next_if(|next| ('0'..='?').contains(next)).is_some() {}
            chars.next_if(|next| ('@'..='~').contains(next));
        }
        Some(']' | '_') => {
            let terminator = chars.find(|&next| next == '\x07' || next == ESCAPE);
            chars.next_if(|&next| terminator == Some(ESCAPE) && next == '\\');
        }
        Some(_) => drop(chars.next()),
        None => {}
    }
}
