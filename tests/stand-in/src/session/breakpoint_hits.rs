//! Deciding whether a wave at a breakpoint stops, and for which lanes.

use super::Session;
use super::breakpoints::Breakpoint;
use crate::Result;
use crate::expression::{LaneFacts, Position, names, substitute};
use crate::gpu::memory::{LaneMemory, STACK_SIZE};
use crate::gpu::wave::lanes_of;
use crate::links::Role;
use crate::records::{Edit, emit_console, emit_log, fields};
use mi_parser::quote;
use std::collections::{BTreeSet, HashMap};

impl Breakpoint {
    /// Counts from 1, as `locno` does.
    fn armed_location(&self, pc: u64) -> Option<usize> {
        let index = self.locations.iter().position(|at| at.pc == pc && at.enabled && at.condition_is_valid)?;
        (!self.disabled).then_some(index + 1)
    }
}

impl Session {
    pub(super) fn note_breakpoints_reached(&mut self, wave: u64) {
        let Some(wave) = self.gpu.waves.get_mut(&wave).filter(|_| self.gpu.is_code_loaded) else { return };
        let reached =
            self.breakpoints.iter().filter(|(_, breakpoint)| breakpoint.armed_location(wave.path().pc()).is_some());
        wave.reached = reached.map(|(number, _)| *number).collect();
        self.traps += u64::from(!wave.reached.is_empty());
    }

    pub(super) fn report_breakpoint_hit(&mut self, wave: u64) -> bool {
        let reached = self.gpu.waves.get_mut(&wave).map(|wave| std::mem::take(&mut wave.reached)).unwrap_or_default();
        if !reached.is_empty() {
            self.discover_wave(wave);
        }
        let hits: Vec<(u32, u64)> =
            reached.into_iter().filter_map(|number| Some((number, self.hit(number, wave)?))).collect();
        let Some(&(number, lanes)) = hits.first() else { return false };
        if lanes >> self.wave(wave).current_lane & 1 == 0 {
            self.set_current_lane(wave, lanes.trailing_zeros());
        }
        self.stop_everything();
        let breakpoint = &self.breakpoints[&number];
        let location =
            breakpoint.armed_location(self.wave(wave).path().pc()).filter(|_| breakpoint.locations.len() > 1);
        let reason = fields()
            .with("reason", "breakpoint-hit")
            .with("disp", if breakpoint.temporary { "del" } else { "keep" })
            .with_some("hit-lanes-mask", self.options.is_intel().then(|| format!("{lanes:#x}")))
            .with("bkptno", number)
            .with_some("locno", location)
            .with_some("hit-lanes", (!self.options.is_intel()).then(|| ranges(lanes)));
        let thread = self.wave(wave).thread.unwrap_or(0);
        emit_console(format!("\nThread {thread} hit Breakpoint {number}, with lanes [{}], ", ranges(lanes)));
        self.stop_wave(wave, reason);
        for (number, _) in hits {
            if self.breakpoints[&number].temporary {
                self.delete_breakpoint(number);
            }
        }
        true
    }

    /// The lanes for which the breakpoint stops the wave, if it does.
    fn hit(&mut self, number: u32, wave: u64) -> Option<u64> {
        let breakpoint = self.breakpoints.get(&number)?;
        breakpoint.armed_location(self.wave(wave).path().pc())?;
        if breakpoint.thread.is_some() && breakpoint.thread != self.wave(wave).thread {
            return None;
        }
        // With the host's architecture, gdb-oneapi's coordinates are void.
        if breakpoint.was_parsed_on_host
            && breakpoint.condition.as_ref().is_some_and(|text| text.contains("$_thread_workgroup"))
        {
            return breakpoint.condition.as_ref()?.starts_with("$_isvoid").then_some(self.wave(wave).path().mask);
        }
        let active = self.wave(wave).path().mask;
        let lanes = breakpoint.condition.clone().map_or(Ok(active), |condition| self.lanes_where(&condition, wave));
        let lanes = lanes.unwrap_or_else(|error| {
            emit_log(format!("Error in testing condition for breakpoint {number}:\n{error}\n"));
            active
        });
        let breakpoint = self.breakpoints.get_mut(&number).filter(|_| lanes != 0)?;
        let is_ignored = breakpoint.ignore > 0;
        breakpoint.hits += 1;
        breakpoint.ignore -= u32::from(is_ignored);
        self.announce_breakpoint("=breakpoint-modified", number);
        (!is_ignored).then_some(lanes)
    }

