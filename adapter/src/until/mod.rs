//! `until`: steps a wave to the statement that first makes a NaN or an infinity, or makes a condition true.
//!
//! The [`Walk`] moves the wave and records each stop. A lane's [`trail`] says which statement it has just run, and the
//! [`goal`] judges what that has done.

mod condition;
mod goal;
mod non_finite;
mod outcome;
mod route;
mod trail;

pub use outcome::Outcome;

use crate::debugger::Step;
use crate::model::{LaneState, StopInfo, StopReason, ThreadKey, counted};
use crate::recording::{Finished, Recording};
use crate::stop::{FrameRef, Stop};
use crate::target::Target;
use crate::{Error, Result};
use goal::Goal;
use outcome::{Ending, Finding};
use route::Route;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use trail::{Position, Trail};

/// How long a step has to end by itself, once the walk is cancelled.
const INTERRUPT_DELAY: Duration = Duration::from_millis(500);

pub struct Walk {
    target: Rc<Target>,
    recording: Rc<Recording>,
    thread: ThreadKey,
    /// The wave's name, unless it is a host thread.
    name: Option<String>,
    goal: Goal,
    route: Route,
    trail: Trail,
    steps: usize,
}

impl Walk {
    /// Moves nothing yet. `call` is the frame that the user has selected, in the focused lane.
    pub async fn new(target: Rc<Target>, recording: Rc<Recording>, call: FrameRef, goal: &str) -> Result<Self> {
        let (stop, thread) = (target.movable_stop()?, call.thread);
        if matches!(&stop.info.reason, StopReason::Fault(fault) if !fault.is_finding) && stop.info.wave.is_some() {
            fail!("The kernel has faulted, so it cannot go on. Restart with a breakpoint before the fault.");
        }
        let trail = Trail::default();
        let goal = Goal::new(&stop, call, goal, &trail).await?;
        let name = match thread.wave() {
            Some(key) => Some(stop.name(&stop.wave(key).await?).to_string()),
            None => None,
        };
        let (context, location) = (stop.context(call).await?, stop.frame(call).await?.location);
        let route = Route::new(
            stop.depth(context).await?.saturating_sub(context.level as usize),
            &location,
            goal.is_in_one_call(),
        );
        Ok(Self { target, recording, thread, name, goal, route, trail, steps: 0 })
    }

    /// Steps on from [`Target::begin_walk`] and leaves the last stop hidden. It holds `turn` while it begins a step.
    pub async fn run<T: Future>(
        &mut self,
        turn: impl Fn() -> T,
        progress: impl Fn(String),
        cancelled: &CancellationToken,
    ) -> Ending {
        self.recording.forget_values();
        loop {
            let Some(stop) = self.next_stop(cancelled).await else { return Ending::ProgramEnded };
            let next = match cancelled.run_until_cancelled(Box::pin(self.examine(&stop, &progress))).await {
                None => return Ending::Cancelled,
                Some(Ok(Next::End(ending))) => return ending,
                Some(Ok(Next::Step(step))) => step,
                Some(Err(cause)) => return self.failure(cause),
            };
            let Some(_turn) = cancelled.run_until_cancelled(turn()).await else { return Ending::Cancelled };
            if let Err(cause) = Box::pin(self.step(&stop, next)).await {
                return self.failure(cause);
            }
        }
    }

    fn failure(&self, cause: Error) -> Ending {
        if self.target.has_ended() { Ending::ProgramEnded } else { Ending::Failed(cause) }
    }

    async fn next_stop(&self, cancelled: &CancellationToken) -> Option<Rc<Stop>> {
        if cancelled.run_until_cancelled(self.target.hidden_stop()).await.is_none()
            && timeout(INTERRUPT_DELAY, self.target.hidden_stop()).await.is_err()
        {
            let _ = self.target.pause().await;
        }
        self.target.hidden_stop().await
    }

    async fn step(&mut self, stop: &Rc<Stop>, step: Step) -> Result<()> {
        if let Err(cause) = self.target.walk(stop, self.thread, step).await {
            // Not every function can be finished: one may have no unwind information.
            let Some(stop) = self.target.hidden_stop().await.filter(|_| step == Step::Out) else { return Err(cause) };
            self.target.walk(&stop, self.thread, Step::Over).await?;
        }
        if let Some(left) = self.trail.leave() {
            self.recording.keep(left);
        }
        self.steps += 1;
        Ok(())
    }

