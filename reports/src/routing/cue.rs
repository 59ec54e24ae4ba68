//! Finds where a sanitizer's own text starts in a line.
//!
//! Prefixes cannot be listed, but the tools' phrases can. Whatever precedes a phrase is the prefix.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Match, MatchKind};

use super::{crash_cues, progress};
use crate::families::{self, Family};
use crate::text::{self, drop_digits, skip_digits};

#[derive(Clone, Copy)]
pub struct Cue<'a> {
    pub family: Family,
    pub prefix: &'a str,
    /// Without a `======` marker, or the spaces after one.
    pub text: &'a str,
    /// Spaces after the marker. `None` if there is no marker.
    pub indent: Option<usize>,
}

/// Given the text before a phrase and the text from it on, says where the tool's part starts, if it is the tool's.
pub type Start = fn(&str, &str) -> Option<usize>;

const MARKER: &str = "====== ";

const SANITIZERS: &[(&str, Family, Start)] = &[
    (MARKER, Family::Ascend, here),
    ("Sanitizer", Family::Stacked, sanitizer_name),
    ("==ERROR: ", Family::Stacked, foreign_error),
    (": runtime error: ", Family::Stacked, source_location),
    ("#", Family::Stacked, frame_number),
    ("(inlined by) ", Family::Stacked, here),
    (" of size ", Family::Stacked, access_words),
    (" : 0x", Family::Stacked, work_item_row),
    (" is located ", Family::Stacked, address),
    (" may be allocated on ", Family::Stacked, address),
    (" an address from a device", Family::Stacked, address),
    ("<== Memory access", Family::Stacked, |head, _| head.rfind('[')),
    ("th argument 0x", Family::Stacked, |head, _| drop_digits(head).strip_suffix("The ").map(str::len)),
    ("Direct leak of ", Family::Stacked, here),
    ("Indirect leak of ", Family::Stacked, here),
    ("freed by thread", Family::Stacked, here),
    ("freed here:", Family::Stacked, here),
    ("allocated by thread", Family::Stacked, previously),
    ("allocated here:", Family::Stacked, previously),
    ("Thread T", Family::Stacked, here),
    ("Mutex M", Family::Stacked, here),
    ("Location is ", Family::Stacked, here),
    ("Uninitialized value was ", Family::Stacked, here),
    ("ORIGIN: ", Family::Stacked, here),
    ("The signal is caused by ", Family::Stacked, after_pid),
    ("Memory access fault by GPU", Family::RocmRuntime, here),
    ("memory access fault by GPU", Family::RocmRuntime, here),
    ("Memory access fault at GPU", Family::RocmRuntime, here),
    ("OFFLOAD ERROR: ", Family::RocmRuntime, here),
    ("[GPU Memory Error]", Family::RocmRuntime, here),
    ("Memory Fault Error [", Family::RocmRuntime, here),
    ("HW Exception by GPU", Family::RocmRuntime, here),
    ("Queue error", Family::RocmRuntime, |head, rest| rest.contains("HSA_STATUS").then_some(head.len())),
    ("aborting with error :", Family::RocmRuntime, aborted_queue),
    ("Aborting with error :", Family::RocmRuntime, aborted_queue),
    (" inactivated due to async error", Family::RocmRuntime, |head, _| head.rfind("Queue at ")),
    ("Memory critical error by agent", Family::RocmRuntime, here),
    (": Device-side assertion `", Family::RocmRuntime, located_message),
    ("Kernel Name: ", Family::RocmRuntime, here),
    ("Received error in queue", Family::RocmRuntime, here),
    ("Hostcall: no handler", Family::RocmRuntime, runtime_log),
    ("System event (HSA", Family::RocmRuntime, here),
    ("Faulting page: ", Family::RocmRuntime, here),
    (": pc=0x", Family::RocmRuntime, |head, _| drop_digits(head).strip_suffix("wave_").map(str::len)),
    ("Disassembly for function ", Family::RocmRuntime, here),
    ("End of disassembly", Family::RocmRuntime, here),
    ("<ComputeSanitizerOutput", Family::NvidiaXml, here),
    // These are reached only when `--prefix` has replaced the marker.
    ("COMPUTE-SANITIZER", Family::Nvidia, |head, rest| (!rest.contains(' ')).then_some(head.len())),
    ("Invalid __", Family::Nvidia, here),
    ("Uninitialized __", Family::Nvidia, here),
    ("Barrier error detected", Family::Nvidia, here),
    ("Race reported between", Family::Nvidia, |head, _| Some(head.trim_end().rfind(' ').map_or(0, |at| at + 1))),
];

static PHRASES: LazyLock<Vec<(&str, Family, Start)>> =
    LazyLock::new(|| SANITIZERS.iter().copied().chain(crash_cues::phrases()).collect());

static SEARCHER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::DFA)).match_kind(MatchKind::Standard);
    builder.build(PHRASES.iter().map(|(phrase, ..)| phrase)).ok()
});

/// Bounds the work on a line that is full of near misses.
const MAX_CANDIDATES: usize = 64;

pub fn find(line: &str) -> Option<Cue<'_>> {
    let (mut perhaps_a_frame, mut host_error) = (None, None);
    let is_progress_bar = |found: &Match| line.as_bytes().get(found.start()..=found.end()) == Some(b"##");
    for found in SEARCHER.as_ref()?.find_overlapping_iter(line).filter(|it| !is_progress_bar(it)).take(MAX_CANDIDATES) {
        match confirm(line, found) {
            // A prefix such as `worker #2` looks the same as a frame that has no pc.
            Some(cue) if cue.indent.is_none() && is_bare_number(cue.text) => perhaps_a_frame = Some(cue),
            // A framework's exception may go on to quote a report, which says more.
            Some(cue) if cue.family == Family::HostError => host_error = host_error.or(Some(cue)),
            Some(cue) if cue.family == Family::Stacked && host_error.is_some() => {}
            Some(cue) => return Some(cue),
            None => {}
        }
    }
    host_error.or(perhaps_a_frame)
}

