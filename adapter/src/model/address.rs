//! Addresses, which on a GPU mean nothing without their space.

use gpusan_machine_code as machine;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Device or host memory.
    Global,
    /// A workgroup's: AMD's LDS, NVIDIA's shared memory.
    Local,
    /// A lane's: AMD's private memory, NVIDIA's local memory.
    Private,
    /// Any of them, chosen by the address.
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub space: Space,
    pub offset: u64,
}

impl Address {
    /// Reads `0x40`, `64` or `local#0x40`, in either vendor's words.
    pub fn parse(text: &str) -> Option<Self> {
        let (space, offset) = text.trim().split_once('#').unwrap_or(("global", text.trim()));
        let space = match space {
            "global" => Space::Global,
            "local" | "shared" | "lds" | "slm" => Space::Local,
            "private" | "private_lane" => Space::Private,
            "generic" => Space::Generic,
            _ => return None,
        };
        Some(Self { space, offset: parse_unsigned(offset)? })
    }

    pub fn global(offset: u64) -> Self {
        Self { space: Space::Global, offset }
    }

    /// `None` for a constant bank.
    pub fn of_machine(address: machine::Address) -> Option<Self> {
        let space = match address.space {
            machine::Space::Global => Space::Global,
            machine::Space::Shared => Space::Local,
            machine::Space::Private => Space::Private,
            machine::Space::Generic => Space::Generic,
            machine::Space::Constant(_) => return None,
        };
        Some(Self { space, offset: address.offset })
    }

    pub fn plus(self, bytes: i64) -> Option<Self> {
        Some(Self { offset: self.offset.checked_add_signed(bytes)?, ..self })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.space {
            Space::Global => "",
            Space::Local => "local#",
            Space::Private => "private#",
            Space::Generic => "generic#",
        };
        write!(f, "{prefix}{:#x}", self.offset)
    }
}

/// Reads a decimal or `0x` number.
pub fn parse_unsigned(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
