//! A memory access that faulted, as its instruction and the wave's registers show it.

mod words;

pub use words::{sentences, why_bad};

use super::{Address, Dim3};
pub use gpusan_machine_code::{AccessKind, Reason};

#[derive(Clone, Debug)]
pub struct FaultingAccess {
    pub pc: u64,
    pub instruction: String,
    pub kind: AccessKind,
    pub size: u32,
    /// The lanes that have or may have made it, each with its address unless that is lost.
    pub addresses: Vec<(u32, Option<Address>)>,
    /// Lowest lane first. Either all are proven or none is.
    pub bad_lanes: Vec<BadLane>,
    /// How many accesses were considered, where the hardware does not name the instruction.
    pub candidates: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct BadLane {
    pub lane: u32,
    pub address: Option<Address>,
    pub reason: Reason,
    pub is_proven: bool,
    pub local_id: Option<Dim3>,
    pub has_exited: bool,
    pub base: Option<Base>,
}

/// A pointer among the kernel's arguments, from which an address is measured.
#[derive(Clone, Copy, Debug)]
pub struct Base {
    /// From 1.
    pub argument: usize,
    /// Where it is in an argument that is a struct.
    pub member_offset: Option<usize>,
    pub pointer: u64,
    /// The address was computed from it. Otherwise it is only the nearest.
    pub is_operand: bool,
}

impl FaultingAccess {
    pub fn verb(&self) -> &'static str {
        match self.kind {
            AccessKind::Read => "read",
            AccessKind::Write => "write",
            AccessKind::Atomic => "atomic",
        }
    }

    /// `None` if the lane has no part in the access, and `Some(None)` if its address is lost.
    pub fn address_in(&self, lane: u32) -> Option<Option<Address>> {
        self.addresses.iter().find(|(own, _)| *own == lane).map(|(_, address)| *address)
    }

    pub fn bad_lane(&self, lane: u32) -> Option<&BadLane> {
        self.bad_lanes.iter().find(|bad| bad.lane == lane)
    }

    pub fn proven_lane(&self) -> Option<u32> {
        self.bad_lanes.first().filter(|bad| bad.is_proven).map(|bad| bad.lane)
    }

    /// The first bad lane that is still there to be looked at.
    pub fn lane_to_focus(&self) -> Option<u32> {
        self.bad_lanes.iter().find(|bad| !bad.has_exited).map(|bad| bad.lane)
    }
}
