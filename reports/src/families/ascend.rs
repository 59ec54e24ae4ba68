//! Ascend's msSanitizer: memcheck, racecheck, initcheck and synccheck.

use super::{Draft, Opening, Step, host};
use crate::collector::{Collector, Origin};
use crate::text::{self, after, before, starts_with_any};
use crate::{Access, Finding, Frame, Region, Role, Severity, Stack, Tool, WorkItem};

const MAX_BLOCKS: usize = 128;

/// The start of a header, and its kind. Any other header is named after its words.
const KINDS: &[(&str, &str)] = &[
    ("illegal read", "illegal-read"),
    ("illegal write", "illegal-write"),
    ("illegal free", "illegal-free"),
    ("Potential ", "data-race"),
    ("Missing DCCI", "missing-dcci"),
    ("LeakCheck", "memory-leak"),
    ("Unused memory", "unused-memory"),
    ("Sync error detected. Divergent", "divergent-threads"),
    ("Sync error detected", "deadlock"),
];

struct AscendReport {
    finding: Finding,
    stack: Option<usize>,
    /// How many accesses of a race, or stuck pipes, have begun.
    sides: usize,
    /// Goes to the first frame that follows.
    pc: Option<u64>,
}

pub fn open(text: &str) -> Option<Opening> {
    let (level, what) = without_comment(text).split_once(':')?;
    let what = what.trim_start();
    let severity = match level {
        "ERROR" if what.starts_with("internal error") => return Some(Opening::Unrecognised),
        "ERROR" => Severity::Error,
        "WARNING" => Severity::Warning,
        // No fault, but its body must not be taken for the previous report's.
        "INFO" => Severity::Note,
        _ => return None,
    };
    let (title, kernel) = text::split(what, " in ").unwrap_or((what, ""));
    let title = before(title, " (serialNo").trim_end_matches(':').trim_end_matches(" at");
    let known_kind = KINDS.iter().find(|(start, _)| title.starts_with(start)).map(|&(_, kind)| kind.to_owned());
    let kind = known_kind.unwrap_or_else(|| text::slug(before(before(title, " of size"), " instructions")));
    let mut finding = Finding::new(Tool::MsSanitizer, kind, title);
    finding.severity = severity;
    finding.access = Access::among(title);
    finding.size = after(title, " of size ").or_else(|| after(title, "memory of ")).and_then(text::decimal);
    finding.memory = after(title, " at ").and_then(text::known);
    read_kernel(&mut finding, kernel);
    match finding.kind.as_str() {
        "unused-memory" | "memory-leak" => finding.relabel_fault(Role::Allocation, "allocated"),
        "illegal-free" => finding.relabel_fault(Role::Access, "host call"),
        _ => finding.mark_on_device(),
    }
    Some(report(finding))
}

pub fn is_known_header(text: &str) -> bool {
    const OTHERS: &[&str] = &["misaligned access", "out of bounds", "uninitialized read", "Redundant ", "Unpaired "];
    let what = text.strip_prefix("ERROR: ").or_else(|| text.strip_prefix("WARNING: "));
    host::is_leak(text)
        || what
            .is_some_and(|what| KINDS.iter().any(|(start, _)| what.starts_with(start)) || starts_with_any(what, OTHERS))
}

pub fn open_alone(text: &str) -> Opening {
    if host::is_leak(text) {
        let mut finding = Finding::new(Tool::MsSanitizer, "", "");
        host::read_leak(&mut finding, without_comment(text));
        return report(finding);
    }
    let lost_its_header = starts_with_any(text, &["at 0x", "in block ", "by thread", "code in ", "PIPE_"]);
    let has_unknown_level = text
        .split_once(": ")
        .is_some_and(|(level, _)| level != "SUMMARY" && level.bytes().all(|byte| byte.is_ascii_uppercase()));
    if lost_its_header || has_unknown_level { Opening::Unrecognised } else { Opening::Chatter }
}

fn report(finding: Finding) -> Opening {
    Opening::of(AscendReport { finding, stack: Some(0), sides: 0, pc: None })
}

/// The manual annotates its examples, and people paste them.
fn without_comment(text: &str) -> &str {
    before(text, " //").trim_end()
}

/// `KERNEL[ on device N][:]`, where KERNEL may be a quoted signature.
fn read_kernel(finding: &mut Finding, text: &str) {
    finding.device = finding.device.or_else(|| after(text, "on device ").and_then(text::decimal));
    if finding.kernel.is_none() {
        finding.kernel = text::known(before(text, " on device ").trim_end_matches(':').trim_matches('"'));
    }
}

impl Draft for AscendReport {
    fn read(&mut self, text: &str) -> Step {
        let text = without_comment(text);
        if let Some(numbered) = text.strip_prefix('#') {
            self.read_location(text::skip_digits(numbered));
        } else if text.starts_with("SUMMARY") {
            return Step::Ended;
        } else if host::is_leak(text) {
            if !host::awaits_leak(&self.finding) {
                return Step::Foreign;
            }
            host::read_leak(&mut self.finding, text);
        } else if let Some(place) = text.strip_prefix("code in ").or_else(|| text.strip_prefix("allocated in ")) {
            self.read_location(place);
        } else if let Some(rest) = text.strip_prefix("at ") {
            self.read_address(rest);
        } else if let Some(rest) = text.strip_prefix("Access to ") {
            self.read_address(before(rest, " is "));
            self.finding.region = Region::from_nearest_allocation(text);
        } else if starts_with_any(text, &["in block", "by thread", "by PIPE"]) {
            self.read_blocks(text);
        } else if text.contains(" in block ") {
            self.read_racing_access(text);
        } else {
            self.read_kernel_line(text);
        }
        Step::Kept
    }

