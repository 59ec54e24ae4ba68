//! The Lanes scope.

use super::scopes::locals;
use super::values::Origin;
use super::{Node, Row, RowKind, Viewer};
use crate::Result;
use crate::model::{Lane, LaneState, WaveKey};
use crate::stop::{FrameRef, Stop};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use std::ops::Range;

pub async fn rows(stop: &Stop, key: WaveKey, call: FrameRef) -> Result<Vec<Row>> {
    let (group, dispatch, focus) =
        (stop.wave(key).await?.group, stop.dispatch(key).await?, stop.focused_lane(call.thread).await?);
    let row = async |lane: &Lane| -> Result<Row> {
        let global_id = || Some(dispatch.as_ref()?.global_id(group?, lane.local_id?));
        let ids = [
            lane.local_id.map(|id| format!("{} {id}", stop.debugger.words().item)),
            global_id().map(|id| format!("item {id}")),
        ];
        let location = &stop.stack(call.thread, lane.index).await?[0].location;
        let state = match lane.state {
            LaneState::Active => format!("active at {location}"),
            LaneState::Divergent => format!("divergent at {location}"),
            LaneState::Inactive => format!("inactive while the {} is at {location}", stop.debugger.words().wave),
        };
        let state = if lane.index == focus { format!("{state}, focused") } else { state };
        let access = stop.info.access_of(call.thread);
        let bad = access.and_then(|access| Some((access, access.bad_lane(lane.index)?)));
        let state = match bad {
            Some((access, bad)) => {
                let verdict = if bad.is_proven { "bad" } else { "suspect" };
                let address = bad.address.map_or("a lost address".into(), |address| address.to_string());
                format!("{state}, {verdict} {} at {address}", access.verb())
            }
            None => state,
        };
        let good = access
            .filter(|_| bad.is_none())
            .and_then(|access| Some(format!("{} at {}", access.verb(), access.address_in(lane.index)??)));
        let parts: Vec<_> = ids.into_iter().flatten().chain([state.clone()]).chain(good).collect();
        let row = Row::new(format!("lane {}", lane.index), parts.join(", "));
        Ok(Row { kind: RowKind::LaneState { lane: lane.index, state }, ..row }
            .expanding_to(LaneLocals { call, lane: lane.index }))
    };
    try_join_all(stop.lanes(key).await?.iter().map(row)).await
}

/// One lane's locals in the selected call. A lane that is elsewhere says so, and shows those of where it is.
struct LaneLocals {
    call: FrameRef,
    lane: u32,
}

#[async_trait(?Send)]
impl Node for LaneLocals {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let stop = viewer.stop;
        let mut rows = Vec::new();
        let call = match stop.in_lane(self.call, self.lane).await? {
            Some(call) => call,
            None => {
                let own = FrameRef { lane: self.lane, index: 0, ..self.call };
                let location = stop.frame(own).await?.location;
                rows.push(Row::new(
                    "(frame)",
                    format!("not in this call; these are the locals of {} at {location}", location.function_name()),
                ));
                own
            }
        };
        let locals = locals(stop, Origin::of(stop, call, viewer.radix).await?.own_lane()).await?;
        rows.extend(locals.into_iter().map(|row| Row { expression: None, ..row }));
        Ok(rows)
    }
}
