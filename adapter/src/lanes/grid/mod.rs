//! A condition in the lanes of many waves.
//!
//! Lanes that are in the same calls share a [`Plan`]. Where it can, a plan reads each variable once for a whole wave,
//! follows pointers and does the arithmetic itself. For the rest it asks the debugger, lane by lane.

mod groups;
mod in_bulk;
mod lanes;
mod memory;
mod path;
mod plan;
mod scope;
mod term;

use super::Verdict;
use crate::Result;
use crate::debugger::dialect::bulk::{LaneGroup, Snapshot};
use crate::model::{Dispatch, FrameContext, Lane, Unavailable, Wave};
use crate::stop::{Memo, Stop};
use futures_util::future::{join_all, try_join_all};
use groups::LaneGroups;
use lanes::Lanes;
use memory::Memory;
use plan::Plan;
use std::cell::RefCell;
use std::rc::Rc;

/// A dispatch, and a path in it.
type GroupKey = (Option<u64>, Vec<u64>);

pub struct Condition<'a> {
    stop: &'a Stop,
    /// As it was typed, since each frame reads it in its own language.
    text: &'a str,
    may_use_bulk: bool,
    groups: LaneGroups,
    memory: Memory,
    plans: Memo<GroupKey, Result<Rc<Plan>, Unavailable>>,
    snapshot: RefCell<Option<Snapshot>>,
}

/// A lane's verdict, and the frame that it was reached in.
pub struct Tested {
    pub lane: Lane,
    pub verdict: Verdict,
    plan: Option<Rc<Plan>>,
}

impl Tested {
    pub fn context(&self, wave: &Wave) -> FrameContext {
        let frame = self.plan.as_ref().map_or(wave.context(), |plan| plan.frame);
        FrameContext { thread: wave.context().thread, lane: self.lane.index, ..frame }
    }
}

impl<'a> Condition<'a> {
    pub fn new(stop: &'a Stop, text: &'a str, may_use_bulk: bool) -> Self {
        Self {
            stop,
            text,
            may_use_bulk,
            groups: LaneGroups::default(),
            memory: Memory::default(),
            plans: Memo::default(),
            snapshot: RefCell::default(),
        }
    }

    /// Has a snapshot of a live GPU written, if that is quicker than to ask about so many waves, and holds it.
    /// The error says why there is none; the waves can be tested all the same.
    pub async fn prepare(&self, waves: usize) -> Result<()> {
        let debugger = &self.stop.debugger;
        let Some(snapshots) = debugger.snapshots().filter(|_| self.may_use_bulk) else { return Ok(()) };
        let resident = self.stop.resident_waves().await?.len();
        if snapshots.current().is_some() || waves > snapshots.cost(resident) {
            self.snapshot.replace(Some(snapshots.take(debugger, resident).await?));
            // They were made without it.
            self.plans.clear();
        }
        Ok(())
    }

    /// Whether a value has been set since its snapshot was written.
    pub fn is_stale(&self) -> bool {
        let current = self.stop.debugger.snapshots().and_then(|snapshots| snapshots.current());
        self.snapshot.borrow().as_ref().is_some_and(|held| current.is_none_or(|current| !Rc::ptr_eq(held, &current)))
    }

    fn lanes<'b>(&'b self, wave: &'b Wave, dispatch: Option<&'b Dispatch>, lanes: &'b [Lane]) -> Lanes<'b> {
        let (debugger, memory) = (&*self.stop.debugger, &self.memory);
        Lanes { debugger, memory, wave, dispatch, lanes, frame: wave.context(), hidden: &[] }
    }

    /// Every lane of the wave, in order.
    pub async fn test(&self, wave: &Wave) -> Result<Vec<Tested>> {
        let debugger = &self.stop.debugger;
        let dispatch = self.stop.dispatch_of(wave).await?;
        let test = async |group: LaneGroup| -> Result<Vec<Tested>> {
            let lanes = self.lanes(wave, dispatch.as_ref(), &group.lanes);
            let make =
                async { Ok(Box::pin(Plan::make(self.stop, self.text, lanes, self.may_use_bulk)).await?.map(Rc::new)) };
            let (plan, verdicts) = match self.plans.get((wave.dispatch, group.path), make).await? {
                Ok(plan) => (Some(plan.clone()), plan.verdicts(lanes).await?),
                Err(why) => (None, vec![Err(why); group.lanes.len()]),
            };
            Ok(group
                .lanes
                .into_iter()
                .zip(verdicts)
                .map(|(lane, verdict)| Tested { lane, verdict, plan: plan.clone() })
                .collect())
        };
        let groups =
            try_join_all(self.groups.of(debugger, wave, dispatch.as_ref()).await?.into_iter().map(test)).await?;
        let mut lanes: Vec<_> = groups.into_iter().flatten().collect();
        lanes.sort_by_key(|tested| tested.lane.index);
        Ok(lanes)
    }

    /// Whether the debugger itself finds the condition true in each lane that has matched.
    pub async fn is_confirmed(&self, wave: &Wave, lanes: &[Tested]) -> Result<bool> {
        let dispatch = self.stop.dispatch_of(wave).await?;
        let of_wave = self.lanes(wave, dispatch.as_ref(), &[]);
        let matches = lanes.iter().filter(|tested| tested.verdict == Ok(true));
        let questions = matches.filter_map(|own| Some(own.plan.as_ref()?.ask(of_wave, &own.lane)));
        join_all(questions).await.into_iter().try_fold(true, |all, answer| Ok(answer? == Ok(true) && all))
    }
}
