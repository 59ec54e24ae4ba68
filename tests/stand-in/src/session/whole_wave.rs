//! The few AMD instructions that run control depends on, and the windows in which the compiler switches all lanes on.
//!
//! An interrupt finds every wave that was at work inside such a window, with its true mask saved in `s[14:15]`.

use super::{Focus, Session};
use crate::gpu::code::CALL_LENGTH;
use crate::gpu::memory::parse_address;
use crate::gpu::wave::Wave;
use crate::links::Role;
use crate::records::Edit;
use mi_parser::Fields;
use std::collections::BTreeSet;

const SAVE_REGISTER: u64 = 14;

/// It lasts until the next resume.
#[derive(Default)]
pub struct Windows {
    pcs: BTreeSet<u64>,
    /// The waves whose registers have been given the mask.
    published: BTreeSet<u64>,
}

impl Session {
    pub(super) fn open_windows(&mut self) {
        let is_at_work = |wave: &&Wave| !wave.at_barrier && wave.signal.is_none() && wave.reached.is_empty();
        let waves = self.gpu.waves.values().filter(|_| !self.options.is_intel());
        self.windows.pcs = waves.filter(is_at_work).map(|wave| wave.path().pc()).collect();
    }

    pub(super) fn exec_mask(&self, wave: &Wave) -> u64 {
        match self.windows.pcs.contains(&wave.path().pc()) {
            true => u64::MAX >> (64 - self.gpu.wave_size),
            false => wave.path().mask,
        }
    }

    pub(super) fn publish_saved_mask(&mut self, focus: Focus) {
        let Some(wave) = self.focused_wave(focus).map(|wave| &self.gpu.waves[&wave]) else { return };
        if self.windows.pcs.contains(&wave.path().pc()) && self.windows.published.insert(wave.handle) {
            let register = self.gpu.memory(wave, 0).scalar_register(SAVE_REGISTER);
            let (viewer, bytes) = (self.links.thread_of(Role::Viewer), wave.path().mask.swap_bytes());
            self.links.send(&format!("-data-write-memory-bytes --thread {viewer} {register} {bytes:016x}"));
        }
    }

    /// Gives a window's two ends and a function's end their AMD names.
    pub(super) fn present_code(&self, mut listing: Fields, focus: Focus) -> Fields {
        let Some(wave) = self.focused_wave(focus).filter(|_| !self.options.is_intel()) else { return listing };
        let kernel = self.code.point(self.gpu.dispatch(self.wave(wave)).kernel);
        let mut address = 0;
        listing.rewrite(&mut |name, text| match (name, text.split_whitespace().next()?) {
            ("address", _) => {
                address = parse_address(text)?;
                None
            }
            ("inst", "call") if self.windows.pcs.contains(&(address + CALL_LENGTH)) => Some(match self.gpu.wave_size {
                32 => format!("s_or_saveexec_b32 s{SAVE_REGISTER}, -1"),
                _ => format!("s_or_saveexec_b64 s[{SAVE_REGISTER}:{}], -1", SAVE_REGISTER + 1),
            }),
            ("inst", _) if self.windows.pcs.contains(&address) => Some(match self.gpu.wave_size {
                32 => format!("s_mov_b32 exec_lo, s{SAVE_REGISTER}"),
                _ => format!("s_mov_b64 exec, s[{SAVE_REGISTER}:{}]", SAVE_REGISTER + 1),
            }),
            ("inst", "ret") if kernel?.function.contains(&address) => Some("s_endpgm".into()),
            ("inst", "ret") => Some("s_setpc_b64 s[30:31]".into()),
            _ => None,
        });
        listing
    }
}
