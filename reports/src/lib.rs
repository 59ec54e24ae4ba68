//! Turns the log of a GPU or host sanitizer, or of a crashed GPU job, into findings and advice.
//!
//! ```
//! let log = "\
//! 3: ========= Invalid __global__ write of size 4 bytes
//! 3: =========     at scale(float *)+0x310 in scale.cu:9
//! 3: =========     by thread (37,0,0) in block (2,0,0)
//! ";
//! let report = gpusan_reports::parse(log.as_bytes())?;
//! let finding = &report.findings[0];
//! assert_eq!((finding.file(), finding.line()), (Some("scale.cu"), Some(9)));
//! assert_eq!((finding.local_id, finding.rank), (Some([37, 0, 0]), Some(3)));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Bytes become clean lines in `input`. `routing` finds where a report's text starts in a line, and which open
//! report the prefix before it belongs to. A module of `families` reads that text, and `collector` merges repeats.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod advice;
mod collector;
mod command;
mod families;
mod input;
mod model;
mod parser;
pub mod render;
mod routing;
mod text;

pub use advice::advice_for_output;
pub use command::{Format, Outcome, run_report};
pub use input::Compression;
pub use model::{
    Access, Coordinates, Dim3, Finding, Frame, Region, Report, Reporter, Role, Severity, Stack, Tool, UnrecognisedLine,
    WorkItem,
};
pub use parser::{Parser, parse};
pub use render::source::is_source_file;
