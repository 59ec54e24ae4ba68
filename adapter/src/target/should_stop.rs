//! Decides whether a stop is one that the user should see, and where its focus goes.

use super::hooks::Verdict;
use super::{Motion, Notification, Run, State, Target};
use crate::Result;
use crate::debugger::RawStop;
use crate::diagnose::access;
use crate::model::{StopInfo, StopReason, ThreadKey, wave_list};
use crate::stop::{Notice, Stop};
use std::rc::Rc;

impl Target {
    pub(super) fn new_stop(&self, info: StopInfo) -> Stop {
        let (notifier, word) = (self.notifier.clone(), self.debugger.words().wave);
        let listener = move |notice| {
            let _ = notifier.send(match notice {
                Notice::Advice(advice) => Notification::Message(advice + "\n"),
                Notice::WavesUnlisted { resident, listed } => Notification::ThreadListAdvice(format!(
                    "{resident} {word}s are resident and {listed} are listed (`maxWaves`). `{word}s` shows where they all are; `{word} (X,Y,Z)/N` goes to any.\n"
                )),
            });
        };
        Stop::new(self.debugger.clone(), self.thread_list.clone(), Rc::new(listener), info)
    }

    pub(super) async fn handle_stop(self: &Rc<Self>, record: RawStop) {
        match self.should_stop(&record).await {
            Ok(Some(stop)) => self.report_stop(stop, Some(&record)).await,
            Err(cause) if self.debugger.is_current(&record) && !self.has_ended() => {
                // The editor must still learn that the program has stopped.
                self.say(format!("Cannot tell where the program stopped: {cause}"));
                self.report_stop(self.new_stop(StopInfo::on_host(1, StopReason::Pause)), None).await;
            }
            Ok(None) | Err(_) => {}
        }
    }

    /// The stop to show. `None` if the program has been sent on, or has gone on by itself.
    async fn should_stop(self: &Rc<Self>, record: &RawStop) -> Result<Option<Stop>> {
        let mut stop = self.new_stop(self.debugger.stop_info(record).await?);
        let run = match self.state() {
            State::Running(run) => run,
            State::Ended => return Ok(None),
            State::NotStarted | State::Stopped(_) => self.typed_run(),
        };
        if run.is_aborted.take() {
            self.drop_refused_watchpoints().await;
            run.user_wants_pause.set(true);
            stop.info.reason = StopReason::Pause;
        }
        // An interrupt that finds no wave looks like the end of one that was stepped.
        let is_asked_for = self.interrupts.is_awaiting_stop() || run.user_wants_pause.get();
        if stop.info.is_vacant && (is_asked_for || matches!(run.motion, Motion::Free(_))) {
            stop.info.reason = StopReason::Pause;
        }
        let is_interrupt = record.is_interrupt() || matches!(stop.info.reason, StopReason::Pause);
        let is_own_interrupt = is_interrupt && self.interrupts.claim(record) && !run.user_wants_pause.get();
        if !matches!(run.motion, Motion::Step(_)) && !matches!(stop.info.reason, StopReason::Step) {
            self.begin_batch();
        }
        let mut verdict = match stop.info.reason {
            StopReason::Breakpoint { number } => self.handle_hit(&mut stop, record, number, &run).await?,
            _ if is_own_interrupt => Verdict::Bookkeeping,
            _ => Verdict::Show,
        };
        self.watch_conditions(&run);
        if verdict != Verdict::Show && self.debugger.is_current(record) && self.sweep(&mut stop, &run).await? {
            verdict = Verdict::Show;
        }
        if !self.debugger.is_current(record) {
            return Ok(None);
        }
        let is_wanted = verdict == Verdict::Show;
        let goes_on = match &run.motion {
            Motion::Advance(advance) => return self.continue_advance(&run, advance, stop, is_wanted).await,
            Motion::Step(stepping) => return self.continue_step(&run, stepping, stop, is_wanted).await,
            Motion::Free(_) => !is_wanted,
            Motion::Command { only_continues } => *only_continues && !is_wanted,
        };
        if goes_on && !run.user_wants_pause.get() {
            return self.resume_all(&stop).await.map(|()| None);
        }
        if !is_wanted {
            stop.info.reason = StopReason::Pause;
        }
        self.focus_pause(&run, stop).await.map(Some)
    }

    pub(super) async fn focus_pause(&self, run: &Run, mut stop: Stop) -> Result<Stop> {
        if run.user_wants_pause.get()
            && matches!(stop.info.reason, StopReason::Pause)
            && stop.info.wave.is_none()
            && self.debugger.gpu().is_ok()
        {
            // ROCgdb pauses in a host thread that only waits. The wave on the rarest line is the likely reason why.
            let waves = stop.all_waves().await?;
            if let Some(&wave) = wave_list::by_line(&waves).first().and_then(|line| line.first()) {
                stop.set_stopping_thread(StopInfo::in_wave(wave.clone(), wave.known_lane, StopReason::Pause));
            }
        }
        Ok(stop)
    }

    /// Undoes what a run has changed in the debugger, however it has ended.
    fn clean_up_after(&self, run: &Run) {
        self.restore_breakpoints(run);
        self.restore_locking(run);
        match &run.motion {
            Motion::Advance(advance) => self.clean_up_advance(advance),
            Motion::Step(stepping) if stepping.moves_wave_by_instruction() => self.debugger.follow_lanes(true),
            Motion::Step(_) | Motion::Free(_) | Motion::Command { .. } => {}
        }
    }

    /// Makes `stop` the present one, unless the program has left the place that `record` tells of.
    pub(super) async fn report_stop(&self, mut stop: Stop, record: Option<&RawStop>) {
        access::examine(&mut stop).await;
        let stop = Rc::new(stop);
        if let (ThreadKey::Host(_), StopReason::Step) = (stop.info.thread, &stop.info.reason) {
            stop.read_ahead();
        } else if let Ok(lane) = stop.focused_lane(stop.info.thread).await {
            // The editor asks for the stack first anyway, and this round trip shows if the program has gone on.
            let _ = stop.stack(stop.info.thread, lane).await;
        }
        if record.is_some_and(|record| !self.debugger.is_current(record)) || self.has_ended() {
            return;
        }
        self.set_guard(None);
        self.hold_gates_closed(false);
        self.testing.batch.note_shown(&stop);
        self.end_progress();
        if let Some(run) = self.current_run() {
            self.clean_up_after(&run);
        }
        if let (StopReason::Breakpoint { number: Some(number) }, Some(_)) = (&stop.info.reason, &stop.info.wave) {
            self.wave_breakpoints.borrow_mut().insert(*number);
        }
        if let Some(caveat) = stop.info.wave.as_ref().and_then(|_| self.debugger.gpu().ok()?.capabilities().caveat) {
            stop.advise_once(caveat);
        }
        self.enter(State::Stopped(stop.clone()));
        self.notify(Notification::Stopped(stop));
    }
}
