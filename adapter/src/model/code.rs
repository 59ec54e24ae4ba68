//! Machine code, and the files that hold it.

use super::Location;
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    pub address: u64,
    /// From the start of its function.
    pub offset: Option<u64>,
    /// `None` where there is no code.
    pub text: Option<String>,
    pub bytes: Option<String>,
    pub location: Location,
}

/// The program, a library or a GPU code object.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub path: String,
    pub addresses: Option<Range<u64>>,
    pub has_symbols: bool,
}
