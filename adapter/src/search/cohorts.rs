//! Groups a wave's lanes by the calls that they are in.

use super::scope::MAX_FRAMES;
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::Cohort;
use crate::model::{Lane, LaneState, Place, ThreadKey, Wave};
use crate::target::Memo;
use futures_util::future::try_join_all;

/// Remembers whether a pc is in the kernel's own code. There a lane has no callers to be asked for.
#[derive(Default)]
pub struct Cohorts(Memo<(Option<u64>, u64), bool>);

impl Cohorts {
    pub async fn of(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Cohort>> {
        let gpu = debugger.gpu()?;
        if let Some(bulk) = gpu.bulk()
            && let Some(cohorts) = bulk.cohorts(debugger, wave).await
        {
            return Ok(cohorts);
        }
        let lanes = gpu.lanes(debugger, wave).await?;
        if lanes.iter().all(|lane| lane.pc.is_none()) {
            let path = self.path(debugger, wave, wave.place(), wave.pc).await?;
            let is_inactive = |lane: &Lane| u64::from(lane.state == LaneState::Inactive);
            return Ok(Cohort::gather(
                lanes.into_iter().map(|lane| ([&path[..], &[is_inactive(&lane)]].concat(), lane)),
            ));
        }
        let place = |lane: &Lane| Place::innermost(ThreadKey::Wave(wave.key), lane.index);
        let paths = try_join_all(lanes.iter().map(|lane| self.path(debugger, wave, place(lane), lane.pc))).await?;
        Ok(Cohort::gather(paths.into_iter().zip(lanes)))
    }

    async fn path(&self, debugger: &Debugger, wave: &Wave, place: Place, pc: Option<u64>) -> Result<Vec<u64>> {
        let pcs = async || -> Result<Vec<u64>> {
            Ok(debugger.frames(place, 0..MAX_FRAMES).await?.iter().map(|frame| frame.pc).collect())
        };
        if let Some(pc) = pc
            && self.0.get((wave.dispatch, pc), async { Ok(pcs().await?.iter().all(|own| *own == pc)) }).await?
        {
            return Ok(vec![pc]);
        }
        let mut path = pcs().await?;
        for register in debugger.gpu()?.bulk().map_or(&[][..], |bulk| bulk.stack_registers()) {
            path.extend(debugger.read_number(place, register).await);
        }
        Ok(path)
    }
}
