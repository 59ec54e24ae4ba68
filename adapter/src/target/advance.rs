//! Runs some waves to a line.
//!
//! First everything runs, so that barriers are passed, until one of the waves arrives. Running everything again would
//! let that one go, so the rest are then brought up one at a time while all others are held.

use super::holding::TURN;
use super::{Motion, Run, Target};
use crate::Result;
use crate::debugger::{Binding, BreakpointSpec};
use crate::model::{FrameContext, StopInfo, StopReason, ThreadKey, Wave, WaveKey};
use crate::stop::Stop;
use std::cell::{Cell, RefCell};
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio_util::sync::{CancellationToken, DropGuard};

/// How long the stragglers get in all.
const STRAGGLERS_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Wave,
    Group,
    All,
}

pub struct Advance {
    origin: FrameContext,
    line: u32,
    breakpoint: Binding,
    members: HashSet<WaveKey>,
    /// The members that are still on their way. `None` until the first has arrived.
    stragglers: RefCell<Option<VecDeque<Wave>>>,
    deadline: Cell<Instant>,
    /// A wave has not got there by itself, so the host runs beside each from now on.
    needs_host: Cell<bool>,
    /// Replacing this ends the turn of the wave that runs alone.
    turn: Cell<Option<DropGuard>>,
}

impl Advance {
    /// A wave that runs alone into a barrier waits out its turn. Once one wave of a workgroup has arrived, all of them
    /// have reached every barrier on the way.
    fn is_clear_of_barriers(&self, wave: &Wave, all: &[Wave]) -> bool {
        let mut group = all.iter().filter(|other| wave.shares_group_with(other));
        wave.group.is_some() && (group.clone().count() == 1 || group.any(|other| self.has_arrived(other)))
    }

    fn has_member(&self, wave: &Wave) -> bool {
        self.members.contains(&wave.key)
    }

    fn has_arrived(&self, wave: &Wave) -> bool {
        self.breakpoint.sites.iter().any(|site| Some(site.address) == wave.pc)
    }
}

impl Target {
    /// Returns how many waves are on their way. The stop comes later.
    pub async fn advance(
        self: &Rc<Self>,
        origin: FrameContext,
        file: String,
        line: u32,
        reach: Reach,
    ) -> Result<usize> {
        let stop = self.movable_stop()?;
        let Some(key) = origin.thread.wave() else {
            let run = Run::new(Motion::Command { only_continues: false });
            return self.begin_run(&stop, run, self.debugger.advance_host(origin, &file, line)).await.map(|()| 1);
        };
        let spec = BreakpointSpec::Line { file, line };
        let (gpu, wave) = (self.debugger.gpu()?, stop.wave(key).await?);
        let members = match reach {
            Reach::Wave => vec![wave.clone()],
            Reach::Group if wave.group.is_none() => fail!("This wave's workgroup is unknown"),
            Reach::Group => {
                stop.resident_waves().await?.iter().filter(|other| wave.shares_group_with(other)).cloned().collect()
            }
            Reach::All => stop.resident_waves().await?.to_vec(),
        };
        let stack = stop.stack(origin.thread, origin.lane).await?;
        let functions: Vec<_> = stack.iter().map(|frame| frame.location.function_name().to_owned()).collect();
        let condition = gpu.wave_condition(&members).filter(|_| reach != Reach::All);
        let (breakpoint, _) = self.debugger.insert_breakpoint(&spec, condition.as_deref()).await?;
        if !breakpoint.sites.iter().any(|site| site.is_enabled) {
            self.debugger.delete_breakpoint(breakpoint.number);
            fail!("Line {line} has no code");
        }
        let count = members.len();
        let advance = Advance {
            origin,
            line,
            breakpoint,
            members: members.iter().map(|member| member.key).collect(),
            stragglers: RefCell::default(),
            deadline: Cell::new(Instant::now()),
            needs_host: Cell::default(),
            turn: Cell::default(),
        };
        let run = Run::new(Motion::Advance(advance));
        self.release_others(&run);
        if self.guard_wave(&wave) {
            self.suspend_crowded_breakpoints(&run, &functions);
        }
        self.begin_run(&stop, run, self.debugger.resume(Some(origin))).await.map(|()| count)
    }

    pub(super) fn clean_up_advance(&self, advance: &Advance) {
        self.debugger.delete_breakpoint(advance.breakpoint.number);
    }

    /// Takes the next leg, or returns the stop to show.
    pub(super) async fn continue_advance(
        self: &Rc<Self>,
        run: &Rc<Run>,
        advance: &Advance,
        stop: Stop,
        is_wanted: bool,
    ) -> Result<Option<Stop>> {
        let is_leg = match stop.info.reason {
            StopReason::Breakpoint { number } => {
                stop.info.wave.is_some() || !is_wanted || number == Some(advance.breakpoint.number)
            }
            StopReason::Step => true,
            StopReason::Pause => !is_wanted,
            StopReason::Entry | StopReason::Goto | StopReason::Fault(_) => false,
        };
        advance.turn.take();
        if is_leg && !run.user_wants_pause.get() && self.next_leg(run, advance, &stop).await? {
            return Ok(None);
        }
        if is_leg { self.arrival(advance, stop).await } else { self.focus_pause(run, stop).await }.map(Some)
    }

