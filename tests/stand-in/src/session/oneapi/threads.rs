//! Hardware threads and their SIMD lanes.

use crate::Result;
use crate::command::{Command, IdList};
use crate::expression::commas;
use crate::gpu::wave::lanes_of;
use crate::records::{Edit, constant, emit, emit_console, fields, list};
use crate::session::{Focus, Session};
use mi_parser::Fields;

/// Every launch gets the same address for its arguments as the last one of its queue.
const FIRST_INSTANCE: u64 = 0xff00_ffff_fff0_0000;

impl Session {
    pub(in crate::session) fn is_idle(&self, focus: Focus) -> bool {
        focus.thread.is_some_and(|id| self.device.threads.contains(&id)) && self.focused_wave(focus).is_none()
    }

    pub(super) fn execution_mask(&self, wave: u64) -> u64 {
        let wave = self.wave(wave);
        if self.options.empty_masks && wave.index == 1 { 0 } else { wave.path().mask }
    }

    pub(super) fn set_default_lane(&mut self, focus: Focus) {
        let Ok(Some(wave)) = self.stopped_wave(focus) else { return };
        if self.execution_mask(wave) >> self.wave(wave).current_lane & 1 == 0 {
            self.set_current_lane(wave, lanes_of(self.execution_mask(wave)).next().unwrap_or(0));
        }
    }

    pub(super) fn switch_simd_lane(&mut self, focus: Focus, lane: u32) -> Result<()> {
        let thread = focus.thread.ok_or("No current thread found")?;
        match self.stopped_wave(focus)? {
            _ if lane >= 32 => Err(format!("Incorrect SIMD lane number: {lane}.")),
            None if !self.is_idle(focus) => Err(format!("Thread {thread} has no SIMD lanes.")),
            Some(wave) if self.execution_mask(wave) >> lane & 1 == 1 => {
                self.set_current_lane(wave, lane);
                Ok(())
            }
            _ => Err(format!("SIMD lane {lane} is inactive in thread {thread}.")),
        }
    }

    /// Returns the `frame` of the new selection. Nothing names the lane.
    pub(super) fn select_simd_thread(&mut self, thread: u32) -> Fields {
        self.selected = Focus { thread: Some(thread), frame: 0 };
        self.frame_with_arguments(self.selected).map_or(fields(), |frame| fields().with_tuple("frame", frame))
    }

    /// `[[INFERIOR.]THREAD][:LANE]`.
    pub(super) fn switch_simd_thread(&mut self, id: &str, focus: Focus) -> Result<Fields> {
        let (thread, lane) = id.split_once(':').map_or((id, None), |(thread, lane)| (thread, Some(lane)));
        let own_inferior = if focus.thread.is_some_and(|id| self.device.threads.contains(&id)) { "2" } else { "1" };
        let global = match thread.split_once('.').unwrap_or((own_inferior, thread)) {
            (_, "") => focus.thread,
            ("2", number) => number.parse::<u32>().ok().map(|number| self.device.threads.start + number - 1),
            (_, number) => number.parse().ok(),
        };
        let global = self.known_thread(&global.unwrap_or(0).to_string())?;
        let focus = Focus { thread: Some(global), frame: 0 };
        self.set_default_lane(focus);
        if let Some(lane) = lane {
            self.switch_simd_lane(focus, crate::session::lanes::parse_lane(lane)?)?;
        }
        let selection = self.select_simd_thread(global);
        let lane = self.focused_wave(focus).map(|wave| format!(" lane {}", self.wave(wave).current_lane));
        emit_console(format!("[Switching to thread {id} (Thread {global}{})]\n", lane.unwrap_or_default()));
        emit("=thread-selected", &fields().with("id", global).followed_by(selection));
        Ok(fields())
    }

    /// `[--stopped] [--qid] [--lid] [LIST]`.
    pub(super) fn simd_thread_info(&mut self, command: &Command) -> Result<Fields> {
        let (options, list): (Vec<_>, Vec<_>) =
            command.arguments()?.into_iter().partition(|word| word.starts_with('-'));
        let is_known =
            |option: &str| matches!(option, "--stopped" | "--qid") || option == "--lid" && !self.options.before_2025;
        if let Some(unknown) = options.iter().find(|option| !is_known(option)) {
            return Err(format!("-thread-info: Unknown option ``{}''", &unknown[1..]));
        }
        if list.len() > 1 {
            return Err("-thread-info: too many arguments".into());
        }
        let (wanted, has) = (IdList::parse(&list.concat())?, |name: &str| options.iter().any(|option| option == name));
        self.refresh_threads();
        let mut rows = Vec::new();
        for id in self.thread_ids().into_iter().filter(|id| wanted.admits(*id)) {
            rows.extend(match self.device.threads.contains(&id) {
                true => Some(self.device_thread_row(id, has("--lid"))?),
                false => self.thread_row(id)?.map(|mut row| {
                    row.replace("target-id", format!("Thread {id}"));
                    row.with("thread-group", "i1")
                }),
            });
        }
        rows.retain(|row| !has("--stopped") || row.str("state") == Some("stopped"));
        Ok(fields()
            .with_rows("threads", rows)
            .with_some("current-thread-id", self.selected.thread.filter(|_| list.is_empty())))
    }

    fn device_thread_row(&mut self, id: u32, with_local_ids: bool) -> Result<Fields> {
        let (focus, slot) = (Focus { thread: Some(id), frame: 0 }, id - self.device.threads.start);
        let name = format!("2.{} (ZE 0.{}.{}.{})", slot + 1, slot / 64, slot / 8 % 8, slot % 8);
        let row = fields().with("id", id).with("target-id", format!("Thread {id}")).with("name", name);
        let end = |row: Fields, state| Ok(row.with("thread-group", "i2").with("state", state));
        let handle = match self.stopped_wave(focus) {
            Ok(Some(handle)) => handle,
            Ok(None) if self.run.is_none() => return end(row, "unavailable"),
            _ => return end(row, "running"),
        };
        self.set_default_lane(focus);
        let row = row.with_tuple("frame", self.frame_with_arguments(focus)?);
        let (wave, is_new) = (self.wave(handle), !self.options.before_2025);
        let dispatch = self.gpu.dispatch(wave);
        let mut row = row
            .with("execution-mask", format!("{:#x}", self.execution_mask(handle)))
            .with("simd-width", self.gpu.wave_size)
            .with("thread-workgroup", commas(wave.group))
            .with_some("thread-workgroup-size", is_new.then(|| commas(dispatch.block)));
        if with_local_ids {
            let ids = lanes_of(wave.used).map(|lane| constant(commas(self.gpu.thread_idx(wave, lane))));
            row = row.with_value("local-ids", list(ids));
        }
        end(
            row.with("kernel-instance-id", format!("{:#x}", FIRST_INSTANCE + u64::from(dispatch.queue) * 0x1000)),
            "stopped",
        )
    }
}
