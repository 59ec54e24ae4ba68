//! Follows Python's tracebacks, so that an error can be given the one that it ends.

use std::collections::VecDeque;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::prefix;
use crate::Frame;
use crate::text::{self, after};

const MAX_OPEN: usize = 32;
const MAX_FRAMES: usize = 128;
/// One that is silent for this many lines has ended in a way that was not seen.
const MAX_SILENCE: u64 = 1000;

static HEADER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("Traceback (most recent call last)"));

#[derive(Default)]
pub struct Tracebacks {
    open: Vec<Traceback>,
}

struct Traceback {
    key: String,
    /// A second line had the same key, so the key has no counter in it.
    is_key_confirmed: bool,
    last_line: u64,
    /// Innermost first.
    frames: VecDeque<Frame>,
}

impl Tracebacks {
    /// Gives the frames of the traceback whose exception is on this line.
    pub fn read(&mut self, number: u64, line: &str, is_gpu_error: bool) -> Option<Vec<Frame>> {
        self.open.retain(|traceback| number - traceback.last_line <= MAX_SILENCE);
        if let Some(start) = HEADER.find(line.as_bytes()) {
            let key = prefix::key(line.get(..start)?);
            self.open.retain(|traceback| traceback.key != key);
            if self.open.len() < MAX_OPEN {
                self.open.push(Traceback { key, is_key_confirmed: false, last_line: number, frames: VecDeque::new() });
            }
            return None;
        }
        if self.open.is_empty() {
            return None;
        }
        if let Some((prefix, place)) = text::split(line, "File \"") {
            let index = self.find(prefix)?;
            let traceback = &mut self.open[index];
            traceback.last_line = number;
            traceback.frames.push_front(frame(place)?);
            traceback.frames.truncate(MAX_FRAMES);
            return None;
        }
        let prefix = &line[..exception_start(line)?];
        let index = self.find(prefix).or_else(|| self.find_behind_output(prefix).filter(|_| is_gpu_error))?;
        Some(self.open.remove(index).frames.into())
    }

    /// A progress bar may have come between the prefix and the exception.
    fn find_behind_output(&self, prefix: &str) -> Option<usize> {
        let key = prefix::key(prefix);
        self.open.iter().rposition(|it| key.starts_with(&it.key) && prefix::rank(&it.key) == prefix::rank(&key))
    }

    fn find(&mut self, prefix: &str) -> Option<usize> {
        let key = prefix::key(prefix);
        match self.open.iter().position(|traceback| traceback.key == key) {
            Some(index) => {
                self.open[index].is_key_confirmed = true;
                Some(index)
            }
            None => self.open.iter().rposition(|it| !it.is_key_confirmed && prefix::differ_in_numbers(&it.key, &key)),
        }
    }
}

/// `FILE", line N[, in FUNCTION]`
fn frame(text: &str) -> Option<Frame> {
    let (file, rest) = text::split(text, "\", line ")?;
    let mut frame = Frame { function: after(rest, ", in ").and_then(text::known), ..Frame::default() };
    frame.set_location(file, text::decimal(rest)?.try_into().ok()?, None);
    Some(frame)
}

/// Where `module.SomeError: ` starts.
fn exception_start(line: &str) -> Option<usize> {
    let ends = ["Error", "Exception", "Interrupt"].into_iter().flat_map(|word| line.match_indices(word));
    let is_last = |&(at, word): &(usize, &str)| matches!(line.as_bytes().get(at + word.len()), None | Some(b':'));
    let end = ends.filter(is_last).map(|(at, _)| at).min()?;
    Some(line[..end].trim_end_matches(|it: char| it.is_ascii_alphanumeric() || matches!(it, '.' | '_')).len())
}
