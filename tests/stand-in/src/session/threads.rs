//! Waves and host threads as one list of threads.

use super::gpu_info::AGENT;
use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, IdList};
use crate::expression::commas;
use crate::gpu::wave::Wave;
use crate::links::Role;
use crate::records::{Edit, emit, emit_console, fields};
use mi_parser::Fields;
use std::hash::{DefaultHasher, Hash, Hasher};

impl Session {
    pub(super) fn thread_ids(&self) -> Vec<u32> {
        let waves = self.gpu.waves.values().filter_map(|wave| wave.thread).filter(|_| !self.options.is_intel());
        let mut ids: Vec<u32> =
            self.host_threads.keys().copied().chain(waves).chain(self.device.threads.clone()).collect();
        ids.sort_unstable();
        ids
    }

    pub(super) fn host_thread_id(&self, gdb_id: u32) -> Option<u32> {
        self.host_threads.iter().find(|(_, known)| **known == gdb_id).map(|(id, _)| *id)
    }

    pub(super) fn renumber_threads(&self, fields: &mut Fields) {
        fields.rewrite(&mut |name, text| match name {
            "thread-id" | "thread" => Some(self.host_thread_id(text.parse().ok()?)?.to_string()),
            _ => None,
        });
    }

    fn announce_thread(&mut self) -> u32 {
        self.last_thread_id += 1;
        emit("=thread-created", &fields().with("id", self.last_thread_id).with("group-id", "i1"));
        if self.last_thread_id > 1 {
            emit("*running", &fields().with("thread-id", self.last_thread_id));
        }
        self.last_thread_id
    }

    pub(super) fn discover_host_thread(&mut self, gdb_id: u32) -> u32 {
        self.host_thread_id(gdb_id).unwrap_or_else(|| {
            let id = self.announce_thread();
            self.host_threads.insert(id, gdb_id);
            id
        })
    }

    pub(super) fn discover_wave(&mut self, handle: u64) {
        if self.wave(handle).thread.is_none() {
            let id = match self.options.is_intel() {
                true => self.device.threads.clone().nth(self.wave(handle).slot),
                false => Some(self.announce_thread()),
            };
            self.gpu.waves.entry(handle).and_modify(|wave| wave.thread = id);
        }
    }

    /// A wave that comes and goes between two calls never appears, unless it runs into a breakpoint.
    pub(super) fn refresh_threads(&mut self) {
        self.forget_ended_waves();
        for handle in self.gpu.waves.keys().copied().collect::<Vec<_>>() {
            self.discover_wave(handle);
        }
        let late_thread = self.links.thread_of(Role::RuntimeEvents);
        if !self.gpu.waves.is_empty() && self.links.stopped.contains_key(&late_thread) {
            self.discover_host_thread(late_thread);
        }
    }

    pub(super) fn forget_ended_waves(&mut self) {
        // A hardware thread outlives its work.
        self.gpu.ended_threads.retain(|id| !self.device.threads.contains(id));
        for id in std::mem::take(&mut self.gpu.ended_threads) {
            emit("=thread-exited", &fields().with("id", id).with("group-id", "i1"));
            self.delete_breakpoints_of(id);
        }
    }

    /// `A:Q:D:W`.
    pub(super) fn wave_handles(&self, wave: &Wave) -> String {
        let dispatch = if self.options.unknown_coordinates { "?".into() } else { wave.dispatch.to_string() };
        format!("{AGENT}:{}:{dispatch}:{}", self.gpu.dispatch(wave).queue, wave.handle)
    }

    pub(super) fn wave_target_id(&self, wave: &Wave) -> String {
        let known = format!("({})/{}", commas(wave.group), wave.index);
        let position = if self.options.unknown_coordinates { "(?,?,?)/?" } else { &known };
        format!("AMDGPU Wave {} {position}", self.wave_handles(wave))
    }

    fn wave_name(&self, wave: &Wave) -> Option<String> {
        let kernel = self.code.point(self.gpu.dispatch(wave).kernel).filter(|_| !self.options.unknown_coordinates)?;
        let name = kernel.sources.last()?.function.split(['<', '(']).next()?.rsplit("::").next()?;
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Some(if name.len() > 16 { format!("{name:.11}-{:04x}", hasher.finish() as u16) } else { name.into() })
    }

    /// A frame as stops and thread lists give it: with its arguments.
    pub(super) fn frame_with_arguments(&mut self, focus: Focus) -> Result<Fields> {
        let wave = self.stopped_wave(focus)?;
        let place = self.enter(focus);
        let thread = place.split(' ').nth(1).ok_or("No thread selected.")?;
        let info = self.links.call(&format!("-thread-info {thread}"))?.fields;
        let mut frame = info.rows("threads").find_map(|thread| thread.fields("frame")).ok_or("No stack.")?.clone();
        if focus.frame > 0 {
            let outer = self.links.call(&format!("-stack-info-frame {place}"))?.fields;
            let lists = self.links.call(&format!("-stack-list-arguments {place}1 {0} {0}", focus.frame))?.fields;
            let arguments = lists.rows("stack-args").find_map(|frame| frame.get("args")).ok_or("No stack.")?;
            frame = outer.fields("frame").cloned().unwrap_or_default().with_value("args", arguments.clone());
        }
        if let Some(wave) = wave {
            self.present(wave, &mut frame, true);
        }
        Ok(frame)
    }

