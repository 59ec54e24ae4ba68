//! An exception of Ascend's cores. Each core that stopped gets two lines, and the kernel's name follows them all.
//!
//! ```text
//! The error from device(chipId:N, dieId:N), serial number is N, there is an WHAT, core id is N, error code = …
//! The extend info: errcode:(…) errorStr: WHY. … blk:N, sublk:N, …
//! Aicore kernel execute failed, device_id=N, …, fault kernel_name=KERNEL, …
//! ```

use crate::collector::{Collector, Origin};
use crate::families::{Draft, Opening, Step};
use crate::text::{self, after, before, contains_any};
use crate::{Finding, Tool, WorkItem};

const MAX_CORES: usize = 512;

#[derive(Default)]
struct Exception {
    cores: Vec<Finding>,
    awaits_reason: bool,
}

pub fn open_alone(text: &str) -> Opening {
    let mut exception = Exception::default();
    exception.read(text);
    Opening::of(exception)
}

fn core_finding(what: &str) -> Finding {
    Finding::of_kernel(Tool::MsSanitizer, "core-exception", &format!("{what} exception"))
}

impl Draft for Exception {
    fn read(&mut self, text: &str) -> Step {
        if self.cores.len() >= MAX_CORES {
            return Step::Foreign;
        }
        // The rest is the place in the runtime's own source.
        let text = before(text, "[FUNC:");
        if let Some(kernel) = after(text, "fault kernel_name=") {
            if self.cores.is_empty() {
                self.cores.push(core_finding("core"));
            }
            for core in &mut self.cores {
                core.kernel = text::known(before(kernel, ","));
                core.device = after(text, "device_id=").and_then(text::decimal);
            }
            return Step::Ended;
        }
        match after(text, "errorStr: ") {
            Some(reason) => self.read_reason(reason),
            None => self.read_core(text),
        }
        Step::Kept
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        self.cores.into_iter().for_each(|finding| collector.add(origin, finding));
    }
}

impl Exception {
    fn read_core(&mut self, text: &str) {
        let what = before(after(text, "there is a").unwrap_or_default(), ",");
        let unit = ["aicore", "aivec", "aicpu", "sdma"].into_iter().find(|unit| what.contains(unit));
        let mut finding = core_finding(unit.unwrap_or("device"));
        let pc = |field| after(text, field).and_then(text::hex);
        let offset = pc("current: ").zip(pc("pc start: ")).and_then(|(current, start)| current.checked_sub(start));
        let facts = [
            after(text, "device(").map(|chip| before(chip, ")").to_owned()),
            after(text, "core id is ").and_then(text::decimal).map(|core| format!("core {core}")),
            offset.map(|offset| format!("pc at offset {offset:#x} in the kernel")),
        ];
        finding.add_note(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        self.cores.push(finding);
        self.awaits_reason = true;
    }

    fn read_reason(&mut self, text: &str) {
        if !std::mem::take(&mut self.awaits_reason) {
            self.cores.push(core_finding("core"));
        }
        let Some(finding) = self.cores.last_mut() else { return };
        let reason = before(before(text, " fixp_error"), " subErrType").trim_end_matches(['.', ' ']);
        finding.message = text::clipped(&format!("{}: {reason}", finding.message));
        if contains_any(reason, &["out of range", "out of bound"]) {
            finding.kind = "out-of-bounds".to_owned();
        } else if contains_any(reason, &["not aligned", "unaligned", "misaligned"]) {
            finding.kind = "misaligned-access".to_owned();
        }
        if let Some(block) = after(text, " blk:").and_then(text::decimal) {
            finding.add_work_item(WorkItem { workgroup: Some([block, 0, 0]), ..WorkItem::default() });
        }
    }
}
