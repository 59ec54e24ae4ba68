//! Goes through the hits of a [batch](super::batch): after one that is declined, and before a Continue.
//!
//! Each wave takes the cheapest way that settles it: the [`Sieve`], a snapshot of the GPU, or lane by lane. Only the
//! last, which is how any hit is judged, makes a wave stop.

use super::Condition;
use super::arrival::is_after_barrier;
use super::batch::Site;
use super::sieve::Sieve;
use crate::lanes::grid;
use crate::model::{FrameContext, LaneState, StopInfo, StopReason, ThreadKey, Wave};
use crate::stop::Stop;
use crate::target::hits::Finding;
use crate::target::{Breakpoint, BreakpointId, Motion, Run, Target};
use crate::{Error, Result};
use std::collections::HashSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

/// With fewer waves, it is quicker to read their variables than to disassemble the function.
const WAVES_TO_DERIVE: usize = 32;
/// A condition that holds in many waves is likely to in one of the first, and then needs no snapshot.
const WAVES_BEFORE_SNAPSHOT: usize = 4;
/// A snapshot of so many takes a second or more.
const MANY_WAVES: usize = 1000;
const WAVES_PER_GAP: usize = 256;

/// Why a sweep ends early.
enum Ending {
    Hit(Box<StopInfo>, BreakpointId),
    Pause,
    Failure(Error),
}

type Flow<T = ()> = ControlFlow<Ending, T>;

fn unless_failed<T>(result: Result<T>) -> Flow<T> {
    result.map_or_else(|cause| Break(Ending::Failure(cause)), Continue)
}

impl Target {
    /// Resumes all threads, unless a wave that waits at a breakpoint is to stop there. `run` has left `stop`.
    pub(in crate::target) async fn run_on(
        self: &Rc<Self>,
        stop: &Stop,
        run: Rc<Run>,
        focus: FrameContext,
    ) -> Result<()> {
        self.watch_conditions(&run);
        if !self.needs_sweep(stop) || matches!(stop.info.reason, StopReason::Fault(_)) {
            return self.debugger.resume(Some(focus)).await;
        }
        if let Some(wave) = stop.info.wave.as_ref().filter(|_| !matches!(stop.info.reason, StopReason::Pause)) {
            // As in gdb, a breakpoint that is set where the wave has stopped does not stop it there again.
            for (number, _) in self.breakpoints_at(wave.pc) {
                self.testing.batch.note_judged(number, wave.key);
            }
        }
        self.debugger.forget_objects();
        let info = StopInfo { reason: StopReason::Pause, returned: None, doubt: None, ..stop.info.clone() };
        let (target, mut stop) = (self.clone(), self.new_stop(info));
        tokio::task::spawn_local(async move {
            let goes_on = match target.sweep(&mut stop, &run).await {
                Ok(false) if !run.user_wants_pause.get() => target.resume_all(&stop).await.map(|()| true),
                swept => swept.map(|_| false),
            };
            match goes_on {
                Ok(true) | Err(Error::Cancelled | Error::Gone(_)) => return,
                Ok(false) => {}
                Err(cause) => target.say(format!("The program cannot go on: {cause}")),
            }
            target.report_stop(stop, None).await;
        });
        Ok(())
    }

    /// Goes on from a stop whose hits have all been dealt with.
    pub(in crate::target) async fn resume_all(&self, stop: &Stop) -> Result<()> {
        let host = self.thread_list.borrow().hosts().first().map(|host| host.number).filter(|_| self.needs_sweep(stop));
        let Some(host) = host else { return self.debugger.resume(Some(stop.info.context())).await };
        // With a wave in focus, the debugger would first step that wave over the breakpoint, which takes longer.
        self.debugger.resume(Some(FrameContext::innermost(ThreadKey::Host(host), 0))).await
    }

