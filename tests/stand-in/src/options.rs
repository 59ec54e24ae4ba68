//! The environment variables that choose which ROCgdb, and which GPU, to stand in for.

use std::ffi::OsString;

pub struct Options {
    pub gdb: OsString,
    pub wave_size: u32,
    pub resident_waves: usize,
    pub hip_built_ins: bool,
    pub sliding_breakpoints: bool,
    pub unknown_coordinates: bool,
    pub lds_at_zero: bool,
}

impl Options {
    pub fn from_environment() -> Self {
        let get = |name: &str| std::env::var_os(format!("ROCGDB_STAND_IN_{name}")).filter(|value| !value.is_empty());
        let number = |name| get(name).and_then(|value| value.to_str()?.parse::<usize>().ok());
        let flag = |name| get(name).is_some_and(|value| value != "0");
        Self {
            gdb: get("GDB").unwrap_or_else(|| "gdb".into()),
            wave_size: if number("WAVE_SIZE") == Some(32) { 32 } else { 64 },
            resident_waves: number("RESIDENT_WAVES").unwrap_or(16).min(crate::gpu::memory::MAX_WAVES),
            hip_built_ins: !flag("NO_HIP_BUILT_INS"),
            sliding_breakpoints: flag("SLIDING_BREAKPOINTS"),
            unknown_coordinates: flag("UNKNOWN_COORDINATES"),
            lds_at_zero: flag("LDS_AT_ZERO"),
        }
    }

    pub fn architecture(&self) -> &'static str {
        if self.wave_size == 32 { "gfx1030" } else { "gfx90a" }
    }
}
