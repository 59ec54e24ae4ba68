//! The wave and lane in focus, and the lanes on each source line.

use crate::Result;
use crate::model::frame::bare_name;
use crate::model::{Lane, LaneState, Location, WaveKey, lane_set};
use crate::stop::{FrameRef, Stop};
use futures_util::future::join_all;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Focus {
    pub wave: String,
    pub lane: u32,
    pub lanes: Vec<LaneHead>,
}

#[derive(Serialize)]
pub struct LaneHead {
    index: u32,
    state: &'static str,
    /// The work-item's global id.
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<String>,
}

pub async fn focus(stop: &Stop, key: WaveKey, call: FrameRef) -> Result<Focus> {
    let (wave, dispatch) = (stop.wave(key).await?, stop.dispatch(key).await?);
    let head = |lane: &Lane| {
        let item = || Some(dispatch.as_ref()?.global_id(wave.group?, lane.local_id?).to_string());
        let state = match lane.state {
            LaneState::Active => "active",
            LaneState::Divergent => "divergent",
            _ => "inactive",
        };
        LaneHead { index: lane.index, state, item: item() }
    };
    Ok(Focus {
        wave: stop.name(&wave).to_string(),
        lane: call.lane,
        lanes: stop.lanes(key).await?.iter().map(head).collect(),
    })
}

pub struct Line {
    pub location: Location,
    /// Those that are on the line, or in a call from it.
    pub lanes: Vec<u32>,
    pub text: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Presence {
    Active,
    /// It has diverged, and is not running the line.
    Waiting,
    Calling(String),
    /// It was on the line at the fault, and has left the function since.
    Returned,
}

/// A masked lane has no place of its own, so it is on no line, and is only counted.
pub async fn lines(stop: &Stop, key: WaveKey, call: FrameRef) -> Result<Vec<Line>> {
    let all = stop.lanes(key).await?;
    let placed: Vec<_> =
        all.iter().filter(|lane| matches!(lane.state, LaneState::Active | LaneState::Divergent)).collect();
    let stacks = join_all(placed.iter().map(|lane| stop.stack(call.thread, lane.index))).await;
    let mut found: BTreeMap<Location, BTreeMap<Presence, Vec<u32>>> = BTreeMap::new();
    for (lane, stack) in placed.iter().zip(stacks) {
        let stack = stack?;
        let innermost_live = stack.iter().position(|frame| frame.level.is_some());
        for (index, frame) in stack.iter().enumerate() {
            let presence = match lane.state {
                _ if frame.level.is_none() => Presence::Returned,
                _ if Some(index) > innermost_live => {
                    Presence::Calling(bare_name(stack[index - 1].location.function_name()).to_owned())
                }
                LaneState::Active => Presence::Active,
                _ => Presence::Waiting,
            };
            if frame.location.has_source() {
                let line = found.entry(Location { function: None, ..frame.location.clone() }).or_default();
                let lanes = line.entry(presence).or_default();
                // Recursion passes a line many times.
                if lanes.last() != Some(&lane.index) {
                    lanes.push(lane.index);
                }
            }
        }
    }
    let masked = all.len() - placed.len();
    let line = |(location, groups): (Location, BTreeMap<Presence, Vec<u32>>)| {
        let clause = |(presence, lanes): (&Presence, &Vec<u32>)| match presence {
            Presence::Waiting => format!("{} waiting", lane_set::describe(lanes)),
            Presence::Calling(callee) => format!("{} in {callee}", lane_set::describe(lanes)),
            Presence::Returned => format!("{} at the fault, returned since", lane_set::describe(lanes)),
            Presence::Active if masked > 0 => format!("{} ({masked} inactive)", lane_set::describe(lanes)),
            Presence::Active => lane_set::describe(lanes),
        };
        let text = groups.iter().map(clause).collect::<Vec<_>>().join("; ");
        let mut lanes: Vec<_> = groups.into_values().flatten().collect();
        lanes.sort_unstable();
        lanes.dedup();
        Line { location, lanes, text }
    };
    Ok(found.into_iter().map(line).collect())
}
