//! AMD's and Intel's lines in the kernel's log. Only amdgpu's page fault takes several.
//!
//! ```text
//! amdgpu ADDRESS: [HUB] [retry |no-retry ]page fault (src_id:N ring:N vmid:N pasid:N[, for process NAME pid N …])
//! amdgpu ADDRESS:  in process NAME pid N thread NAME pid N
//! amdgpu ADDRESS:   in page starting at address 0xADDR from client N
//! amdgpu ADDRESS: GCVM_L2_PROTECTION_FAULT_STATUS:0xSTATUS          then its fields, down to RW
//! ```

use super::PAGE_FAULT;
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Opening, Step};
use crate::text::{self, after, before, contains_any};
use crate::{Access, Finding, Tool};

pub const HARDWARE_ERROR: &str = "ecc-error";
const AMD: Tool = Tool::RocmRuntime;
const INTEL: Tool = Tool::IntelDeviceSanitizer;
const PAGE_BITS: u32 = 12;

/// Words in a line, whose driver prints them, and the finding.
#[rustfmt::skip]
const EVENTS: &[(&[&str], Tool, &str, &str)] = &[
    (&[" timeout, signaled seq", " timeout, but soft recovered"], AMD, "gpu-hang", "a job did not finish"),
    (&["ueue preemption failed", "ueue preemption time out"], AMD, "gpu-hang", "a queue could not be preempted"),
    (&["GPU reset begin"], AMD, "gpu-reset", "the driver reset the GPU"),
    (&["sq_intr: error"], AMD, "gpu-exception", "a wave raised an exception"),
    (&["uncorrectable hardware error"], AMD, HARDWARE_ERROR, "uncorrectable hardware error"),
    (&["GPU HANG: ecode", "Timedout job: "], INTEL, "gpu-hang", "a job did not finish"),
    (&["Engine reset: engine_class"], INTEL, "gpu-reset", "the driver reset an engine"),
    (&["Engine memory CAT error", "Engine memory cat error", "Fault response: Unsuccessful"], INTEL, PAGE_FAULT,
     "page fault"),
];

pub fn event_phrases() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().flat_map(|(phrases, ..)| phrases.iter().copied())
}

/// Where `DRIVER ADDRESS: ` starts.
pub fn device_start(head: &str) -> Option<usize> {
    ["amdgpu 0", "i915 0", "xe 0"].iter().find_map(|driver| head.rfind(driver))
}

/// ` on GPU 0000:63:00.0`, if the line names one.
fn on_gpu(text: &str) -> String {
    let address = after(text, " ").filter(|_| device_start(text) == Some(0)).map(|rest| before(rest, ": "));
    address.map(|address| format!(" on GPU {}", text::clipped(address))).unwrap_or_default()
}

pub fn parse_event(text: &str) -> Option<Finding> {
    let &(_, vendor, kind, meaning) = EVENTS.iter().find(|(phrases, ..)| contains_any(text, phrases))?;
    // amdgpu also prints its counters when they are 0.
    if contains_any(text, &[" 0 uncorrectable", " 0 new uncorrectable", "no uncorrectable"]) {
        return None;
    }
    let mut finding = Finding::of_kernel_log(vendor, kind, &format!("{meaning}{}", on_gpu(text)));
    finding.add_note(text);
    Some(finding)
}

/// The faults of one process on one GPU. A bad kernel makes many, and only the first has a valid status.
struct PageFaults {
    finding: Finding,
    gpu: String,
    pasid: Option<u64>,
    process: Option<String>,
    has_status: bool,
}

fn is_header(text: &str) -> bool {
    contains_any(text, &["page fault (src_id:", "GPU fault detected: "])
}

fn pasid(text: &str) -> Option<u64> {
    after(text, "pasid:").and_then(text::decimal)
}

pub fn open_alone(text: &str) -> Opening {
    let finding = Finding::of_kernel_log(AMD, PAGE_FAULT, "page fault");
    let mut faults = PageFaults { finding, gpu: on_gpu(text), pasid: pasid(text), process: None, has_status: false };
    faults.read_facts(text);
    // A log that was filtered, or has wrapped around, may lack the header.
    if is_header(text) || faults.finding.address.is_some() { Opening::of(faults) } else { Opening::Chatter }
}

impl PageFaults {
    fn read_facts(&mut self, text: &str) {
        if let Some(process) = after(text, "rocess ").filter(|_| self.process.is_none()) {
            self.process = text::known(before(process, " pid "));
            self.finding.add_note(&format!("Process {}", before(process, " thread ")));
        }
        if let Some(address) = after(text, " at address ").or_else(|| after(text, " at page ")) {
            // The oldest drivers print the page's number, and the direction.
            let of_page = || text::decimal(address).map(|page| page << PAGE_BITS);
            self.finding.address = text::hex(address).or_else(of_page);
            self.finding.access = Access::among(address);
        } else if let Some(status) = after(text, "FAULT_STATUS:").and_then(text::hex) {
            self.has_status = status != 0;
        } else if let Some(direction) = after(text, " RW: ").and_then(text::hex).filter(|_| self.has_status) {
            self.finding.access = Some(if direction == 0 { Access::Read } else { Access::Write });
        } else if let Some(client) = after(text, "client ID: ").filter(|_| self.has_status) {
            self.finding.add_note(&format!("Client: {client}"));
        }
    }
}

impl Draft for PageFaults {
    fn read(&mut self, text: &str) -> Step {
        let is_same_gpu = on_gpu(text) == self.gpu;
        if is_header(text) {
            if !is_same_gpu || pasid(text) != self.pasid {
                return Step::Foreign;
            }
            self.finding.count += 1;
        } else if is_same_gpu && self.finding.count == 1 {
            // A second address belongs to a fault whose header was lost.
            if self.finding.address.is_some() && text.contains(" at address ") {
                return Step::Foreign;
            }
            self.read_facts(text);
        }
        Step::Skipped
    }

    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector) {
        let Self { mut finding, gpu, process, .. } = *self;
        let process = process.map(|name| format!(", in {name}")).unwrap_or_default();
        finding.message = format!("page fault{gpu}{process}");
        collector.add(origin, finding);
    }
}