fn confirm(line: &str, found: Match) -> Option<Cue<'_>> {
    let (phrase, family, start) = PHRASES.get(found.pattern().as_usize())?;
    let (head, rest) = line.split_at_checked(found.start())?;
    if *phrase == MARKER {
        return marked(head, rest);
    }
    let (prefix, text) = line.split_at_checked(start(head, rest)?)?;
    Some(Cue { family: *family, prefix, text, indent: None })
}

fn is_bare_number(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|number| !text::starts_with_any(skip_digits(number), &[" 0x", " in "]))
}

/// Six `=` are Ascend's and nine are NVIDIA's. If a progress bar ran into them, only a known header tells whose.
fn marked<'a>(head: &'a str, rest: &'a str) -> Option<Cue<'a>> {
    let prefix = head.trim_end_matches('=');
    let padded = rest.get(MARKER.len()..)?;
    let text = padded.trim_start();
    let family = match head.len() - prefix.len() {
        // A title between two rules, as test runners print.
        _ if text.ends_with("===") => return None,
        0 => Family::Ascend,
        3 => Family::Nvidia,
        _ => families::by_header(text)?,
    };
    Some(Cue { family, prefix, text, indent: Some(padded.len() - text.len()) })
}

pub fn here(head: &str, _: &str) -> Option<usize> {
    Some(head.len())
}

fn after_pid(head: &str, _: &str) -> Option<usize> {
    Some(head.strip_suffix("==").map_or(head, |head| drop_digits(head).trim_end_matches('=')).len())
}

fn previously(head: &str, _: &str) -> Option<usize> {
    Some(head.strip_suffix("previously ").unwrap_or(head).len())
}

fn sanitizer_name(head: &str, rest: &str) -> Option<usize> {
    let before_name = head.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    match ["ERROR: ", "WARNING: ", "SUMMARY: ", "FATAL: "].iter().find_map(|level| before_name.strip_suffix(level)) {
        _ if before_name.len() == head.len() => None,
        Some(head) => after_pid(head, rest),
        None => {
            const NAMES: &[&str] = &["Address", "Leak", "Thread", "Memory", "UndefinedBehavior", "Device"];
            NAMES
                .iter()
                .find_map(|name| head.strip_suffix(name))
                .filter(|_| rest.starts_with("Sanitizer: "))
                .map(str::len)
        }
    }
}

/// `==PID==ERROR: ` or `====ERROR: ` from a tool that is not known here.
fn foreign_error(head: &str, rest: &str) -> Option<usize> {
    (!rest.contains("Sanitizer")).then(|| drop_digits(head).trim_end_matches('=').len())
}

/// UBSan's `FILE:LINE:COLUMN`, which some launchers' prefixes touch.
fn source_location(head: &str, _: &str) -> Option<usize> {
    if let Some(prefix) = head.strip_suffix("<unknown>") {
        return Some(prefix.len());
    }
    let (file, ..) = text::line_suffix(head)?;
    let path = progress::last_path(file);
    let path = path.rsplit_once("]:").map_or(path, |(_, path)| path);
    let path = skip_digits(path).strip_prefix(':').unwrap_or(path);
    Some(file.len() - path.len())
}

/// `FILE:LINE: FUNCTION`
pub fn located_message(head: &str, rest: &str) -> Option<usize> {
    let end =
        head.match_indices(": ").map(|(at, _)| at).filter(|&at| text::line_suffix(&head[..at]).is_some()).last()?;
    source_location(&head[..end], rest)
}

fn frame_number(head: &str, rest: &str) -> Option<usize> {
    let number = rest.strip_prefix('#')?;
    let body = skip_digits(number).strip_prefix(' ').filter(|_| number.starts_with(|c: char| c.is_ascii_digit()))?;
    // Docker's builder starts each line with `#STEP SECONDS`.
    let is_build_step = body.starts_with(|c: char| c.is_ascii_digit()) && skip_digits(body).starts_with('.');
    (!is_build_step && !body.trim_start().starts_with(['#', '='])).then_some(head.len())
}

fn access_words(head: &str, _: &str) -> Option<usize> {
    let strip = |head: &'_ str, words: &[&str]| words.iter().find_map(|word| head.strip_suffix(word).map(str::len));
    let start = strip(head, &["READ", "WRITE", "Read", "Write", "read", "write", "use"])?;
    let start = strip(&head[..start], &["Atomic ", "atomic "]).unwrap_or(start);
    Some(strip(&head[..start], &["Previous ", "When "]).unwrap_or(start))
}

fn work_item_row(head: &str, _: &str) -> Option<usize> {
    Some(drop_digits(head).len()).filter(|&start| start < head.len())
}

fn address(head: &str, _: &str) -> Option<usize> {
    let head = &head[..head.rfind("0x")?];
    Some(head.strip_suffix("Address ").unwrap_or(head).len())
}

fn aborted_queue(head: &str, rest: &str) -> Option<usize> {
    runtime_log(head, rest).filter(|_| rest.contains(": HSA") || head.contains("Queue 0x"))
}

/// The HIP runtime's own `:LEVEL:FILE :LINE: TIME us:` is not the launcher's prefix.
fn runtime_log(head: &str, _: &str) -> Option<usize> {
    let is_level =
        |&at: &usize| matches!(head.as_bytes().get(at + 1..at + 4), Some([b'0'..=b'4', b':', b'/' | b'a'..=b'z']));
    Some(head.match_indices(':').map(|(at, _)| at).find(is_level).unwrap_or(head.len()))
}
