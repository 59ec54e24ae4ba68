//! Groups a wave's lanes by the calls that they are in.

use super::scope::MAX_FRAMES;
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::LaneGroup;
use crate::model::{Dispatch, FrameContext, Lane, LaneState, ThreadKey, Wave};
use crate::stop::Memo;
use futures_util::future::try_join_all;

/// A dispatch, a wave's index in its workgroup, and the axes on which that is the last and so may be cut short.
type WaveShape = (u64, u32, [bool; 3]);

#[derive(Default)]
pub struct LaneGroups {
    /// Whether a pc is in the kernel's own code. There a lane has no callers to be asked for.
    is_in_kernel: Memo<(Option<u64>, u64), bool>,
    lanes: Memo<WaveShape, Vec<Lane>>,
}

impl LaneGroups {
    pub async fn of(&self, debugger: &Debugger, wave: &Wave, dispatch: Option<&Dispatch>) -> Result<Vec<LaneGroup>> {
        let gpu = debugger.gpu()?;
        if let Some(bulk) = gpu.bulk()
            && let Some(groups) = bulk.groups(debugger, wave).await
        {
            return Ok(groups);
        }
        let lanes = self.lanes(debugger, wave, dispatch).await?;
        if lanes.iter().all(|lane| lane.pc.is_none()) {
            let path = self.path(debugger, wave, wave.context(), wave.pc).await?;
            let is_inactive = |lane: &Lane| u64::from(lane.state == LaneState::Inactive);
            return Ok(LaneGroup::gather(
                lanes.into_iter().map(|lane| ([&path[..], &[is_inactive(&lane)]].concat(), lane)),
            ));
        }
        let context = |lane: &Lane| FrameContext::innermost(ThreadKey::Wave(wave.key), lane.index);
        let paths = try_join_all(lanes.iter().map(|lane| self.path(debugger, wave, context(lane), lane.pc))).await?;
        Ok(LaneGroup::gather(paths.into_iter().zip(lanes)))
    }

    /// A listing of lanes is slow, so one serves all waves of a shape.
    async fn lanes(&self, debugger: &Debugger, wave: &Wave, dispatch: Option<&Dispatch>) -> Result<Vec<Lane>> {
        let gpu = debugger.gpu()?;
        if let (Some(bulk), Some(dispatch), Some(group), Some(index)) = (gpu.bulk(), dispatch, wave.group, wave.index)
            && let Some(mask) = bulk.active_mask(debugger, wave).await
        {
            let is_last = std::array::from_fn(|axis| group.0[axis] + 1 == dispatch.grid.0[axis]);
            let mut lanes = self.lanes.get((dispatch.id, index, is_last), gpu.lanes(debugger, wave)).await?;
            for lane in &mut lanes {
                let is_active = mask.checked_shr(lane.index).is_some_and(|bits| bits & 1 == 1);
                lane.state = if is_active { LaneState::Active } else { LaneState::Inactive };
            }
            return Ok(lanes);
        }
        gpu.lanes(debugger, wave).await
    }

    async fn path(&self, debugger: &Debugger, wave: &Wave, context: FrameContext, pc: Option<u64>) -> Result<Vec<u64>> {
        let pcs = async || -> Result<Vec<u64>> {
            Ok(debugger.frames(context, 0..MAX_FRAMES).await?.iter().map(|frame| frame.pc).collect())
        };
        if let Some(pc) = pc
            && self
                .is_in_kernel
                .get((wave.dispatch, pc), async { Ok(pcs().await?.iter().all(|own| *own == pc)) })
                .await?
        {
            return Ok(vec![pc]);
        }
        let mut path = pcs().await?;
        for register in debugger.gpu()?.bulk().map_or(&[][..], |bulk| bulk.stack_registers()) {
            path.extend(debugger.read_number(context, *register).await);
        }
        Ok(path)
    }
}
