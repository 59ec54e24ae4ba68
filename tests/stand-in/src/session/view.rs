//! Makes gdb look at a lane, by giving the viewer thread that lane's registers.

use super::{Focus, Session};
use crate::Result;
use crate::expression::{GENERIC, LaneFacts, Position};
use crate::gpu::memory::{LaneMemory, Space, Spelling, Spellings};
use crate::gpu::wave::Wave;
use crate::links::Role;
use crate::records::Edit;
use mi_parser::Fields;
use std::fmt::Write;

/// What was last set up. It is forgotten whenever lanes run.
#[derive(Default)]
pub struct View {
    /// A wave's handle and a lane.
    pub lane: Option<(u64, u32)>,
    group_slot: Option<usize>,
    patched: bool,
}

impl Session {
    pub(super) fn wave(&self, handle: u64) -> &Wave {
        &self.gpu.waves[&handle]
    }

    /// The handle of the wave in focus.
    pub(super) fn focused_wave(&self, focus: Focus) -> Option<u64> {
        let thread = focus.thread?;
        self.gpu.waves.values().find(|wave| wave.thread == Some(thread)).map(|wave| wave.handle)
    }

    /// `None` for a host thread.
    pub(super) fn stopped_wave(&self, focus: Focus) -> Result<Option<u64>> {
        match self.focused_wave(focus) {
            Some(wave) if self.is_running(wave) => Err("Selected thread is running.".into()),
            wave => Ok(wave),
        }
    }

    pub(super) fn depth(&self, wave: u64) -> u32 {
        self.wave(wave).path().depth(&self.code)
    }

    pub(super) fn current_memory(&self, wave: u64) -> LaneMemory {
        self.gpu.memory(self.wave(wave), self.wave(wave).current_lane)
    }

    pub(super) fn facts(&self, wave: u64, lane: u32) -> LaneFacts {
        let (wave, dispatch) = (self.wave(wave), self.gpu.dispatch(self.wave(wave)));
        LaneFacts {
            memory: self.gpu.memory(wave, lane),
            thread: wave.thread.unwrap_or(0),
            wave_size: self.gpu.wave_size,
            used_lanes: self.used_lanes(wave).count_ones(),
            exec: self.exec_mask(wave),
            lds_size: dispatch.lds_size,
            position: (!self.options.unknown_coordinates).then(|| Position {
                wave_index: wave.index,
                thread_idx: self.gpu.thread_idx(wave, lane),
                block_idx: wave.group,
                block_dim: dispatch.block,
                grid_dim: dispatch.grid,
            }),
            hip_built_ins: self.has_built_ins_at(wave.path().pc()),
        }
    }

    pub(super) fn rewrite(&self, expression: &str, focus: Focus) -> Result<String> {
        let facts = self.stopped_wave(focus)?.map(|wave| LaneFacts {
            hip_built_ins: self.has_built_ins_at(self.wave(wave).path().pc()) && self.is_in_hip(wave, focus.frame),
            ..self.facts(wave, self.wave(wave).current_lane)
        });
        self.rewrite_for(expression, facts.as_ref())
    }

    /// The device library is not written in HIP, and has no source.
    fn is_in_hip(&self, wave: u64, level: u32) -> bool {
        let points = self.wave(wave).path().frames.iter().rev().map(|frame| self.code.point(frame.pc));
        let mut lines =
            points.flat_map(|point| point.map_or(vec![0], |at| at.sources.iter().map(|it| it.line).collect()));
        lines.nth(level as usize) != Some(0)
    }

    pub(super) fn rewrite_for(&self, expression: &str, lane: Option<&LaneFacts>) -> Result<String> {
        if self.options.is_intel() {
            return crate::intel_expression::rewrite(expression, lane);
        }
        crate::expression::rewrite(expression, lane)
    }

    /// Returns the options that make a command of gdb's act on the focus.
    pub(super) fn enter(&mut self, focus: Focus) -> String {
        let thread = match self.stopped_wave(focus) {
            Ok(Some(wave)) => Some(self.show_lane(wave, self.wave(wave).current_lane)),
            _ => focus.thread.and_then(|thread| self.host_threads.get(&thread).copied()),
        };
        match thread {
            Some(thread) if self.links.stopped.get(&thread) == Some(&true) => {
                format!("--thread {thread} --frame {} ", focus.frame)
            }
            Some(thread) => format!("--thread {thread} "),
            None => String::new(),
        }
    }