    /// One expression tests every active lane, since a round trip to gdb for each would be slow on a large grid.
    fn lanes_where(&mut self, condition: &str, wave: u64) -> Result<u64> {
        let path = self.wave(wave).path();
        let (active, base) = (path.mask, path.frames.last().map_or(0, |frame| frame.base));
        let locals = self.stack_offsets(condition, wave, active.trailing_zeros())?;
        let mut terms = Vec::new();
        for lane in lanes_of(active) {
            let facts = self.facts(wave, lane);
            let (test, stack) = (self.rewrite_for(condition, Some(&facts))?, facts.memory.stack());
            // Reading each lane's locals by address is far quicker than having gdb find each lane's frame.
            let test = match &locals {
                Some(offsets) if offsets.is_empty() => test,
                Some(offsets) => {
                    substitute(&test, |name| Some(format!("(*(__typeof__(&{name})){})", stack + offsets.get(name)?)))
                }
                None => format!("$rbp={},({test})", stack + base),
            };
            terms.push(format!("(({test})?{}ul:0ul)", 1u64 << lane));
        }
        if locals.is_none() {
            self.view.lane = None;
        }
        let viewer = self.links.thread_of(Role::Viewer);
        let reply =
            self.links.call(&format!("-data-evaluate-expression --thread {viewer} {}", quote(terms.join("|"))))?;
        reply.fields.parse("value").ok_or_else(|| "The condition has no value.".into())
    }

    /// Where a lane's stack holds the locals that a condition names, or `None` if one is a reference.
    /// If it names anything of the program's, that lane is left in view.
    fn stack_offsets(&mut self, condition: &str, wave: u64, lane: u32) -> Result<Option<HashMap<String, u64>>> {
        let facts = self.facts(wave, lane);
        let test = self.rewrite_for(condition, Some(&facts))?;
        let mut offsets = HashMap::new();
        for name in
            names(&test).filter(|name| *name != "$_isvoid" && !name.starts_with("$gpusan")).collect::<BTreeSet<_>>()
        {
            let place = format!("--thread {}", self.show_lane(wave, lane));
            match self.type_of(name, &place) {
                Some(kind) if kind.contains('&') => return Ok(None),
                Some(_) => {
                    let address = self.links.exchange(&format!("-data-evaluate-expression {place} (long)&{name}"));
                    let offset =
                        address.fields.parse::<u64>("value").and_then(|at| at.checked_sub(facts.memory.stack()));
                    offsets
                        .extend(offset.filter(|offset| *offset < STACK_SIZE).map(|offset| (name.to_owned(), offset)));
                }
                None => {}
            }
        }
        Ok(Some(offsets))
    }

    /// A location where the condition cannot be parsed is disabled. Unless forced, one must be left.
    pub(super) fn validate_condition(&mut self, breakpoint: &mut Breakpoint, force: bool) -> Result<()> {
        let condition = breakpoint.condition.as_deref().unwrap_or("1");
        let unknown = names(condition).find(|name| breakpoint.was_parsed_on_host && !name.starts_with('$'));
        let unknown = unknown.map(|name| format!("No symbol \"{name}\" in current context."));
        let errors: Vec<_> = breakpoint
            .locations
            .iter()
            .map(|at| unknown.clone().or_else(|| self.parse_at(condition, at.pc).err()))
            .collect();
        if let Some(Some(error)) = errors.first().filter(|_| !force && errors.iter().all(Option::is_some)) {
            return Err(error.clone());
        }
        for ((location, error), index) in breakpoint.locations.iter_mut().zip(errors).zip(1..) {
            location.condition_is_valid = error.is_none();
            if let Some(error) = error {
                emit_log(format!("warning: failed to validate condition at location {index}, disabling:\n  {error}\n"));
            }
        }
        Ok(())
    }

    /// They belong to the HIP language.
    pub(super) fn has_built_ins_at(&self, pc: u64) -> bool {
        let function = self.code.point(pc).and_then(|point| point.sources.first()?.function.split('(').next());
        self.options.hip_built_ins && (self.options.not_hip.is_none() || function != self.options.not_hip.as_deref())
    }

    fn parse_at(&mut self, condition: &str, pc: u64) -> Result<()> {
        let any_lane = LaneFacts {
            memory: LaneMemory { layout: self.gpu.layout, slot: 0, lane: 0, is_intel: self.options.is_intel() },
            thread: 0,
            wave_size: self.gpu.wave_size,
            used_lanes: self.gpu.wave_size,
            exec: 1,
            lds_size: 0,
            position: Some(Position::default()),
            hip_built_ins: self.has_built_ins_at(pc),
        };
        let source = self.code.point(pc).and_then(|point| point.sources.first()).ok_or("No code.")?;
        let place = format!("'{}':{}", source.file, source.line);
        // This parses in the scope of a line. What it fails at after that is of no concern.
        let command = format!("maint agent-eval -at {place}, 0 && ({})", self.rewrite_for(condition, Some(&any_lane))?);
        match self.quietly(|session| session.links.console(&command)) {
            Err(error) if error.starts_with("No symbol") || error.starts_with("A syntax error") => Err(error),
            _ => Ok(()),
        }
    }

    /// Keeps gdb's complaints about the stand-in's own commands from the client.
    pub(super) fn quietly<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        self.links.is_muted = true;
        let result = act(self);
        self.links.is_muted = false;
        result
    }
}

/// Such as `0-3 8`.
fn ranges(mut mask: u64) -> String {
    let mut parts = Vec::new();
    while mask != 0 {
        let first = mask.trailing_zeros();
        let last = first + (mask >> first).trailing_ones() - 1;
        parts.push(if first == last { first.to_string() } else { format!("{first}-{last}") });
        mask &= !(u64::MAX >> (63 - last));
    }
    parts.join(" ")
}
