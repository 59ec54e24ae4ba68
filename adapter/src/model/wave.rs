//! Who is running: threads, waves, lanes and the dispatches that they belong to.

use super::{Language, Location};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Dim3(pub [u64; 3]);

impl Dim3 {
    /// Reads one to three numbers, bare or in brackets. Those left out are `missing`.
    pub fn parse(text: &str, missing: u64) -> Option<Self> {
        let mut axes = [missing; 3];
        let inner = text.trim().trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
        for (axis, number) in inner.split(',').enumerate() {
            *axes.get_mut(axis)? = number.trim().parse().ok()?;
        }
        Some(Self(axes))
    }

    pub fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|axis| combine(self.0[axis], other.0[axis])))
    }

    /// This position's rank within `size`, x fastest.
    pub fn flatten(self, size: Self) -> u64 {
        (self.0[2] * size.0[1] + self.0[1]) * size.0[0] + self.0[0]
    }

    pub fn unflatten(rank: u64, size: Self) -> Self {
        let [x, y, _] = size.0.map(|length| length.max(1));
        Self([rank % x, rank / x % y, rank / x / y])
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{},{})", self.0[0], self.0[1], self.0[2])
    }
}

/// A vendor's words for the same things.
#[derive(Clone, Copy, Debug)]
pub struct Vocabulary {
    pub wave: &'static str,
    pub group: &'static str,
    pub item: &'static str,
    pub local_memory: &'static str,
}

impl Vocabulary {
    pub const NEUTRAL: Self =
        Self { wave: "wave", group: "workgroup", item: "work-item", local_memory: "Local Memory" };

    /// For sentences, which avoid "local memory" because CUDA means a thread's own memory by it.
    pub fn shared_memory(&self) -> String {
        if self.local_memory == Self::NEUTRAL.local_memory {
            "shared memory (LDS)".into()
        } else {
            self.local_memory.to_lowercase()
        }
    }
}

/// Identifies a wave for as long as it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WaveKey {
    /// The debugger numbers waves as it does threads.
    Numbered(u32),
    Positioned {
        dispatch: u64,
        group: Dim3,
        index: u32,
    },
    /// The debugger numbers the hardware's slots, which later workgroups use again.
    InSlot {
        number: u32,
        dispatch: u64,
        group: Dim3,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ThreadKey {
    Host(u32),
    Wave(WaveKey),
}

impl ThreadKey {
    pub fn wave(self) -> Option<WaveKey> {
        match self {
            Self::Host(_) => None,
            Self::Wave(key) => Some(key),
        }
    }

    /// The debugger's thread number, if it has one.
    pub fn number(self) -> Option<u32> {
        match self {
            Self::Host(number) | Self::Wave(WaveKey::Numbered(number) | WaveKey::InSlot { number, .. }) => Some(number),
            Self::Wave(WaveKey::Positioned { .. }) => None,
        }
    }
}

/// Where an expression is read: a frame of a host thread, or of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameContext {
    pub thread: ThreadKey,
    /// 0 on a host thread.
    pub lane: u32,
    /// As the debugger counts frames.
    pub level: u32,
    pub language: Language,
    /// Its variables cannot be believed.
    pub is_triton: bool,
    pub is_numba: bool,
}

