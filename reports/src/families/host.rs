//! AddressSanitizer, LeakSanitizer, MemorySanitizer, ThreadSanitizer and UBSan, from gcc or clang.

use super::numbered_frames::{StackCursor, is_frame};
use super::{Draft, Opening, Step, rocm_asan};
use crate::collector::{Collector, Origin};
use crate::text::{self, after, before, contains_any, starts_with_any};
use crate::{Access, Finding, Frame, Region, Role, Severity, Tool};

const LEAK: &str = "memory-leak";
const UNDEFINED: &str = "undefined-behavior";

struct HostReport {
    finding: Finding,
    cursor: StackCursor,
    has_access_line: bool,
    /// Where in its stack frame the address is.
    frame_offset: Option<u64>,
}

pub fn open(text: &str) -> Option<Opening> {
    if is_frame(text) || text.starts_with("SUMMARY: ") {
        return None;
    }
    if let Some((location, what)) = text::split(text, ": runtime error: ") {
        return Some(report(undefined_behaviour(location, what)));
    }
    if text.starts_with('=') && text.contains("==ERROR: ") && !text.contains("Sanitizer") {
        return Some(Opening::Unrecognised);
    }
    // Paths and kernels can have that word in their names too.
    let is_title = |title: &str| after(title, ": ").unwrap_or(title).bytes().all(|byte| byte.is_ascii_alphabetic());
    let (title, what) = text::split(text, "Sanitizer").filter(|(title, _)| is_title(title))?;
    let is_about_the_tool = contains_any(what, &["failed to ", "CHECK failed", "unexpected memory mapping"]);
    Some(match what.strip_prefix(':').map(|what| what.trim_start_matches([' ', '>'])) {
        Some(what) if contains_any(title, &["ERROR: ", "WARNING: "]) && !is_about_the_tool => {
            report(header(title, what))
        }
        Some(what) if starts_with_any(what, &["reported ", "Matched ", "ASAN", "MSAN", "TSAN"]) => Opening::Chatter,
        _ => Opening::Unrecognised,
    })
}

pub fn open_alone(text: &str) -> Opening {
    if is_leak(text) {
        let mut finding = Finding::new(Tool::HostSanitizer, LEAK, "");
        read_leak(&mut finding, text);
        return report(finding);
    }
    let lost_its_header = starts_with_any(text, &["READ of size", "WRITE of size", "SUMMARY: "]);
    if lost_its_header { Opening::Unrecognised } else { Opening::Chatter }
}

fn report(finding: Finding) -> Opening {
    Opening::of(HostReport { finding, cursor: StackCursor::at_fault(), has_access_line: false, frame_offset: None })
}

fn header(title: &str, what: &str) -> Finding {
    const DETAILS: &[&str] =
        &[" on address", " on unknown address", " on amdgpu", " on 0x", " (pid=", " (0x", ": ", " 0x"];
    let summary = DETAILS.iter().fold(what, |summary, detail| before(summary, detail)).trim_end_matches([':', ' ']);
    let kind = match summary {
        "detected memory leaks" => LEAK.to_owned(),
        "attempting double-free" => "double-free".to_owned(),
        "attempting free" => "bad-free".to_owned(),
        "SEGV" | "BUS" | "FPE" | "ILL" | "ABRT" | "TRAP" => summary.to_owned(),
        _ if summary.starts_with("requested allocation size") => "allocation-size-too-big".to_owned(),
        _ => text::slug(before(summary, " (")),
    };
    let mut finding = Finding::new(Tool::HostSanitizer, kind, summary);
    if title.contains("WARNING") {
        finding.severity = Severity::Warning;
    }
    if contains_any(what, &["address", " on 0x"]) {
        finding.address = text::first_hex(before(before(what, "(pc "), " at pc "));
    }
    if let Some(detail) = after(what, ": ").filter(|_| finding.address.is_none()) {
        finding.add_note(detail);
    }
    rocm_asan::read_header(&mut finding, what);
    finding
}

fn undefined_behaviour(location: &str, what: &str) -> Finding {
    let mut finding = Finding::new(Tool::HostSanitizer, UNDEFINED, what);
    if starts_with_any(what, &["load of null", "load of misaligned", "load of address"]) {
        finding.access = Some(Access::Read);
    } else if what.starts_with("store to ") {
        finding.access = Some(Access::Write);
    }
    finding.address = after(what, "address ").and_then(text::hex);
    if let (Some(stack), Some(frame)) = (finding.stacks.first_mut(), Frame::at(location)) {
        stack.push(frame);
    }
    finding
}

pub fn is_leak(text: &str) -> bool {
    starts_with_any(text, &["Direct leak of ", "Indirect leak of "])
}

/// `Direct leak of N byte(s) …`, which Intel and Ascend print too.
pub fn read_leak(finding: &mut Finding, text: &str) {
    finding.kind = LEAK.to_owned();
    finding.size = after(text, "leak of ").and_then(text::byte_count);
    finding.message = text::clipped(before(before(text, " allocated from"), " at 0x"));
    finding.address = after(text, " at ").and_then(text::hex);
    finding.relabel_fault(Role::Allocation, "allocated");
}

pub fn awaits_leak(finding: &Finding) -> bool {
    finding.kind == LEAK && finding.size.is_none()
}

/// `READ of size N …`, which Intel prints too. Gives what follows the size.
pub fn read_access<'a>(finding: &mut Finding, text: &'a str) -> &'a str {
    let Some((words, rest)) = text::split(text, " of size ") else { return "" };
    (finding.access, finding.size) = (Access::among(words), text::decimal(rest));
    let direction = words.trim_start_matches("When ").to_ascii_lowercase();
    if let Some(size) = finding.size {
        finding.message = format!("{}: {direction} of size {size}", finding.message);
    }
    let rest = text::skip_digits(rest);
    finding.address = rest.strip_prefix(" at ").and_then(text::hex).or(finding.address);
    rest
}

