//! Steps. gdb abandons one at any breakpoint, so after a hit that the user is not to see, it is taken up again.

use super::{Motion, Run, Target};
use crate::Result;
use crate::debugger::{BreakpointSpec, Step};
use crate::model::frame::bare_name;
use crate::model::{Expr, FrameContext, Location, StopInfo, StopReason, ThreadKey, Wave};
use crate::stop::Stop;
use std::cell::Cell;
use std::rc::Rc;

pub struct Stepping {
    pub from: FrameContext,
    wave: Option<Wave>,
    step: Step,
    /// The line and the stack's depth at the start. Read only if something might interrupt the step.
    start: Option<(Location, usize)>,
    /// The command now running only returns to the frame that is being stepped.
    is_returning: Cell<bool>,
}

impl Target {
    pub async fn step(self: &Rc<Self>, thread: ThreadKey, step: Step) -> Result<()> {
        let stop = self.movable_stop()?;
        let from = stop.step_context(thread).await?;
        let stack = stop.stack(thread, from.lane).await?;
        if step == Step::Out && stack.len() == 1 {
            return self.leave().await;
        }
        // At a sanitizer's report, its own frames are above the one that the user steps in.
        let hidden = stack[0].level.filter(|_| thread.wave().is_none()).unwrap_or(0);
        let runs_alone = thread.wave().is_some() && self.debugger.gpu()?.capabilities().steps_alone;
        let start = match runs_alone || self.has_silent_breakpoints() || self.interrupts.is_awaiting_stop() {
            true => Some((stack[0].location.clone(), stop.depth(from).await?.saturating_sub(hidden as usize))),
            false => None,
        };
        let mut wave = None;
        if let Some(key) = thread.wave() {
            self.guard_wave(wave.insert(stop.wave(key).await?));
        }
        let (level, first) = if step == Step::Out || hidden == 0 { (hidden, step) } else { (hidden - 1, Step::Out) };
        let run = Run::new(Motion::Step(Stepping { from, wave, step, start, is_returning: Cell::new(first != step) }));
        if runs_alone {
            self.hold_others(&run, &stack[0].location);
        }
        self.begin_run(&stop, run, self.debugger.step(FrameContext { level, ..from }, first)).await
    }

    pub(super) fn is_stepping(&self) -> bool {
        self.current_run().is_some_and(|run| matches!(run.motion, Motion::Step(_)))
    }

    /// Returns the stop to show, or `None` if the step goes on.
    pub(super) async fn continue_step(
        &self,
        run: &Run,
        stepping: &Stepping,
        mut stop: Stop,
        is_wanted: bool,
    ) -> Result<Option<Stop>> {
        let has_returned = stepping.is_returning.take() && matches!(stop.info.reason, StopReason::Step);
        if matches!(stop.info.reason, StopReason::Pause) {
            self.release_others(run);
        }
        if !is_wanted || has_returned {
            if !run.user_wants_pause.get() && self.take_up(stepping).await.unwrap_or(false) {
                return Ok(None);
            }
            (stop.info.reason, stop.info.returned) =
                (StopReason::Step, stop.info.returned.take().filter(|_| stepping.step == Step::Out));
            if let ThreadKey::Host(number) = stepping.from.thread {
                stop.set_stopping_thread(StopInfo {
                    returned: stop.info.returned.clone(),
                    ..StopInfo::on_host(number, StopReason::Step)
                });
            }
        }
        let mut stop = self.keep_focus(stepping.from, stop).await?;
        Ok((!self.follow_lane(run, stepping, &mut stop).await?).then_some(stop))
    }

    /// Steps on through code in which the lane is inactive, for a debugger that does not. Returns whether it has.
    async fn follow_lane(&self, run: &Run, stepping: &Stepping, stop: &mut Stop) -> Result<bool> {
        let from = stepping.from;
        let has_stepped = stop.info.thread == from.thread && matches!(stop.info.reason, StopReason::Step);
        let Some(key) = from.thread.wave().filter(|_| has_stepped) else { return Ok(false) };
        if self.debugger.gpu()?.capabilities().step_follows_lane {
            return Ok(false);
        }
        let active = stop.active_lanes(key).await?;
        let is_active = active.contains(&from.lane);
        if !is_active && matches!(stepping.step, Step::Over | Step::Into) && !run.user_wants_pause.get() {
            return self.debugger.step(from, Step::Over).await.map(|()| true);
        }
        let lane = if is_active { from.lane } else { active.first().copied().unwrap_or(from.lane) };
        // The debugger has read the result in its own lane.
        stop.info.returned.take_if(|_| stop.info.lane != lane);
        stop.info.lane = lane;
        Ok(false)
    }

