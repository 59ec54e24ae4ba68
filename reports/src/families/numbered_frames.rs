//! The `#N …` frames of LLVM's and Intel's sanitizers.

use super::Step;
use crate::text::{self, known, without};
use crate::{Finding, Frame, Role, Stack};

/// Knows which stack the next frame belongs to.
pub struct StackCursor {
    stack: Option<usize>,
    last_number: Option<u64>,
}

impl StackCursor {
    pub fn at_fault() -> Self {
        Self { stack: Some(0), last_number: None }
    }

    pub fn start(&mut self, finding: &mut Finding, role: Role, label: &str) {
        let label = without(without(label.trim_end_matches(':'), " here"), " at");
        *self = Self { stack: finding.add_stack(Stack::new(role, label)), last_number: None };
    }

    pub fn read(&mut self, finding: &mut Finding, text: &str) -> Step {
        let numbered = text.strip_prefix('#');
        let body = numbered.map(text::skip_digits).or_else(|| text.strip_prefix("(inlined by)")).unwrap_or(text);
        let frame = parse_frame(body.trim_start());
        // Mere words after a number are the program's.
        if frame.pc.is_none()
            && frame.file.is_none()
            && frame.module.is_none()
            && !text::contains_any(body, &["<unknown", "??"])
        {
            return Step::Skipped;
        }
        // Numbers that start again are someone else's backtrace.
        if let Some(number) = numbered.and_then(text::decimal)
            && self.last_number.replace(number).is_some_and(|last| number <= last)
        {
            self.stack = None;
        }
        let Some(stack) = finding.stack_mut(self.stack) else { return Step::Skipped };
        stack.push(frame);
        Step::Kept
    }
}

pub fn is_frame(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("(inlined by)")
}

/// `[0xPC] [in] [FUNCTION] [at] [FILE:LINE[:COLUMN]] [(MODULE+0xOFFSET)] [(BuildId: …)]`
fn parse_frame(body: &str) -> Frame {
    let mut frame = Frame { pc: text::hex(body), ..Frame::default() };
    let body =
        if body.starts_with("0x") { body.split_once(' ').map_or("", |(_, rest)| rest.trim_start()) } else { body };
    let body = body.strip_prefix("in ").unwrap_or(body);
    if let Some(frame) = parse_backtrace_symbol(body) {
        return frame;
    }
    let body = if body.ends_with(')') { strip_module(text::before(body, " (BuildId: "), &mut frame) } else { body };
    let body = without(body.trim_end(), " <null>");

    let (head, line, column) = text::line_suffix(body).unwrap_or((body, 0, None));
    if let Some(function) = head.strip_suffix("<unknown file>") {
        frame.function = known(without(function.trim_end(), " at"));
        return frame;
    }
    let (function, file) = head.split_at(text::path_start(head));
    if head.len() < body.len() || is_source_name(file) {
        frame.set_location(file, line, column);
        frame.function = known(without(function.trim_end(), " at"));
    } else {
        frame.function = known(body);
    }
    frame
}

/// Built without `-g`, a frame can still name its file.
fn is_source_name(word: &str) -> bool {
    let extension = word.rsplit_once('.').map(|(_, extension)| extension);
    word.starts_with('/') || matches!(extension, Some("c" | "cc" | "cpp" | "cxx" | "h" | "hpp" | "hip" | "inc" | "o"))
}

fn strip_module<'a>(body: &'a str, frame: &mut Frame) -> &'a str {
    if let Some(rest) = body.strip_suffix("(<unknown module>)") {
        return rest;
    }
    let Some((head, offset)) = body.rsplit_once('+').filter(|(_, offset)| offset.starts_with("0x")) else {
        return body;
    };
    let Some((rest, module)) = head.rsplit_once('(') else { return body };
    (frame.module, frame.offset) = (known(module), text::hex(offset));
    rest
}

/// glibc's `MODULE([SYMBOL][+0xOFFSET]) [0xPC]`.
fn parse_backtrace_symbol(body: &str) -> Option<Frame> {
    let (head, pc) = body.strip_suffix(']')?.rsplit_once(" [")?;
    let pc = Some(text::hex(pc)?);
    let (module, symbol) = head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
    let (function, offset) = symbol.rsplit_once('+').unwrap_or((symbol, ""));
    let function = known(function);
    let offset = text::hex(offset).filter(|_| function.is_none());
    Some(Frame { function, module: known(module), pc, offset, ..Frame::default() })
}