impl Draft for HostReport {
    fn read(&mut self, text: &str) -> Step {
        if is_frame(text) {
            return self.cursor.read(&mut self.finding, text);
        }
        if text.starts_with("SUMMARY: ") {
            return Step::Ended;
        }
        if is_leak(text) {
            if !awaits_leak(&self.finding) {
                return Step::Foreign;
            }
            read_leak(&mut self.finding, text);
        } else if let Some(role) = self.role_of_label(text) {
            self.read_region(text);
            self.cursor.start(&mut self.finding, role, text);
        } else if starts_with_any(text, &["0x", "Address ", "[", "Location is "]) {
            self.read_region(text);
        } else if let Some(cause) = after(text, "The signal is caused by ") {
            self.finding.access = Access::among(cause);
        } else if text.starts_with(|c: char| c.is_ascii_digit()) {
            return rocm_asan::read_work_items(&mut self.finding, text);
        } else if text.contains(" of size ") {
            return self.read_access_line(text);
        }
        Step::Kept
    }

    fn work_item_capacity(&self) -> usize {
        self.finding.work_items.capacity()
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        let mut finding = self.finding;
        if finding.kind == UNDEFINED {
            fold_repeated_frame(&mut finding);
        }
        rocm_asan::complete(&mut finding);
        collector.add(origin, finding);
    }
}

impl HostReport {
    fn read_access_line(&mut self, text: &str) -> Step {
        if text.starts_with("Previous ") {
            self.cursor.start(&mut self.finding, Role::OtherAccess, text);
            if let Some(stack) = self.finding.stacks.last_mut().filter(|stack| stack.role == Role::OtherAccess) {
                stack.access = Access::among(text);
            }
        } else if self.has_access_line || !self.finding.frames().is_empty() {
            return Step::Foreign;
        } else {
            self.has_access_line = true;
            let rest = read_access(&mut self.finding, text);
            rocm_asan::read_workgroup(&mut self.finding, rest);
        }
        Step::Kept
    }

    /// A deadlock or a leaked thread has no access, so its first labelled stack stands for the fault.
    fn role_of_label(&mut self, text: &str) -> Option<Role> {
        let role = match text {
            _ if text.starts_with("freed by") => Role::Free,
            _ if starts_with_any(text, &["allocated by", "previously allocated"]) => Role::Allocation,
            _ if text.starts_with("Location is ") && contains_any(text, &[" allocated by ", " created by "]) => {
                Role::Allocation
            }
            _ if text.starts_with("0x") && text.contains("from a device malloc") => Role::Allocation,
            _ if text.starts_with("Thread T") && text.contains(" created by ") => Role::ThreadCreation,
            _ if text.starts_with("Uninitialized value was") => Role::Origin,
            _ if text.starts_with("Mutex M") && text.contains(" acquired ") => Role::OtherAccess,
            _ if text.starts_with("Mutex M") || text.ends_with(" in frame") => Role::Related,
            _ => return None,
        };
        let has_no_access = matches!(self.finding.kind.as_str(), "lock-order-inversion" | "thread-leak");
        if has_no_access && self.finding.frames().is_empty() {
            self.finding.relabel_fault(Role::Access, text.trim_end_matches(':'));
            return None;
        }
        Some(role)
    }

    fn read_region(&mut self, text: &str) {
        if text.starts_with("Address ") {
            self.frame_offset = after(text, " at offset ").and_then(text::decimal);
        }
        if self.finding.region.is_none() {
            self.finding.region = Region::from_range(text)
                .or_else(|| global_variable(text))
                .or_else(|| raced_location(text))
                .or_else(|| rocm_asan::device_allocation(text))
                .or_else(|| self.stack_variable(text));
        }
    }

    /// `[BEGIN, END) 'NAME' <== Memory access …`, in bytes from the frame's start.
    fn stack_variable(&self, text: &str) -> Option<Region> {
        let (begin, end) = text.strip_prefix('[')?.split_once(',')?;
        let (begin, end) = (text::decimal(begin)?, text::decimal(end)?);
        let base = self.finding.address?.checked_sub(self.frame_offset?)?.checked_add(begin)?;
        Some(Region { base, size: end.checked_sub(begin)?, variable: quoted(text) })
    }
}

fn quoted(text: &str) -> Option<String> {
    text::known(text.split('\'').nth(1)?)
}

/// `… global variable 'NAME' defined in 'FILE' (0xBASE) of size N`
fn global_variable(text: &str) -> Option<Region> {
    let rest = after(text, "global variable ")?;
    let (base, size) = after(rest, "' (")?.split_once(") of size ")?;
    Some(Region { base: text::hex(base)?, size: text::decimal(size)?, variable: quoted(rest) })
}

/// `Location is global 'NAME'|heap block of size N at 0xBASE`
fn raced_location(text: &str) -> Option<Region> {
    let rest = after(text.strip_prefix("Location is ")?, " of size ")?;
    Some(Region { base: text::first_hex(rest)?, size: text::decimal(rest)?, variable: quoted(text) })
}

/// UBSan's `#0` repeats its first line, and adds the function.
fn fold_repeated_frame(finding: &mut Finding) {
    if let Some(stack) = finding.stacks.first_mut()
        && let [first, second, ..] = stack.frames.as_mut_slice()
        && first.pc.is_none()
        && (first.line == second.line || second.line.is_none())
    {
        (first.function, first.pc) = (second.function.take(), second.pc);
        stack.frames.remove(1);
    }
}
