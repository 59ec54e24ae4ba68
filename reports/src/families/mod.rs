//! The formats. Each module reads a tool's text once the prefix is off.

mod ascend;
pub mod crashes;
mod host;
mod intel;
mod numbered_frames;
mod nvidia;
mod rocm_asan;
mod rocm_runtime;

pub use nvidia::mark_echoes;

use crate::collector::{Collector, Origin};

/// Lines that can continue one another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// The host's sanitizers, ROCm's ASan and Intel's, which share the shapes of their stacks.
    Stacked,
    RocmRuntime,
    Ascend,
    Nvidia,
    NvidiaXml,
    CudaDump,
    CudaGdb,
    AmdPageFault,
    AscendCore,
    // The reports of the rest are one line each.
    /// A CUDA or SYCL kernel's own message for a failed `assert`.
    Assertion,
    HostError,
    Xid,
    DriverEvent,
    LevelZero,
}

impl Family {
    pub fn is_one_line(self) -> bool {
        matches!(self, Self::Assertion | Self::HostError | Self::Xid | Self::DriverEvent | Self::LevelZero)
    }
}

/// A report whose end has not been seen.
pub trait Draft: Send {
    fn read(&mut self, text: &str) -> Step;
    fn close(self: Box<Self>, origin: Origin, collector: &mut Collector);

    /// For formats in which a short line names many, so that its length understates the memory taken.
    fn work_item_capacity(&self) -> usize {
        0
    }
}

#[derive(Clone, Copy)]
pub enum Step {
    Kept,
    /// Part of this report, but it took no memory.
    Skipped,
    Ended,
    /// Not part of this report.
    Foreign,
}

pub enum Opening {
    Report(Box<dyn Draft>),
    /// Looks like a sanitizer's, so the user must see it.
    Unrecognised,
    /// A banner, a total, or the program's own output.
    Chatter,
}

impl Opening {
    fn of(draft: impl Draft + 'static) -> Self {
        Self::Report(Box::new(draft))
    }
}

/// Whose header this is, of the two tools that mark their lines with `=`. A banner of the program's is neither's.
pub fn by_header(text: &str) -> Option<Family> {
    match () {
        () if ascend::is_known_header(text) && !text.contains("__shared__") => Some(Family::Ascend),
        () if nvidia::is_known_header(text) => Some(Family::Nvidia),
        () => None,
    }
}

/// Judges a line that cannot continue a report. `None` if it might.
pub fn open(family: Family, text: &str, indent: Option<usize>) -> Option<Opening> {
    match family {
        Family::Stacked => intel::open(text).or_else(|| host::open(text)),
        Family::Ascend => ascend::open(text),
        Family::Nvidia => nvidia::open(text, indent),
        Family::NvidiaXml => nvidia::xml::open(text),
        Family::CudaDump => crashes::cuda_dump::open(text),
        _ => None,
    }
}

/// Judges a line that no open report took.
pub fn open_alone(family: Family, text: &str) -> Opening {
    match family {
        Family::Stacked => host::open_alone(text),
        Family::RocmRuntime => rocm_runtime::open_alone(text),
        Family::Ascend => ascend::open_alone(text),
        Family::Nvidia => nvidia::open_alone(text),
        Family::CudaGdb => crashes::cuda_gdb::open_alone(text),
        Family::AmdPageFault => crashes::kernel_log::open_alone(text),
        Family::AscendCore => crashes::ascend_core::open_alone(text),
        _ => Opening::Chatter,
    }
}
