//! `thread apply` and `lane apply`.

use super::{Focus, Session};
use crate::Result;
use crate::command::{IdList, split_word};
use crate::gpu::wave::lanes_of;
use crate::records::{emit_console, emit_log, fields};
use mi_parser::Fields;

impl Session {
    pub(super) fn thread_apply(&mut self, text: &str) -> Result<Fields> {
        let apply = Apply::parse(text)?;
        self.refresh_threads();
        let before = self.selected;
        for thread in apply.ids.clone().unwrap_or_else(|| self.thread_ids().into_iter().rev().collect()) {
            let focus = Focus { thread: Some(thread), frame: 0 };
            if !self.thread_ids().contains(&thread) {
                emit_log(format!("warning: Unknown thread {thread}\n"));
                continue;
            }
            let name = self.focused_wave(focus).map_or("host".into(), |wave| self.wave_target_id(self.wave(wave)));
            apply.run(self, &format!("Thread {thread} ({name})"), focus)?;
        }
        if before.thread.is_some_and(|thread| self.thread_ids().contains(&thread)) {
            self.selected = Focus { frame: 0, ..before };
        }
        Ok(fields())
    }

    pub(super) fn lane_apply(&mut self, text: &str, focus: Focus) -> Result<Fields> {
        let apply = Apply::parse(text)?;
        let wave = self.stopped_wave(focus)?.ok_or("The current thread has no lanes.")?;
        for lane in apply.ids.clone().unwrap_or_else(|| lanes_of(self.used_lanes(self.wave(wave))).collect()) {
            if lane >= self.gpu.wave_size || !self.gpu.waves.contains_key(&wave) {
                return Err(format!("Lane {lane} does not exist on this thread."));
            }
            let heading = format!("Lane {lane} ({})", self.lane_target_id(wave, lane));
            self.in_lane(wave, lane, |session| apply.run(session, &heading, Focus { frame: 0, ..focus }))?;
        }
        Ok(fields())
    }
}

/// `all|LIST [-q] [-c] [-s] [--] COMMAND`.
struct Apply<'a> {
    /// `None` for all.
    ids: Option<Vec<u32>>,
    flags: Vec<&'a str>,
    command: &'a str,
}

impl<'a> Apply<'a> {
    fn parse(mut text: &'a str) -> Result<Self> {
        let (mut list, mut flags) = (Vec::new(), Vec::new());
        while !text.is_empty() && flags.last() != Some(&"--") {
            match split_word(text).0 {
                flag @ ("-q" | "-c" | "-s" | "--") => flags.push(flag),
                ids if ids == "all" || ids.starts_with(|c: char| c.is_ascii_digit()) => list.push(ids),
                _ => break,
            }
            text = split_word(text).1;
        }
        if list.is_empty() || text.is_empty() {
            return Err("Please specify an ID list and a command following it".into());
        }
        let ids = if list == ["all"] { None } else { Some(IdList::parse(&list.join(" "))?.ids().collect()) };
        Ok(Self { ids, flags, command: text })
    }

    fn run(&self, session: &mut Session, heading: &str, focus: Focus) -> Result<()> {
        if !self.flags.contains(&"-q") {
            emit_console(format!("\n{heading}:\n"));
        }
        match session.console_and_wait(self.command, focus) {
            Err(error) if self.flags.contains(&"-c") => emit_console(error + "\n"),
            Err(error) if !self.flags.contains(&"-s") => return Err(error),
            _ => {}
        }
        Ok(())
    }
}
