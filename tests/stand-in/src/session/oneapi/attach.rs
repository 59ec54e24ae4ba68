//! Auto-attach: the device becomes a process at the first launch, and is removed after the program.

use crate::records::{Edit, emit, emit_console, fields};
use crate::session::Session;

impl Session {
    fn program_variable(&mut self, name: &str) -> Option<String> {
        let shown = self.links.console(&format!("show environment {name}")).ok()?;
        Some(shown.trim().strip_prefix(&format!("{name} = "))?.to_owned())
    }

    /// Returns whether the device can be debugged.
    pub(in crate::session) fn auto_attach(&mut self) -> bool {
        if self.program_variable("INTELGT_AUTO_ATTACH_DISABLE").as_deref() == Some("1") {
            return false;
        }
        emit("=thread-group-added", &fields().with("id", "i-1"));
        let is_enabled = self.program_variable("ZET_ENABLE_PROGRAM_DEBUGGING").as_deref() == Some("1");
        match self.options.missing.as_ref().and_then(|missing| missing.to_str()) {
            Some("server") => {
                self.quit_for("GDBServer-ze executable is not found.\nINTELGT_AUTO_ATTACH_GDBSERVER_PATH")
            }
            _ if !is_enabled => self.quit_for("Set 'ZET_ENABLE_PROGRAM_DEBUGGING=1' in host process environment."),
            Some("driver") => self.quit_for("Set /sys/class/drm/card*/device/enable_eudebug system files value to 1."),
            _ => {}
        }
        emit_console(format!("intelgt: gdbserver-ze started for process {}.\n", self.process_id.unwrap_or(0)));
        emit("=thread-group-added", &fields().with("id", "i2"));
        emit("=thread-group-started", &fields().with("id", "i2").with("pid", 1));
        self.device.threads = self.last_thread_id + 1..self.last_thread_id + 1 + self.options.hardware_threads;
        self.last_thread_id += self.options.hardware_threads;
        for id in self.device.threads.clone() {
            emit("=thread-created", &fields().with("id", id).with("group-id", "i2"));
            emit("*running", &fields().with("thread-id", id));
        }
        true
    }

    fn quit_for(&mut self, cause: &str) -> ! {
        emit_console("\x1b[31m\n");
        emit_console(format!("\n{cause}\n"));
        emit_console("\nERROR: gdbserver-ze failed to start.  Intel GPU debugging is not possible.\n\x1b[0m\n");
        emit("=thread-group-exited", &fields().with("id", "i1"));
        self.links.close()
    }

    /// This comes after the `*stopped` that reports the program's end.
    pub(in crate::session) fn remove_device(&mut self) {
        let threads = std::mem::take(&mut self.device).threads;
        if threads.is_empty() {
            return;
        }
        threads.for_each(|id| emit("=thread-exited", &fields().with("id", id).with("group-id", "i2")));
        emit("=thread-group-exited", &fields().with("id", "i2"));
        emit("=thread-group-removed", &fields().with("id", "i2"));
        emit_console("intelgt: inferior 2 (gdbserver-ze) has been removed.\n");
    }
}
