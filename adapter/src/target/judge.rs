//! Decides whether a stop is one that the user should see, and where its focus goes.

use super::{Motion, Notification, State, Target};
use crate::Result;
use crate::debugger::RawStop;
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

    pub(super) async fn conclude(self: &Rc<Self>, record: RawStop) {
        let result = self.judge(&record).await;
        match result {
            Ok(Some(stop)) => self.publish(stop, Some(&record)).await,
            Err(cause) if self.debugger.is_current(&record) && !self.has_ended() => {
                // The editor must still learn that the program has stopped.
                self.say(format!("Cannot tell where the program stopped: {cause}"));
                self.publish(self.new_stop(StopInfo::on_host(1, StopReason::Pause)), None).await;
            }
            Ok(None) | Err(_) => {}
        }
    }

    /// `None` if the program has been sent on, or has gone on by itself.
    async fn judge(self: &Rc<Self>, record: &RawStop) -> Result<Option<Stop>> {
        let mut stop = self.new_stop(self.debugger.stop_info(record).await?);
        // An interrupt that finds no wave looks like the end of one that was stepped.
        let is_asked_for = self.own_interrupt_pending.get() || self.user_wants_pause.get();
        if stop.info.is_vacant && (is_asked_for || matches!(self.state(), State::Running(Motion::Free(_)))) {
            stop.info.reason = StopReason::Pause;
        }
        let is_interrupt = record.is_interrupt() || matches!(stop.info.reason, StopReason::Pause);
        let is_own_interrupt = is_interrupt && self.own_interrupt_pending.take() && !self.user_wants_pause.get();
        let mut motion = match self.state() {
            State::Running(motion) => motion,
            State::Ended => return Ok(None),
            State::NotStarted | State::Stopped(_) => Motion::Typed,
        };
        let is_for_sources = self.serve_hook(&mut stop.info, record).await;
        let is_wanted = match stop.info.reason {
            _ if is_for_sources => {
                motion = self.after_hook(motion);
                false
            }
            StopReason::Breakpoint { number } if number.is_some() && number == self.entry_breakpoint.get() => {
                stop.info.reason = StopReason::Entry;
                true
            }
            StopReason::Breakpoint { number } if self.is_kernel_hook(number) => {
                self.break_on_hooked_kernel(stop.info.context()).await.map(|()| false)?
            }
            StopReason::Breakpoint { number } => {
                let is_accepted = self.accept_hit(&mut stop, number).await?;
                prefer_lane(&mut stop.info, &motion);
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
                return self.debugger.resume(Some(stop.info.context())).await.map(|()| None);
            }
            Motion::Step(stepping) => return self.continue_step(&stepping, stop, is_wanted).await,
            _ if !is_wanted => stop.info.reason = StopReason::Pause,
            _ => {}
        }
        if self.user_wants_pause.get()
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
        Ok(Some(stop))
    }

    /// Makes `stop` the present one, unless the program has left the place that `record` tells of.
    pub(super) async fn publish(&self, stop: Stop, record: Option<&RawStop>) {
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
        self.restore_breakpoints();
        self.release_others();
        if let (StopReason::Breakpoint { number: Some(number) }, Some(_)) = (&stop.info.reason, &stop.info.wave) {
            self.wave_breakpoints.borrow_mut().insert(*number);
        }
        if let Some(caveat) = stop.info.wave.as_ref().and_then(|_| self.debugger.gpu().ok()?.caveat()) {
            stop.advise_once(caveat);
        }
        self.user_wants_pause.set(false);
        self.interceptor.take();
        self.enter(State::Stopped(stop.clone()));
        self.notify(Notification::Stopped(stop));
    }
}

/// Debuggers select a lane by what was read last. Keep the user's if it hit, else take the first that did.
fn prefer_lane(info: &mut StopInfo, motion: &Motion) {
    let before = match motion {
        Motion::Free(context) => *context,
        Motion::Step(stepping) => Some(stepping.from),
        Motion::Typed | Motion::Advance(_) => None,
    };
    let kept = before.filter(|before| before.thread == info.thread && info.hit_lanes.contains(&before.lane));
    info.lane = kept.map(|before| before.lane).or(info.hit_lanes.first().copied()).unwrap_or(info.lane);
}
