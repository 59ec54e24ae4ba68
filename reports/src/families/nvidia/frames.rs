//! The three generations of NVIDIA's frames.

use crate::Frame;
use crate::text::{self, known};

/// `0xOFF [in [FILE:LINE:]FUNC]`, `[FILE:LINE:]FUNC (FUNC : 0xOFF)`, `[FILE:LINE:]FUNC [0xOFF]`, or
/// `FUNC[+0xOFF] [in FILE:LINE]`.
pub fn device(text: &str) -> Frame {
    let text = text.trim();
    let (rest, offset) = if text.starts_with("0x") {
        (text::after(text, " in ").unwrap_or_default(), text::hex(text))
    } else if is_oldest_form(text) {
        let offset = text.rsplit_once(" : ").and_then(|(_, offset)| text::hex(offset));
        (before_last_group(text), offset)
    } else {
        split_bracketed_pc(text).map_or((text, None), |(rest, offset, _)| (rest, offset))
    };
    let frame = named(rest);
    Frame { offset: offset.or(frame.offset), ..frame }
}

/// `MODULE [(SYMBOL + 0xOFF)] [0xPC]`, or a name as for the device, then `[0xPC] [in MODULE]`.
pub fn host(text: &str) -> Frame {
    let text = text.trim();
    let (rest, offset, module) = split_bracketed_pc(text).unwrap_or((text, None, ""));
    if let Some((module, symbol)) = text::split(rest, " (").filter(|(_, symbol)| symbol.contains(" + 0x")) {
        let function = known(text::before(symbol, " + 0x"));
        return Frame { function, module: known(module), offset, ..Frame::default() };
    }
    let frame = named(rest);
    if frame.file.is_none() && module.is_empty() && text::starts_with_any(rest, &["/", "./", "../"]) {
        return Frame { module: known(rest), offset, ..Frame::default() };
    }
    Frame { module: known(module), offset, ..frame }
}

pub fn is_oldest_form(text: &str) -> bool {
    text.ends_with(')') && text.contains(" : 0x")
}

fn split_bracketed_pc(text: &str) -> Option<(&str, Option<u64>, &str)> {
    let open = memchr::memrchr_iter(b'[', text.as_bytes()).find(|&at| text[at..].starts_with("[0x"))?;
    let (pc, tail) = text[open + 1..].split_once(']')?;
    Some((text[..open].trim_end(), text::hex(pc), tail.strip_prefix(" in ").unwrap_or_default()))
}

fn before_last_group(text: &str) -> &str {
    let mut depth = 0i64;
    let open = text.bytes().rposition(|byte| {
        depth += i64::from(byte == b')') - i64::from(byte == b'(');
        depth == 0
    });
    open.and_then(|open| text.get(..open)).unwrap_or(text).trim_end()
}

fn named(text: &str) -> Frame {
    let mut frame = Frame::default();
    let mut function = text;
    if let Some((head, line, column)) = text::line_suffix(text) {
        // A path can contain " in " too, but a function hardly does.
        let (name, file) = text::split(head, " in ").unwrap_or(("", head));
        frame.set_location(file, line, column);
        function = name;
    } else if let Some((file, line, name)) = split_leading_location(text) {
        frame.set_location(file, line, None);
        function = name;
    }
    if let Some((name, offset)) = function.rsplit_once(['+', ':']).filter(|(_, offset)| offset.starts_with("0x")) {
        (function, frame.offset) = (name, text::hex(offset));
    }
    frame.function = known(function);
    frame
}

/// `FILE:LINE:FUNC`, the one form that is read from the left.
fn split_leading_location(text: &str) -> Option<(&str, u32, &str)> {
    memchr::memchr_iter(b':', text.as_bytes()).find_map(|colon| {
        let rest = &text[colon + 1..];
        let function = text::skip_digits(rest).strip_prefix(':')?;
        Some((&text[..colon], text::decimal(rest)?.try_into().ok()?, function))
    })
}
