//! The settings that the stand-in keeps for itself, and its version.

use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, split_word};
use crate::records::{Edit, emit_console, fields};
use mi_parser::Fields;

pub struct Settings {
    pub asynchronous: bool,
    pub scheduler_locking: String,
    pub lane_divergence_support: bool,
    /// The patterns of `skip -gfile`.
    pub skipped_files: Vec<String>,
    wants_precise_memory: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            asynchronous: false,
            scheduler_locking: "replay".into(),
            lane_divergence_support: true,
            skipped_files: Vec::new(),
            wants_precise_memory: false,
        }
    }
}

pub fn parse_switch(value: &str) -> Result<bool> {
    match value {
        "" | "on" | "1" | "yes" | "enable" => Ok(true),
        "off" | "0" | "no" | "disable" => Ok(false),
        _ => Err("\"on\" or \"off\" expected.".into()),
    }
}

fn switch_text(on: bool) -> String {
    if on { "on" } else { "off" }.into()
}

impl Session {
    pub(super) fn version(&mut self) -> Result<Fields> {
        let banner = self.links.console("show version")?;
        let number = banner.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap_or_default();
        emit_console(format!("{} {number}\n", self.options.personality.banner()));
        Ok(fields())
    }

    pub(super) fn set(&mut self, text: &str, focus: Focus) -> Result<Fields> {
        match split_word(text) {
            ("mi-async" | "target-async", value) => self.settings.asynchronous = parse_switch(value)?,
            ("non-stop", value) if parse_switch(value)? => return Err("The stand-in has no non-stop mode.".into()),
            ("non-stop", _) => {}
            ("amdgpu", rest) if !self.options.is_intel() => match split_word(rest) {
                ("precise-memory", value) => {
                    self.settings.wants_precise_memory = parse_switch(value)?;
                    self.gpu.precise_memory = self.settings.wants_precise_memory && !self.options.lacks_precise_memory;
                }
                _ => return Err(format!("Undefined set amdgpu command: \"{rest}\".  Try \"help set amdgpu\".")),
            },
            ("scheduler-locking", mode) => {
                // gdb checks the value, and ignores it in non-stop mode.
                self.pass(&Command::new("gdb-set", text), focus)?;
                self.settings.scheduler_locking = mode.into();
            }
            // gdb needs no frame to give a variable of its own a number, so the selected wave may be running.
            (word, value) if word.starts_with("$gpusan") && value.trim_matches(['=', ' ']).parse::<i64>().is_ok() => {
                return self.pass(&Command::new("gdb-set", text), focus);
            }
            (word, _) if word == "var" || word == "variable" || word.starts_with(['$', '*', '{', '(']) => {
                return self.pass(&Command::new("gdb-set", self.rewrite(text, focus)?), focus);
            }
            _ => return self.pass(&Command::new("gdb-set", text), focus),
        }
        Ok(fields())
    }

    pub(super) fn own_setting(&self, name: &str) -> Option<String> {
        match name {
            "mi-async" | "target-async" => Some(switch_text(self.settings.asynchronous)),
            "non-stop" => Some(switch_text(false)),
            "amdgpu precise-memory" => Some(switch_text(self.settings.wants_precise_memory)),
            "scheduler-locking" => Some(self.settings.scheduler_locking.clone()),
            _ => None,
        }
    }

    pub(super) fn show(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        match self.own_setting(&command.rest) {
            Some(value) => Ok(fields().with("value", value)),
            None => self.pass(command, focus),
        }
    }

    pub(super) fn console_show(&mut self, name: &str, focus: Focus) -> Result<Fields> {
        match (name, self.own_setting(name)) {
            ("version", _) => return self.version(),
            ("amdgpu version", _) => emit_console("ROCdbgapi 0.0.0 (rocgdb-stand-in)\nLoaded from `nowhere'\n"),
            ("amdgpu precise-memory", Some(value)) => {
                let state = if self.gpu.precise_memory && self.process_id.is_some() { "enabled" } else { "disabled" };
                emit_console(format!("AMDGPU precise memory access reporting is {value} (currently {state}).\n"));
            }
            ("non-stop", _) => emit_console("Controlling the inferior in non-stop mode is off.\n"),
            _ => return self.pass(&Command::console(&format!("show {name}")), focus),
        }
        Ok(fields())
    }

    /// `with SETTING [VALUE] -- COMMAND`. A command that resumes is waited for, as in gdb.
    pub(super) fn with_setting(&mut self, text: &str, focus: Focus) -> Result<Fields> {
        let (assignment, command) = text.split_once(" -- ").ok_or("Missing command.")?;
        let candidates = [assignment.rsplit_once(' ').map(|(name, _)| name), Some(assignment)];
        let current = candidates.into_iter().flatten().find_map(|name| {
            let from_gdb = |links: &mut crate::links::Links| {
                Some(links.call(&format!("-gdb-show {name}")).ok()?.fields.str("value")?.to_owned())
            };
            Some(format!("{name} {}", self.own_setting(name).or_else(|| from_gdb(&mut self.links))?))
        });
        let Some(current) = current else { return self.pass(&Command::console(&format!("with {text}")), focus) };
        self.set(assignment, focus)?;
        let result = self.console_and_wait(command, focus);
        self.set(&current, self.selected).and(result)
    }
}
