//! Decides whether a stop is one that the user should see, and where its focus goes.

use super::{Motion, Notification, State, Stop, Target};
use crate::Result;
use crate::debugger::StopRecord;
use crate::model::{Cause, Halt, ThreadKey, census};
use std::rc::Rc;

impl Target {
    pub(super) fn new_stop(&self, halt: Halt) -> Stop {
        Stop::new(self.debugger.clone(), self.roster.clone(), self.notifier.clone(), halt)
    }

    pub(super) async fn conclude(self: &Rc<Self>, record: StopRecord) {
        let result = self.judge(&record).await;
        match result {
            Ok(Some(stop)) => self.publish(stop, Some(&record)).await,
            Err(cause) if self.debugger.is_current(&record) && !self.has_ended() => {
                // The editor must still learn that the program has stopped.
                self.say(format!("Cannot tell where the program stopped: {cause}"));
                self.publish(self.new_stop(Halt::on_host(1, Cause::Pause)), None).await;
            }
            Ok(None) | Err(_) => {}
        }
    }

    /// `None` if the program has been sent on, or has gone on by itself.
    async fn judge(self: &Rc<Self>, record: &StopRecord) -> Result<Option<Stop>> {
        let mut stop = self.new_stop(self.debugger.halt(record).await?);
        // An interrupt that finds no wave looks like the end of one that was stepped.
        let is_asked_for = self.own_interrupt_pending.get() || self.user_wants_pause.get();
        if stop.halt.is_vacant && (is_asked_for || matches!(self.state(), State::Running(Motion::Free(_)))) {
            stop.halt.cause = Cause::Pause;
        }
        let is_interrupt = record.is_interrupt() || matches!(stop.halt.cause, Cause::Pause);
        let is_own_interrupt = is_interrupt && self.own_interrupt_pending.take() && !self.user_wants_pause.get();
        let mut motion = match self.state() {
            State::Running(motion) => motion,
            State::Ended => return Ok(None),
            State::NotStarted | State::Stopped(_) => Motion::Typed,
        };
        let is_for_sources = self.serve_hook(&mut stop.halt, record).await;
        let is_wanted = match stop.halt.cause {
            _ if is_for_sources => {
                motion = self.after_hook(motion);
                false
            }
            Cause::Breakpoint { number } if number.is_some() && number == self.entry_breakpoint.get() => {
                stop.halt.cause = Cause::Entry;
                true
            }
            Cause::Breakpoint { number } if self.is_kernel_hook(number) => {
                self.break_on_hooked_kernel(stop.halt.place()).await.map(|()| false)?
            }
            Cause::Breakpoint { number } => {
                let is_accepted = self.accept_hit(&mut stop, number).await?;
                prefer_lane(&mut stop.halt, &motion);
                self.consult_referees(&mut stop, is_accepted).await?
            }
            _ => !is_own_interrupt,
        };
        if !self.debugger.is_current(record) {
            return Ok(None);
        }
        match motion {
            Motion::Advance(advance) => return self.continue_advance(&advance, stop, is_wanted).await,
            Motion::Free(_) if !is_wanted && !self.user_wants_pause.get() => {
                return self.debugger.resume(Some(stop.halt.place())).await.map(|()| None);
            }
            Motion::Step(stepping) => return self.continue_step(&stepping, stop, is_wanted).await,
            _ if !is_wanted => stop.halt.cause = Cause::Pause,
            _ => {}
        }
        if self.user_wants_pause.get()
            && matches!(stop.halt.cause, Cause::Pause)
            && stop.halt.wave.is_none()
            && self.debugger.gpu().is_ok()
        {
            // ROCgdb pauses in a host thread that only waits. The wave on the rarest line is the likely reason why.
            let waves = stop.census().await?;
            if let Some(&wave) = census::by_line(&waves).first().and_then(|line| line.first()) {
                stop.blame(Halt::in_wave(wave.clone(), wave.known_lane, Cause::Pause));
            }
        }
        Ok(Some(stop))
    }

    /// Makes `stop` the present one, unless the program has left the place that `record` tells of.
    pub(super) async fn publish(&self, stop: Stop, record: Option<&StopRecord>) {
        let stop = Rc::new(stop);
        if let (ThreadKey::Host(_), Cause::Step) = (stop.halt.thread, &stop.halt.cause) {
            stop.read_ahead();
        } else if let Ok(lane) = stop.focused_lane(stop.halt.thread).await {
            // The editor asks for the stack first anyway, and this round trip shows if the program has gone on.
            let _ = stop.stack(stop.halt.thread, lane).await;
        }
        if record.is_some_and(|record| !self.debugger.is_current(record)) || self.has_ended() {
            return;
        }
        self.restore_breakpoints();
        self.release_others();
        if let (Cause::Breakpoint { number: Some(number) }, Some(_)) = (&stop.halt.cause, &stop.halt.wave) {
            self.wave_breakpoints.borrow_mut().insert(*number);
        }
        if let Some(caveat) = stop.halt.wave.as_ref().and_then(|_| self.debugger.gpu().ok()?.caveat()) {
            stop.advise_once(caveat);
        }
        self.user_wants_pause.set(false);
        self.interceptor.take();
        self.enter(State::Stopped(stop.clone()));
        self.notify(Notification::Stopped(stop));
    }
}

/// Debuggers select a lane by what was read last. Keep the user's if it hit, else take the first that did.
fn prefer_lane(halt: &mut Halt, motion: &Motion) {
    let before = match motion {
        Motion::Free(place) => *place,
        Motion::Step(stepping) => Some(stepping.from),
        Motion::Typed | Motion::Advance(_) => None,
    };
    let kept = before.filter(|before| before.thread == halt.thread && halt.hit_lanes.contains(&before.lane));
    halt.lane = kept.map(|before| before.lane).or(halt.hit_lanes.first().copied()).unwrap_or(halt.lane);
}
