//! The commands that gdb-oneapi answers in its own way. The rest are shared with ROCgdb.

mod attach;
mod reads;
mod stops;
mod threads;

use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, split_word};
use crate::records::{Edit, constant, emit_log, fields, list};
use mi_parser::Fields;
use std::collections::HashMap;
use std::ops::Range;

/// The GPU as a process of its own.
#[derive(Default)]
pub struct Device {
    /// One for each hardware thread, at work or idle. Empty until auto-attach.
    pub threads: Range<u32>,
    /// Whether each name is in shared local memory, by the pc and the frame that it was looked up from.
    in_slm: HashMap<(u64, u32, String), bool>,
}

impl Session {
    pub(super) fn answer_as_oneapi(&mut self, command: &Command) -> Result<Fields> {
        let mut focus = self.selected;
        if let Some(thread) = command.thread {
            self.known_thread(&thread.to_string()).map_err(|_| format!("Invalid thread id: {thread}"))?;
            focus = Focus { thread: Some(thread), frame: 0 };
            self.set_default_lane(focus);
        }
        let before = self.focused_wave(focus).map(|wave| (wave, self.wave(wave).current_lane));
        if let Some(lane) = command.lane {
            self.switch_simd_lane(focus, lane)?;
        }
        let result =
            self.apply_options(&Command { thread: command.thread, frame: command.frame, ..Command::default() });
        let result = result.and_then(|focus| self.execute_as_oneapi(command, focus));
        // Even a command that resumes has the old lane back before the thread stops.
        if let Some((wave, lane)) = before.filter(|_| command.lane.is_some() && command.operation != "thread-select") {
            self.set_current_lane(wave, lane);
        }
        result
    }

    fn execute_as_oneapi(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let is_on_device = self.focused_wave(focus).is_some();
        let family = command.operation.split('-').next().unwrap_or_default();
        let needs_frame = matches!(family, "stack" | "data" | "exec")
            && !matches!(command.operation.as_str(), "exec-interrupt" | "exec-continue");
        if self.is_idle(focus) && (needs_frame || command.frame.is_some()) {
            return Err("Thread is unavailable.".into());
        }
        match command.operation.as_str() {
            "info-gdb-mi-command" | "lane-info" | "agent-info" | "queue-info" | "dispatch-info" => {
                self.pass(command, focus)
            }
            "list-features" => {
                let features = self.pass(command, focus)?;
                let features = features.strings("features").chain(["simd-lanes"]).map(constant);
                Ok(fields().with_value("features", list(features)))
            }
            "device-info" => Ok(self.device_info()),
            "thread-info" => self.simd_thread_info(command),
            "thread-select" => {
                let thread = self.known_thread(&command.rest)?;
                Ok(fields().with("new-thread-id", thread).followed_by(self.select_simd_thread(thread)))
            }
            "interpreter-exec" => match command.arguments()?.last().map(|line| split_word(line)) {
                Some(("thread" | "t", id)) if id.starts_with(|first: char| first.is_ascii_digit() || first == ':') => {
                    self.switch_simd_thread(id, focus)
                }
                Some(("lane", _) | ("info", "lanes")) => self.pass(command, focus),
                _ => self.execute(command, focus),
            },
            _ if is_on_device => self.read_on_device(command, focus),
            _ => self.execute(command, focus),
        }
    }

    fn device_info(&self) -> Fields {
        if self.device.threads.is_empty() {
            emit_log("warning: -device-info: No devices.\n");
            return fields();
        }
        let device = fields()
            .with("number", 1)
            .with("location", "0000:03:00.0")
            .with("sub-device", "-")
            .with("vendor-id", "0x8086")
            .with("target-id", "0x0000")
            .with("cores", self.device.threads.len() / 8)
            .with("device-name", "Stand-in for an Intel GPU")
            .with("thread-groups", "i2");
        fields().with_rows("devices", [device]).with("current-device", 1)
    }
}
