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
            ESCAPE => buffer.extend(skip_sequence(&mut chars).then_some(' ')),
            // A spinner steps back over itself.
            '\x08' => drop(buffer.pop()),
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
/// Returns whether the sequence goes back in the line, as a progress bar does, which parts the words around it.
fn skip_sequence(chars: &mut Peekable<Chars<'_>>) -> bool {
    match chars.next_if(|next| "[]_()".contains(*next)) {
        Some('[') => {
            let parameter = std::iter::from_fn(|| chars.next_if(|next| ('0'..='?').contains(next))).last();
            let action = chars.next_if(|next| ('@'..='~').contains(next));
            return matches!((parameter, action), (_, Some('D' | 'G')) | (Some('1' | '2'), Some('K')));
        }
        Some(']' | '_') => {
            let terminator = chars.find(|&next| next == '\x07' || next == ESCAPE);
            chars.next_if(|&next| terminator == Some(ESCAPE) && next == '\\');
        }
        Some(_) => drop(chars.next()),
        None => {}
    }
    false
}
