//! Kernels, warps and lanes, from cuda-gdb's tables.

use super::{CudaGdb, WARP_SIZE, table_rows};
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Dim3, Dispatch, Lane, LaneState, Location, Wave, WaveKey};
use mi_parser::Fields;
use std::collections::{BTreeSet, HashMap};

fn coordinates(row: &Fields, name: &str) -> Option<Dim3> {
    Dim3::parse(row.str(name)?, 0)
}

fn kernel(row: &Fields) -> Option<Dispatch> {
    let (grid, group_size) = (coordinates(row, "gridDim")?, coordinates(row, "blockDim")?);
    Some(Dispatch { id: row.parse("kernel")?, gpu: row.parse("device")?, grid, group_size })
}

/// A row's `warp` is a hardware slot. The index in the block follows from any of the warp's threads.
fn warp(row: &Fields, kernel: &Dispatch) -> Option<Wave> {
    let group = coordinates(row, "blockIdx")?;
    let rank = u32::try_from(coordinates(row, "threadIdx")?.flatten(kernel.group_size)).ok()?;
    let index = rank / WARP_SIZE;
    Some(Wave {
        key: WaveKey::Positioned { dispatch: kernel.id, group, index },
        gpu: Some(kernel.gpu),
        dispatch: Some(kernel.id),
        group: Some(group),
        index: Some(index),
        known_lane: rank % WARP_SIZE,
        has_divergent_lanes: row.str("divergent_lanes_mask").and_then(parse_unsigned).is_some_and(|mask| mask != 0),
        pc: row.str("active_physical_pc").and_then(parse_unsigned),
        location: Location::default(),
    })
}

pub fn lane(row: &Fields) -> Option<Lane> {
    let state = match row.str("state")? {
        "active" => LaneState::Active,
        "divergent" => LaneState::Divergent,
        _ => return None,
    };
    Some(Lane {
        index: row.parse("lane")?,
        state,
        local_id: coordinates(row, "threadIdx"),
        pc: row.str("physical_pc").and_then(parse_unsigned),
    })
}

impl CudaGdb {
    pub(super) fn known_kernel(&self, id: u64) -> Result<Dispatch> {
        self.kernels.borrow().get(&id).cloned().ok_or_else(|| error!("Kernel {id} has ended"))
    }

    async fn read_kernels(&self, debugger: &Debugger) -> Result<()> {
        let table = debugger.mi.send(Command::new("-cuda-info-kernels")).await?.fields;
        self.kernels.replace(table_rows(&table).filter_map(kernel).map(|kernel| (kernel.id, kernel)).collect());
        Ok(())
    }

    /// The warp and lane of a `CudaFocus` tuple.
    pub(super) async fn focused_warp(
        &self,
        debugger: &Debugger,
        focus: &Fields,
        frame: Option<&Fields>,
    ) -> Result<Option<(Wave, u32)>> {
        let Some(id) = focus.parse("kernel") else { return Ok(None) };
        if self.known_kernel(id).is_err() {
            self.read_kernels(debugger).await?;
        }
        let Some(mut wave) = warp(focus, &self.known_kernel(id)?) else { return Ok(None) };
        if let Some(frame) = frame.map(|frame| debugger.frame(frame)) {
            (wave.pc, wave.location) = (Some(frame.pc), frame.location);
        }
        let lane = wave.known_lane;
        Ok(Some((wave, lane)))
    }

    pub(super) async fn all_warps(&self, debugger: &Debugger) -> Result<Vec<Wave>> {
        // With no process, or before CUDA has started, this is an error.
        if self.read_kernels(debugger).await.is_err() {
            return Ok(Vec::new());
        }
        let gpus: BTreeSet<_> = self.kernels.borrow().values().map(|kernel| kernel.gpu).collect();
        let mut waves = self.list(debugger, gpus.iter().map(|gpu| format!("device {gpu}"))).await?;
        waves.sort_by_key(Wave::grid_order);
        Ok(waves)
    }

    pub(super) async fn these_warps(&self, debugger: &Debugger, wanted: &[Wave]) -> Result<Vec<Wave>> {
        let filter =
            |wave: &Wave| Some(format!("device {} kernel {} block {}", wave.gpu?, wave.dispatch?, wave.group?));
        let blocks: BTreeSet<_> = wanted.iter().filter_map(filter).collect();
        let mut found: HashMap<_, _> =
            self.list(debugger, blocks.into_iter()).await?.into_iter().map(|wave| (wave.key, wave)).collect();
        Ok(wanted.iter().filter_map(|wave| found.remove(&wave.key)).collect())
    }

    async fn list(&self, debugger: &Debugger, filters: impl Iterator<Item = String>) -> Result<Vec<Wave>> {
        let replies =
            debugger.mi.send_all(filters.map(|filter| Command::new(&format!("-cuda-info-warps {filter}")))).await;
        let rows = replies.iter().flatten().flat_map(|reply| table_rows(&reply.fields));
        let mut waves: Vec<_> =
            rows.filter_map(|row| warp(row, &self.known_kernel(row.parse("kernel")?).ok()?)).collect();
        let pcs: Vec<_> = waves.iter().filter_map(|wave| wave.pc).collect::<BTreeSet<_>>().into_iter().collect();
        let locations: HashMap<_, _> = pcs.iter().copied().zip(debugger.locate(&pcs).await).collect();
        for wave in &mut waves {
            wave.location = wave.pc.and_then(|pc| locations.get(&pc)).cloned().unwrap_or_default();
        }
        Ok(waves)
    }
}