impl FrameContext {
    pub fn innermost(thread: ThreadKey, lane: u32) -> Self {
        Self { thread, lane, level: 0, language: Language::C, is_triton: false, is_numba: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct HostThread {
    pub number: u32,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wave {
    pub key: WaveKey,
    pub gpu: Option<u64>,
    pub dispatch: Option<u64>,
    pub group: Option<Dim3>,
    /// Within its workgroup.
    pub index: Option<u32>,
    /// A lane that is sure to exist, through which the debugger can be aimed at the wave.
    pub known_lane: u32,
    /// A listing has shown that some of its lanes are at other pcs than the wave's.
    pub has_divergent_lanes: bool,
    pub pc: Option<u64>,
    pub location: Location,
}

impl Wave {
    /// `(2,0,0)/1`, with `?` for what the debugger does not know.
    pub fn coordinates(&self) -> String {
        let group = self.group.map_or("(?,?,?)".into(), |group| group.to_string());
        format!("{group}/{}", self.index.map_or("?".into(), |index| index.to_string()))
    }

    pub fn context(&self) -> FrameContext {
        FrameContext::innermost(ThreadKey::Wave(self.key), self.known_lane)
    }

    /// Sorts waves by dispatch, and then as the grid counts them, x fastest.
    pub fn grid_order(&self) -> impl Ord + use<> {
        (self.gpu, self.dispatch, self.group.map(|Dim3([x, y, z])| [z, y, x]), self.index, self.key)
    }

    pub fn shares_group_with(&self, other: &Self) -> bool {
        let position = |wave: &Self| (wave.gpu, wave.dispatch, wave.group);
        self.key == other.key || (self.group.is_some() && position(self) == position(other))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneState {
    Active,
    /// Waiting elsewhere, with a pc and a stack of its own.
    Divergent,
    /// Masked off. It has only the wave's stack, so its variables may never have been written, or be unreadable.
    Inactive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    pub index: u32,
    pub state: LaneState,
    /// Its work-item's position in the workgroup.
    pub local_id: Option<Dim3>,
    /// Known only where each lane has its own.
    pub pc: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    pub id: u64,
    pub gpu: u64,
    /// In workgroups.
    pub grid: Dim3,
    pub group_size: Dim3,
}

impl Dispatch {
    pub fn global_id(&self, group: Dim3, local_id: Dim3) -> Dim3 {
        group.zip(self.group_size, u64::saturating_mul).zip(local_id, u64::saturating_add)
    }

    /// The workgroup of a work-item and its position there, if the grid has it.
    pub fn locate(&self, global_id: Dim3) -> Option<(Dim3, Dim3)> {
        let group = global_id.zip(self.group_size, |id, size| id / size.max(1));
        let inside = (0..3).all(|axis| group.0[axis] < self.grid.0[axis]);
        inside.then(|| (group, global_id.zip(self.group_size, |id, size| id % size.max(1))))
    }
}

/// Limits a breakpoint to a part of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Item(Dim3),
    Group(Dim3),
}

impl Filter {
    /// Reads `item 161`, `item 12,8,0` or `group 2,0,0`, in any vendor's words.
    pub fn parse(text: &str) -> Option<Self> {
        let (word, position) = text.trim().split_once(char::is_whitespace)?;
        let position = Dim3::parse(position, 0)?;
        match word {
            "item" | "work-item" | "workitem" | "thread" => Some(Self::Item(position)),
            "group" | "workgroup" | "work-group" | "block" => Some(Self::Group(position)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_items_are_placed_in_three_dimensions() {
        let dispatch = Dispatch { id: 0, gpu: 0, grid: Dim3([2, 2, 2]), group_size: Dim3([7, 5, 2]) };
        let (group, local) = dispatch.locate(Dim3([12, 4, 3])).unwrap();
        assert_eq!((group, local), (Dim3([1, 0, 1]), Dim3([5, 4, 1])));
        assert_eq!(local.flatten(dispatch.group_size), 68);
        assert_eq!(Dim3::unflatten(68, dispatch.group_size), local);
        assert_eq!(dispatch.global_id(group, local), Dim3([12, 4, 3]));
        assert_eq!(dispatch.locate(Dim3([14, 0, 0])), None);
    }

    #[test]
    fn a_filter_is_told_from_an_expression() {
        assert_eq!(Filter::parse("item 161"), Some(Filter::Item(Dim3([161, 0, 0]))));
        assert_eq!(Filter::parse(" block (2, 1, 0)"), Some(Filter::Group(Dim3([2, 1, 0]))));
        for expression in ["item == 161", "item", "group -1", "item 1,2,3,4"] {
            assert_eq!(Filter::parse(expression), None, "{expression}");
        }
    }
}
