//! Listing and selecting lanes.

use super::threads::describe_frame;
use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, IdList};
use crate::expression::commas;
use crate::gpu::wave::Wave;
use crate::records::{Edit, emit_console, emit_log, fields};
use mi_parser::Fields;

pub fn parse_lane(text: &str) -> Result<u32> {
    text.parse().map_err(|_| format!("Invalid lane ID: {text}"))
}

impl Session {
    /// The debugger can tell that a lane is unused only from the dispatch.
    pub(super) fn used_lanes(&self, wave: &Wave) -> u64 {
        if self.options.unknown_coordinates { u64::MAX >> (64 - self.gpu.wave_size) } else { wave.used }
    }

    /// The lane stays current after the command that chose it.
    pub(super) fn switch_lane(&mut self, focus: Focus, lane: u32) -> Result<()> {
        focus.thread.ok_or("No thread selected.")?;
        match self.stopped_wave(focus)? {
            Some(wave) if lane < self.gpu.wave_size => self.set_current_lane(wave, lane),
            None if lane == 0 => {}
            _ => return Err(format!("Lane {lane} does not exist on this thread.")),
        }
        Ok(())
    }

    pub(super) fn set_current_lane(&mut self, wave: u64, lane: u32) {
        self.gpu.waves.entry(wave).and_modify(|wave| wave.current_lane = lane);
    }

    /// Acts in another lane, and then goes back to the current one.
    pub(super) fn in_lane<T>(&mut self, wave: u64, lane: u32, act: impl FnOnce(&mut Self) -> T) -> T {
        let current = self.wave(wave).current_lane;
        self.set_current_lane(wave, lane);
        let result = act(self);
        self.set_current_lane(wave, current);
        result
    }

    pub(super) fn warn_if_inactive(&self, wave: u64) {
        if !self.wave(wave).is_active(self.wave(wave).current_lane) {
            emit_log("warning: Current lane is inactive.\n");
        }
    }

    pub(super) fn lane_target_id(&self, wave: u64, lane: u32) -> String {
        let wave = self.wave(wave);
        let known = format!("({})[{}]", commas(wave.group), commas(self.gpu.thread_idx(wave, lane)));
        let position = if self.options.unknown_coordinates { "(?,?,?)[?,?,?]" } else { &known };
        format!("AMDGPU Lane {}/{lane} {position}", self.wave_handles(wave))
    }

    fn lane_rows(&mut self, list: &str, focus: Focus) -> Result<Vec<Fields>> {
        focus.thread.ok_or("No thread selected.")?;
        let wanted = IdList::parse(list)?;
        let Some(wave) = self.focused_wave(focus) else { return Ok(Vec::new()) };
        (0..self.gpu.wave_size).filter(|lane| wanted.admits(*lane)).map(|lane| self.lane_row(wave, lane)).collect()
    }

    fn lane_row(&mut self, wave: u64, lane: u32) -> Result<Fields> {
        let state = match self.wave(wave) {
            unused if self.used_lanes(unused) >> lane & 1 == 0 => "U",
            _ if self.is_running(wave) => "R",
            active if self.exec_mask(active) >> lane & 1 == 1 => "A",
            _ => "I",
        };
        let row = fields().with("id", lane).with("state", state).with("target-id", self.lane_target_id(wave, lane));
        if state != "A" {
            return Ok(row);
        }
        let top = Focus { thread: self.wave(wave).thread, frame: 0 };
        Ok(row.with_tuple("frame", self.in_lane(wave, lane, |session| session.frame_with_arguments(top))?))
    }

    pub(super) fn lane_info(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let arguments = command.arguments()?;
        if arguments.len() > 1 {
            return Err("Invalid MI command".into());
        }
        let rows = self.lane_rows(&arguments.concat(), focus)?;
        Ok(if rows.is_empty() { fields() } else { fields().with_rows("lanes", rows) })
    }

    pub(super) fn info_lanes(&mut self, list: &str, focus: Focus) -> Result<Fields> {
        let rows = self.lane_rows(list, focus)?;
        let current = self.focused_wave(focus).map(|wave| self.wave(wave).current_lane);
        emit_console("  Id   State Target Id Frame \n");
        for row in rows.iter().filter(|row| row.str("state") != Some("U")) {
            let marker = if row.parse("id") == current { '*' } else { ' ' };
            let [id, state, target_id] = ["id", "state", "target-id"].map(|name| row.str(name).unwrap_or_default());
            let frameless = if state == "R" { "(running)" } else { "(inactive)" };
            let frame = row.fields("frame").map_or(frameless.into(), describe_frame);
            emit_console(format!("{marker} {id:<4} {state:<5} {target_id} {frame}\n"));
        }
        Ok(fields())
    }
}
