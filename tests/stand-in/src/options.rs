//! The environment variables that choose which release of a debugger, and which GPU, to stand in for.

use crate::gpu::memory::USUAL_WAVE_SLOTS;
use std::ffi::OsString;

#[derive(Clone, Copy, PartialEq)]
pub enum Personality {
    RocGdb,
    GdbOneApi,
}

impl Personality {
    pub fn banner(self) -> &'static str {
        match self {
            Self::RocGdb => "GNU gdb (rocgdb-stand-in, not ROCgdb)",
            Self::GdbOneApi => "GNU gdb (gdb-oneapi-stand-in, not gdb-oneapi)",
        }
    }
}

pub struct Options {
    pub personality: Personality,
    pub gdb: OsString,
    pub wave_size: u32,
    pub resident_waves: usize,
    pub hip_built_ins: bool,
    /// As before ROCm 10.2: a pointer that the kernel holds has no address space, and leads only to global memory.
    pub bare_pointers: bool,
    pub sliding_breakpoints: bool,
    pub unknown_coordinates: bool,
    pub lds_at_zero: bool,
    pub variable_in_v0: Option<String>,
    /// A function whose language is not HIP.
    pub not_hip: Option<String>,
    pub catches_hip_errors: bool,
    pub lacks_precise_memory: bool,
    pub hardware_threads: u32,
    pub before_2025: bool,
    pub empty_masks: bool,
    /// What auto-attach finds missing: `server` or `driver`.
    pub missing: Option<OsString>,
}

impl Options {
    pub fn from_environment(personality: Personality) -> Self {
        let is_intel = personality == Personality::GdbOneApi;
        let prefix = if is_intel { "GDB_ONEAPI_STAND_IN" } else { "ROCGDB_STAND_IN" };
        let get = |name: &str| std::env::var_os(format!("{prefix}_{name}")).filter(|value| !value.is_empty());
        let number = |name| get(name).and_then(|value| value.to_str()?.parse::<u32>().ok());
        let flag = |name| get(name).is_some_and(|value| value != "0");
        let (wave_size, resident) = match (personality, number("SIMD_WIDTH")) {
            (Personality::RocGdb, _) => (if number("WAVE_SIZE") == Some(32) { 32 } else { 64 }, 16),
            (Personality::GdbOneApi, Some(width @ (8 | 32))) => (width, (512 / width).max(32)),
            (Personality::GdbOneApi, _) => (16, 32),
        };
        let is_10_2 = !is_intel && get("ROCM").is_some_and(|release| release == "10.2");
        Self {
            personality,
            gdb: get("GDB").unwrap_or_else(|| "gdb".into()),
            wave_size,
            resident_waves: number("RESIDENT_WAVES").unwrap_or(resident) as usize,
            hip_built_ins: is_10_2,
            bare_pointers: !is_intel && !is_10_2,
            sliding_breakpoints: flag("SLIDING_BREAKPOINTS"),
            unknown_coordinates: flag("UNKNOWN_COORDINATES"),
            lds_at_zero: flag("LDS_AT_ZERO"),
            variable_in_v0: get("IN_V0").and_then(|name| name.into_string().ok()),
            not_hip: get("NOT_HIP").and_then(|name| name.into_string().ok()),
            catches_hip_errors: is_10_2,
            lacks_precise_memory: flag("NO_PRECISE_MEMORY"),
            hardware_threads: number("HARDWARE_THREADS").unwrap_or(0).max(USUAL_WAVE_SLOTS as u32),
            before_2025: flag("BEFORE_2025"),
            empty_masks: flag("EMPTY_MASKS"),
            missing: get("MISSING"),
        }
    }

    pub fn is_intel(&self) -> bool {
        self.personality == Personality::GdbOneApi
    }

    pub fn architecture(&self) -> &'static str {
        if self.wave_size == 32 { "gfx1030" } else { "gfx90a" }
    }
}
