//! Where the runtime keeps LDS, private memory and registers, and what ROCgdb would call those addresses.

/// A program has room for this many waves, unless it is built for more.
pub const USUAL_WAVE_SLOTS: usize = 512;

// These mirror `runtime/lanes.h`.
pub const LDS_CAPACITY: u64 = 0x10000;
pub const VECTOR_REGISTERS: u64 = 24;
pub const SCALAR_REGISTERS: u64 = 16;
const MAX_LANES: u64 = 64;
pub const STACK_SIZE: u64 = 0x11000;
const STACK_APERTURE_BELOW: u64 = 1 << 40;
const SCALARS_AT: u64 = VECTOR_REGISTERS * MAX_LANES * 4;
const COORDINATES_AT: u64 = SCALARS_AT + SCALAR_REGISTERS * 4;
const COORDINATES_SIZE: u64 = 12;
const WAVE_STATE_SIZE: u64 = COORDINATES_AT + (MAX_LANES + 3) * COORDINATES_SIZE;

/// On an Intel GPU every address in shared local memory has this bit, and a generic pointer there a tag as well.
pub const SLM_MARK: u64 = 1 << 28;
const SLM_TAG: u64 = 1 << 62;

/// The top of a lane's stack serves as its private memory.
pub const PRIVATE_SIZE: u64 = 0x1000;

#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub lds: u64,
    pub stacks: u64,
    pub wave_states: u64,
}

impl Layout {
    /// The host addresses that a kernel's own pointers into a space have. They lie below those that gdb works out.
    pub fn aperture(self, space: Space) -> std::ops::Range<u64> {
        let (start, size) = match space {
            Space::Local => (self.lds, LDS_CAPACITY),
            Space::PrivateLane => (self.stacks, STACK_APERTURE_BELOW / 2),
        };
        let start = start.saturating_sub(space.aperture_below());
        start..start + size
    }
}

/// How an address is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// `local#0x40`
    InSpace,
    /// `generic#0x1000000000040`
    Generic,
    /// `0x1000000000040`
    Bare,
}

/// How the addresses in a value are printed, by where they come from.
#[derive(Clone, Copy)]
pub struct Spellings {
    /// The kernel's own pointers into LDS and private memory.
    pub held: Spelling,
    /// The addresses there that gdb has worked out.
    pub derived: Spelling,
    pub is_global_generic: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Local,
    PrivateLane,
}

impl Space {
    pub const ALL: [Self; 2] = [Self::Local, Self::PrivateLane];

    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::PrivateLane => "private_lane",
        }
    }

    /// Where the space appears in the generic one.
    pub fn aperture(self) -> u64 {
        match self {
            Self::Local => 1 << 48,
            Self::PrivateLane => 2 << 48,
        }
    }

    pub fn aperture_below(self) -> u64 {
        match self {
            Self::Local => LDS_CAPACITY,
            Self::PrivateLane => STACK_APERTURE_BELOW,
        }
    }

    pub fn capacity(self) -> u64 {
        match self {
            Self::Local => LDS_CAPACITY,
            Self::PrivateLane => PRIVATE_SIZE,
        }
    }
}

/// Memory as one lane sees it.
#[derive(Clone, Copy)]
pub struct LaneMemory {
    pub layout: Layout,
    pub slot: usize,
    pub lane: u32,
    pub is_intel: bool,
}

impl LaneMemory {
    pub fn stack(self) -> u64 {
        self.layout.stacks + (self.slot as u64 * MAX_LANES + u64::from(self.lane)) * STACK_SIZE
    }

    pub fn base(self, space: Space) -> u64 {
        match space {
            Space::Local => self.layout.lds,
            Space::PrivateLane => self.stack() + STACK_SIZE - PRIVATE_SIZE,
        }
    }

    /// The space and offset of a host address that is not global memory.
    pub fn locate(self, address: u64) -> Option<(Space, u64)> {
        let offsets = Space::ALL.map(|space| (space, address.wrapping_sub(self.base(space))));
        offsets.into_iter().find(|&(space, offset)| offset < space.capacity())
    }

    /// As `locate`, for a pointer that the kernel has made.
    pub fn locate_held(self, address: u64) -> Option<(Space, u64)> {
        let within =
            |space: Space| self.locate(address.checked_add(space.aperture_below())?).filter(|(own, _)| *own == space);
        Space::ALL.into_iter().find_map(within)
    }

    pub fn vector_register(self, number: u64) -> u64 {
        self.wave_state() + number * MAX_LANES * 4
    }

    pub fn scalar_register(self, number: u64) -> u64 {
        self.wave_state() + SCALARS_AT + number * 4
    }

    /// The first `MAX_LANES` are each lane's `threadIdx`; then come `blockIdx`, `blockDim` and `gridDim`.
    pub fn coordinates(self, name: &str) -> u64 {
        let shared = ["blockIdx", "blockDim", "gridDim"].iter().position(|known| *known == name);
        let index = shared.map_or(self.lane.into(), |index| MAX_LANES + index as u64);
        self.wave_state() + COORDINATES_AT + index * COORDINATES_SIZE
    }

    pub fn is_register(self, address: u64) -> bool {
        address.wrapping_sub(self.wave_state()) < WAVE_STATE_SIZE
    }

    fn wave_state(self) -> u64 {
        self.layout.wave_states + self.slot as u64 * WAVE_STATE_SIZE
    }

    /// Gives the addresses in a printed value, or in an error, their spaces.
    pub fn name_addresses(self, text: &str, spellings: Spellings) -> String {
        let (mut named, mut rest) = (String::new(), text);
        while let Some(start) = rest.find("0x") {
            let digits = rest[start + 2..].bytes().take_while(u8::is_ascii_hexdigit).count();
            let (before, number, after) =
                (&rest[..start], &rest[start..start + 2 + digits], &rest[start + 2 + digits..]);
            named.push_str(before);
            rest = after;
            let address = parse_address(number).unwrap_or(0);
            let held = self.locate_held(address).map(|place| (place, spellings.held));
            let place = held.or(self.locate(address).map(|place| (place, spellings.derived)));
            let Some(((space, offset), spelling)) = place else {
                // Only its size tells a pointer from other numbers. One with a symbol is to code or to a variable.
                let is_pointer = address > self.layout.lds && !before.ends_with("nan(") && skip_symbol(rest) == rest;
                named.push_str(if is_pointer && spellings.is_global_generic { "generic#" } else { "" });
                named.push_str(number);
                continue;
            };
            named.push_str(&match (self.is_intel, spelling) {
                (true, _) if space == Space::PrivateLane => format!("{:#x}", self.base(space) + offset),
                (true, Spelling::InSpace) => format!("{:#x}", SLM_MARK + offset),
                (true, _) => format!("{:#x}", SLM_TAG + SLM_MARK + offset),
                (false, Spelling::Bare) => format!("{:#x}", space.aperture() + offset),
                (false, Spelling::Generic) => format!("generic#{:#x}", space.aperture() + offset),
                (false, Spelling::InSpace) => format!("{}#{offset:#x}", space.name()),
            });
            rest = skip_symbol(rest);
        }
        named + rest
    }
}

pub fn parse_address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

/// LDS has no symbols on a GPU, so gdb's ` <kernel<float>()::tile+4>` must go.
fn skip_symbol(text: &str) -> &str {
    if !text.starts_with(" <") || text.starts_with(" <repeats") || text.starts_with(" <error") {
        return text;
    }
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == '>' && depth == 0
    });
    end.map_or(text, |end| &text[end + 1..])
}
