//! What gdb reports about the host process.

use super::{Focus, Session};
use crate::gpu::Gpu;
use crate::links::{Event, Role};
use crate::records::{Edit, constant, emit, emit_console, emit_prompt, fields};
use mi_parser::Fields;

impl Session {
    /// Takes the events up to the first stop, which must not come before the reply to the command in hand.
    pub(super) fn forward_notifications(&mut self) {
        while self.links.events.front().is_some_and(|event| event.class != "stopped") {
            self.take_host_event();
        }
    }

    pub(super) fn take_host_events(&mut self) {
        while !self.links.events.is_empty() {
            self.take_host_event();
        }
    }

    fn take_host_event(&mut self) {
        let Some(mut event) = self.links.events.pop_front() else { return };
        match (event.class.as_str(), event.fields.parse::<u32>("id")) {
            ("stopped", _) => return self.take_host_stop(event),
            ("thread-created", Some(thread)) => return self.take_new_thread(thread),
            ("thread-exited", Some(thread)) => {
                let Some(id) = self.host_thread_id(thread) else { return };
                self.forget_ended_waves();
                self.host_threads.remove(&id);
                event.fields.replace("id", id);
            }
            ("thread-group-started", _) => {
                self.process_id = event.fields.parse("pid");
                self.last_thread_id = 0;
                self.selected = Focus { thread: Some(1), frame: 0 };
            }
            ("thread-group-exited", _) => self.forget_process(),
            ("breakpoint-deleted", Some(number)) => drop(self.breakpoints.remove(&number)),
            ("breakpoint-modified", _) if self.is_about_device_breakpoint(&event.fields) => return,
            ("memory-changed", _) => match self.present_memory_change(event.fields) {
                Some(change) => event.fields = change,
                None => return,
            },
            _ => self.renumber_threads(&mut event.fields),
        }
        emit(&format!("={}", event.class), &event.fields);
    }

    fn take_new_thread(&mut self, thread: u32) {
        if self.links.is_hidden(thread) {
            // Leaves the gap that the real runtime's short-lived threads do.
            self.last_thread_id += 1;
        } else if !self.links.is(thread, Role::RuntimeEvents) {
            self.discover_host_thread(thread);
        }
    }

    fn take_host_stop(&mut self, mut event: Event) {
        let Some(thread) = event.fields.parse::<u32>("thread-id") else {
            self.run = None;
            self.announce_host_stop(&event);
            return self.remove_device();
        };
        let was_asked_for = event.fields.str("signal-name") == Some("0");
        if self.run.is_none() {
            // A step that another stop cut short is forgotten.
            let is_step = matches!(event.fields.str("reason"), Some("end-stepping-range") | None);
            self.held_stops.extend((!was_asked_for && !is_step).then_some(event));
            return;
        }
        if was_asked_for {
            return self.links.resume(thread);
        }
        self.stop_everything();
        self.describe_hip_error(thread, &mut event.fields);
        self.selected = Focus { thread: Some(self.discover_host_thread(thread)), frame: 0 };
        self.renumber_threads(&mut event.fields);
        for field in event.fields.0.iter_mut().filter(|field| field.name.as_deref() == Some("stopped-threads")) {
            field.value = constant("all");
        }
        self.announce_host_stop(&event);
    }

    fn announce_host_stop(&self, event: &Event) {
        emit_console(&event.console);
        emit("*stopped", &event.fields);
        if !self.settings.asynchronous {
            emit_prompt();
        }
    }

    fn forget_process(&mut self) {
        self.gpu.ended_threads.extend(self.gpu.waves.values().filter_map(|wave| wave.thread));
        self.forget_ended_waves();
        if self.gpu.is_code_loaded {
            emit("=library-unloaded", &self.code_object().with("thread-group", "i1"));
        }
        let precise_memory = self.gpu.precise_memory;
        self.gpu = Gpu::new(&self.options);
        self.gpu.precise_memory = precise_memory;
        self.process_id = None;
        self.run = None;
        self.has_pending_sigint = false;
        self.selected = Focus::default();
        self.view = super::view::View::default();
        self.held_stops.clear();
    }

    fn code_object(&self) -> Fields {
        let (start, end) = self.code.extent();
        let uri = format!("memory://{}#offset={start:#x}&size={}", self.process_id.unwrap_or(0), end - start);
        fields().with("id", &uri).with("target-name", &uri).with("host-name", &uri)
    }

    pub(super) fn load_code_object(&mut self) {
        let (start, end) = self.code.extent();
        let range = fields().with("from", super::gpu_info::address(start)).with("to", super::gpu_info::address(end));
        let library = self.code_object().with("symbols-loaded", 0).with("thread-group", "i1");
        emit("=library-loaded", &library.with_rows("ranges", [range]));
        self.resolve_breakpoints();
    }
}
