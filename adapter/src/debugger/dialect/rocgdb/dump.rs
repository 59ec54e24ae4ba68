//! Which waves of a dump had faulted. The process's own signal is always the runtime's abort.

use crate::debugger::dialect::DumpedFault;
use regex::Regex;
use std::sync::LazyLock;

static STOPPED_WAVE: LazyLock<Regex> = regex!(r"(?m)^Thread (\d+) \(AMDGPU [^\n]*\) stopped because of (\w+)\.$");

/// gdb's words for the signals that a wave can get. This line has only the name.
const MEANINGS: [(&str, &str); 6] = [
    ("SIGSEGV", "Segmentation fault"),
    ("SIGBUS", "Bus error"),
    ("SIGABRT", "Aborted"),
    ("SIGILL", "Illegal instruction"),
    ("SIGFPE", "Arithmetic exception"),
    ("SIGTRAP", "Trace/breakpoint trap"),
];

/// `printed` is what opening the dump printed.
pub(super) fn faults(printed: &str) -> Vec<DumpedFault> {
    let fault = |line: regex::Captures| {
        let meaning = MEANINGS.iter().find(|(name, _)| *name == &line[2]).map_or(&line[2], |(_, meaning)| meaning);
        Some(DumpedFault { thread: line[1].parse().ok()?, signal: line[2].to_owned(), meaning: meaning.to_owned() })
    };
    STOPPED_WAVE.captures_iter(printed).filter_map(fault).collect()
}