    /// Whether another wave of the batch is to stop, which then is the stop's. It gives up if the user wants a pause.
    pub(in crate::target) async fn sweep(&self, stop: &mut Stop, run: &Run) -> Result<bool> {
        if !self.needs_sweep(stop) || matches!(run.motion, Motion::Step(_)) {
            return Ok(false);
        }
        self.testing.batch.is_busy.set(true);
        let flow = Box::pin(Sweep { target: self, stop, run, generation: self.debugger.generation() }.all()).await;
        self.testing.batch.is_busy.set(false);
        match flow {
            Break(Ending::Failure(cause)) => Err(cause),
            Break(Ending::Hit(hit, id)) => {
                *stop = self.new_stop(*hit);
                stop.breakpoint = Some(id);
                Ok(true)
            }
            Break(Ending::Pause) | Continue(()) => {
                // The waves that were looked at are not to be listed.
                stop.set_stopping_thread(stop.info.clone());
                Ok(false)
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Sweep<'a> {
    target: &'a Target,
    stop: &'a Stop,
    run: &'a Run,
    generation: u64,
}

impl Sweep<'_> {
    async fn all(self) -> Flow {
        let resident = unless_failed(self.stop.resident_waves().await)?;
        self.target.testing.batch.note_resident(&resident);
        let has_all_breakpoints = self.run.suspended_breakpoints.borrow().is_empty();
        if has_all_breakpoints {
            unless_failed(self.target.note_coverage(self.stop, &resident).await)?;
        } else {
            self.target.testing.coverage.take();
        }
        self.leave_gap().await?;
        while let Some((site, breakpoint, waves)) = self.waiting(&resident) {
            let crowd = Crowd { sweep: self, site, breakpoint };
            crowd.judge_all(&crowd.without_held(waves, &resident).await).await?;
            self.leave_gap().await?;
        }
        Continue(())
    }

    /// Lets the user's requests in.
    async fn leave_gap(self) -> Flow {
        self.target.testing.batch.leave_gap().await;
        if self.target.debugger.generation() != self.generation || self.target.has_ended() {
            return Break(Ending::Failure(Error::Cancelled));
        }
        if self.run.user_wants_pause.get() { Break(Ending::Pause) } else { Continue(()) }
    }

    /// Some waves whose hits are still to be dealt with.
    fn waiting(self, resident: &[Wave]) -> Option<(Site, Breakpoint, Vec<&Wave>)> {
        let batch = &self.target.testing.batch;
        self.target.breakpoints.borrow().values().find_map(|bound| {
            // No breakpoint stops an `advance`.
            let matters = !matches!(self.run.motion, Motion::Advance(_)) || bound.wanted.log_message.is_some();
            let number = Some(bound.binding.number).filter(|own| matters && !self.target.is_suspended(*own))?;
            let mut waves = resident.iter().filter(|wave| batch.waits(wave, bound)).peekable();
            let (dispatch, pc) = waves.peek().map(|first| (first.dispatch, first.pc))?;
            let waves = waves.filter(|wave| (wave.dispatch, wave.pc) == (dispatch, pc)).collect();
            Some(((number, dispatch, pc), bound.wanted.clone(), waves))
        })
    }
}

/// Waves of one dispatch that wait at one of a breakpoint's instructions.
struct Crowd<'a> {
    sweep: Sweep<'a>,
    site: Site,
    breakpoint: Breakpoint,
}

impl Crowd<'_> {
    async fn judge_all(&self, waves: &[&Wave]) -> Flow {
        let Some(last) = waves.last() else { return Continue(()) };
        let admitted = self.sift(waves).await?;
        let (first, rest) = admitted.split_at(admitted.len().min(WAVES_BEFORE_SNAPSHOT));
        self.judge(first).await?;
        match &self.breakpoint.condition {
            Some(Condition::Expression(text)) if !rest.is_empty() => self.screen(text, rest).await?,
            _ => self.judge(rest).await?,
        }
        self.note_progress(last, false).await;
        Continue(())
    }

