//! Waves, lanes and dispatches, from ROCgdb's listings.

use super::fault::place_fault;
use super::{RocGdb, registers, target_id};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::Waves;
use crate::mi::{Command, Reply};
use crate::model::{Dim3, Dispatch, FrameContext, Lane, LaneState, Register, StopInfo, StopReason, ThreadKey, Wave};
use async_trait::async_trait;
use mi_parser::Fields;
use std::collections::HashMap;

#[async_trait(?Send)]
impl Waves for RocGdb {
    async fn stop_info(
        &self,
        debugger: &Debugger,
        record: &Fields,
        mut reason: StopReason,
    ) -> Result<Option<StopInfo>> {
        let Some(wave) = numbered_waves(debugger, record.parse("thread-id")).await?.pop() else { return Ok(None) };
        if self.has_builtins.get().is_none() && wave.group.is_some() {
            self.probe_builtins(debugger, &wave).await;
        }
        if let StopReason::Fault(fault) = &mut reason {
            place_fault(debugger, &wave, fault).await;
        }
        let hit_lanes = target_id::lane_list(record.str("hit-lanes").unwrap_or(""));
        Ok(Some(StopInfo { hit_lanes, ..StopInfo::in_wave(wave, record.parse("lane-id").unwrap_or(0), reason) }))
    }

    async fn focus_after(
        &self,
        debugger: &Debugger,
        _before: FrameContext,
        reply: &Reply,
    ) -> Result<Option<(Wave, u32)>> {
        let selected = reply.selected.as_ref().unwrap_or(&reply.fields);
        let number =
            reply.selected.as_ref().map_or(reply.fields.parse("new-thread-id"), |selected| selected.parse("id"));
        Ok(numbered_waves(debugger, number).await?.pop().map(|wave| (wave, selected.parse("lane-id").unwrap_or(0))))
    }

    async fn waves(&self, debugger: &Debugger, threads: &Fields) -> Result<Vec<Wave>> {
        waves_among(debugger, threads.rows("threads")).await
    }

    async fn refresh(&self, debugger: &Debugger, waves: &[Wave]) -> Result<Vec<Wave>> {
        numbered_waves(debugger, waves.iter().filter_map(|wave| ThreadKey::Wave(wave.key).number())).await
    }

    async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        let listing = debugger.at(wave.context(), Command::new("-lane-info"));
        let (listing, saved) = tokio::join!(listing, self.saved_masks.read(debugger, wave));
        let mut lanes: Vec<_> = listing?.fields.rows("lanes").filter_map(target_id::lane).collect();
        let Some(mask) = saved else { return Ok(lanes) };
        for lane in &mut lanes {
            let is_active = mask.checked_shr(lane.index).is_some_and(|bits| bits & 1 == 1);
            lane.state = if is_active { LaneState::Active } else { LaneState::Inactive };
        }
        Ok(lanes)
    }

    async fn dispatch(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>> {
        let shape = |row: Fields| {
            let group_size = Dim3::parse(row.str("workgroup")?, 1)?;
            let grid = Dim3::parse(row.str("grid")?, 1)?.zip(group_size, |items, size| items.div_ceil(size.max(1)));
            Some(Dispatch { id: wave.dispatch?, gpu: wave.gpu?, grid, group_size })
        };
        Ok(dispatch_row(debugger, wave.dispatch).await?.and_then(shape))
    }

    async fn device_name(&self, debugger: &Debugger, gpu: u64) -> Result<Option<String>> {
        let agents = debugger.mi.send(Command::new("-agent-info")).await?.fields;
        let agent = agents.rows("agents").find(|row| target_id::handle(row) == Some(gpu));
        Ok(agent.and_then(|agent| Some(format!("{} ({})", agent.str("name")?, agent.str("architecture")?))))
    }

    async fn registers(&self, debugger: &Debugger, wave: &Wave, _lanes: &[Lane]) -> Result<Vec<Register>> {
        registers::read(debugger, wave).await
    }
}

/// Those of the threads that are waves, in the same order.
async fn numbered_waves(debugger: &Debugger, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<Wave>> {
    let numbers = Vec::from_iter(numbers);
    let listing = debugger.describe_threads(&numbers).await.unwrap_or_default().fields;
    let rows: HashMap<u32, _> = listing.rows("threads").filter_map(|row| Some((row.parse("id")?, row))).collect();
    waves_among(debugger, numbers.iter().filter_map(|number| rows.get(number).copied())).await
}

async fn waves_among(debugger: &Debugger, threads: impl Iterator<Item = &Fields>) -> Result<Vec<Wave>> {
    let (mut waves, clusters): (Vec<Wave>, Vec<Option<Dim3>>) = threads.filter_map(target_id::wave).unzip();
    for wave in &mut waves {
        wave.location = debugger.jit.to_user(std::mem::take(&mut wave.location), wave.pc.unwrap_or(0));
    }
    if clusters.iter().all(Option::is_none) {
        return Ok(waves);
    }
    // In a cluster, the position that ROCgdb prints is relative to it.
    let dispatches = debugger.mi.send(Command::new("-dispatch-info")).await?.fields;
    for (wave, cluster) in waves.iter_mut().zip(clusters) {
        let Some(cluster) = cluster else { continue };
        let row = dispatches.rows("dispatches").find(|row| target_id::handle(row) == wave.dispatch);
        wave.group = row.zip(wave.group).and_then(|(row, group)| target_id::group_in_grid(row, cluster, group));
    }
    Ok(waves)
}

pub(super) async fn dispatch_row(debugger: &Debugger, handle: Option<u64>) -> Result<Option<Fields>> {
    if handle.is_none() {
        return Ok(None);
    }
    let dispatches = debugger.mi.send(Command::new("-dispatch-info")).await?.fields;
    Ok(dispatches.rows("dispatches").find(|row| target_id::handle(row) == handle).cloned())
}
