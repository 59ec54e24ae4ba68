//! What a kernel's death leaves in a log when no sanitizer runs.

pub mod ascend_core;
pub mod assertion;
pub mod cuda_dump;
pub mod cuda_gdb;
mod exception;
pub mod host_error;
pub mod kernel_log;
pub mod level_zero;
pub mod xid;

use super::Family;
use crate::Finding;

pub const ASSERTION: &str = "assertion";
pub const PAGE_FAULT: &str = "page-fault";

/// The finding of a format whose reports are one line each.
pub fn of_line(family: Family, prefix: &str, text: &str) -> Option<Finding> {
    match family {
        Family::Assertion => assertion::parse(text),
        Family::HostError => host_error::parse(prefix, text),
        Family::Xid => xid::parse(text),
        Family::DriverEvent => kernel_log::parse_event(text),
        Family::LevelZero => Some(level_zero::parse(text)),
        _ => None,
    }
}
