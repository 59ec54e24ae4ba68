//! Waves, lanes, frames and values, the same for every vendor. Knows neither DAP nor MI.

pub mod access;
pub mod address;
pub mod census;
pub mod code;
pub mod expression;
pub mod frame;
pub mod gpu_types;
pub mod halt;
pub mod hit_count;
pub mod lane_set;
pub mod number;
pub mod printed;
pub mod register;
pub mod summary;
pub mod type_name;
pub mod variable;
pub mod view_suffix;
pub mod wave;

pub use access::Access;
pub use address::{Address, Space};
pub use code::{Instruction, Module};
pub use frame::{Frame, Location};
pub use halt::{Cause, Fault, Halt};
pub use number::NumberFormat;
pub use register::{Register, RegisterClass, RegisterValue};
pub use variable::{Radix, Reading, Shape, Variable};
pub use wave::{Dim3, Dispatch, Filter, HostThread, Lane, LaneState, Place, ThreadKey, Vocabulary, Wave, WaveKey};

/// `1 lane`, `2 lanes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