    fn work_item_capacity(&self) -> usize {
        self.finding.work_items.capacity()
    }

    fn close(mut self: Box<Self>, origin: Origin, collector: &mut Collector) {
        self.keep_bare_pc();
        if self.finding.severity != Severity::Note {
            collector.add(origin, self.finding);
        }
    }
}

impl AscendReport {
    /// `0xADDRESS on SPACE [when writing data] [in KERNEL | [by module N] allocated in FILE:LINE]`
    fn read_address(&mut self, text: &str) {
        self.finding.address = text::hex(text).or_else(|| text::bare_hex(text));
        self.finding.memory = after(text, " on ").and_then(|space| text::known(before(space, " ")));
        if text.contains("when writing") {
            self.finding.access = Some(Access::Write);
        }
        if let Some(place) = after(text, " allocated in ") {
            self.read_location(place);
        } else if let Some(kernel) = after(text, " in ") {
            read_kernel(&mut self.finding, kernel);
        }
    }

    /// `pc current 0xPC`, or `FILE:LINE[:COLUMN]`, then perhaps `(serialNo:N)`.
    fn read_location(&mut self, text: &str) {
        let place = before(text, "(serialNo").trim();
        if let Some(pc) = place.strip_prefix("pc current ") {
            self.pc = text::hex(pc);
        } else if let Some(frame) = Frame::at(place) {
            let offset = self.pc.take();
            self.push(Frame { offset, ..frame });
        }
    }

    fn keep_bare_pc(&mut self) {
        let offset = self.pc.take();
        self.push(Frame { offset, ..Frame::default() });
    }

    fn push(&mut self, frame: Frame) {
        if let Some(stack) = self.finding.stack_mut(self.stack) {
            stack.push(frame);
        }
    }

    fn begin_side(&mut self, label: &str) {
        self.keep_bare_pc();
        self.sides += 1;
        match self.sides {
            1 => self.finding.relabel_fault(Role::Access, label),
            _ => self.stack = self.finding.add_stack(Stack::of_device(Role::OtherAccess, label)),
        }
    }

    fn blame(&mut self, item: WorkItem) {
        if self.sides <= 1 {
            self.finding.add_work_item(item);
        } else if let Some(stack) = self.finding.stack_mut(self.stack) {
            stack.work_item.get_or_insert(item);
        }
    }

    /// `[by thread (X,Y,Z) | by PIPE_P] in block aiv(1,3-4),aic(2) on device N`
    fn read_blocks(&mut self, text: &str) {
        let local_id = after(text, "by thread").and_then(text::triple);
        self.finding.device = self.finding.device.or_else(|| after(text, "on device ").and_then(text::decimal));
        if let Some(stack) = self.finding.stack_mut(self.stack).filter(|_| text.starts_with("by PIPE")) {
            stack.label = text::clipped(&format!("{} {}", stack.label, before(text, " in block")));
        }
        let sets = before(after(text, "in block ").unwrap_or_default(), " on device");
        for (core, block) in blocks(sets).take(MAX_BLOCKS) {
            self.blame(WorkItem { workgroup: Some([block, 0, 0]), local_id, core, ..WorkItem::default() });
        }
    }

    /// `[PIPE_P] Read|Write [Thread (X,Y,Z)] at [RAW()+]0xADDRESS in block N (aiv) on device N at LOCATION`
    fn read_racing_access(&mut self, text: &str) {
        let Some((head, tail)) = text::split(text, " in block ") else { return };
        let (access, address) = (Access::among(head), text::first_hex(head));
        self.begin_side(before(before(head, " at "), " Thread"));
        if self.sides == 1 {
            (self.finding.access, self.finding.address) = (access, address);
            self.finding.device = after(tail, "on device ").and_then(text::decimal).or(self.finding.device);
        } else if let Some(stack) = self.finding.stack_mut(self.stack) {
            stack.access = access;
        }
        self.blame(WorkItem {
            workgroup: text::decimal(tail).map(|block| [block, 0, 0]),
            local_id: after(head, "Thread").and_then(text::triple),
            core: after(tail, "(").and_then(|core| core_type(before(core, ")"))),
            address,
            ..WorkItem::default()
        });
        if let Some(place) = after(tail, " at ") {
            self.read_location(place);
        }
    }

    /// `in KERNEL on device N`, `from PIPE_A to PIPE_B in KERNEL`, or a stuck pipe's `INSTRUCTION in KERNEL`.
    fn read_kernel_line(&mut self, text: &str) {
        if let Some(kernel) = text.strip_prefix("in ") {
            return read_kernel(&mut self.finding, kernel);
        }
        let Some((what, kernel)) = text::split(text, " in ") else { return self.finding.add_note(text) };
        if what.starts_with("from PIPE") {
            self.finding.message = text::clipped(&format!("{} {what}", self.finding.message));
        } else if self.finding.kind == "deadlock" {
            self.begin_side(what);
        } else {
            return self.finding.add_note(text);
        }
        read_kernel(&mut self.finding, kernel);
    }
}

fn core_type(name: &str) -> Option<&'static str> {
    ["aiv", "aic", "aicore"].into_iter().find(|&core| core == name.trim_matches([',', ' ']))
}

/// Each block of `aiv(1,3-4),aic(2)`, or of a bare `1,3-4`.
fn blocks(sets: &str) -> impl Iterator<Item = (Option<&'static str>, u64)> {
    sets.split(')').flat_map(|set| {
        let (core, ranges) = set.split_once('(').unwrap_or(("", set));
        let range = |range: &str| {
            let first = text::decimal(range)?;
            Some(first..=range.split_once('-').and_then(|(_, last)| text::decimal(last)).unwrap_or(first))
        };
        ranges.split(',').filter_map(range).flatten().map(move |block| (core_type(core), block))
    })
}
