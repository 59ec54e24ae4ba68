//! Faults that the ROCm runtime prints, and the debug agent's wave dumps.
//!
//! Several layers each print a line about one fault, and a dump follows or precedes them. They make one finding,
//! and waves that stopped elsewhere make one for each pc.

use super::{Draft, Opening, Step};
use crate::collector::{Collector, Origin};
use crate::text::{self, after, before, starts_with_any};
use crate::{Access, Finding, Frame, Tool};

const MAX_PLACES: usize = 256;
const MEMORY_FAULT: &str = "memory-access-fault";
const ASSERTION: &str = "assertion";

/// Who printed a line. One speaker's second line is a second fault. Later ones say more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Speaker {
    RuntimeQueue,
    AgentQueue,
    HipFault,
    AgentEvent,
    OffloadPlugin,
    Offload,
    Runtime,
    /// The kernel's own message, which each failing work-item prints.
    Assertion,
}

#[derive(Default)]
struct RuntimeReport {
    /// The first is the fault itself.
    findings: Vec<Finding>,
    speakers: Vec<Speaker>,
    /// The pc of each finding that has a wave.
    pcs: Vec<u64>,
    /// The finding that the next disassembly describes.
    awaiting_listing: Option<usize>,
    listing: Option<Frame>,
    /// From the queue's analysis, which precedes the error.
    announced_kernel: Option<String>,
}

pub fn open_alone(text: &str) -> Opening {
    if let Some(service) = after(text, "Hostcall: no handler found for service ID ") {
        const SANITIZER_SERVICE: u64 = 4;
        if text::decimal(service) != Some(SANITIZER_SERVICE) {
            return Opening::Unrecognised;
        }
        let message = "AddressSanitizer caught an error on the GPU, but this HIP runtime cannot print its report";
        let findings = vec![device_finding("lost-report", message)];
        return Opening::of(RuntimeReport { findings, speakers: vec![Speaker::Runtime], ..RuntimeReport::default() });
    }
    let mut report = RuntimeReport::default();
    report.read(text);
    match report.findings.is_empty() && report.announced_kernel.is_none() {
        false => Opening::of(report),
        true if text.starts_with("OFFLOAD ERROR") => Opening::Unrecognised,
        true => Opening::Chatter,
    }
}

fn device_finding(kind: &str, message: &str) -> Finding {
    let mut finding = Finding::new(Tool::RocmRuntime, kind, message);
    finding.mark_on_device();
    finding
}

fn parse_fault(text: &str) -> Option<(Speaker, Finding)> {
    let reason = || after(text, "Reason").or_else(|| after(text, "reason"));
    let (speaker, reason, address) =
        if text::contains_any(text, &["emory access fault by GPU", "Memory access fault at GPU"]) {
            let speaker = if text.starts_with("OFFLOAD") { Speaker::Offload } else { Speaker::Runtime };
            (speaker, reason(), after(text, " address "))
        } else if text.starts_with("[GPU Memory Error]") {
            (Speaker::OffloadPlugin, reason(), after(text, "Addr: "))
        } else if text.starts_with("Memory Fault Error") {
            (Speaker::HipFault, None, after(text, "addr: "))
        } else if text.starts_with("System event") && text.contains("MEMORY_FAULT") {
            (Speaker::AgentEvent, after(text, ": "), None)
        } else if text.starts_with("Memory critical error") {
            let message = format!("critical memory error: {}", tidy_reason(reason().unwrap_or_default()));
            let mut finding = device_finding("critical-memory-error", &message);
            finding.address = after(text, " address ").and_then(text::hex);
            return Some((Speaker::Runtime, finding));
        } else if let Some((place, condition)) = text::split(text, ": Device-side assertion ") {
            return Some((Speaker::Assertion, parse_assertion(place, condition)?));
        } else if text.starts_with("HW Exception") {
            let message = format!("hardware exception: {}", tidy_reason(reason().unwrap_or_default()));
            return Some((Speaker::Runtime, device_finding("hardware-exception", &message)));
        } else {
            return parse_queue_error(text);
        };
    let reason = tidy_reason(reason.unwrap_or_default());
    let message =
        if reason.is_empty() { "memory access fault".into() } else { format!("memory access fault: {reason}") };
    let mut finding = device_finding(MEMORY_FAULT, &message);
    finding.access = reason.to_ascii_lowercase().contains("write").then_some(Access::Write);
    finding.address = address.and_then(text::hex);
    finding.kernel = kernel_at_end(text);
    if let Some(agent) = after(text, " by ") {
        finding.add_note(before(agent, " ("));
    }
    Some((speaker, finding))
}

