//! The waves that one stop stands for, under a debugger that reports only one of those that have hit a breakpoint.
//!
//! Such a debugger would test a condition in one loop over all their lanes, which nothing interrupts. It includes lanes
//! that are at another breakpoint, ends at the first match, and passes over the rest. So it is given no condition, and
//! the adapter [sweeps](super::sweep) each batch.

use super::arrival::EarlyHits;
use super::sieve::Sieve;
use crate::model::{Wave, WaveKey};
use crate::stop::Stop;
use crate::target::Target;
use crate::target::breakpoints::Bound;
use crate::target::hooks::is_internal;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};

/// The debugger's number for a breakpoint, a dispatch and an instruction.
pub type Site = (u32, Option<u64>, Option<u64>);

pub struct Batch {
    /// The hits that have been dealt with, by the debugger's number for the breakpoint.
    judged: RefCell<HashSet<(u32, WaveKey)>>,
    /// Breakpoints with no condition stop once for a batch. These have yet to.
    unreported: RefCell<BTreeSet<u32>>,
    pub(super) early: EarlyHits,
    /// Those that took a disassembly are kept for later batches.
    pub(super) sieves: RefCell<HashMap<Site, Rc<Sieve>>>,
    /// The stop that the user saw last, and whether they may have changed a value at an earlier one.
    last_stop: RefCell<(Option<Rc<Stop>>, bool)>,
    /// In these dispatches a variable need not be what the code has computed.
    changed: RefCell<HashSet<Option<u64>>>,
    pub(super) is_busy: Cell<bool>,
    pub pause_wanted: Notify,
    /// It has a permit only between the parts of a sweep.
    gap: Semaphore,
}

impl Default for Batch {
    fn default() -> Self {
        let (judged, unreported, early, sieves, last_stop, changed, is_busy, pause_wanted) = Default::default();
        Self { judged, unreported, early, sieves, last_stop, changed, is_busy, pause_wanted, gap: Semaphore::new(0) }
    }
}

impl Batch {
    /// Whether it is being swept. The user then sees a program that runs, though the debugger has stopped it.
    pub fn is_busy(&self) -> bool {
        self.is_busy.get()
    }

    /// Holds up a sweep, once there is one.
    pub async fn gap(&self) -> Option<SemaphorePermit<'_>> {
        self.gap.acquire().await.ok()
    }

    pub(super) async fn leave_gap(&self) {
        tokio::task::yield_now().await;
        self.gap.add_permits(1);
        self.gap().await.into_iter().for_each(SemaphorePermit::forget);
    }

    pub fn note_judged(&self, number: u32, wave: WaveKey) {
        self.judged.borrow_mut().insert((number, wave));
        self.unreported.borrow_mut().remove(&number);
    }

    /// Takes a wave off the list for this batch, though it has not hit the breakpoint.
    pub(super) fn note_held(&self, number: u32, wave: WaveKey) {
        self.judged.borrow_mut().insert((number, wave));
    }

    pub(super) fn is_judged(&self, number: u32, wave: WaveKey) -> bool {
        self.judged.borrow().contains(&(number, wave))
    }

    /// Whether a wave is at a breakpoint with a hit that has not been dealt with.
    pub(super) fn waits(&self, wave: &Wave, bound: &Bound) -> bool {
        let number = bound.binding.number;
        bound.is_at(wave.pc)
            && (is_selective(bound) || self.unreported.borrow().contains(&number))
            && !self.is_judged(number, wave.key)
    }

    pub fn note_shown(&self, stop: &Rc<Stop>) {
        let has_changes = self.take_changes();
        self.last_stop.replace((Some(stop.clone()), has_changes));
    }

    fn take_changes(&self) -> bool {
        let (last, earlier) = self.last_stop.take();
        earlier || last.is_some_and(|stop| stop.edition() > 0)
    }

    /// Forgets what does not hold for the waves that there are now.
    pub(super) fn note_resident(&self, waves: &[Wave]) {
        self.early.forget_all_but(waves);
        let resident: HashSet<_> = waves.iter().map(|wave| wave.dispatch).collect();
        if self.take_changes() {
            self.changed.replace(resident.clone());
        }
        self.sieves
            .borrow_mut()
            .retain(|(_, dispatch, _), _| resident.contains(dispatch) && !self.is_changed(*dispatch));
    }

    pub(super) fn is_changed(&self, dispatch: Option<u64>) -> bool {
        self.changed.borrow().contains(&dispatch)
    }
}

/// Whether each wave's hit is dealt with by itself.
pub(super) fn is_selective(bound: &Bound) -> bool {
    !is_internal(bound.wanted.id) && (bound.gate.is_some() || bound.wanted.needs_every_hit())
}

impl Target {
    pub(in crate::target) fn reports_hits_together(&self) -> bool {
        self.debugger.gpu().is_ok_and(|gpu| gpu.capabilities().reports_hits_together)
    }

    /// Whether any wave may have a hit that the debugger will not report.
    pub(super) fn needs_sweep(&self, stop: &Stop) -> bool {
        stop.info.wave.is_some() && self.reports_hits_together() && self.breakpoints.borrow().values().any(is_selective)
    }

    /// Call when all waves have run.
    pub(in crate::target) fn begin_batch(&self) {
        let all = self.breakpoints.borrow();
        let plain = all.values().filter(|bound| !is_internal(bound.wanted.id) && bound.wanted.condition.is_none());
        self.testing.batch.unreported.replace(plain.map(|bound| bound.binding.number).collect());
        self.testing.batch.judged.take();
    }
}
