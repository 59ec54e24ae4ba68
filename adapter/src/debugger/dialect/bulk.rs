//! Reading a variable in all the lanes of a wave at once.

use crate::Result;
use crate::debugger::Debugger;
use crate::model::number::little_endian;
use crate::model::{Address, FrameContext, Lane, Type, Unavailable, Wave};
use async_trait::async_trait;
use regex::Regex;
use std::any::Any;
use std::rc::Rc;
use std::sync::LazyLock;

static IN_REGISTERS: LazyLock<Regex> = regex!(r"which is in register (\S+)$");

/// Lanes of one wave that are at the same pc in the same calls, so that their variables have the same locations.
#[derive(Clone, Debug)]
pub struct LaneGroup {
    /// Equal for such lanes in other waves of the dispatch too.
    pub path: Vec<u64>,
    pub lanes: Vec<Lane>,
}

impl LaneGroup {
    pub fn gather(lanes: impl IntoIterator<Item = (Vec<u64>, Lane)>) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for (path, lane) in lanes {
            match groups.iter_mut().find(|group| group.path == path) {
                Some(group) => group.lanes.push(lane),
                None => groups.push(Self { path, lanes: vec![lane] }),
            }
        }
        groups
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum VarLocation {
    /// All lanes of a dispatch share the variable.
    Dispatch,
    /// All lanes of a wave do.
    Wave,
    /// Each lane has its own. The least significant piece is first.
    Lane(Vec<Piece>),
}

/// At most one word of a lane's variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Register(u32),
    Private { offset: u64, size: usize },
}

impl VarLocation {
    /// `None` if a piece would lie in two words.
    pub fn private(offset: u64, size: usize) -> Option<Self> {
        let piece = |start: usize| Piece::Private { offset: offset + start as u64, size: size.min(4) };
        offset.is_multiple_of(size.min(4) as u64).then(|| Self::Lane((0..size).step_by(4).map(piece).collect()))
    }
}

/// A scalar variable or member that is reached through no pointer or reference.
pub struct Located<'a> {
    /// Its address, or why it has none.
    pub address: Result<Address, Unavailable>,
    pub definition: &'a Type,
    pub size: usize,
}

impl Located<'_> {
    /// Their names, if it is in registers.
    pub(super) fn registers(&self) -> Option<Vec<&str>> {
        Some(IN_REGISTERS.captures(&self.address.as_ref().err()?.message)?.get(1)?.as_str().split('/').collect())
    }
}

/// Whatever these cannot tell is asked of the debugger, lane by lane.
#[async_trait(?Send)]
pub trait Bulk {
    /// The wave's lanes, if they can be grouped without unwinding them.
    async fn groups(&self, _debugger: &Debugger, _wave: &Wave) -> Option<Vec<LaneGroup>> {
        None
    }

    /// A bit for each active lane, where that is all that sets apart the lanes of two waves of one shape.
    async fn active_mask(&self, _debugger: &Debugger, _wave: &Wave) -> Option<u64> {
        None
    }

    /// Registers that tell apart equal calls whose frames are in different places.
    fn stack_registers(&self) -> &'static [&'static str] {
        &[]
    }

    async fn locate(&self, debugger: &Debugger, context: FrameContext, variable: Located<'_>) -> Option<VarLocation>;

    /// The piece in each of `lanes`, which are of the wave and in the frame of `context`.
    async fn read_piece(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        piece: Piece,
        lanes: &[Lane],
    ) -> Option<Vec<u32>>;

    /// Where a kernel's plain pointer with these bits leads.
    fn place(&self, generic: u64) -> Address;

    /// As many bytes of global or local memory as can be read from the start, if any.
    async fn read_run(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        debugger.read_run(context, address, length).await
    }

    /// `None` if lanes can be read in bulk without one.
    fn snapshots(&self) -> Option<&dyn Snapshots> {
        None
    }
}

/// A copy of all lanes of a live GPU, in a file. It serves while it is held, and until it is forgotten.
pub type Snapshot = Rc<dyn Any>;

#[async_trait(?Send)]
pub trait Snapshots {
    /// The one that serves, though the debugger may still be writing it.
    fn current(&self) -> Option<Snapshot>;

    /// In the time that one of so many waves takes, how many waves could be read lane by lane.
    fn cost(&self, resident: usize) -> usize;

    /// Has the debugger write one, unless there is a current one. The error says why there can be none.
    async fn take(&self, debugger: &Debugger, resident: usize) -> Result<Snapshot>;

    /// Holds the current one for later searches.
    fn keep(&self);

    fn forget(&self);
}

impl Debugger {
    pub fn snapshots(&self) -> Option<&dyn Snapshots> {
        self.gpu().ok()?.bulk()?.snapshots()
    }

    /// Call when the program has run, or one of its values may have changed.
    pub fn forget_snapshot(&self) {
        self.snapshots().inspect(|snapshots| snapshots.forget());
    }
}

/// Up to four bytes, least significant first.
pub(super) fn word(bytes: &[u8]) -> u32 {
    little_endian(bytes) as u32
}