    /// Leaves out the waves that a barrier holds, as the rest of their workgroup has not come to it.
    async fn without_held<'w>(&self, waves: Vec<&'w Wave>, resident: &[Wave]) -> Vec<&'w Wave> {
        let (batch, (number, dispatch, pc)) = (&self.sweep.target.testing.batch, self.site);
        // One that has been judged has been here, and was stepped on.
        let is_late = |wave: &&Wave| wave.dispatch == dispatch && wave.pc != pc && !batch.is_judged(number, wave.key);
        let late: HashSet<_> = resident.iter().filter(is_late).map(|wave| wave.group).collect();
        let (held, free): (Vec<&Wave>, _) = waves.iter().partition(|wave| late.contains(&wave.group));
        if held.is_empty() || !is_after_barrier(self.sweep.stop, held[0]).await {
            return waves;
        }
        held.iter().for_each(|wave| batch.note_held(number, wave.key));
        free
    }

    /// The waves that the sieve admits.
    async fn sift<'w>(&self, waves: &[&'w Wave]) -> Flow<Vec<&'w Wave>> {
        let (stop, mut admitted) = (self.sweep.stop, Vec::new());
        let (gpu, dispatch) = (unless_failed(stop.debugger.gpu())?, unless_failed(stop.dispatch_of(waves[0]).await)?);
        let sieve = unless_failed(self.sieve(waves).await)?;
        for part in waves.chunks(WAVES_PER_GAP) {
            for &wave in part {
                if sieve.admits(gpu, wave, dispatch.as_ref()) { admitted.push(wave) } else { self.note_judged(wave) }
            }
            self.sweep.leave_gap().await?;
        }
        Continue(admitted)
    }

    async fn sieve(&self, waves: &[&Wave]) -> Result<Rc<Sieve>> {
        let (stop, batch) = (self.sweep.stop, &self.sweep.target.testing.batch);
        if let Some(known) = batch.sieves.borrow().get(&self.site) {
            return Ok(known.clone());
        }
        let may_derive = waves.len() >= WAVES_TO_DERIVE && !batch.is_changed(self.site.1);
        stop.pin_wave(waves[0]);
        let sieve =
            Rc::new(Box::pin(Sieve::new(stop, self.breakpoint.condition.as_ref(), waves[0], may_derive)).await?);
        batch.sieves.borrow_mut().extend(may_derive.then(|| (self.site, sieve.clone())));
        Ok(sieve)
    }

    /// Judges only the waves in which a search finds that the condition may hold.
    async fn screen(&self, text: &str, waves: &[&Wave]) -> Flow {
        let (condition, mut suspects) = (grid::Condition::new(self.sweep.stop, text, true), Vec::new());
        self.sweep.stop.pin_wave(waves[0]);
        let has_snapshot = self.prepare(&condition, waves).await?;
        let is_false = |tested: &grid::Tested| tested.lane.state != LaneState::Active || tested.verdict == Ok(false);
        for &wave in waves {
            match condition.test(wave).await.is_ok_and(|lanes| lanes.iter().all(is_false)) {
                true => self.note_judged(wave),
                // The snapshot will be gone once a wave has stopped.
                false if has_snapshot => suspects.push(wave),
                false => self.judge(&[wave]).await?,
            }
            self.note_progress(wave, false).await;
            self.sweep.leave_gap().await?;
            if self.is_removed() {
                break;
            }
        }
        self.judge(&suspects).await
    }

    /// Whether there is a snapshot. Nothing interrupts the debugger while it writes one, so what a pause shows first is
    /// read before.
    async fn prepare(&self, condition: &grid::Condition<'_>, waves: &[&Wave]) -> Flow<bool> {
        let Sweep { target, stop, .. } = self.sweep;
        if let Some(key) = stop.info.thread.wave().filter(|_| waves.len() >= MANY_WAVES) {
            self.note_progress(waves[0], true).await;
            let lane = unless_failed(stop.active_lanes(key).await)?.first().copied().unwrap_or(stop.info.lane);
            let _ = tokio::join!(stop.all_waves(), stop.stack(stop.info.thread, lane));
        }
        self.sweep.leave_gap().await?;
        let prepared = tokio::select! {
            prepared = condition.prepare(waves.len()) => prepared,
            () = target.testing.batch.pause_wanted.notified() => return Break(Ending::Pause),
        };
        if let Err(why) = prepared
            && waves.len() >= MANY_WAVES
        {
            stop.advise_once(&format!(
                "No snapshot of the GPU could be taken, as {why}. The condition is tested lane by lane, which can take minutes."
            ));
        }
        Continue(stop.debugger.snapshots().is_some_and(|snapshots| snapshots.current().is_some()))
    }

    async fn judge(&self, waves: &[&Wave]) -> Flow {
        let Sweep { target, stop, .. } = self.sweep;
        for wave in waves.iter().take_while(|_| !self.is_removed()) {
            self.note_judged(wave);
            let judged = target.judge(stop, self.hit_in(wave), &self.breakpoint, Finding::Untested).await;
            if let Some(hit) = unless_failed(judged)? {
                return Break(Ending::Hit(hit.into(), self.breakpoint.id));
            }
            self.note_progress(wave, false).await;
            self.sweep.leave_gap().await?;
        }
        Continue(())
    }

    fn hit_in(&self, wave: &Wave) -> StopInfo {
        StopInfo::in_wave(wave.clone(), wave.known_lane, StopReason::Breakpoint { number: Some(self.site.0) })
    }

    fn is_removed(&self) -> bool {
        self.sweep.target.numbered(self.site.0, |_| ()).is_none()
    }

    fn note_judged(&self, wave: &Wave) {
        self.sweep.target.testing.batch.note_judged(self.site.0, wave.key);
    }

    async fn note_progress(&self, wave: &Wave, is_slow: bool) {
        self.sweep.target.note_progress(self.sweep.stop, &self.hit_in(wave), &self.breakpoint, is_slow).await;
    }
}