    /// Returns gdb's id of the viewer thread.
    pub(super) fn show_lane(&mut self, handle: u64, lane: u32) -> u32 {
        let viewer = self.links.thread_of(Role::Viewer);
        if self.view.lane == Some((handle, lane)) {
            return viewer;
        }
        self.close_apertures();
        let wave = &self.gpu.waves[&handle];
        let (path, stack) = (wave.path(), self.gpu.memory(wave, lane).stack());
        // An inactive lane is given the wave's calls; what lies between their links is whatever it left there.
        let patched = !wave.is_active(lane);
        if patched || self.view.patched || self.view.group_slot != Some(wave.group_slot) {
            let mut orders = format!("show {}\n", wave.slot);
            for (caller, callee) in path.frames.iter().zip(&path.frames[1..]).filter(|_| patched) {
                let link = stack + callee.base;
                let _ = writeln!(orders, "patch {link} {}\npatch {} {}", stack + caller.base, link + 8, caller.pc);
            }
            self.links.ask_runtime(&orders);
        }
        let (frame, top) = (stack + path.frames.last().map_or(0, |frame| frame.base), stack + path.stack_pointer);
        // rbp, rsp and rip at once: after an assignment to one, gdb would unwind a stack that is half switched.
        self.links.send(&format!("-data-write-register-values --thread {viewer} x 6 {frame} 7 {top} 16 {}", path.pc()));
        self.links.send(r#"-interpreter-exec console "maint flush register-cache""#);
        self.view = View { lane: Some((handle, lane)), group_slot: Some(wave.group_slot), patched };
        viewer
    }

    /// With bare pointers, gdb may touch all memory but the apertures.
    fn close_apertures(&mut self) {
        if std::mem::replace(&mut self.links.known_stacks, self.gpu.layout.stacks) == self.gpu.layout.stacks {
            return;
        }
        let [lds, stacks] = Space::ALL.map(|space| self.gpu.layout.aperture(space));
        let mut commands = vec![format!("set {GENERIC} = 0ul")];
        if self.options.bare_pointers {
            // gdb loses a host thread's event if it cannot read the thread's memory between two of these commands.
            commands.extend(["set mem inaccessible-by-default off".into(), "delete mem".into()]);
            let open = [(0, lds.start), (lds.end, stacks.start), (stacks.end, 0)];
            commands.extend(open.map(|(start, end)| format!("mem {start:#x} {end:#x} rw")));
            commands.push("set mem inaccessible-by-default on".into());
        }
        for command in commands {
            self.links.send(&format!("-interpreter-exec console {}", mi_parser::quote(command)));
        }
    }

    /// `expression` is the one whose value is printed, if any.
    pub(super) fn spellings(&self, expression: &str) -> Spellings {
        let is_generic = expression.contains("generic#");
        let is_10_2 = !self.options.bare_pointers && !self.options.is_intel();
        Spellings {
            held: if self.options.bare_pointers { Spelling::Bare } else { Spelling::Generic },
            derived: if is_generic { Spelling::Generic } else { Spelling::InSpace },
            is_global_generic: is_10_2 && (is_generic || !expression.contains('#')),
        }
    }

    /// Makes a reply about the viewer thread read as one about the wave. `held` says that its pointers are all the kernel's.
    pub(super) fn present(&self, wave: u64, fields: &mut Fields, held: bool) {
        let spellings = self.spellings("");
        let derived = if held { Spelling::Generic } else { spellings.derived };
        self.present_spelt(wave, fields, Spellings { derived, ..spellings });
    }

    pub(super) fn present_spelt(&self, wave: u64, fields: &mut Fields, spellings: Spellings) {
        let memory = self.current_memory(wave);
        fields.rewrite(&mut |name, text| match name {
            "arch" if self.options.is_intel() => Some("intelgt".into()),
            "arch" => Some(format!("amdgcn:{}", self.options.architecture())),
            // The array was compiled with a length of 0 in place of none.
            "type" if text.contains("[0]") => Some(text.replace("[0]", "[]")),
            "value" if text.contains("0x") => Some(memory.name_addresses(text, spellings)),
            _ => None,
        });
    }

    /// The same for gdb's refusal to evaluate an expression.
    pub(super) fn present_error(&self, error: String, expression: &str, focus: Focus) -> String {
        match self.focused_wave(focus).filter(|_| !self.options.is_intel()) {
            Some(wave) => self.current_memory(wave).name_addresses(&error, self.spellings(expression)),
            None => error,
        }
    }

    /// Unlike `whatis`, this fails quietly, and also on the name of a type.
    pub(super) fn type_of(&mut self, name: &str, place: &str) -> Option<String> {
        let probe =
            self.quietly(|session| session.links.call(&format!("-var-create {place} stand_in_probe * {name}"))).ok()?;
        self.links.send("-var-delete stand_in_probe");
        probe.fields.str("type").map(String::from)
    }
}
