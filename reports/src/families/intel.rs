//! Intel's DeviceSanitizer: the ASan, MSan and TSan layers of the Unified Runtime.

use super::numbered_frames::{StackCursor, is_frame};
use super::{Draft, Opening, Step, host};
use crate::collector::{Collector, Origin};
use crate::text::{self, after, before, starts_with_any};
use crate::{Finding, Region, Role, Severity, Tool, WorkItem};

struct IntelReport {
    finding: Finding,
    cursor: StackCursor,
}

pub fn open(text: &str) -> Option<Opening> {
    let (level, what) = text::split(text.trim_start_matches('='), ": DeviceSanitizer:")?;
    let severity = match level {
        "ERROR" => Severity::Error,
        "WARNING" => Severity::Warning,
        _ => return None,
    };
    let what = what.trim_start();
    let (title, place) = text::split(what, " on ").unwrap_or((what, ""));
    let title = before(title, " (");
    let mut finding = Finding::new(Tool::IntelDeviceSanitizer, text::slug(title), title);
    finding.severity = severity;

    if let Some(memory) = title.strip_prefix("detected memory leaks") {
        finding.kind = "memory-leak".to_owned();
        finding.memory = memory.strip_prefix(" of ").and_then(text::known);
    } else if let Some(kernel) = place.strip_prefix("kernel <") {
        finding.kernel = kernel_name(kernel);
    } else {
        finding.address = text::first_hex(place).or(place.ends_with("(nil)").then_some(0));
        finding.memory = text::known(before(place, " (")).filter(|memory| !memory.starts_with("address"));
        if let Some(memory) = &finding.memory {
            finding.message = format!("{} on {memory}", finding.message);
        }
    }
    Some(Opening::of(IntelReport { finding, cursor: StackCursor::at_fault() }))
}

/// From what follows `kernel <`.
fn kernel_name(text: &str) -> Option<String> {
    let name = text.trim_end();
    text::known(name.strip_suffix('>').unwrap_or(name).trim_start_matches("typeinfo name for "))
}

impl Draft for IntelReport {
    fn read(&mut self, text: &str) -> Step {
        let finding = &mut self.finding;
        if is_frame(text) {
            return self.cursor.read(finding, text);
        }
        if host::is_leak(text) && host::awaits_leak(finding) {
            host::read_leak(finding, text);
        } else if text.starts_with("freed here") {
            self.cursor.start(finding, Role::Free, text);
        } else if starts_with_any(text, &["allocated here", "previously allocated here"]) {
            self.cursor.start(finding, Role::Allocation, text);
        } else if let Some(origin) = text.strip_prefix("ORIGIN: ") {
            self.cursor.start(finding, Role::Origin, origin);
        } else if starts_with_any(text, &["0x", "The "]) {
            finding.address = finding.address.or_else(|| text::first_hex(text));
            finding.region = finding.region.take().or_else(|| Region::from_range(text));
            match after(text, "inside of ") {
                Some(memory) => finding.memory = text::known(before(memory, " region")),
                None => finding.add_note(text),
            }
        } else if text.contains(" of size ") && !finding.is_on_device() && finding.frames().is_empty() {
            read_access(finding, text);
        } else {
            return Step::Foreign;
        }
        Step::Kept
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        let mut finding = self.finding;
        if finding.kind != "memory-leak" && !finding.is_on_device() && !finding.frames().is_empty() {
            finding.relabel_fault(Role::Access, "host call");
        }
        collector.add(origin, finding);
    }
}

/// `… of size N [at 0xADDRESS] at|in kernel <KERNEL> LID(X, Y, Z) GID(X, Y, Z)`
fn read_access(finding: &mut Finding, text: &str) {
    let rest = host::read_access(finding, text);
    finding.mark_on_device();
    let (head, ids) = rest.rfind("LID(").map_or((rest, ""), |at| rest.split_at(at));
    finding.kernel = after(head, "kernel <").and_then(kernel_name);
    let (local_id, global_id) = (after(ids, "LID").and_then(text::triple), after(ids, "GID").and_then(text::triple));
    if local_id.or(global_id).is_some() {
        finding.add_work_item(WorkItem { local_id, global_id, ..WorkItem::default() });
    }
}
