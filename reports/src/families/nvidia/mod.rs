//! NVIDIA's compute-sanitizer, and cuda-memcheck before it.

mod body;
mod frames;
mod header;
pub mod xml;

use super::Opening;
use crate::text::{contains_any, starts_with_any};
use crate::{Coordinates, Finding, Frame, Reporter, Role};
use body::NvidiaReport;

#[rustfmt::skip]
const BODY_STARTS: &[&str] = &[
    "at ", "by thread", "Host Frame:", "Device Frame:", "Saved host backtrace", "and ", "in ", "Address ", "Access ",
    "Barrier at", "Read Thread", "Write Thread", "Current Value", "during ", "Uninitialized access", "Not written",
    "...",
];

#[rustfmt::skip]
const CHATTER_STARTS: &[&str] = &[
    "COMPUTE-SANITIZER", "CUDA-MEMCHECK", "LEAK SUMMARY", "ERROR SUMMARY", "RACECHECK SUMMARY", "No CUDA-MEMCHECK",
    "Target application", "Process ID:", "Created:", "System OS:", "OS build:", "System CPU:", "CPU architecture:",
    "Computer Name:", "CUDA version:", "Display Driver version:", "This tool is deprecated", "Please use the compute-",
];

pub fn open(text: &str, indent: Option<usize>) -> Option<Opening> {
    // Web pages collapse the indentation, so the words count too.
    if indent.is_some_and(|spaces| spaces > 1) || starts_with_any(text, BODY_STARTS) {
        return None;
    }
    if starts_with_any(text, CHATTER_STARTS) {
        return Some(Opening::Chatter);
    }
    let header = header::parse(text);
    // With no marker, unknown words are the program's.
    Some(if header.is_known || indent.is_some() { Opening::of(NvidiaReport::new(header)) } else { Opening::Chatter })
}

pub fn is_known_header(text: &str) -> bool {
    let could_be_title = starts_with_any(text, &["Hardware ", "Race condition"])
        && !contains_any(text, &["exception", "overflow", "detected"]);
    !could_be_title && header::parse(text).is_known
}

pub fn open_alone(text: &str) -> Opening {
    let lost_its_header = starts_with_any(text, &["at ", "by thread", "and ", "Read Thread", "Write Thread"]);
    if lost_its_header { Opening::Unrecognised } else { Opening::Chatter }
}

/// Derives what neither the text nor the XML states.
fn complete(finding: &mut Finding) {
    if !finding.is_on_device() {
        return;
    }
    let outermost = finding.frames().last().and_then(|frame| frame.function.clone());
    finding.kernel = outermost.filter(|function| !function.starts_with("__assert"));

    let has_no_zero = finding.work_items.iter().all(|item| {
        let axes = [item.workgroup, item.local_id].into_iter().flatten().flatten();
        axes.min().is_some_and(|least| least > 0)
    });
    if has_no_zero && finding.frames().iter().any(Frame::is_fortran) {
        let others = finding.stacks.iter_mut().filter_map(|stack| stack.work_item.as_mut());
        finding.work_items.iter_mut().chain(others).for_each(|item| item.coordinates = Coordinates::FromOne);
    }
}

/// A host stack is the launch of a device fault, the allocation of a leak, or else the failed call itself.
fn host_stack_role(finding: &Finding, saved_at: &str) -> (Role, &'static str) {
    match saved_at {
        _ if saved_at.contains("launch") => (Role::Launch, "kernel launch"),
        _ if contains_any(saved_at, &["free", "Free", "dealloc"]) => (Role::Free, "freed"),
        _ if saved_at.contains("alloc") => (Role::Allocation, "allocated"),
        _ if finding.is_on_device() => (Role::Launch, "kernel launch"),
        _ if matches!(finding.kind.as_str(), "memory-leak" | "unused-memory") => (Role::Allocation, "allocated"),
        _ => (Role::Access, "host call"),
    }
}

/// The index of the stack that host frames now go to.
fn begin_host_stack(finding: &mut Finding, saved_at: &str) -> Option<usize> {
    let (role, label) = host_stack_role(finding, saved_at);
    if !finding.is_on_device() && finding.frames().is_empty() && role != Role::Launch {
        finding.relabel_fault(role, label);
        return Some(0);
    }
    finding.add_stack(crate::Stack::new(role, label))
}

/// Once a kernel has faulted, every later call fails with the same sticky error.
pub fn mark_echoes(findings: &mut [Finding]) {
    const STICKY: &[&str] = &[
        "(error 4)",
        "(error 77)",
        "(error 700)",
        "(error 710)",
        "(error 714)",
        "(error 715)",
        "(error 716)",
        "(error 717)",
        "(error 718)",
        "(error 719)",
    ];
    let mut has_faulted = false;
    for finding in findings {
        finding.is_echo = has_faulted && finding.kind == header::API_ERROR && contains_any(&finding.message, STICKY);
        has_faulted |= finding.is_on_device() && finding.reporter() != Reporter::KernelLog;
    }
}