/// `[host: NAME, GPU index: 0, kernel: NAME]`
fn kernel_at_end(text: &str) -> Option<String> {
    text::known(text::without(after(text, "kernel: ")?, "]")).filter(|name| name != "<not identified>")
}

/// `FILE:LINE: FUNCTION`, and `` `CONDITION' failed.`` The function is the assertion's, and may be a kernel's callee.
fn parse_assertion(place: &str, condition: &str) -> Option<Finding> {
    let (location, function) = text::split(place, ": ")?;
    let mut finding = device_finding(ASSERTION, &format!("assertion {}", condition.trim_end_matches('.')));
    finding.kernel = text::known(function);
    finding.stacks.first_mut()?.push(Frame { function: text::known(function), ..Frame::at(location)? });
    Some(finding)
}

fn tidy_reason(reason: &str) -> &str {
    before(reason, ". ").trim_start_matches("s:").trim_start_matches([':', ' ']).trim_end_matches(['.', ' ', ')'])
}

fn parse_queue_error(text: &str) -> Option<(Speaker, Finding)> {
    let speaker = match text {
        _ if text.starts_with("Queue error") => Speaker::AgentQueue,
        _ if text::contains_any(text, &["borting with error", "Received error in queue", " inactivated due to"]) => {
            Speaker::RuntimeQueue
        }
        _ => return None,
    };
    let mut finding = match text.find("HSA_STATUS") {
        Some(start) => {
            let status = tidy_reason(before(before(&text[start..], " code: "), " Code: "));
            device_finding(&text::slug(before(status, ":").trim_start_matches("HSA_STATUS_ERROR")), status)
        }
        None if text.starts_with("Queue at ") => device_finding("queue-error", "a queue was inactivated by an error"),
        // A terminal has wrapped or overwritten the status.
        None if speaker == Speaker::RuntimeQueue => device_finding("queue-error", "a queue was aborted by an error"),
        None => return None,
    };
    finding.kernel = kernel_at_end(text);
    if let Some(free) = after(text, "Available Free mem : ") {
        finding.add_note(&format!("Free memory: {}", before(free, " [")));
    }
    Some((speaker, finding))
}

impl Draft for RuntimeReport {
    fn read(&mut self, text: &str) -> Step {
        if text.starts_with("wave_") {
            self.read_wave(text)
        } else if let Some(function) = text.strip_prefix("Disassembly for function ") {
            let function = text::known(function.trim_end_matches(':'));
            self.listing = self.awaiting_listing.map(|_| Frame { function, ..Frame::default() });
            Step::Skipped
        } else if let Some(kernel) = text.strip_prefix("Kernel Name: ") {
            self.read_kernel_name(kernel)
        } else if let Some((speaker, fault)) = parse_fault(text) {
            self.read_fault(speaker, fault)
        } else if text.contains("Hostcall: no handler") {
            Step::Foreign
        } else if let Some(fault) = self.findings.first_mut().filter(|_| text.starts_with("Faulting page: ")) {
            fault.address = fault.address.or_else(|| text::first_hex(text));
            Step::Skipped
        } else if let Some(fault) = self.findings.first_mut().filter(|_| text.starts_with("OFFLOAD ERROR")) {
            fault.add_note(text);
            Step::Kept
        } else {
            self.read_listing(text);
            Step::Skipped
        }
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        self.findings.into_iter().for_each(|finding| collector.add(origin, finding));
    }
}

impl RuntimeReport {
    fn read_kernel_name(&mut self, kernel: &str) -> Step {
        // The queue's error is the last that is said of a fault.
        if self.speakers.contains(&Speaker::RuntimeQueue) {
            return Step::Foreign;
        }
        self.announced_kernel = text::known(kernel);
        Step::Skipped
    }

