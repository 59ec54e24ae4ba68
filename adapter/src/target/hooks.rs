//! The adapter's internal breakpoints, and the hooks that decide what their hits mean.

use super::{Breakpoint, BreakpointId, Condition, Motion, Notification, Run, Target};
use crate::Result;
use crate::debugger::{BreakpointSpec, FALSE_HIT, HostEvent, RawStop};
use crate::model::{StopInfo, StopReason};
use crate::stop::Stop;
use async_trait::async_trait;
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

/// A part of the adapter that has breakpoints of its own. The program goes on from those unless a hook says otherwise.
#[async_trait(?Send)]
pub trait StopHook {
    /// Called after the user's first breakpoints are set. `starts_program`: its environment can still be changed.
    async fn before_start(&self, _target: &Target, _starts_program: bool) -> Result<()> {
        Ok(())
    }

    /// The stop to show in place of a hit. A hook sees every hit, as gdb names only one breakpoint of an address.
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>>;

    /// Called when the program has run to its end.
    fn on_exit(&self, _target: &Target) {}

    /// Called when the program is gone, in whatever way, and again when the debugger is.
    fn clean_up(&self) {}
}

/// A stop at some breakpoint.
pub struct Hit<'a> {
    pub stop: &'a Stop,
    pub raw: &'a RawStop,
    /// The host events that have happened here, by their breakpoints.
    pub host_events: Vec<BreakpointId>,
    /// A breakpoint of the user's stops here.
    pub is_users: bool,
    /// The debugger's breakpoint is on another line than the user meant, in a JIT source of the same name.
    pub is_false: bool,
    /// The hit is of no interest to the user, but has ended a command of theirs that cannot be taken up again.
    pub ends_command: bool,
}

/// What a hit comes to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Show,
    /// The breakpoint's condition, count or log message, or its hook, lets the program go on.
    Declined,
    /// The debugger stopped only for the adapter's bookkeeping.
    Bookkeeping,
}

#[derive(Default)]
pub(super) struct StopHooks {
    all: RefCell<Vec<Rc<dyn StopHook>>>,
    last_id: Cell<BreakpointId>,
}

impl StopHooks {
    pub fn all(&self) -> Vec<Rc<dyn StopHook>> {
        self.all.borrow().clone()
    }
}

/// The user's ids count up from 1, and internal ones down from -1.
pub(super) fn is_internal(id: BreakpointId) -> bool {
    id < 0
}

impl Target {
    pub fn add_stop_hook(&self, hook: impl StopHook + 'static) {
        self.hooks.all.borrow_mut().push(Rc::new(hook));
    }

    /// Sets a breakpoint that stops only if a hook says so. The program must not be running.
    pub async fn add_internal_breakpoint(
        &self,
        spec: BreakpointSpec,
        source: Option<PathBuf>,
        condition: Option<String>,
    ) -> Result<BreakpointId> {
        let id = self.hooks.last_id.get() - 1;
        self.hooks.last_id.set(id);
        let condition = condition.map(Condition::Internal);
        let wanted = Breakpoint { id, spec, source, condition, hit_count: None, log_message: None };
        // Its status may be a failure for now: a device function can have a host stub, where a GPU's condition is bad.
        self.insert_breakpoint(&wanted).await.map(|_| id)
    }

    /// Sets an internal breakpoint that no wave can reach, and that so costs a wave's step nothing.
    pub async fn break_at_host_event(&self, event: HostEvent) -> Result<BreakpointId> {
        self.add_internal_breakpoint(BreakpointSpec::HostEvent(event), None, None).await
    }

    /// Passes on output that a hook has taken from the program's terminal.
    pub fn relay_output(&self, text: String) {
        if !text.is_empty() {
            self.notify(Notification::ProgramOutput(text));
        }
    }

    /// Lets the breakpoint that the debugger names, and then each hook, have its say on a hit.
    pub(super) async fn handle_hit(
        &self,
        stop: &mut Stop,
        raw: &RawStop,
        named: Option<u32>,
        run: &Run,
    ) -> Result<Verdict> {
        let is_false = named == Some(FALSE_HIT);
        let address = raw.address().filter(|_| stop.info.wave.is_none());
        let host_events = self.host_events_at(named, address);
        let (mut number, mut is_bookkeeping) = (named, is_false);
        if named.is_some_and(|named| self.host_event_numbers().contains(&named)) {
            let other = self.breakpoint_hit_at(address, stop.info.context()).await;
            (number, is_bookkeeping) = (other.or(named), other.is_none());
            stop.info.reason = StopReason::Breakpoint { number };
        }
        let is_accepted = !is_bookkeeping && self.accept_hit(stop, number).await?;
        prefer_lane(&mut stop.info, &run.motion);
        let is_users = is_accepted && !stop.breakpoint.is_some_and(is_internal);
        let ends_command = is_bookkeeping && matches!(run.motion, Motion::Command { only_continues: false });
        let (hit, mut shown) = (Hit { stop, raw, host_events, is_users, is_false, ends_command }, None);
        for hook in self.hooks.all() {
            shown = shown.or(hook.on_hit(self, &hit).await?);
        }
        if let Some(info) = shown {
            *stop = self.new_stop(info);
            return Ok(Verdict::Show);
        }
        stop.breakpoint.take_if(|id| is_internal(*id));
        Ok(match (is_users, is_bookkeeping) {
            (true, _) => Verdict::Show,
            (false, false) => Verdict::Declined,
            (false, true) => Verdict::Bookkeeping,
        })
    }
}

/// Debuggers select a lane by what was read last. Keep the user's if it hit, else take the first that did.
fn prefer_lane(info: &mut StopInfo, motion: &Motion) {
    let before = match motion {
        Motion::Free(context) => *context,
        Motion::Step(stepping) => Some(stepping.from),
        Motion::Command { .. } | Motion::Advance(_) => None,
    };
    let kept = before.filter(|before| before.thread == info.thread && info.hit_lanes.contains(&before.lane));
    info.lane = kept.map(|before| before.lane).or(info.hit_lanes.first().copied()).unwrap_or(info.lane);
}
