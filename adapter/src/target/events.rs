//! Follows what the debugger reports, one event at a time.

use super::{Motion, Notification, State, Target};
use crate::debugger::{Event, Events, RawStop};
use std::rc::Rc;
use std::time::Duration;

/// gdb stops the other threads soon after a stepped one exits, but does not say when.
const SILENT_STOP_POLLS: u32 = 20;
const SILENT_STOP_INTERVAL: Duration = Duration::from_millis(50);

/// How many bytes of what the debugger printed last are kept, to tell why it quit.
const OUTPUT_KEPT: usize = 2000;

/// Warnings that every session would get, and that ask nothing of the user.
const NOISE: [&str; 3] = ["had to be single-stepped", "Current lane is inactive", "Failed to set controlling terminal"];

impl Target {
    pub(super) async fn follow(self: Rc<Self>, mut events: Events) {
        let mut last_output = String::new();
        while let Some(event) = events.next().await {
            if let Event::ConsoleOutput(text) = &event {
                last_output.push_str(text);
                let excess = last_output.len().saturating_sub(OUTPUT_KEPT);
                last_output.drain(..(excess..).find(|at| last_output.is_char_boundary(*at)).unwrap_or(0));
            }
            match event {
                Event::Running if matches!(self.state(), State::Stopped(_)) => self.resumed_unasked(),
                Event::Running => {}
                Event::Stopped(record) => self.stopped(record).await,
                Event::Aborted(why) => {
                    self.say(why);
                    self.look_for_silent_stop();
                }
                Event::ThreadCreated(number) => self.thread_list.borrow_mut().thread_created(number),
                Event::ThreadExited(number) => self.thread_exited(number),
                Event::ProcessStarted { pid } => self.process_started(pid),
                Event::ProcessExited { code, is_first } => {
                    self.processes.set(self.processes.get().saturating_sub(1));
                    // A child's code stands in only for a program that was followed into it.
                    if is_first || self.processes.get() == 0 {
                        self.exit_code.set(if is_first { code } else { self.exit_code.get().or(code) });
                    }
                    // `kill` and `detach` are followed by no `*stopped`.
                    if self.processes.get() == 0 && matches!(self.state(), State::Stopped(_)) {
                        self.end();
                    }
                    self.end_if_lost();
                }
                Event::BreakpointChanged(binding) => self.rebound(self.debugger.merged(binding)).await,
                Event::ConsoleOutput(text) if self.relays_console.get() => self.notify(Notification::Message(text)),
                Event::Warning(text) if !text.trim().is_empty() && !is_noise(&text) => {
                    self.notify(Notification::Message(text))
                }
                Event::ConsoleOutput(_) | Event::Warning(_) => {}
                Event::ProgramOutput(text) => self.notify(Notification::ProgramOutput(text)),
                Event::Closed(exit_message) => {
                    match (self.state(), self.debugger.explain_exit(&(last_output + &exit_message))) {
                        (State::Ended, _) | (State::NotStarted, None) => {}
                        (State::NotStarted, Some(why)) => self.say(why),
                        (_, why) => {
                            self.say(why.unwrap_or(exit_message));
                            self.end();
                        }
                    }
                    return;
                }
            }
        }
    }

    async fn stopped(self: &Rc<Self>, record: RawStop) {
        if record.is_exit() {
            return self.exited(&record).await;
        }
        // Attaching and connecting stop the program. Whether the user sees that is decided at the start.
        if matches!(self.state(), State::NotStarted) {
            return;
        }
        let unclaimed = match self.interceptor.take() {
            Some(interceptor) => interceptor.send(record).err(),
            None => Some(record),
        };
        if let Some(record) = unclaimed {
            self.conclude(record).await;
        }
    }

    async fn exited(&self, record: &RawStop) {
        if let Some(signal) = record.signal() {
            self.say(format!("The program was ended by {signal}."));
            self.exit_code.set(record.signal_number().map(|number| 128 + number));
        }
        let goes_on = if self.processes.get() == 0 { Ok(false) } else { self.debugger.resume_survivors().await };
        match goes_on {
            Ok(true) => return,
            Ok(false) => {
                self.report_unbound_breakpoints();
                self.dismiss_referees();
            }
            Err(cause) => self.say(format!("One process has exited, and the others cannot go on: {cause}")),
        }
        self.end();
    }

    /// Ends the debugger, and with it a program that it started.
    pub async fn close(&self) {
        self.enter(State::Ended);
        self.debugger.close().await;
        self.jit.borrow_mut().temp_files.remove();
    }

    pub(super) fn end(&self) {
        self.interceptor.take();
        self.jit.borrow_mut().temp_files.remove();
        if !self.has_ended() {
            self.enter(State::Ended);
            self.notify(Notification::Ended(self.exit_code.get()));
        }
    }

    fn thread_exited(self: &Rc<Self>, number: u32) {
        self.thread_list.borrow_mut().thread_exited(number);
        let moving = match self.state() {
            State::Running(Motion::Step(stepping)) => stepping.from.thread.number(),
            State::Running(Motion::Advance(advance)) => advance.moving_alone().and_then(|thread| thread.number()),
            State::Running(Motion::Typed) => Some(number),
            _ => None,
        };
        if moving == Some(number) {
            self.look_for_silent_stop();
        }
    }

    fn look_for_silent_stop(self: &Rc<Self>) {
        // A real `*stopped` may be waiting behind this event.
        if self.debugger.has_reported_stop() || self.is_looking_for_stop.replace(true) {
            return;
        }
        let (target, generation) = (self.clone(), self.debugger.generation());
        tokio::task::spawn_local(async move {
            let mut found = None;
            for _ in 0..SILENT_STOP_POLLS {
                tokio::time::sleep(SILENT_STOP_INTERVAL).await;
                if target.debugger.generation() != generation || !matches!(target.state(), State::Running(_)) {
                    break;
                }
                found = target
                    .debugger
                    .find_stop()
                    .await
                    .ok()
                    .flatten()
                    .filter(|record| target.debugger.is_current(record));
                if found.is_some() {
                    break;
                }
            }
            target.is_looking_for_stop.set(false);
            if let Some(record) = found {
                target.stopped(record).await;
            }
        });
    }
}

fn is_noise(warning: &str) -> bool {
    let is_missing_source_line = warning.contains('\t') && warning.contains(": No such file or directory");
    is_missing_source_line || NOISE.iter().any(|noise| warning.contains(noise))
}
