//! Steps. gdb abandons one at any breakpoint, so after a hit that the user is not to see, it is taken up again.

use super::{Motion, Run, Target};
use crate::Result;
use crate::debugger::{BreakpointSpec, Step};
use crate::jit::frameworks;
use crate::model::frame::bare_name;
use crate::model::{Expr, FrameContext, Location, StopInfo, StopReason, ThreadKey, Wave};
use crate::stop::Stop;
use crate::vendor::{barriers, source};
use regex::Regex;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

static HOST_CALL: LazyLock<Regex> = regex!(r"\b(?:printf|malloc|free)\s*\(");

pub struct Stepping {
    pub from: FrameContext,
    wave: Option<Wave>,
    step: Step,
    /// The line and the stack's depth at the start. Read only if something might interrupt the step.
    start: Option<(Location, usize)>,
    /// Those on the stack at the start.
    functions: Vec<String>,
    /// The command now running only returns to the frame that is being stepped.
    is_returning: Cell<bool>,
    /// Where it began, if that is in a kernel of the user's that is written in Python.
    python_line: Option<Location>,
    has_entered_framework: Cell<bool>,
}

impl Stepping {
    pub fn moves_wave_by_instruction(&self) -> bool {
        self.wave.is_some() && matches!(self.step, Step::InstructionInto | Step::InstructionOver)
    }
}

/// Whether a line of source may wait for other waves, or for the host.
fn needs_others(line: &str) -> bool {
    barriers::may_wait(line) || HOST_CALL.is_match(line.split("//").next().unwrap_or(line))
}

impl Target {
    pub async fn step(self: &Rc<Self>, thread: ThreadKey, step: Step) -> Result<()> {
        self.step_from(&*self.movable_stop()?, thread, step).await
    }

    pub(super) async fn step_from(self: &Rc<Self>, stop: &Stop, thread: ThreadKey, step: Step) -> Result<()> {
        let from = stop.step_context(thread).await?;
        let stack = stop.stack(thread, from.lane).await?;
        if let (Step::Out, [only]) = (step, &stack[..]) {
            if thread.wave().is_some() && self.debugger.gpu()?.has_hidden_caller(&self.debugger, from, only.pc).await {
                fail!(
                    "The caller of {} cannot be found: its code has no unwind information. Set a breakpoint after the call.",
                    only.location.function_name()
                );
            }
            return self.leave().await;
        }
        // A sanitizer's frames, or a header's, can be above the one that the user steps in.
        let hidden = stack[0].level.unwrap_or(0);
        let can_hold = thread.wave().is_some() && self.debugger.can_hold_waves();
        let start = match can_hold || self.has_silent_breakpoints() || self.interrupts.is_awaiting_stop() {
            true => Some((stack[0].location.clone(), stop.depth(from).await?.saturating_sub(hidden as usize))),
            false => None,
        };
        let wave = match thread.wave() {
            Some(key) => Some(stop.wave(key).await?),
            None => None,
        };
        let functions = stack.iter().map(|frame| frame.location.function_name().to_owned()).collect();
        let (level, first) = if step == Step::Out || hidden == 0 { (hidden, step) } else { (hidden - 1, Step::Out) };
        let is_in_users_python = |line: &Location| frameworks::is_in_python(line) && !frameworks::is_built_in(line);
        let stepping = Stepping {
            from,
            wave,
            step,
            start,
            functions,
            is_returning: Cell::new(first != step),
            python_line: Some(stack[0].location.clone()).filter(is_in_users_python),
            has_entered_framework: Cell::default(),
        };
        if stepping.moves_wave_by_instruction() {
            self.debugger.follow_lanes(false);
        }
        // This only spares the wait: a barrier in a callee is found by the clock.
        let may_wait = |line: String| !stepping.moves_wave_by_instruction() && needs_others(&line);
        let holds = can_hold && !self.debugger.sources.line(&stack[0].location).is_some_and(may_wait);
        let run = Run::new(Motion::Step(stepping));
        if holds {
            self.hold_others(&run);
            self.limit_holding(&run);
        } else if let Motion::Step(stepping) = &run.motion {
            self.free_others(&run, stepping);
        }
        self.begin_run(stop, run, self.debugger.step(FrameContext { level, ..from }, first)).await
    }

    /// Lets the other waves run beside the one that steps, without their hits ending the step.
    fn free_others(&self, run: &Run, stepping: &Stepping) {
        let Some(wave) = &stepping.wave else { return };
        self.release_others(run);
        if self.guard_wave(wave) {
            self.suspend_crowded_breakpoints(run, &stepping.functions);
        }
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
        if matches!(stop.info.reason, StopReason::Pause) && run.holds_others.get() && !run.user_wants_pause.get() {
            self.free_others(run, stepping);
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
        let goes_on =
            self.follow_lane(run, stepping, &mut stop).await? || self.pass_framework(run, stepping, &stop).await?;
        Ok((!goes_on).then_some(stop))
    }

    /// Steps on through a framework's own functions. They are inlined with no frames, so to the debugger they are
    /// further lines of the kernel. Returns whether it has.
    async fn pass_framework(&self, run: &Run, stepping: &Stepping, stop: &Stop) -> Result<bool> {
        let (Some(start), Step::Over | Step::Into) = (&stepping.python_line, stepping.step) else { return Ok(false) };
        let has_stepped = stop.info.thread == stepping.from.thread && matches!(stop.info.reason, StopReason::Step);
        if !has_stepped || run.user_wants_pause.get() {
            return Ok(false);
        }
        let here = stop.stack(stop.info.thread, stop.info.lane).await?[0].location.clone();
        let step = match frameworks::is_built_in(&here) {
            true => Step::Over,
            // The rest of the line comes after the call.
            false if stepping.has_entered_framework.get() && here == *start => stepping.step,
            false => return Ok(false),
        };
        stepping.has_entered_framework.set(true);
        self.debugger.step(stop.info.context(), step).await.map(|()| true)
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
        let (is_active, follows_lane) = (active.contains(&from.lane), !self.is_walking.get());
        if !is_active && follows_lane && matches!(stepping.step, Step::Over | Step::Into) && !run.user_wants_pause.get()
        {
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
            // The step was passing over a call with no lines, or a built-in.
            (Step::Into, Some(deeper @ 1..))
                if self
                    .debugger
                    .frames(from, deeper as u32 - 1..deeper as u32)
                    .await?
                    .iter()
                    .all(|callee| !callee.location.has_source() || source::is_built_in(&callee.location)) =>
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
            || !matches!(stop.info.reason, StopReason::Step | StopReason::Pause | StopReason::Breakpoint { .. })
        {
            return Ok(stop);
        }
        let (waves, word, reason) = (stop.all_waves().await?, self.debugger.words().wave, stop.info.reason.clone());
        let is_step = !matches!(reason, StopReason::Breakpoint { .. });
        if let Some(wave) = waves.iter().find(|wave| wave.key == stepped) {
            if is_step {
                stop.set_stopping_thread(StopInfo::in_wave(wave.clone(), from.lane, reason));
            }
            return Ok(stop);
        }
        if let (true, None, Some(next)) = (is_step, &stop.info.wave, waves.first()) {
            let lane = stop.active_lanes(next.key).await?.first().copied().unwrap_or(next.known_lane);
            stop.set_stopping_thread(StopInfo::in_wave(next.clone(), lane, reason));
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
