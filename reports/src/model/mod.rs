//! What a log says, in one shape for all tools.

mod describe;
mod finding;
mod library;
mod reporter;
mod stack;
mod work_item;

pub use finding::{Access, Finding, Region, Severity, Tool};
pub use reporter::Reporter;
pub use stack::{Frame, Role, Stack};
pub use work_item::{Coordinates, Dim3, WorkItem};

/// All that one log says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// In the log's order, with repeats merged.
    pub findings: Vec<Finding>,
    /// How to get a better report. It also names whatever was left out or not understood.
    pub advice: Vec<String>,
    /// The first distinct lines that look like a sanitizer's and are part of no finding. `advice` quotes them.
    pub unrecognised: Vec<UnrecognisedLine>,
    /// Reports that were counted but not kept, because memory is bounded.
    pub omitted: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnrecognisedLine {
    /// From 1.
    pub log_line: u64,
    pub text: String,
}
