//! What NVIDIA's driver prints while it dumps, with `CUDA_COREDUMP_SHOW_PROGRESS=1`.
//!
//! ```text
//! coredump: Detected an exception of type CUDBG_EXCEPTION_NAME (N)
//! coredump:   - Device: N          then SM, Warp and PC
//! coredump: Stack trace (lane masks: active 0xM, valid 0xM):
//! coredump:   #0  0xPC  FUNCTION
//! ```

use super::exception;
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Opening, Step};
use crate::text::{self, after, before};
use crate::{Finding, Frame};

const HEADER: &str = "Detected an exception";

struct Exception {
    finding: Finding,
    /// The SM, the warp and the pc. They differ between ranks, so they stay out of the frames.
    whereabouts: Vec<String>,
}

fn body(text: &str) -> &str {
    text.trim_start_matches("coredump:").trim_start()
}

pub fn is_part(text: &str) -> bool {
    text::starts_with_any(body(text), &[HEADER, "- ", "#"])
}

pub fn open(text: &str) -> Option<Opening> {
    let name = after(body(text).strip_prefix(HEADER)?, "CUDBG_EXCEPTION_").map_or("unknown", |it| before(it, " "));
    Some(Opening::of(Exception { finding: exception::finding(name), whereabouts: Vec::new() }))
}

impl Draft for Exception {
    fn read(&mut self, text: &str) -> Step {
        let text = body(text);
        if let Some(device) = text.strip_prefix("- Device:") {
            self.finding.device = text::decimal(device);
        } else if let Some(fact) = text.strip_prefix("- ") {
            self.whereabouts.push(text::clipped(fact));
        } else if let Some(frame) = text.strip_prefix('#') {
            let name = text::skip_digits(frame).trim_start().split_once(' ').map_or("", |(_pc, name)| name);
            let function = text::known(name);
            self.finding.kernel = function.clone().filter(|name| !name.starts_with("__assert"));
            if let Some(stack) = self.finding.stacks.first_mut() {
                stack.push(Frame { function, ..Frame::default() });
            }
        }
        Step::Kept
    }

    fn close(mut self: Box<Self>, origin: Origin, collector: &mut Collector) {
        self.finding.add_note(&self.whereabouts.join(", "));
        collector.add(origin, self.finding);
    }
}
