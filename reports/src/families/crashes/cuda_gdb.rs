//! A stop that was pasted from cuda-gdb. A dump's focus can precede its exception, and a live one's follows it.
//!
//! ```text
//! CUDA Exception: NAME
//! The exception was triggered at PC 0xPC [FUNCTION] [(FILE:LINE)]
//! Thread 1 "app" received signal CUDA_EXCEPTION_N, NAME.
//! [Switching focus to CUDA kernel K, grid G, block (X,Y,Z), thread (X,Y,Z), device D, sm S, warp W, lane L]
//! [#N] [0xPC in] FUNCTION<<<(X,Y,Z),(X,Y,Z)>>> (ARGUMENTS) [at FILE:LINE]
//! ```

use super::exception;
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Opening, Step};
use crate::text::{self, after, before};
use crate::{Finding, Frame, WorkItem};

const DUMPS_FOCUS: &str = "[Current focus set to";

#[derive(Default)]
struct Stop {
    finding: Option<Finding>,
    has_signal: bool,
    focus: Option<WorkItem>,
    device: Option<u64>,
    /// Where the exception was triggered. The warp has usually run on from there.
    trigger: Option<Frame>,
    stopped_in: Option<Frame>,
    callers: Vec<Frame>,
    deepest: u64,
}

pub fn open_alone(text: &str) -> Opening {
    let mut stop = Stop::default();
    stop.read(text);
    if stop.finding.is_some() || text.starts_with(DUMPS_FOCUS) { Opening::of(stop) } else { Opening::Chatter }
}

impl Draft for Stop {
    fn read(&mut self, text: &str) -> Step {
        if let Some(name) = text.strip_prefix("CUDA Exception: ") {
            if self.finding.is_some() {
                return Step::Foreign;
            }
            self.finding = Some(exception::finding(name));
        } else if let Some(signal) = text.strip_prefix("signal CUDA_EXCEPTION_") {
            if std::mem::replace(&mut self.has_signal, true) {
                return Step::Foreign;
            }
            self.finding.get_or_insert_with(|| exception::finding(after(signal, ", ").unwrap_or("unknown")));
        } else if let Some(place) = text.strip_prefix("The exception was triggered at ") {
            self.finding.get_or_insert_with(|| exception::finding("unknown"));
            self.trigger = Some(trigger(place));
        } else if text.starts_with('[') {
            return self.read_focus(text);
        } else if text.starts_with("in __assert_fail") {
            // For a dump, cuda-gdb says only "Assertion failed."
            if self.focus.is_some() && self.finding.is_none() {
                self.finding = Some(exception::finding("Warp Assert"));
            }
        } else if self.finding.is_some() {
            self.read_frame(text);
        }
        Step::Kept
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        let Self { finding: Some(mut finding), focus, device, trigger, stopped_in, mut callers, .. } = *self else {
            return;
        };
        let name = |frame: Option<&Frame>| frame?.function.clone();
        finding.kernel = name(callers.last()).or(name(stopped_in.as_ref())).or(name(trigger.as_ref()));
        let fault = match (trigger.filter(Frame::has_location), stopped_in) {
            (Some(trigger), Some(stopped_in)) if stopped_in.line == trigger.line => {
                Some(Frame { file: trigger.file, ..stopped_in })
            }
            // The stack is that of a later instruction.
            (Some(trigger), Some(_)) => {
                callers.clear();
                Some(trigger)
            }
            (trigger, stopped_in) => trigger.or(stopped_in),
        };
        if let Some(stack) = finding.stacks.first_mut() {
            fault.into_iter().chain(callers).for_each(|frame| stack.push(frame));
        }
        finding.device = device;
        finding.work_items.extend(focus);
        collector.add(origin, finding);
    }
}

impl Stop {
    fn read_focus(&mut self, text: &str) -> Step {
        let is_dumps = text.starts_with(DUMPS_FOCUS);
        match (self.focus.is_some(), is_dumps) {
            (true, true) => return Step::Foreign,
            // The user has gone on to look at another thread.
            (true, false) => return Step::Ended,
            (false, _) => {}
        }
        let (workgroup, local_id) =
            (after(text, "block ").and_then(text::triple), after(text, "thread ").and_then(text::triple));
        self.focus = workgroup.map(|_| WorkItem { workgroup, local_id, ..WorkItem::default() });
        self.device = after(text, "device ").and_then(text::decimal);
        Step::Kept
    }

    fn read_frame(&mut self, text: &str) {
        let Some((head, rest)) = text.rsplit_once("<<<(") else { return };
        let (depth, head) = match head.strip_prefix('#') {
            Some(head) => (text::decimal(head).unwrap_or(0), text::skip_digits(head).trim_start()),
            None => (0, head),
        };
        let name = if head.starts_with("0x") { after(head, " in ").unwrap_or(head) } else { head };
        let place = rest.rsplit_once(" at ").and_then(|(_, place)| Frame::at(place)).unwrap_or_default();
        let frame = Frame { function: text::known(name), ..place };
        if depth == 0 {
            self.stopped_in.get_or_insert(frame);
        } else if depth > self.deepest {
            self.deepest = depth;
            self.callers.push(frame);
        }
    }
}

/// `PC 0xPC [FUNCTION] [(FILE:LINE[ in FUNCTION][ inlined from …])]`
fn trigger(text: &str) -> Frame {
    let rest = after(text, "0x").and_then(|pc| after(pc, " ")).unwrap_or_default();
    let located =
        rest.match_indices('(').filter(|&(at, _)| at == 0 || rest[..at].ends_with(' ')).find_map(|(at, _)| {
            let place = before(before(text::without(&rest[at + 1..], ")"), " in "), " inlined ");
            Some((&rest[..at], Frame::at(place).filter(|_| !place.contains(" ("))?))
        });
    let (name, place) = located.unwrap_or((rest, Frame::default()));
    Frame { function: text::known(name), ..place }
}