    async fn take_up(&self, stepping: &Stepping) -> Result<bool> {
        let (from, Some((line, depth))) = (stepping.from, &stepping.start) else { return Ok(false) };
        // Its thread may be another wave's by now.
        if let Some(wave) = &stepping.wave
            && self.debugger.gpu()?.refresh(&self.debugger, std::slice::from_ref(wave)).await?.is_empty()
        {
            return Ok(false);
        }
        let deeper = self.debugger.depth(from).await?.checked_sub(*depth);
        let (level, step) = match (stepping.step, deeper) {
            (Step::Out, Some(deeper)) => (deeper, Step::Out),
            (Step::Over | Step::InstructionOver, Some(deeper @ 1..)) => (deeper - 1, Step::Out),
            // The step was passing over a call with no lines.
            (Step::Into, Some(deeper @ 1..))
                if self
                    .debugger
                    .frames(from, deeper as u32 - 1..deeper as u32)
                    .await?
                    .iter()
                    .all(|callee| !callee.location.has_source()) =>
            {
                (deeper - 1, Step::Out)
            }
            (step @ (Step::Over | Step::Into), Some(0))
                if self.debugger.frames(from, 0..1).await?.iter().all(|top| top.location == *line) =>
            {
                (0, step)
            }
            _ => return Ok(false),
        };
        stepping.is_returning.set(step != stepping.step);
        self.debugger.step(FrameContext { level: level as u32, ..from }, step).await.map(|()| true)
    }

    /// Keeps the user with the wave that they stepped, or else as near to it as possible.
    async fn keep_focus(&self, from: FrameContext, mut stop: Stop) -> Result<Stop> {
        let ThreadKey::Wave(stepped) = from.thread else { return Ok(stop) };
        if stop.info.thread == from.thread
            || !matches!(stop.info.reason, StopReason::Step | StopReason::Breakpoint { .. })
        {
            return Ok(stop);
        }
        let (waves, word, is_step) =
            (stop.all_waves().await?, self.debugger.words().wave, matches!(stop.info.reason, StopReason::Step));
        if let Some(wave) = waves.iter().find(|wave| wave.key == stepped) {
            if is_step {
                stop.set_stopping_thread(StopInfo::in_wave(wave.clone(), from.lane, StopReason::Step));
            }
            return Ok(stop);
        }
        if let (true, None, Some(next)) = (is_step, &stop.info.wave, waves.first()) {
            let lane = stop.active_lanes(next.key).await?.first().copied().unwrap_or(next.known_lane);
            stop.set_stopping_thread(StopInfo::in_wave(next.clone(), lane, StopReason::Step));
        }
        let now = stop.info.wave.as_ref().map_or("the host".into(), |wave| stop.name(wave).to_string());
        self.say(format!("The {word} that was stepped has ended. The focus is now on {now}."));
        Ok(stop)
    }

    /// Makes a host thread go on from another line of its function.
    pub async fn goto(&self, thread: ThreadKey, file: String, line: u32) -> Result<()> {
        let stop = self.movable_stop()?;
        let ThreadKey::Host(number) = thread else {
            fail!("A {} cannot jump: its lanes' masks would no longer fit the code", self.debugger.words().wave)
        };
        let (binding, _) = self.debugger.insert_breakpoint(&BreakpointSpec::Line { file, line }, None).await?;
        self.debugger.delete_breakpoint(binding.number);
        let here = stop.stack(thread, 0).await?[0].location.clone();
        let site = binding
            .sites
            .iter()
            .find(|site| bare_name(site.location.function_name()) == bare_name(here.function_name()));
        let site = site.ok_or_else(|| error!("Line {line} is not in {}", here.function_name()))?;
        self.debugger.store(FrameContext::innermost(thread, 0), &"$pc".into(), Expr::hex(site.address)).await?;
        self.report_stop(self.new_stop(StopInfo::on_host(number, StopReason::Goto)), None).await;
        Ok(())
    }
}
