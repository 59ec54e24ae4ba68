//! How gdb-oneapi reports resuming and stopping.

use crate::records::{Edit, emit, emit_console, fields};
use crate::session::{Focus, Session};
use mi_parser::Fields;

impl Session {
    /// With a second process there is no `all`.
    pub(in crate::session) fn announce_each_thread_running(&self) {
        self.thread_ids().into_iter().for_each(|id| emit("*running", &fields().with("thread-id", id)));
    }

    /// What follows the frame in the `*stopped` of the selected thread.
    pub(in crate::session) fn simd_stop_fields(&mut self) -> Fields {
        self.set_default_lane(self.selected);
        let mask = self.focused_wave(self.selected).map(|wave| self.execution_mask(wave)).filter(|mask| *mask != 0);
        fields()
            .with_some("execution-mask", mask.map(|mask| format!("{mask:#x}")))
            .with_some("simd-width", mask.map(|_| self.gpu.wave_size))
            .with_some("thread-id", self.selected.thread)
    }

    /// For a thread whose work has ended under a step, or that an interrupt finds idle. Everything has stopped.
    pub(in crate::session) fn announce_unavailable(&mut self, thread: Option<u32>) {
        self.selected = Focus { thread, frame: 0 };
        emit_console(format!("[Thread {} became unavailable]\n", thread.unwrap_or(0)));
        emit("*stopped", &fields().with("reason", "unavailable").with_some("thread-id", thread));
    }
}
