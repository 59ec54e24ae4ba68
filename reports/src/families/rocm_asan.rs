//! What ROCm's device AddressSanitizer adds to the host's format.

use super::Step;
use crate::text::{self, after};
use crate::{Coordinates, Finding, Region, Role, Tool, WorkItem};

pub fn read_header(finding: &mut Finding, header: &str) {
    if let Some(rest) = after(header, " on amdgpu") {
        finding.tool = Tool::RocmAsan;
        finding.device = after(rest, "device ").and_then(text::decimal);
    }
}

pub fn read_workgroup(finding: &mut Finding, rest_of_access: &str) {
    if let Some(id) = after(rest_of_access, "in workgroup id") {
        finding.tool = Tool::RocmAsan;
        finding.workgroup = text::triple(id);
    }
}

/// A row of `ID : 0xADDRESS`. The id is decimal, also when it is padded to `08`.
pub fn read_work_items(finding: &mut Finding, row: &str) -> Step {
    if finding.tool != Tool::RocmAsan || finding.stacks.len() > 1 || finding.region.is_some() {
        return Step::Skipped;
    }
    let mut words = row.split_ascii_whitespace();
    while let (Some(id), Some(":"), Some(address)) = (words.next(), words.next(), words.next()) {
        let Some(id) = text::decimal(id) else { break };
        let address = text::hex(address);
        finding.address = finding.address.or(address);
        finding.add_work_item(WorkItem { flat_id: Some(id), address, ..in_workgroup(finding) });
    }
    Step::Kept
}

/// `0xADDRESS is N bytes above|below an address from a device malloc (or free) call of size N from`
pub fn device_allocation(text: &str) -> Option<Region> {
    let size = text::decimal(after(text, "call of size ")?)?;
    let (address, distance) = (text::hex(text)?, text::decimal(after(text, " is ")?)?);
    let base = if text.contains(" above ") { address.checked_sub(distance) } else { address.checked_add(distance) };
    Some(Region::new(base?, size))
}

pub fn complete(finding: &mut Finding) {
    if finding.tool != Tool::RocmAsan {
        return;
    }
    finding.mark_on_device();
    finding.kernel = finding.frames().last().and_then(|frame| frame.function.clone());
    if finding.work_items.is_empty() && finding.workgroup.is_some() {
        finding.add_work_item(in_workgroup(finding));
    }
    for stack in &mut finding.stacks {
        if stack.role == Role::Allocation && stack.label.contains("device malloc") {
            (stack.on_device, stack.label) = (true, "device malloc or free".to_owned());
        }
    }
}

fn in_workgroup(finding: &Finding) -> WorkItem {
    WorkItem { workgroup: finding.workgroup, coordinates: Coordinates::DoubtfulYz, ..WorkItem::default() }
}
