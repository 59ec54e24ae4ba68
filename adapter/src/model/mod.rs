//! Waves, lanes, frames and values, the same for every vendor. Knows neither DAP nor MI.

pub mod access;
pub mod address;
pub mod argument;
pub mod code;
pub mod expression;
pub mod frame;
pub mod hit_count;
pub mod lane_set;
pub mod language;
pub mod number;
pub mod register;
pub mod stop_info;
pub mod summary;
pub mod types;
pub mod users_frame;
pub mod value;
pub mod variable;
pub mod view_suffix;
pub mod wave;
pub mod wave_list;
pub mod wave_name;

pub use address::{Address, Space};
pub use argument::Argument;
pub use code::{Instruction, Module};
pub use expression::Expr;
pub use frame::{Frame, Location};
pub use language::Language;
pub use number::NumberFormat;
pub use register::{Register, RegisterClass, RegisterValue};
pub use stop_info::{Fault, StopInfo, StopReason};
pub use types::{Type, TypeKind};
pub use value::{Lack, Part, Reading, Role, Unavailable, Value, ValueKind};
pub use variable::{Radix, Shape, Variable};
pub use wave::{
    Dim3, Dispatch, Filter, FrameContext, HostThread, Lane, LaneState, ThreadKey, Vocabulary, Wave, WaveKey,
};
pub use wave_name::{ThreadName, WaveName};

pub type BreakpointId = i64;

/// `1 lane`, `2 lanes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
