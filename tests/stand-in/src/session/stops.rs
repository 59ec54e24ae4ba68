//! Stopping everything, and saying why.

use super::threads::describe_frame;
use super::{Focus, Session};
use crate::gpu::wave::Signal;
use crate::records::{Edit, emit, emit_console, emit_prompt, fields};
use mi_parser::Fields;

const IMPRECISE_WARNING: &str = "Warning: precise memory violation signal reporting is not enabled, reported\n\
    location may not be accurate.  See \"show amdgpu precise-memory\".\n";

fn signal(name: &str, meaning: &str) -> Fields {
    fields().with("reason", "signal-received").with("signal-name", name).with("signal-meaning", meaning)
}

impl Session {
    /// Stops for the wave's signal or breakpoint, if it has one to report.
    pub(super) fn report_wave_event(&mut self, handle: u64) -> bool {
        let Some(wave) = self.gpu.waves.get_mut(&handle) else { return false };
        let Some(raised) = wave.signal else { return self.report_breakpoint_hit(handle) };
        if std::mem::replace(&mut wave.signal_reported, true) {
            return false;
        }
        let (name, meaning) = match raised {
            Signal::Abort if self.options.is_intel() => ("EXC_SOFTWARE", "Software generated exception"),
            Signal::Abort => ("SIGABRT", "Aborted"),
            Signal::Segv => ("SIGSEGV", "Segmentation fault"),
        };
        self.stop_everything();
        emit_console(format!(
            "\nThread {} received signal {name}, {meaning}.\n",
            self.wave(handle).thread.unwrap_or(0)
        ));
        if raised == Signal::Segv && !self.gpu.precise_memory && !self.options.is_intel() {
            emit_console(IMPRECISE_WARNING);
        }
        self.stop_wave(handle, signal(name, meaning));
        true
    }

    pub(super) fn stop_wave(&mut self, wave: u64, reason: Fields) {
        self.stop_everything();
        self.announce_stop(self.wave(wave).thread, reason);
    }

    pub(super) fn stop_for_interrupt(&mut self) {
        self.has_pending_sigint = false;
        self.stop_everything();
        self.open_windows();
        if self.links.hosts(true).is_empty() {
            return;
        }
        // gdb-oneapi interrupts the process that has the selected thread.
        if self.is_idle(self.selected) {
            return self.announce_unavailable(self.selected.thread);
        }
        if self.selected.thread.is_some_and(|id| self.device.threads.contains(&id)) {
            return self.announce_stop(self.selected.thread, signal("SIGINT", "Interrupt"));
        }
        emit_console("\nThread 1 received signal SIGINT, Interrupt.\n");
        self.announce_stop(self.host_threads.keys().next().copied(), signal("SIGINT", "Interrupt"));
    }

    /// A step off the end of a kernel stops everything, and there is no `*stopped` to say so.
    pub(super) fn stop_for_wave_exit(&mut self, target_id: &str) {
        self.stop_hosts();
        self.selected = Focus::default();
        emit_console(format!("[{target_id} exited]\n"));
        self.forget_ended_waves();
        emit_console("Command aborted, thread exited.\n");
    }

    fn announce_stop(&mut self, thread: Option<u32>, reason: Fields) {
        self.selected = Focus { thread, frame: 0 };
        let mut frame = self.frame_with_arguments(self.selected).unwrap_or_default();
        frame.0.retain(|field| field.name.as_deref() != Some("level"));
        emit_console(describe_frame(&frame) + "\n");
        let lane = self.focused_wave(self.selected).map(|wave| self.wave(wave).current_lane);
        let stop = reason.with_tuple("frame", frame).followed_by(match self.options.is_intel() {
            true => self.simd_stop_fields(),
            false => fields().with_some("thread-id", thread).with_some("lane-id", lane),
        });
        emit("*stopped", &stop.with("stopped-threads", "all"));
        if !self.settings.asynchronous {
            emit_prompt();
        }
    }

    pub(super) fn stop_everything(&mut self) {
        self.stop_hosts();
        self.refresh_threads();
    }

    fn stop_hosts(&mut self) {
        // gdb-oneapi's interrupt is a request to its server, and not a signal that stays pending.
        self.has_pending_sigint &= !self.options.is_intel();
        self.run = None;
        self.quietly(Self::interrupt_hosts);
    }

    fn interrupt_hosts(&mut self) {
        let mut asked = Vec::new();
        loop {
            let running = self.links.hosts(false);
            if running.is_empty() {
                return;
            }
            for thread in running.into_iter().filter(|thread| !asked.contains(thread)).collect::<Vec<_>>() {
                self.links.send(&format!("-exec-interrupt --thread {thread}"));
                asked.push(thread);
            }
            self.links.wait();
        }
    }
}
