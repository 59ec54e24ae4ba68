//! Holds the other waves while one moves, and finds a way out if that one waits for them or ends.
//!
//! The lock holds the host too. Where an interrupt goes through the host, one of its threads is resumed to take it.

use super::{Run, Target};
use crate::debugger::RawStop;
use crate::model::Wave;
use std::rc::Rc;
use std::time::Duration;

/// How long a wave may move alone before it is taken to be waiting for another, or for the host.
pub(super) const TURN: Duration = Duration::from_secs(2);
/// Each look for a wave makes the debugger list them all, so the looks grow rarer.
const FIRST_LOOK: Duration = Duration::from_millis(20);
const RAREST_LOOK: Duration = Duration::from_millis(500);

impl Target {
    pub(super) fn hold_others(&self, run: &Run) {
        if self.debugger.can_hold_waves() && !run.holds_others.replace(true) {
            self.debugger.hold_waves();
            run.has_set_locking.set(true);
        }
    }

    /// Lets everything run at the next resume, even against the user's own setting.
    pub(super) fn release_others(&self, run: &Run) {
        if run.holds_others.take() || self.users_locking.get().is_some() {
            self.debugger.release_waves();
            run.has_set_locking.set(self.users_locking.get().is_some());
        }
    }

    pub(super) fn restore_locking(&self, run: &Run) {
        run.holds_others.set(false);
        if run.has_set_locking.take() {
            self.debugger.restore_locking(self.users_locking.get());
        }
    }

    /// Interrupts the run after each turn, for as long as it holds the others.
    pub(super) fn limit_holding(self: &Rc<Self>, run: &Rc<Run>) {
        let (target, same_run) = (self.clone(), run.clone());
        run.spawn(async move {
            loop {
                tokio::time::sleep(TURN).await;
                if !same_run.holds_others.get() {
                    return;
                }
                // Between two legs of a step there is nothing to interrupt.
                if !target.debugger.has_reported_stop() {
                    let _ = target.interrupt_quietly(&same_run).await;
                }
            }
        });
    }

    /// Returns when a wave that runs alone has ended, unless the debugger reports that itself.
    pub(super) async fn until_ended(&self, wave: &Wave) {
        let Some(gpu) = self.debugger.gpu().ok().filter(|_| self.debugger.interrupts_through_host()) else {
            return std::future::pending().await;
        };
        for interval in std::iter::successors(Some(FIRST_LOOK), |last| Some(RAREST_LOOK.min(*last * 2))) {
            tokio::time::sleep(interval).await;
            if !self.debugger.has_reported_stop()
                && gpu.refresh(&self.debugger, std::slice::from_ref(wave)).await.is_ok_and(|now| now.is_empty())
            {
                return;
            }
        }
    }

    /// For a wave that the user's own scheduler locking runs alone. After its end nothing would run, and nothing say so.
    pub(super) fn stop_when_ended(self: &Rc<Self>, run: &Rc<Run>, wave: Wave) {
        let (target, same_run) = (self.clone(), run.clone());
        run.spawn(async move {
            target.until_ended(&wave).await;
            let word = target.debugger.words().wave;
            target.say(format!("The {word} has ended, and `scheduler-locking` holds everything else."));
            same_run.user_wants_pause.set(true);
            let _ = target.interrupt_quietly(&same_run).await;
        });
    }

    fn host_numbers(&self) -> Vec<u32> {
        self.running_threads().iter().map(|host| host.number).collect()
    }

    /// Gives an interrupt a thread to arrive in, if the lock holds them all.
    pub(super) async fn wake_host(&self, run: &Run) {
        if self.debugger.interrupts_through_host()
            && (run.holds_others.get() || self.users_locking.get().is_some())
            && let Some(&host) = self.host_numbers().first()
            && self.debugger.is_held(host).await
        {
            run.has_woken_host.set(true);
            let _ = self.debugger.resume_host(host).await;
        }
    }

    /// Lets the host run beside a wave that is about to run alone. It serves the wave's `printf` and `malloc`.
    pub(super) fn wake_all_hosts(&self, run: &Run) {
        run.has_woken_host.set(true);
        self.host_numbers().into_iter().for_each(|host| drop(self.debugger.resume_host(host)));
    }

    /// A stop can come just before one more thread is resumed. Its own thread stays where it is, so it is put off until
    /// the next stop, and then stands in for that one.
    pub(super) async fn despite_woken_host(&self, run: &Run, record: RawStop) -> Option<RawStop> {
        if !run.has_woken_host.get() {
            return Some(record);
        }
        self.debugger.catch_up().await;
        let earlier = run.overtaken.take();
        if earlier.is_some() && record.is_interrupt() {
            self.interrupts.claim(&record);
        }
        let record = earlier.map(|earlier| earlier.repeated_at(&record)).unwrap_or(record);
        if !self.debugger.is_current(&record) {
            run.overtaken.set(Some(record));
            return None;
        }
        run.has_woken_host.set(false);
        Some(record)
    }
}