    fn read_fault(&mut self, speaker: Speaker, mut fault: Finding) -> Step {
        // Profilers print such names too, so only a queue's error takes one.
        if speaker == Speaker::RuntimeQueue {
            fault.kernel = fault.kernel.or(self.announced_kernel.take());
        }
        let is_repeat = |known: &&mut Finding| {
            speaker == Speaker::Assertion && known.message == fault.message && known.frames() == fault.frames()
        };
        if let Some(known) = self.findings.first_mut().filter(is_repeat) {
            known.count += 1;
            return Step::Skipped;
        }
        // A failed assertion is followed by a trap. Anything else is another fault.
        let is_after_assertion = self.speakers.contains(&Speaker::Assertion);
        if (is_after_assertion && fault.kind != "exception")
            || (speaker == Speaker::Assertion && !self.findings.is_empty())
        {
            return Step::Foreign;
        }
        // Some speakers print the address, and others its page.
        let page = |fault: &Finding| fault.address.map(|address| address >> 12);
        let pages = self.findings.first().and_then(page).zip(page(&fault));
        if self.speakers.contains(&speaker) || pages.is_some_and(|(known, new)| known != new) {
            return Step::Foreign;
        }
        let says_more = self.speakers.iter().all(|&earlier| earlier < speaker);
        match self.findings.first_mut() {
            None => {
                self.findings.push(fault);
                self.awaiting_listing = Some(0);
            }
            Some(known) => {
                if says_more && (fault.kind == MEMORY_FAULT || self.pcs.is_empty()) {
                    (known.kind, known.message) = (fault.kind, fault.message);
                }
                known.access = known.access.or(fault.access);
                known.address = known.address.or(fault.address);
                known.kernel = match is_after_assertion {
                    true => fault.kernel.or(known.kernel.take()),
                    false => known.kernel.take().or(fault.kernel),
                };
                known.notes.extend(fault.notes);
            }
        }
        self.speakers.push(speaker);
        Step::Kept
    }

    /// `wave_N: pc=0xPC [(kernel_code_entry=0xA <KERNEL>…)] (stopped, reason: REASON)`
    fn read_wave(&mut self, text: &str) -> Step {
        (self.listing, self.awaiting_listing) = (None, None);
        // With `--all`, innocent waves are dumped too.
        let reason = after(text, "reason: ").map(|reason| before(reason, ")")).filter(|&reason| reason != "NONE");
        let (Some(reason), Some(pc)) = (reason, text::first_hex(text)) else { return Step::Skipped };
        let index = self.pcs.iter().position(|&known| known == pc);
        if let Some(repeated) = index.and_then(|index| self.findings.get_mut(index)) {
            repeated.count += 1;
            return Step::Skipped;
        }
        if self.pcs.len() >= MAX_PLACES {
            return Step::Foreign;
        }
        let index = self.pcs.len();
        let mut wave = device_finding(&text::slug(before(reason, "|")), &format!("wave stopped by {reason}"));
        wave.kernel = after(text, " <").and_then(|rest| rest.rsplit_once('>')).and_then(|(name, _)| text::known(name));
        match self.findings.get_mut(index) {
            Some(fault) if [MEMORY_FAULT, ASSERTION].contains(&fault.kind.as_str()) => {
                fault.kernel = wave.kernel.or(fault.kernel.take())
            }
            Some(fault) => {
                wave.add_note(&fault.message);
                (fault.kind, fault.message, fault.kernel, fault.notes) =
                    (wave.kind, wave.message, wave.kernel, wave.notes);
            }
            None => self.findings.push(wave),
        }
        if let Some(finding) = self.findings.get_mut(index).filter(|finding| finding.frames().is_empty()) {
            let frame = Frame { function: finding.kernel.clone(), pc: Some(pc), ..Frame::default() };
            if let Some(stack) = finding.stacks.first_mut() {
                stack.push(frame.clone());
            }
        }
        self.pcs.push(pc);
        self.awaiting_listing = Some(index);
        Step::Kept
    }

    /// The location is the last `FILE:` and `LINE  source` above the arrow.
    fn read_listing(&mut self, text: &str) {
        let Some(frame) = &mut self.listing else { return };
        let after_number = text::skip_digits(text);
        if let Some(instruction) = text.strip_prefix("=>") {
            frame.pc = text::hex(instruction);
            frame.offset = after(instruction, "<+").and_then(text::decimal);
            let finding = self.awaiting_listing.take().and_then(|index| self.findings.get_mut(index));
            // After an assertion, the wave is in the library's function, and the message has the user's line.
            let finding = finding.filter(|finding| finding.kind != ASSERTION);
            if let Some(stack) = finding.and_then(|finding| finding.stacks.first_mut()) {
                stack.frames = self.listing.take().into_iter().collect();
            }
        } else if after_number.len() < text.len() && (after_number.is_empty() || after_number.starts_with("  ")) {
            let line = text::decimal(text).and_then(|line| line.try_into().ok());
            frame.line = line.filter(|&line| line > 0 && frame.file.is_some());
        } else if let Some(file) = text.strip_suffix(':').filter(|file| is_path(file)) {
            (frame.file, frame.line) = (text::known(file), None);
        }
    }
}

fn is_path(text: &str) -> bool {
    starts_with_any(text, &["/", "./", "../"]) || (text.contains('.') && !text.contains(' '))
}
