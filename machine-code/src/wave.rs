//! What the debugger tells of a stopped wave and its memory.

use crate::term::{Register, Space};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Wave {
    /// Every lane that was given a work-item, in order.
    pub lanes: Vec<Lane>,
    pub group: Option<[u64; 3]>,
    pub rank_in_cluster: Option<u64>,
    /// The code is the kernel's own, and not a function that it calls.
    pub is_in_kernel: bool,
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub struct Lane {
    pub index: u32,
    /// Its next instruction. `None` once it has exited.
    pub pc: Option<u64>,
    /// It waits elsewhere, while other lanes run.
    pub is_divergent: bool,
    pub local_id: Option<[u64; 3]>,
    /// The wave's scalar registers too.
    pub registers: HashMap<Register, u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub shared_size: Option<u64>,
    /// The generic addresses of shared memory and of private memory.
    pub windows: Option<[Range<u64>; 2]>,
    /// Those of the kernel's arguments, and of their members, that may be pointers.
    pub pointers: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub space: Space,
    pub offset: u64,
}

impl Layout {
    /// A generic address stays so only if the windows are unknown.
    pub(crate) fn resolve(&self, space: Space, offset: u64) -> Address {
        match &self.windows {
            Some(windows) if space == Space::Generic => {
                let found = windows.iter().zip([Space::Shared, Space::Private]).find(|(own, _)| own.contains(&offset));
                let (start, space) = found.map_or((0, Space::Global), |(window, space)| (window.start, space));
                Address { space, offset: offset - start }
            }
            _ => Address { space, offset },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    pub address: Address,
    /// At most 8.
    pub size: u32,
    /// Whose private memory is meant. 0 for other memory.
    pub lane: u32,
}

impl Read {
    pub(crate) fn new(address: Address, size: u32, lane: u32) -> Self {
        Self { address, size, lane: if matches!(address.space, Space::Private | Space::Generic) { lane } else { 0 } }
    }
}

pub trait Memory {
    /// The little-endian number at each place, or `None` where the GPU has no memory or the dump lacks it.
    fn read(&self, reads: &[Read]) -> impl Future<Output = Vec<Option<u64>>>;
}
