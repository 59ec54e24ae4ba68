//! Whether a wave of a [batch](super::batch) that is at a breakpoint's address has hit it.
//!
//! The debugger does not tell. One that has only just arrived, or that a barrier still holds, traps in a later batch.

use crate::Result;
use crate::model::{Lane, Register, StopInfo, StopReason, Wave, WaveKey};
use crate::stop::Stop;
use crate::target::{BreakpointId, Target};
use crate::vendor::barriers;
use std::cell::RefCell;
use std::collections::HashMap;

/// A wave's pc, and one lane's registers.
type State = (Option<u64>, Vec<Register>);

/// The hits that were accepted from waves which may not have trapped yet.
#[derive(Default)]
pub struct EarlyHits(RefCell<HashMap<(BreakpointId, WaveKey), State>>);

impl EarlyHits {
    pub fn forget_all_but(&self, resident: &[Wave]) {
        let places: HashMap<_, _> = resident.iter().map(|wave| (wave.key, wave.pc)).collect();
        self.0.borrow_mut().retain(|(_, key), (pc, _)| places.get(key) == Some(pc));
    }
}

impl Target {
    /// Whether a hit has been accepted in an earlier batch. In a further iteration the registers would differ.
    pub(in crate::target) async fn is_repeated(&self, stop: &Stop, hit: &StopInfo, id: BreakpointId) -> Result<bool> {
        let Some(wave) = hit.wave.as_ref().filter(|_| self.reports_hits_together()) else { return Ok(false) };
        let early = &self.testing.batch.early.0;
        let before = early.borrow_mut().remove(&(id, wave.key));
        let has_trapped = stop.info.thread == hit.thread && matches!(stop.info.reason, StopReason::Breakpoint { .. });
        if has_trapped && before.is_none() {
            return Ok(false);
        }
        let lanes: Vec<Lane> =
            stop.lanes(wave.key).await?.iter().filter(|own| own.index == hit.lane).cloned().collect();
        let seen_from = Wave { known_lane: hit.lane, ..wave.clone() };
        let now = (wave.pc, self.debugger.gpu()?.registers(&self.debugger, &seen_from, &lanes).await?);
        let is_repeated = before.as_ref() == Some(&now);
        early.borrow_mut().extend((!is_repeated && !has_trapped).then_some(((id, wave.key), now)));
        Ok(is_repeated)
    }
}

/// Whether the instruction before a wave's is a barrier, which none passes until its whole workgroup is here.
pub async fn is_after_barrier(stop: &Stop, wave: &Wave) -> bool {
    let (debugger, Some(pc)) = (&stop.debugger, wave.pc) else { return false };
    let line = debugger.locate(&[pc.saturating_sub(1)]).await.pop().filter(|line| line.is_outside_libraries());
    // A disassembly can take seconds.
    if line.and_then(|line| debugger.sources.line(&line)).is_some_and(|text| !barriers::may_wait(&text)) {
        return false;
    }
    let before = debugger.disassemble(wave.context(), pc, -1..0).await.unwrap_or_default();
    before.first().is_some_and(barriers::holds_whole_group)
}
