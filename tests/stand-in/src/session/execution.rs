//! Resuming, and running until something stops.

use super::stepping::{Motion, Step};
use super::view::View;
use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::links::Role;
use crate::records::{Edit, emit, emit_log, emit_prompt, fields};
use mi_parser::Fields;
use std::time::{Duration, Instant};

/// How often waves that spin on memory get to look at it again.
const SPIN_INTERVAL: Duration = Duration::from_millis(20);

pub struct Run {
    pub step: Option<Step>,
    /// The threads that run under scheduler locking.
    pub locked_to: Option<Vec<u32>>,
    pub last_woken: Instant,
}

impl Session {
    pub(super) fn is_running(&self, wave: u64) -> bool {
        self.runs(self.wave(wave).thread)
    }

    fn runs(&self, thread: Option<u32>) -> bool {
        let is_among = |threads: &Vec<u32>| thread.is_some_and(|thread| threads.contains(&thread));
        self.run.as_ref().is_some_and(|run| run.locked_to.as_ref().is_none_or(is_among))
    }

    /// The wave that runs under scheduler locking.
    fn lone_wave(&self) -> Option<u64> {
        let threads = self.run.as_ref()?.locked_to.as_ref()?;
        threads.iter().find_map(|&thread| self.focused_wave(Focus { thread: Some(thread), frame: 0 }))
    }

    pub(super) fn exec(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let motion = match command.operation.as_str() {
            "exec-interrupt" => {
                self.interrupt();
                return Ok(fields());
            }
            "exec-continue" => None,
            "exec-step" => Some(Motion::Into),
            "exec-next" => Some(Motion::Over),
            "exec-step-instruction" => Some(Motion::Instruction),
            "exec-next-instruction" => Some(Motion::OverInstruction),
            "exec-finish" => Some(Motion::Finish),
            "exec-until" if command.rest.is_empty() => Some(Motion::Until),
            "exec-until" => Some(self.motion_to(command.rest.trim_matches('"'), false, focus)?),
            "exec-jump" | "exec-return" if self.focused_wave(focus).is_some() => {
                return Err(format!("The stand-in cannot do -{} on a wave.", command.operation));
            }
            _ => return self.pass(command, focus),
        };
        self.go(motion, command, focus)
    }

    /// ROCgdb sends the process a signal, if any thread of it runs. That waits until a host thread can take it.
    fn interrupt(&mut self) {
        let is_known = |thread: &u32| self.thread_ids().contains(thread) || self.gpu.ended_threads.contains(thread);
        let any_runs = |run: &Run| run.locked_to.as_ref().is_none_or(|threads| threads.iter().any(is_known));
        self.has_pending_sigint |= self.run.as_ref().is_some_and(any_runs);
    }

    pub(super) fn motion_to(&mut self, location: &str, in_deeper_calls: bool, focus: Focus) -> Result<Motion> {
        Ok(Motion::To { points: self.device_points(location, focus)?, in_deeper_calls })
    }

    /// Continues or steps. gdb steps a host thread itself, with `on_host`.
    pub(super) fn go(&mut self, motion: Option<Motion>, on_host: &Command, focus: Focus) -> Result<Fields> {
        if self.process_id.is_none() {
            return Err("The program is not being run.".into());
        }
        if self.runs(focus.thread) {
            return Err("Cannot execute this command while the selected thread is running.".into());
        }
        if self.run.is_some() && (motion.is_some() || self.lone_wave().and(self.focused_wave(focus)).is_some()) {
            return Err("The stand-in can only continue more threads, of which one may be a wave.".into());
        }
        if !focus.thread.is_some_and(|thread| self.thread_ids().contains(&thread)) {
            return Err("Cannot execute this command without a live selected thread.".into());
        }
        let step = match (motion, self.focused_wave(focus)) {
            (None, _) => None,
            (Some(_), None) => return self.pass(on_host, focus),
            (Some(Motion::Finish), Some(wave)) if focus.frame + 1 >= self.depth(wave) => {
                return Err("\"finish\" not meaningful in the outermost frame.".into());
            }
            (Some(motion), Some(wave)) => {
                let follows_lane = self.settings.lane_divergence_support && !self.options.is_intel();
                Some(Step::new(self.wave(wave), &self.code, motion, focus.frame, follows_lane))
            }
        };
        if let Some(refusal) = self.refused_watchpoint() {
            self.announce_running(None);
            emit_log(refusal + "\n");
            return Err("Command aborted.".into());
        }
        self.resume(focus, step.is_some(), step);
        Ok(fields())
    }

    /// gdb has resumed one host thread. All-stop mode resumes the rest with it.
    pub(super) fn follow_host_thread(&mut self, focus: Focus) {
        self.forward_notifications();
        if let Some(thread) = focus.thread.and_then(|thread| self.host_threads.get(&thread)) {
            // It may have stopped again already, and then its stop is waiting among the events.
            let has_stopped = self.links.events.iter().any(|event| event.class == "stopped");
            self.links.stopped.entry(*thread).and_modify(|stopped| *stopped = has_stopped);
        }
        self.resume(focus, true, None);
    }