    pub(super) fn thread_row(&mut self, id: u32) -> Result<Option<Fields>> {
        let focus = Focus { thread: Some(id), frame: 0 };
        let Some(wave) = self.focused_wave(focus) else {
            if self.is_idle(focus) {
                return Ok(None);
            }
            let info = self.links.call(&format!("-thread-info {}", self.host_threads[&id]))?.fields;
            let mut row = info.rows("threads").next().cloned();
            row.iter_mut().for_each(|row| row.replace("id", id));
            return Ok(row);
        };
        let row = fields().with("id", id).with("target-id", self.wave_target_id(self.wave(wave)));
        let row = row.with_some("name", self.wave_name(self.wave(wave)));
        if self.is_running(wave) {
            return Ok(Some(row.with("state", "running")));
        }
        Ok(Some(row.with_tuple("frame", self.frame_with_arguments(focus)?).with("state", "stopped")))
    }

    fn thread_rows(&mut self, list: &str) -> Result<Vec<Fields>> {
        let wanted = IdList::parse(list)?;
        self.refresh_threads();
        let ids = self.thread_ids().into_iter().filter(|id| wanted.admits(*id));
        ids.filter_map(|id| self.thread_row(id).transpose()).collect()
    }

    fn selected_thread(&self) -> Option<u32> {
        self.selected.thread.filter(|id| self.thread_ids().contains(id))
    }

    pub(super) fn thread_info(&mut self, command: &Command) -> Result<Fields> {
        let arguments = command.arguments()?;
        if arguments.len() > 1 {
            return Err("Invalid MI command".into());
        }
        let rows = self.thread_rows(&arguments.concat())?;
        let current = self.selected_thread().filter(|_| arguments.is_empty());
        Ok(fields().with_rows("threads", rows).with_some("current-thread-id", current))
    }

    pub(super) fn thread_list_ids(&mut self) -> Fields {
        self.refresh_threads();
        let ids = self.thread_ids();
        fields()
            .with_tuple("thread-ids", ids.iter().fold(fields(), |list, id| list.with("thread-id", id)))
            .with_some("current-thread-id", self.selected_thread())
            .with("number-of-threads", ids.len())
    }

    pub(super) fn info_threads(&mut self, list: &str) -> Result<Fields> {
        emit_console("  Id   Target Id Frame \n");
        for row in self.thread_rows(list)? {
            let marker = if row.parse("id") == self.selected.thread { '*' } else { ' ' };
            let [id, target_id] = ["id", "target-id"].map(|name| row.str(name).unwrap_or_default());
            let name = row.str("name").map(|name| format!(" \"{name}\"")).unwrap_or_default();
            let frame = row.fields("frame").map_or("(running)".into(), describe_frame);
            emit_console(format!("{marker} {id:<4} {target_id}{name} {frame}\n"));
        }
        Ok(fields())
    }

    pub(super) fn thread_select(&mut self, command: &Command) -> Result<Fields> {
        let arguments = command.arguments()?;
        let (lane, thread) = match &arguments[..] {
            [thread] => (None, thread),
            [option, lane, thread] if option == "-l" => (Some(super::lanes::parse_lane(lane)?), thread),
            _ => return Err("-thread-select: USAGE: [-l lanenum] threadnum.".into()),
        };
        let thread = self.known_thread(thread)?;
        Ok(fields().with("new-thread-id", thread).followed_by(self.select(thread, lane)?))
    }

    pub(super) fn known_thread(&self, id: &str) -> Result<u32> {
        id.parse().ok().filter(|id| self.thread_ids().contains(id)).ok_or_else(|| format!("Unknown thread {id}."))
    }

    /// Returns the `lane-id` and `frame` of the new selection.
    pub(super) fn select(&mut self, thread: u32, lane: Option<u32>) -> Result<Fields> {
        let focus = Focus { thread: Some(thread), frame: 0 };
        lane.map(|lane| self.switch_lane(focus, lane)).transpose()?;
        self.selected = focus;
        let wave = self.focused_wave(focus);
        let selection = fields().with_some("lane-id", wave.map(|wave| self.wave(wave).current_lane));
        let Ok(frame) = self.frame_with_arguments(focus) else { return Ok(selection) };
        wave.into_iter().for_each(|wave| self.warn_if_inactive(wave));
        Ok(selection.with_tuple("frame", frame))
    }

    pub(super) fn select_frame(&mut self, level: &str, focus: Focus) -> Result<Fields> {
        let missing = || format!("No frame at level {level}.");
        let focus = Focus { frame: level.parse().map_err(|_| missing())?, ..focus };
        if self.stopped_wave(focus)?.is_some_and(|wave| focus.frame >= self.depth(wave)) {
            return Err(missing());
        }
        self.pass(&Command::new("stack-info-frame", ""), focus).map_err(|_| missing())?;
        self.selected = focus;
        Ok(fields())
    }
}

/// A frame as the console shows it.
pub fn describe_frame(frame: &Fields) -> String {
    let text = |fields: &Fields, name| fields.str(name).unwrap_or("...").to_owned();
    let arguments: Vec<String> = frame.rows("args").map(|arg| text(arg, "name") + "=" + &text(arg, "value")).collect();
    let call = format!("{} ({})", text(frame, "func"), arguments.join(", "));
    match frame.str("file") {
        Some(file) => format!("{call} at {file}:{}", text(frame, "line")),
        None => format!("{} in {call}", text(frame, "addr")),
    }
}
