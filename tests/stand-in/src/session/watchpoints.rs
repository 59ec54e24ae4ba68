//! Watchpoints. gdb watches the host's accesses, and the stand-in compares values after each move of a wave.

use super::breakpoint_records::number_in;
use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::links::Role;
use crate::records::{Edit, emit_console, fields};
use mi_parser::{Fields, quote};
use std::collections::BTreeMap;

const DEBUG_REGISTERS: usize = 4;
const IMPRECISE_WARNING: &str = "Warning: precise memory signal reporting is not enabled, watchpoint stop\n\
    location may not be accurate.  See \"show amdgpu precise-memory\".\n";

#[derive(Default)]
pub struct Watchpoints {
    all: BTreeMap<u32, Watchpoint>,
    /// The wave that moved last.
    turn: u64,
}

struct Watchpoint {
    expression: String,
    is_for_writes: bool,
    is_enabled: bool,
    /// gdb has only a placeholder, as it would refuse the real one sooner than ROCgdb does.
    is_surplus: bool,
    value: Option<String>,
}

impl Session {
    pub(super) fn watch(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let arguments = command.arguments()?;
        let expression = arguments.last().ok_or("-break-watch: Missing <expression>")?.clone();
        let is_for_writes = !arguments.iter().any(|argument| argument == "-r" || argument == "-a");
        let is_surplus = self.watchpoints.all.len() >= DEBUG_REGISTERS;
        let reply = if is_surplus {
            let number = number_in(&self.links.call("-break-insert -d *0")?.fields);
            fields().with_tuple("wpt", fields().with_some("number", number).with("exp", &expression))
        } else {
            self.pass(command, focus)?
        };
        let number = reply.values().find_map(|kind| kind.as_fields()?.parse("number")).ok_or("No watchpoint.")?;
        let watchpoint = Watchpoint { expression, is_for_writes, is_enabled: true, is_surplus, value: None };
        self.watchpoints.all.insert(number, watchpoint);
        Ok(reply)
    }

    /// Returns whether gdb is to do the same.
    pub(super) fn switch_watchpoint(&mut self, verb: &str, number: u32) -> bool {
        if verb == "delete" {
            self.watchpoints.all.remove(&number);
        }
        self.watchpoints.all.get_mut(&number).is_none_or(|watchpoint| {
            watchpoint.is_enabled = verb == "enable";
            !watchpoint.is_surplus
        })
    }

    /// What gdb says when it cannot insert one. Once the GPU is in use, only writes can be watched, on the host too.
    pub(super) fn refused_watchpoint(&self) -> Option<String> {
        let enabled = self.watchpoints.all.iter().filter(|(_, watchpoint)| watchpoint.is_enabled);
        let (_, (number, _)) = enabled
            .enumerate()
            .find(|(rank, (_, one))| *rank >= DEBUG_REGISTERS || (!one.is_for_writes && self.is_code_loaded()))?;
        Some(format!(
            "Warning:\nCould not insert hardware watchpoint {number}.\nCould not insert hardware breakpoints:\n\
             You may have requested too many hardware breakpoints/watchpoints.\n"
        ))
    }

    pub(super) fn inserts_at_once(&mut self) -> bool {
        self.links.exchange("-gdb-show breakpoint always-inserted").fields.str("value") == Some("on")
    }

    /// Returns the stop for a watchpoint whose value has changed since the last call.
    pub(super) fn read_watched_values(&mut self) -> Option<Fields> {
        let (viewer, mut stop) = (self.links.thread_of(Role::Viewer), None);
        for (number, watchpoint) in self.watchpoints.all.iter_mut().filter(|(_, one)| one.is_enabled) {
            let read = format!("-data-evaluate-expression --thread {viewer} {}", quote(&watchpoint.expression));
            let new = self.links.exchange(&read).fields.str("value").map(String::from);
            let old = std::mem::replace(&mut watchpoint.value, new.clone());
            if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
                let which = fields().with("number", number).with("exp", &watchpoint.expression);
                let reason = fields().with("reason", "watchpoint-trigger").with_tuple("wpt", which);
                stop = Some(reason.with_tuple("value", fields().with("old", old).with("new", new)));
            }
        }
        stop
    }

    /// While anything is watched, waves move one at a time, so that the writer is known.
    pub(super) fn next_watched_wave(&mut self) -> Option<u64> {
        let ready = || self.gpu.waves.values().filter(|wave| wave.can_run()).map(|wave| wave.handle);
        let next = ready().find(|wave| *wave > self.watchpoints.turn).or(ready().next());
        self.watchpoints.turn = next.filter(|_| !self.watchpoints.all.is_empty())?;
        next
    }

    /// Without precise memory, the wave stops a little later.
    pub(super) fn report_watched_write(&mut self, wave: u64) -> bool {
        let Some(stop) = self.read_watched_values() else { return false };
        if !self.gpu.precise_memory {
            self.gpu.run_round(&mut self.links, &self.code, Some(wave), false);
        }
        if !self.gpu.waves.contains_key(&wave) {
            return false;
        }
        self.stop_wave(wave, stop);
        if !self.gpu.precise_memory {
            emit_console(IMPRECISE_WARNING);
        }
        true
    }
}