    fn resume(&mut self, focus: Focus, is_step: bool, step: Option<Step>) {
        let mode = self.settings.scheduler_locking.as_str();
        let only = focus.thread.filter(|_| mode == "on" || (mode == "step" && is_step));
        let (running, stepping) = self.run.take().map_or((None, None), |run| (run.locked_to, run.step));
        let locked_to = only.map(|only| running.into_iter().flatten().chain([only]).collect());
        self.run = Some(Run { step: step.or(stepping), locked_to, last_woken: Instant::now() });
        self.gpu.wake_idle_waves();
        self.windows = Default::default();
        self.read_watched_values();
        self.announce_running(only);

        if only.is_none() {
            self.links.events.extend(self.held_stops.drain(..));
        }
        // A stop that is already known is reported without running anything.
        if !self.links.events.iter().any(|event| event.class == "stopped") {
            for thread in self.links.hosts(true) {
                if self.runs(self.host_thread_id(thread)) {
                    self.links.resume(thread);
                }
            }
        }
    }

    fn announce_running(&mut self, only: Option<u32>) {
        if let Some(token) = self.unanswered.take() {
            emit(&format!("{token}^running"), &fields());
        }
        if only.is_none() && !self.device.threads.is_empty() {
            self.announce_each_thread_running();
        } else {
            emit("*running", &fields().with("thread-id", only.map_or("all".into(), |thread| thread.to_string())));
        }
        emit_prompt();
    }

    /// Does one small piece of work, or waits for something to happen.
    pub(super) fn make_progress(&mut self) {
        if !self.links.events.is_empty() {
            return self.take_host_events();
        }
        if crate::sigint::take() {
            self.interrupt();
        }
        let Some(run) = &mut self.run else { return self.links.wait() };
        if run.last_woken.elapsed() >= SPIN_INTERVAL {
            run.last_woken = Instant::now();
            self.gpu.wake_idle_waves();
        }
        // gdb 18 hits an internal error if it stops a thread in `clone`, so the runtime's threads must be there first.
        let has_started = self.links.stopped.contains_key(&self.links.thread_of(Role::RuntimeEvents));
        let can_take_signal = self.options.is_intel() || self.host_threads.keys().any(|host| self.runs(Some(*host)));
        if self.has_pending_sigint && can_take_signal && (has_started || !self.links.has_runtime) {
            return self.stop_for_interrupt();
        }
        self.accept_launches();
        let moved = self.run_waves();
        self.links.poll(if moved { Duration::ZERO } else { SPIN_INTERVAL });
    }

    pub(super) fn wait_until_stopped(&mut self) {
        while self.run.is_some() {
            if self.links.client_closed {
                self.links.close();
            }
            self.make_progress();
        }
    }

    fn accept_launches(&mut self) {
        // Nothing may be launched, or exit, before the viewer is in place.
        if self.links.stopped.get(&self.links.thread_of(Role::Viewer)) != Some(&true) {
            return;
        }
        while let Some(line) = self.links.runtime_lines.pop_front() {
            if line.trim() == "load" {
                if !self.options.is_intel() || self.auto_attach() {
                    self.gpu.is_code_loaded = true;
                    self.load_code_object();
                }
            } else {
                self.gpu.take_announcement(&line);
            }
            self.links.tell_runtime(&format!("wave-size {}\naccept\n", self.gpu.wave_size));
        }
    }

    /// Returns whether anything happened.
    fn run_waves(&mut self) -> bool {
        let only = self.lone_wave();
        if only.is_none() && self.run.as_ref().is_some_and(|run| run.locked_to.is_some()) {
            return false;
        }
        // The runtime's own thread answers a wave's `printf`.
        if self.links.stopped.get(&self.links.thread_of(Role::RuntimeEvents)) == Some(&false) {
            self.gpu.waves.values_mut().for_each(|wave| wave.awaits_host = false);
        }
        let waiting = self.gpu.waves.keys().copied().filter(|wave| self.is_running(*wave)).collect::<Vec<_>>();
        if waiting.iter().any(|wave| self.report_wave_event(*wave)) {
            return true;
        }
        if !self.gpu.queue_failed && waiting.iter().any(|wave| self.wave(*wave).signal_reported) {
            self.gpu.queue_failed = true;
            self.links.tell_runtime("fail\n");
        }
        let stepped = self.run.as_ref().and_then(|run| Some(run.step.as_ref()?.wave));
        let farewell = stepped.or(only).map(|wave| (wave, self.wave_target_id(self.wave(wave))));
        let slot = stepped.or(only).and_then(|wave| self.wave(wave).thread);
        self.view = View::default();
        let writer = only.or_else(|| self.next_watched_wave());
        let moved = self.gpu.run_round(&mut self.links, &self.code, writer, only.is_none());
        if writer.is_some_and(|wave| self.report_watched_write(wave)) {
            return true;
        }
        moved.iter().for_each(|wave| self.note_breakpoints_reached(*wave));
        match farewell {
            Some((wave, _)) if !self.gpu.waves.contains_key(&wave) && self.options.is_intel() => {
                self.stop_everything();
                self.announce_unavailable(slot);
            }
            Some((wave, target_id)) if !self.gpu.waves.contains_key(&wave) && stepped.is_some() => {
                self.stop_for_wave_exit(&target_id);
            }
            Some((wave, _)) if moved.contains(&wave) && !self.report_wave_event(wave) => {
                let skipped = &self.settings.skipped_files;
                let step = self.run.as_mut().and_then(|run| run.step.as_mut());
                if let Some(reason) = step.and_then(|step| step.arrive(&self.gpu.waves[&wave], &self.code, skipped)) {
                    self.stop_wave(wave, fields().with("reason", reason));
                }
            }
            _ => {}
        }
        !moved.is_empty()
    }
}
