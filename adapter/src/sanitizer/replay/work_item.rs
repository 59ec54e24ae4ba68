//! Finds a logged work-item among running waves.

use crate::Result;
use crate::debugger::dialect::Gpu;
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::{Dim3, LaneState, Wave};
use crate::stop::Stop;
use gpusan_reports::WorkItem;

pub enum Presence {
    Here(Wave, u32),
    /// The log names only the workgroup, and this is it.
    InGroup,
    Elsewhere,
    /// The debugger does not know who this is.
    Unknown,
}

/// Lets the debugger pass over most other work-items itself. [`find`] has the last word.
pub fn condition(gpu: &dyn Gpu, item: &WorkItem) -> Option<String> {
    let mut terms = Vec::new();
    let coordinate = |vector, axis| gpu.coordinate(Coordinate { vector, axis });
    for axis in 0..3 {
        let is = |vector, id| format!("{} == {id}", coordinate(vector, axis));
        terms.extend(item.workgroup_to_match(None)[axis].map(|id| is(Vector::Group, id)));
        terms.extend(match item.global_id {
            Some(id) => Some(format!("{} == {}", gpu.global_id(axis), id[axis])),
            None => item.local_id_to_match(None).map(|id| is(Vector::LocalId, id[axis])),
        });
    }
    let [x, y, z] = [0, 1, 2].map(|axis| coordinate(Vector::LocalId, axis));
    let [width, height] = [0, 1].map(|axis| coordinate(Vector::GroupSize, axis));
    terms.extend(item.flat_id.map(|id| format!("({z} * {height} + {y}) * {width} + {x} == {id}")));
    (!terms.is_empty()).then(|| terms.join(" && "))
}

/// Whether the work-item is among those that this stop stands for.
pub async fn find(stop: &Stop, item: &WorkItem) -> Result<Presence> {
    let Some(reported) = &stop.info.wave else { return Ok(Presence::Unknown) };
    let presence = find_in(stop, reported, item).await?;
    if !matches!(presence, Presence::Elsewhere) || !stop.debugger.gpu()?.capabilities().reports_hits_together {
        return Ok(presence);
    }
    for wave in stop.all_waves().await?.iter().filter(|wave| wave.pc == reported.pc) {
        if let here @ Presence::Here(..) = find_in(stop, wave, item).await? {
            return Ok(here);
        }
    }
    Ok(Presence::Elsewhere)
}

async fn find_in(stop: &Stop, wave: &Wave, item: &WorkItem) -> Result<Presence> {
    stop.pin_wave(wave);
    let (Some(group), Some(dispatch)) = (wave.group, stop.dispatch(wave.key).await?) else {
        return Ok(Presence::Unknown);
    };
    let local_id = match item.global_id {
        Some(id) => dispatch.locate(Dim3(id)).filter(|(wanted, _)| *wanted == group).map(|(_, local_id)| local_id),
        None => {
            let wanted = item.workgroup_to_match(Some(dispatch.grid.0));
            if wanted.iter().zip(group.0).any(|(wanted, id)| wanted.is_some_and(|wanted| wanted != id)) {
                return Ok(Presence::Elsewhere);
            }
            if item.local_id.is_none() && item.flat_id.is_none() {
                return Ok(Presence::InGroup);
            }
            item.local_id_to_match(Some(dispatch.group_size.0)).map(Dim3)
        }
    };
    let lanes = if local_id.is_some() { stop.lanes(wave.key).await? } else { return Ok(Presence::Elsewhere) };
    let lane = lanes.iter().find(|lane| lane.local_id == local_id && lane.state == LaneState::Active);
    Ok(lane.map_or(Presence::Elsewhere, |lane| Presence::Here(wave.clone(), lane.index)))
}
