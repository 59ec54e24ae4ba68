//! The sources of code that the program compiles while it runs, and the user's files that they came from.
//!
//! The debugger knows such a source under a name that is temporary, made up or shared. The [`JitSourceMap`] turns its
//! lines into lines of a real file and back. Nothing here knows DAP or MI, and only [`compilers`], [`comgr`],
//! [`frameworks`] and [`extension`] know a product.

pub mod comgr;
pub mod compilers;
mod copies;
pub mod extension;
pub mod frameworks;
pub mod libraries;
mod matching;
mod originals;
mod source_map;
mod unit;

pub use source_map::JitSourceMap;
pub use unit::Identity;

/// The launch key `runtimeSources`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Sources are followed, but a compile is changed only if a breakpoint may be waiting for it.
    #[default]
    Auto,
    On,
    Off,
    /// For a batch job: no source is followed, and a compile is changed only so that its faults are not missed.
    OnlyFaults,
}

impl Mode {
    pub fn follows_sources(self) -> bool {
        matches!(self, Self::Auto | Self::On)
    }
}

/// No source is longer, and nor is a file that holds one.
pub const MAX_TEXT_SIZE: usize = 8 << 20;
