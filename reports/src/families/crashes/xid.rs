//! NVIDIA's lines in the kernel's log.
//!
//! ```text
//! NVRM: Xid (PCI:ADDRESS): NUMBER, [pid=N, ][name=PROCESS, ]DETAILS
//! nvidia-nvswitchN: SXid (PCI:ADDRESS): NUMBER, DETAILS
//! NVRM: GPU ADDRESS: GPU has fallen off the bus.
//! ```

use super::PAGE_FAULT;
use crate::text::{self, after, before};
use crate::{Access, Finding, Reporter, Severity, Tool};

/// Where NVIDIA's catalogue of Xids sends the search first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspect {
    Program,
    Hardware,
    Driver,
    /// It follows from another Xid, or from the program's being killed.
    Earlier,
    Unknown,
}

const FALLEN_OFF: u64 = 79;

#[rustfmt::skip]
const XIDS: &[(&[u64], &str, &str, Suspect)] = &[
    (&[13], "gpu-exception", "a kernel raised an exception", Suspect::Program),
    (&[31], PAGE_FAULT, "page fault", Suspect::Program),
    (&[43], "channel-stopped", "a program's work was stopped after its fault", Suspect::Program),
    (&[11, 25, 32, 69, 80], "bad-command", "invalid or corrupt commands", Suspect::Unknown),
    (&[8, 46, 109, 158], "gpu-hang", "the GPU stopped making progress", Suspect::Unknown),
    (&[45], "channel-removed", "a program's work was cleaned up", Suspect::Earlier),
    (&[154], "recovery-needed", "the GPU needs a recovery action", Suspect::Earlier),
    (&[48, 94, 95, 140, 171, 172], "ecc-error", "uncorrectable memory error", Suspect::Hardware),
    (&[92], "ecc-warning", "many corrected memory errors", Suspect::Hardware),
    (&[63, 156, 160], "retirement", "a faulty part was set aside", Suspect::Hardware),
    (&[64, 157, 161], "retirement-failure", "a faulty part could not be set aside", Suspect::Hardware),
    (&[74, 121, 136, 144, 145, 146, 147, 148, 149, 150], "link-error", "NVLink or C2C error", Suspect::Hardware),
    (&[FALLEN_OFF], "gpu-lost", "the GPU has fallen off the bus", Suspect::Hardware),
    (&[54], "power-error", "auxiliary power is not connected", Suspect::Hardware),
    (&[38, 61, 62, 119, 120, 143], "firmware-error", "the GPU's firmware failed or did not answer", Suspect::Driver),
];

pub fn parse(text: &str) -> Option<Finding> {
    let Some(rest) = after(text, "Xid (") else {
        // When the driver loads, it names the GPU on an earlier line.
        let gpu = after(text, "GPU ").unwrap_or("?").trim_start_matches("at ");
        return Some(finding(FALLEN_OFF, before(before(gpu, " "), ".")));
    };
    let (gpu, rest) = rest.split_once(')')?;
    let gpu = gpu.trim_start_matches("PCI:");
    // Some drivers put the GPU's UUID or instance before the colon.
    let rest = after(rest, ": ")?;
    let (number, details) = (text::decimal(rest)?, after(rest, ", ").unwrap_or_default());
    let mut finding = match text.starts_with("SXid") {
        true => {
            Finding::of_kernel_log(Tool::ComputeSanitizer, "link-error", &format!("SXid {number} on NVSwitch {gpu}"))
        }
        false => finding(number, before(gpu, " ")),
    };
    finding.add_note(details);
    if let Some((high, low)) = after(details, "faulted @ 0x").and_then(|address| address.split_once('_')) {
        finding.address = text::bare_hex(high).zip(text::bare_hex(low)).map(|(high, low)| (high << 32) | low);
    } else {
        finding.address = after(details, "faulted @ ").and_then(text::hex);
    }
    finding.access = after(details, "ACCESS_TYPE_").and_then(|it| Access::among(&before(it, " ").replace('_', " ")));
    Some(finding)
}

fn finding(number: u64, gpu: &str) -> Finding {
    let known = XIDS.iter().find(|(numbers, ..)| numbers.contains(&number));
    let (kind, meaning) = known.map_or(("xid", String::new()), |(_, kind, meaning, _)| (*kind, format!(": {meaning}")));
    let mut finding =
        Finding::of_kernel_log(Tool::ComputeSanitizer, kind, &format!("Xid {number} on GPU {gpu}{meaning}"));
    if matches!(kind, "ecc-warning" | "retirement") {
        finding.severity = Severity::Warning;
    }
    finding
}

/// `None` for a finding that is no Xid.
pub fn suspect(finding: &Finding) -> Option<Suspect> {
    let known = XIDS.iter().find(|(_, kind, ..)| *kind == finding.kind);
    (finding.reporter() == Reporter::KernelLog && finding.tool == Tool::ComputeSanitizer)
        .then(|| known.map_or(Suspect::Unknown, |&(.., suspect)| suspect))
}

/// `Xid 31`.
pub fn name(finding: &Finding) -> &str {
    before(&finding.message, " on ")
}
