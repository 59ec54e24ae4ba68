//! The indented lines of a report in text form.

use super::header::{Header, INVALID_ACCESS};
use super::{begin_host_stack, complete, frames};
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Step};
use crate::text::{self, after, before, starts_with_any};
use crate::{Access, Dim3, Finding, Frame, Region, Role, Stack, WorkItem};

pub struct NvidiaReport {
    finding: Finding,
    is_finding: bool,
    is_about_the_tool: bool,
    block: Option<Dim3>,
    device_stack: Option<usize>,
    host_stack: Option<usize>,
    /// Python's frames come last, where the interpreter's own would bury them.
    python_stack: Option<usize>,
    has_device_frame: bool,
}

impl NvidiaReport {
    pub fn new(header: Header) -> Self {
        let Header { finding, is_known, has_level, location, block } = header;
        let mut report = Self {
            is_about_the_tool: has_level || finding.message.starts_with("Internal "),
            finding,
            is_finding: is_known,
            block,
            device_stack: Some(0),
            host_stack: None,
            python_stack: None,
            has_device_frame: false,
        };
        if let Some(location) = location {
            report.push_device_frame(frames::device(&location));
        }
        report
    }

    fn push_device_frame(&mut self, frame: Frame) {
        self.is_finding = true;
        self.finding.mark_on_device();
        if let Some(stack) = self.finding.stack_mut(self.device_stack) {
            stack.push(frame);
        }
    }

    fn read_caller(&mut self, text: &str) {
        // cuda-memcheck's first one repeats the location.
        let is_repeat = !std::mem::replace(&mut self.has_device_frame, true) && frames::is_oldest_form(text);
        if !is_repeat || self.finding.frames().is_empty() {
            self.push_device_frame(frames::device(text));
        }
    }

    fn read_thread(&mut self, text: &str) {
        self.is_finding = true;
        self.finding.mark_on_device();
        let (local_id, workgroup) = (text::triple(text), after(text, "in block").and_then(text::triple));
        if local_id.or(workgroup).is_some() {
            self.finding.add_work_item(WorkItem { workgroup, local_id, ..WorkItem::default() });
        }
    }

    fn read_address(&mut self, text: &str) {
        self.finding.address = text::first_hex(text).or(self.finding.address);
        match after(text, " is ") {
            Some(problem) => describe_problem(&mut self.finding, problem),
            None if text.starts_with("Address") => {}
            None => self.finding.add_note(text),
        }
    }

    fn begin_other_access(&mut self, direction: &str, work_item: Option<WorkItem>) {
        let stack = Stack::of_device(Role::OtherAccess, &format!("racing {}", direction.to_ascii_lowercase()));
        self.device_stack = self.finding.add_stack(Stack { access: Access::among(direction), work_item, ..stack });
    }

    /// `and Read|Write access at LOCATION [N hazards]`
    fn read_other_side(&mut self, direction: &str, location: &str) {
        if self.finding.stacks.len() == 1 {
            self.finding.message = text::clipped(&format!("{} and {direction} access", self.finding.message));
        }
        let (location, hazards) = match location.rsplit_once(" [") {
            Some((location, hazards)) if hazards.contains("hazard") => (location, hazards.trim_end_matches(']')),
            _ => (location, ""),
        };
        self.finding.add_note(hazards);
        self.begin_other_access(direction, None);
        self.push_device_frame(frames::device(location));
    }

    /// `Read|Write Thread (X,Y,Z) [in Block (X,Y,Z)] at LOCATION`
    fn read_hazard_side(&mut self, direction: &str, rest: &str) {
        let (who, location) = text::split(rest, " at ").unwrap_or((rest, ""));
        let workgroup = after(who, "in Block").and_then(text::triple).or(self.block);
        let item = WorkItem { workgroup, local_id: text::triple(who), ..WorkItem::default() };
        if self.finding.work_items.is_empty() {
            self.finding.access = Access::among(direction);
            self.finding.add_work_item(item);
        } else {
            self.begin_other_access(direction, Some(item));
        }
        self.push_device_frame(frames::device(location));
    }

    fn read_host_frame(&mut self, text: &str) {
        self.host_stack = self.host_stack.or_else(|| begin_host_stack(&mut self.finding, ""));
        let Some(stack) = self.finding.stack_mut(self.host_stack) else { return };
        let frame = frames::host(text);
        let is_pythons = stack.role == Role::Launch && frame.file.as_ref().is_some_and(|file| file.ends_with(".py"));
        let copy = is_pythons.then(|| frame.clone());
        stack.push(frame);
        if let Some(frame) = copy {
            let begin = || self.finding.add_stack(Stack::new(Role::Launch, "launched from Python"));
            self.python_stack = self.python_stack.or_else(begin);
            if let Some(stack) = self.finding.stack_mut(self.python_stack) {
                stack.push(frame);
            }
        }
    }
}

/// Adds `out of bounds` or the like to an invalid access.
pub fn describe_problem(finding: &mut Finding, problem: &str) {
    if finding.kind == INVALID_ACCESS && problem.starts_with("out of bounds") {
        finding.kind = "out-of-bounds".to_owned();
    } else if finding.kind == INVALID_ACCESS && problem.starts_with("misaligned") {
        finding.kind = "misaligned-access".to_owned();
    }
    finding.message = text::clipped(&format!("{}: address is {problem}", finding.message));
}

impl Draft for NvidiaReport {
    fn read(&mut self, text: &str) -> Step {
        if let Some(frame) = text.strip_prefix("Host Frame:") {
            self.read_host_frame(frame);
        } else if let Some(frame) = text.strip_prefix("Device Frame:") {
            self.read_caller(frame);
        } else if let Some(location) = text.strip_prefix("at ") {
            // A second location belongs to a report whose header was lost.
            if !self.finding.frames().is_empty() {
                return Step::Foreign;
            }
            self.push_device_frame(frames::device(location));
        } else if let Some(rest) = text.strip_prefix("by thread") {
            self.read_thread(rest);
        } else if let Some(when) = text.strip_prefix("Saved host backtrace") {
            self.is_finding |= !self.is_about_the_tool;
            self.host_stack = begin_host_stack(&mut self.finding, when);
        } else if starts_with_any(text, &["Address ", "Access ", "Barrier at", "Uninitialized access"]) {
            self.read_address(text);
        } else if text.starts_with("and is ") {
            self.finding.region = Region::from_nearest_allocation(text);
        } else if let Some((direction, location)) =
            text.strip_prefix("and ").and_then(|rest| text::split(rest, " access at "))
        {
            self.read_other_side(direction, location);
        } else if let Some((direction, rest)) = text::split(text, " Thread") {
            self.read_hazard_side(direction, rest);
        } else if let Some(access) = text.strip_prefix("during ") {
            (self.finding.access, self.finding.address) =
                (Access::among(before(access, " to ")), text::first_hex(access));
        } else if let Some(module) = text.strip_prefix("in ")
            && let Some(frame) = self.finding.stack_mut(self.host_stack).and_then(|stack| stack.frames.last_mut())
        {
            frame.module = text::known(module);
        } else if text != "..." {
            self.finding.add_note(text);
        }
        Step::Kept
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        let mut finding = self.finding;
        if !self.is_finding {
            return collector.unrecognised(origin.log_line, &finding.message);
        }
        if finding.work_items.is_empty() && self.block.is_some() {
            finding.add_work_item(WorkItem { workgroup: self.block, ..WorkItem::default() });
        }
        complete(&mut finding);
        collector.add(origin, finding);
    }
}