    async fn examine(&mut self, stop: &Rc<Stop>, progress: &impl Fn(String)) -> Result<Next> {
        let reason = if self.steps == 0 { &StopReason::Step } else { &stop.info.reason };
        let is_own = self.steps == 0 || stop.info.thread == self.thread;
        match (reason, is_own) {
            (StopReason::Step | StopReason::Breakpoint { .. }, true) => {}
            (StopReason::Step, false) => return Ok(Next::End(Ending::ThreadEnded)),
            (StopReason::Breakpoint { .. }, false) => return Ok(Next::End(Ending::Breakpoint)),
            (StopReason::Fault(_), _) => return Ok(Next::End(Ending::Fault)),
            _ => return Ok(Next::End(Ending::Interrupted)),
        }
        let call = self.focus_active_lane(stop).await?;
        let (stack, context) = (stop.stack(call.thread, call.lane).await?, stop.context(call).await?);
        let depth = stop.depth(context).await?.saturating_sub(context.level as usize);
        let is_at_breakpoint = matches!(reason, StopReason::Breakpoint { .. });
        if let Some(step) = self.route.way_back(&stack, depth) {
            return Ok(if is_at_breakpoint { Next::End(Ending::Breakpoint) } else { Next::Step(step) });
        }
        progress(format!("{}, at {}", counted(self.steps, "step"), stack[0].location));
        let position = Position { depth, source: self.trail.source(stop, call).await? };
        if !is_at_breakpoint && self.trail.is_within_statement(stop, call, &position).await? {
            return Ok(Next::Step(self.route.step(stop, &stack[0].location, &position)));
        }
        self.recording.read_locals(stop, self.thread).await?;
        let mut moment = self.recording.capture(stop, self.thread).await?;
        let arrivals = self.trail.arrivals(&moment, &position);
        if let Some(ending) = self.goal.judge(stop, call, &moment, &position, &arrivals).await? {
            return Ok(Next::End(ending));
        }
        if is_at_breakpoint {
            return Ok(Next::End(Ending::Breakpoint));
        }
        if self.route.is_at_end(&moment, &position) {
            return Ok(Next::End(Ending::FunctionEnded(stack[0].location.clone())));
        }
        self.goal.prepare(stop, call, &mut moment, &position).await?;
        let step = self.route.step(stop, &stack[0].location, &position);
        self.trail.visit(moment, position);
        Ok(Next::Step(step))
    }

    /// Only an active lane is sure to be where the wave goes on from.
    async fn focus_active_lane(&self, stop: &Stop) -> Result<FrameRef> {
        if let Some(key) = self.thread.wave() {
            let (lanes, focused) = (stop.lanes(key).await?, stop.focused_lane(self.thread).await?);
            let active = lanes.iter().filter(|lane| lane.state == LaneState::Active).map(|lane| lane.index);
            let lane = active.min_by_key(|lane| *lane != focused);
            stop.focus_wave(&stop.wave(key).await?, lane).await?;
        }
        stop.top_call(self.thread).await
    }

    /// Shows the last stop, with the focus on what has been found.
    pub async fn finish(self, ending: Ending) -> Outcome {
        let stop = self.target.hidden_stop().await;
        let instead = match stop.filter(|stop| self.steps == 0 || stop.info.thread == self.thread) {
            Some(stop) => self.stop_to_show(&stop, &ending).await,
            None => None,
        };
        self.target.end_walk(instead).await;
        if let (Ending::Found(finding), Ok(stop)) = (&ending, self.target.stop()) {
            let Finding { location, just_ran, .. } = &**finding;
            let finished = Finished { thread: self.thread, lanes: just_ran.clone(), location: location.clone() };
            self.recording.set_finished(&stop, Some(finished));
        }
        let noun = if self.name.is_some() { self.target.debugger.words().wave } else { "thread" };
        let (sought, unwatched) = self.goal.into_summary();
        Outcome { sought, ending, wave: self.name, noun, steps: self.steps, unwatched }
    }

    async fn stop_to_show(&self, stop: &Stop, ending: &Ending) -> Option<StopInfo> {
        let (lane, reason) = match (ending, &stop.info.reason) {
            (Ending::Found(finding), _) => (*finding.lanes.first()?, StopReason::Step),
            (Ending::Cancelled, StopReason::Step) => (stop.info.lane, StopReason::Pause),
            (_, StopReason::Step) => (stop.focused_lane(self.thread).await.ok()?, StopReason::Step),
            _ => return None,
        };
        (stop.info.thread == self.thread).then(|| StopInfo { lane, reason, returned: None, ..stop.info.clone() })
    }
}

enum Next {
    Step(Step),
    End(Ending),
}