    async fn next_leg(self: &Rc<Self>, run: &Rc<Run>, advance: &Advance, stop: &Stop) -> Result<bool> {
        let gpu = self.debugger.gpu()?;
        let is_member = |wave: &Wave| advance.has_member(wave);
        let mut stragglers = match advance.stragglers.take() {
            None if !stop.info.wave.as_ref().is_some_and(|wave| is_member(wave) && advance.has_arrived(wave)) => {
                return self.debugger.resume(Some(stop.info.context())).await.map(|()| true);
            }
            None => {
                advance.deadline.set(Instant::now() + STRAGGLERS_TIMEOUT);
                let waves = stop.resident_waves().await?;
                let is_safe = |wave: &Wave| !gpu.solo().can_block || advance.is_clear_of_barriers(wave, &waves);
                waves
                    .iter()
                    .filter(|wave| is_member(wave) && !advance.has_arrived(wave) && is_safe(wave))
                    .cloned()
                    .collect()
            }
            Some(mut stragglers) => {
                if matches!(stop.info.reason, StopReason::Pause)
                    && let Some(before) = stragglers.pop_front()
                {
                    stragglers.extend(self.after_turn(advance, before).await?);
                }
                stragglers
            }
        };
        let mut next = None;
        while next.is_none()
            && let Some(first) = stragglers.pop_front()
        {
            next = gpu.refresh(&self.debugger, &[first]).await?.pop().filter(|wave| !advance.has_arrived(wave));
        }
        if let Some(wave) = &next {
            stragglers.push_front(wave.clone());
        }
        advance.stragglers.replace(Some(stragglers));
        let Some(wave) = next.filter(|_| Instant::now() < advance.deadline.get()) else { return Ok(false) };
        self.hold_others(run);
        if advance.needs_host.get() {
            self.wake_all_hosts(run);
        }
        self.debugger.resume_alone(&wave).await?;
        if gpu.solo().can_block {
            self.limit_turn(run, advance, wave);
        }
        Ok(true)
    }

    /// The wave whose turn has been interrupted, unless another turn would be of no use. `before` is where it began.
    async fn after_turn(&self, advance: &Advance, before: Wave) -> Result<Option<Wave>> {
        let now = self.debugger.gpu()?.refresh(&self.debugger, std::slice::from_ref(&before)).await?.pop();
        let Some(now) = now.filter(|now| !advance.has_arrived(now)) else { return Ok(None) };
        let has_more_help = self.debugger.interrupts_through_host() && !advance.needs_host.replace(true);
        Ok((has_more_help || now.pc != before.pc).then_some(now))
    }

    /// Interrupts when the wave that has just been resumed alone has ended, or its turn is over.
    fn limit_turn(self: &Rc<Self>, run: &Rc<Run>, advance: &Advance, wave: Wave) {
        let (target, same_run, turn) = (self.clone(), run.clone(), CancellationToken::new());
        advance.turn.set(Some(turn.clone().drop_guard()));
        let watch = async move {
            let _ = tokio::time::timeout(TURN, target.until_ended(&wave)).await;
            if !target.debugger.has_reported_stop() {
                let _ = target.interrupt_quietly(&same_run).await;
            }
        };
        run.spawn(async { _ = turn.run_until_cancelled_owned(watch).await });
    }

    async fn arrival(&self, advance: &Advance, stop: Stop) -> Result<Stop> {
        let waves = stop.resident_waves().await?;
        let is_there = |wave: &&Wave| advance.has_arrived(wave) && advance.has_member(wave);
        let arrived: Vec<_> = waves.iter().filter(is_there).collect();
        if arrived.len() < advance.members.len() {
            let (there, all, word) = (arrived.len(), advance.members.len(), self.debugger.words().wave);
            let living = waves.iter().filter(|wave| advance.has_member(wave)).count();
            let mut text = format!("{there} of {all} {word}s are at line {}.", advance.line);
            if living < all {
                text += &format!(" {} ended without reaching it.", all - living);
            }
            if there < living {
                text += " `waves` shows where the rest are.";
            }
            self.say(text);
        }
        let Some(wave) =
            arrived.iter().find(|wave| ThreadKey::Wave(wave.key) == advance.origin.thread).or(arrived.first())
        else {
            return Ok(stop);
        };
        let active = stop.active_lanes(wave.key).await?;
        let lane = active
            .iter()
            .find(|lane| **lane == advance.origin.lane)
            .or(active.first())
            .copied()
            .unwrap_or(wave.known_lane);
        Ok(self.new_stop(StopInfo::in_wave((*wave).clone(), lane, StopReason::Step)))
    }
}
