//! A failed `assert` in a CUDA or SYCL kernel, which each failing thread prints.
//!
//! ```text
//! FILE:LINE: FUNCTION: block: [X,Y,Z], thread: [X,Y,Z] Assertion `CONDITION` failed.
//! FILE:LINE: FUNCTION: global id: [X,Y,Z], local id: [X,Y,Z] Assertion `CONDITION` failed.
//! ```

use super::ASSERTION;
use crate::text::{self, after};
use crate::{Dim3, Finding, Frame, Reporter, Role, Stack, Tool, WorkItem};

pub const BLOCK: &str = "block: [";
pub const GLOBAL_ID: &str = "global id: [";
/// Bounds the search for the whole lines of cut ones.
const MAX_CUT: usize = 64;

pub fn parse(text: &str) -> Option<Finding> {
    let (who, condition) = text::split(text, "] Assertion")?;
    let (vendor, place, item) = if let Some((place, ids)) = who.rsplit_once(BLOCK) {
        let (workgroup, local_id) = (coordinates(ids), after(ids, "thread: [").and_then(coordinates));
        (Tool::ComputeSanitizer, place, WorkItem { workgroup, local_id, ..WorkItem::default() })
    } else {
        let (place, ids) = who.rsplit_once(GLOBAL_ID)?;
        let (global_id, local_id) = (coordinates(ids), after(ids, "local id: [").and_then(coordinates));
        (Tool::IntelDeviceSanitizer, place, WorkItem { global_id, local_id, ..WorkItem::default() })
    };
    // Other output can follow on the same line.
    let message = match condition.rsplit_once("` failed") {
        Some((condition, _)) => format!("assertion{condition}` failed"),
        None => format!("assertion{condition}"),
    };
    let mut finding = Finding::of_kernel(vendor, ASSERTION, &message);
    let frame = frame(place);
    finding.kernel.clone_from(&frame.function);
    finding.stacks.first_mut()?.push(frame);
    if item.local_id.is_some() {
        finding.add_work_item(item);
    }
    Some(finding)
}

fn coordinates(text: &str) -> Option<Dim3> {
    text::triple(&format!("({})", text::before(text, "]")))
}

/// `FILE:LINE: [FUNCTION: ]`. Triton writes `unknown` for either.
fn frame(place: &str) -> Frame {
    let (location, function) = text::split(place, ": ").unwrap_or((place, ""));
    let mut frame = Frame::at(location).unwrap_or_default();
    if frame.file.as_deref() == Some("unknown") {
        frame = Frame::default();
    }
    frame.function = text::known(text::without(function, ": ")).filter(|name| name != "unknown");
    frame
}

fn is_message(finding: &Finding) -> bool {
    finding.kind == ASSERTION && matches!(finding.reporter(), Reporter::CudaRuntime | Reporter::IntelRuntime)
}

/// A line that a terminal or the log's end has cut counts for the assertion that it begins like.
pub fn fold_cut_lines(findings: &mut Vec<Finding>) {
    let is_cut = |finding: &Finding| is_message(finding) && !finding.message.ends_with("` failed");
    let cut: Vec<usize> = (0..findings.len()).filter(|&index| is_cut(&findings[index])).take(MAX_CUT).collect();
    for index in cut.into_iter().rev() {
        let cut = findings.remove(index);
        let is_whole = |other: &&mut Finding| {
            is_message(other) && other.frames() == cut.frames() && other.message.starts_with(&cut.message)
        };
        match findings.iter_mut().find(is_whole) {
            Some(whole) => {
                whole.count += cut.count;
                whole.merge_work_items(cut.work_items);
            }
            None => findings.insert(index, cut),
        }
    }
}

/// compute-sanitizer and the driver report only `__assertfail`. The line is in the kernel's own message.
pub fn join_traps(findings: &mut Vec<Finding>) {
    let is_trap = |finding: &Finding| {
        finding.tool == Tool::ComputeSanitizer && finding.is_on_device() && finding.kind.contains("-assert")
    };
    let (mut messages, mut others): (Vec<_>, Vec<_>) = findings.drain(..).partition(is_message);
    let mut is_told = vec![false; messages.len()];
    others.retain_mut(|trap| {
        if !is_trap(trap) {
            return true;
        }
        let of_vendor = || messages.iter().enumerate().filter(|(_, message)| message.tool == trap.tool);
        let is_culprit = |item: &WorkItem| (item.workgroup, item.local_id) == (trap.workgroup, trap.local_id);
        // A message keeps only so many threads, and the driver names none.
        let by_thread = of_vendor().find(|(_, message)| message.work_items.iter().any(is_culprit));
        let Some((index, message)) = by_thread.or_else(|| of_vendor().next().filter(|_| of_vendor().count() == 1))
        else {
            return true;
        };
        if trap.reporter() == Reporter::CudaRuntime {
            let message = &mut messages[index];
            message.kernel = message.kernel.take().or(trap.kernel.take());
            return false;
        }
        let frames = message.frames().to_vec();
        trap.add_stack(Stack { frames, ..Stack::of_device(Role::Assertion, "failed assertion") });
        trap.message = format!("{}: {}", trap.message, message.message.trim_start_matches("assertion "));
        trap.kernel = trap.kernel.take().or_else(|| message.kernel.clone());
        is_told[index] = true;
        true
    });
    findings.extend(messages.into_iter().zip(is_told).filter(|(_, is_told)| !is_told).map(|(message, _)| message));
    findings.extend(others);
}
