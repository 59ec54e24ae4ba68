//! What a console line comes to, as data. [`text`](super::text) words it in full.

use super::{Focus, MemoryDump, Search, WaveCensus};
use crate::Result;
use crate::model::Location;
use crate::view::Row;
use std::path::PathBuf;

pub enum Reply {
    /// An expression's value.
    Value(Row),
    Help,
    Focus(Focus),
    /// The rows of the Lanes scope.
    Lanes(Vec<Row>),
    /// An expression's value, and a row for each lane unless the value is the whole wave's.
    LaneValues {
        expression: String,
        value: Row,
        lanes: Vec<Row>,
    },
    Waves(WaveCensus),
    Search(Search),
    Registers(Vec<Row>),
    Memory(MemoryDump),
    Buffer(super::buffers::Report),
    BreakpointSet {
        file: PathBuf,
        line: u32,
        is_pending: bool,
    },
    BreakpointRemoved {
        file: PathBuf,
        line: u32,
    },
    /// `count` waves or threads, as `noun` says, are running to a line.
    Advancing {
        count: usize,
        noun: &'static str,
        line: u32,
    },
    Leaving,
    /// What the debugger printed.
    DebuggerOutput(String),
    RankState(RankState),
    /// A reply whose waves are named with their rank.
    InRank(u32, Box<Reply>),
    /// Each rank's reply to the same line.
    PerRank(Vec<(u32, Result<Reply>)>),
}

/// What a line has changed, and so what a front must show anew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    None,
    FocusMoved,
    ValuesChanged,
    Resumed,
}

/// Where a rank of an MPI job is.
pub enum RankState {
    Running,
    /// The exit code is absent if the debugger lost the rank.
    Ended(Option<i32>),
    Stopped {
        /// `breakpoint`, or the name of a fault. Absent if the rank was only paused or stepped.
        cause: Option<String>,
        /// The library function that the user's code has called.
        callee: Option<String>,
        location: Option<Location>,
    },
}
