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
                    self.current_run().inspect(|run| run.is_aborted.set(true));
                    self.look_for_silent_stop();
                }
                Event::ThreadCreated { number, process } => {
                    self.debugger.note_thread(number, process);
                    self.thread_list.borrow_mut().thread_created(number);
                }
                Event::ThreadExited(number) => self.thread_exited(number),
                Event::ProcessStarted { pid } => self.process_started(pid),
                Event::ProcessExited { code, is_first } => self.process_exited(code, is_first),
                Event::BreakpointChanged(binding) => self.rebound(self.debugger.merged(binding)).await,
                Event::ConsoleOutput(_) if self.last_typed.borrow().is_none() => {}
                Event::ConsoleOutput(text) | Event::Warning(text) => self.notify(Notification::Message(text)),
                Event::ConditionFailed(text) => {
                    self.has_condition_failed.set(true);
                    self.notify(Notification::Message(text));
                }
                Event::FailedCall(call) => self.notify(Notification::FailedCall(call)),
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
        let unclaimed = match self.state() {
            // Attaching and connecting stop the program. Whether the user sees that is decided at the start.
            State::NotStarted => None,
            State::Running(run) => self.despite_woken_host(&run, record).await.and_then(|stop| run.offer_stop(stop)),
            State::Stopped(_) | State::Ended => Some(record),
        };
        if let Some(record) = unclaimed {
            self.handle_stop(record).await;
        }
    }

    async fn exited(&self, record: &RawStop) {
        if let Some(signal) = record.signal() {
            self.say(format!("The program was ended by {signal}."));
            self.processes.exit_code.set(record.signal_number().map(|number| 128 + number));
        }
        let goes_on = if self.processes.have_all_exited() { Ok(false) } else { self.debugger.resume_survivors().await };
        match goes_on {
            Ok(true) => return,
            Ok(false) => {
                self.report_unbound_breakpoints();
                self.report_coverage();
                for hook in self.hooks.all() {
                    hook.on_exit(self);
                }
            }
            Err(cause) => self.say(format!("One process has exited, and the others cannot go on: {cause}")),
        }
        self.end();
    }

    /// Ends the debugger, and with it a program that it started.
    pub async fn close(&self) {
        self.enter(State::Ended);
        self.debugger.close().await;
        self.clean_up_hooks();
    }

    pub(super) fn end(&self) {
        self.clean_up_hooks();
        if !self.has_ended() {
            self.enter(State::Ended);
            self.notify(Notification::Ended(self.processes.exit_code.get()));
        }
    }

    fn clean_up_hooks(&self) {
        for hook in self.hooks.all() {
            hook.clean_up();
        }
    }

    fn thread_exited(self: &Rc<Self>, number: u32) {
        self.debugger.note_thread(number, None);
        self.thread_list.borrow_mut().thread_exited(number);
        let Some(run) = self.current_run() else { return };
        let moving = match &run.motion {
            Motion::Step(stepping) => stepping.from.thread.number(),
            Motion::Command { .. } => Some(number),
            Motion::Free(_) | Motion::Advance(_) => None,
        };
        if moving == Some(number) {
            self.look_for_silent_stop();
        }
    }

    fn look_for_silent_stop(self: &Rc<Self>) {
        // The reply that begins a typed command's run may not have been taken in yet.
        let run = self.current_run().unwrap_or_else(|| self.typed_run());
        // A real `*stopped` may be waiting behind this event.
        if self.debugger.has_reported_stop() || run.is_looking_for_stop.replace(true) {
            return;
        }
        let (target, generation) = (self.clone(), self.debugger.generation());
        tokio::task::spawn_local(async move {
            let mut found = None;
            for _ in 0..SILENT_STOP_POLLS {
                tokio::time::sleep(SILENT_STOP_INTERVAL).await;
                if target.debugger.generation() != generation || !target.is_running() {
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
            run.is_looking_for_stop.set(false);
            if let Some(record) = found {
                target.stopped(record).await;
            }
        });
    }
}
