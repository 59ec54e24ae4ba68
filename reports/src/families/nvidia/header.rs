//! The first line of a report. The tool is closed, so the list of kinds is open.

use crate::text::{self, after, before, starts_with_any};
use crate::{Access, Dim3, Finding, Region, Severity, Tool};

pub const API_ERROR: &str = "api-error";
pub const INVALID_ACCESS: &str = "invalid-access";
pub const RACE: &str = "data-race";

/// Words in a header, its kind, and whether device code is at fault.
const KINDS: &[(&str, &str, bool)] = &[
    ("Program hit ", API_ERROR, false),
    ("CUDA API Error", API_ERROR, false),
    ("CUDA API Warning", API_ERROR, false),
    ("Race reported between", RACE, true),
    ("Race condition", RACE, true),
    (" hazard detected", RACE, true),
    ("Invalid __", INVALID_ACCESS, true),
    ("Potential invalid __", INVALID_ACCESS, true),
    ("Uninitialized __", "uninitialized-read", true),
    ("Barrier error detected", "barrier-error", true),
    ("Warpgroup MMA", "warpgroup-mma-error", true),
    ("Deadlock detected", "deadlock", true),
    ("Malloc/Free ", "malloc-free-error", true),
    ("Use-after-free", "use-after-free", false),
    ("Use-before-alloc", "use-before-alloc", false),
    ("Leaked ", "memory-leak", false),
    (" memory in allocation", "unused-memory", false),
    ("Host API memory access error", "host-api-access-error", false),
    ("Fatal UVM", "uvm-fault", false),
];

#[rustfmt::skip]
const HARDWARE_EXCEPTIONS: &[&str] = &[
    "Illegal instruction", "Illegal Instruction", "Misaligned ", "Out-of-range ", "Invalid PC", "Invalid address space",
    "Stack overflow", "Hardware ", "Warp assert", "Warp illegal", "Warp misaligned", "Trace/breakpoint trap",
];

pub struct Header {
    pub finding: Finding,
    /// Otherwise only its body can show that it is a finding.
    pub is_known: bool,
    /// `Error:` and `Warning:` mostly introduce the tool's own troubles.
    pub has_level: bool,
    /// A race's first access is on this line.
    pub location: Option<String>,
    /// A hazard names the block here, and the threads below.
    pub block: Option<Dim3>,
}

pub fn parse(line: &str) -> Header {
    let (level, what) = split_level(line);
    let entry = KINDS
        .iter()
        .find(|(words, ..)| if words.starts_with(' ') { what.contains(words) } else { what.starts_with(words) });
    let is_exception = level.is_none() && starts_with_any(what, HARDWARE_EXCEPTIONS);
    let kind =
        entry.map_or_else(|| text::slug(before(before(what, " of size"), ":")), |(_, kind, _)| (*kind).to_owned());
    let mut finding = Finding::new(Tool::ComputeSanitizer, kind, what.trim_end_matches(['.', ' ', ':']));
    finding.severity =
        level.unwrap_or(if what.starts_with("CUDA API Warning") { Severity::Warning } else { Severity::Error });
    if is_exception || entry.is_some_and(|&(.., on_device)| on_device) {
        finding.mark_on_device();
    }
    let is_known = entry.is_some() || is_exception;
    let mut header = Header { finding, is_known, has_level: level.is_some(), location: None, block: None };
    match what.strip_prefix("Race reported between ") {
        Some(access) => header.read_race(access),
        None if is_known && header.finding.kind == API_ERROR => {}
        None => header.read_facts(what),
    }
    header
}

/// `SEVERITY:[(NOTE)] …`
fn split_level(line: &str) -> (Option<Severity>, &str) {
    let Some((word, rest)) = line.split_once(':') else { return (None, line) };
    let Some(severity) = severity(word) else { return (None, line) };
    let rest = rest.trim_start();
    let after_note = rest.strip_prefix('(').and_then(|note| after(note, ")"));
    (Some(severity), after_note.unwrap_or(rest).trim_start())
}

pub fn severity(word: &str) -> Option<Severity> {
    match word {
        "Error" | "ERROR" | "Fatal" | "FATAL" => Some(Severity::Error),
        "Warning" | "WARNING" | "WARN" => Some(Severity::Warning),
        "Info" | "INFO" => Some(Severity::Note),
        _ => None,
    }
}

impl Header {
    fn read_race(&mut self, access: &str) {
        let (direction, location) = text::split(access, " access at ").unwrap_or((access, ""));
        self.finding.access = Access::among(direction);
        self.finding.message = text::clipped(&format!("Race reported between {direction} access"));
        self.location = Some(location.to_owned());
    }

    fn read_facts(&mut self, what: &str) {
        let finding = &mut self.finding;
        finding.access = Access::among(what);
        finding.memory =
            what.split(' ').find(|word| word.starts_with("__") && word.ends_with("__")).and_then(text::known);
        finding.size = after(what, " of size ").or_else(|| what.strip_prefix("Leaked ")).and_then(text::byte_count);
        finding.address = text::first_hex(what);
        if finding.kind == RACE {
            self.block = after(what, " in block").and_then(text::triple);
            finding.message = text::clipped(before(what, " in block").trim_end_matches([' ', ':']));
        } else if finding.kind.starts_with("use-") {
            // Here the size and the address are the allocation's.
            finding.region =
                finding.address.take().zip(finding.size.take()).map(|(base, size)| Region::new(base, size));
        }
    }
}
