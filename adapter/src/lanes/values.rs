//! One value in every lane of a wave.

use super::reader;
use super::request::{Batch, Source, ValueRequest};
use crate::Result;
use crate::model::summary::{Sample, Summary};
use crate::model::{FrameContext, Lack, Lane, LaneState, Reading, Unavailable, Value};
use crate::stop::{FrameRef, Stop};
use futures_util::future::try_join_all;
use std::fmt;

/// The lanes of a value that is too long to show are compared in full if it has at most this many bytes.
const MAX_COMPARED: u64 = 8192;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Value(Value),
    Unreadable(Unavailable),
    /// The lane is in another call.
    NotInCall,
    /// The lane is in the call, where it has no such variable.
    NotInScope,
}

impl Cell {
    pub fn of(reading: Option<Reading>) -> Self {
        reading.map_or(Self::NotInScope, |reading| reading.map_or_else(Self::Unreadable, Self::Value))
    }

    pub fn value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub fn lack(&self) -> Option<Lack> {
        if let Self::Unreadable(why) = self { Some(why.kind) } else { None }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::NotInCall | Self::NotInScope)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Unreadable(why) => f.write_str(&why.in_brackets()),
            Self::NotInCall => f.write_str("<not in this call>"),
            Self::NotInScope => f.write_str("<not in scope>"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub lane: Lane,
    /// Where it was read, if the lane is in the call.
    pub context: Option<FrameContext>,
    pub cell: Cell,
    /// All of a value whose cell has only its beginning.
    whole: Option<Value>,
}

impl Entry {
    pub fn new(lane: &Lane, context: Option<FrameContext>, cell: Cell) -> Self {
        Self { lane: lane.clone(), context, cell, whole: None }
    }

    pub fn may_be_stale(&self) -> bool {
        self.lane.state == LaneState::Inactive && self.cell.value().is_some()
    }

    /// What is compared with other lanes.
    pub fn compared(&self) -> Option<&Value> {
        self.whole.as_ref().or(self.cell.value())
    }

    /// A pointer is compared in full, however much of its string is shown.
    pub(super) fn is_partial(&self) -> bool {
        self.compared().is_some_and(|value| value.is_cut && value.number().is_none())
    }
}

#[derive(Clone, Debug, Default)]
pub struct LaneValues(pub Vec<Entry>);

impl LaneValues {
    /// Reads each request in every lane that is in the same call.
    pub async fn read(stop: &Stop, call: FrameRef, requests: &[ValueRequest]) -> Result<Vec<Self>> {
        let mut all = Self::read_as_shown(stop, call, requests).await?;
        for (values, request) in all.iter_mut().zip(requests) {
            if let Some(whole) = request.whole().filter(|_| values.0.iter().any(Entry::is_partial)) {
                Box::pin(values.read_whole(stop, call, whole)).await?;
            }
        }
        Ok(all)
    }

    async fn read_as_shown(stop: &Stop, call: FrameRef, requests: &[ValueRequest]) -> Result<Vec<Self>> {
        let (Some(key), false) = (call.thread.wave(), requests.is_empty()) else { return Ok(Vec::new()) };
        let (lanes, batch) = (stop.lanes(key).await?, Batch::new(stop, stop.context(call).await?, requests).await?);
        let in_lane = async |lane: &Lane| -> Result<_> {
            let Some(call) = stop.in_lane(call, lane.index).await? else { return Ok(None) };
            let context = stop.context(call).await?;
            Ok(Some((context, batch.read(context).await?.into_iter())))
        };
        let mut by_lane = try_join_all(lanes.iter().map(in_lane)).await?;
        let entry = |(lane, found): (&Lane, &mut Option<(FrameContext, std::vec::IntoIter<_>)>)| match found {
            Some((context, readings)) => Entry::new(lane, Some(*context), Cell::of(readings.next().flatten())),
            None => Entry::new(lane, None, Cell::NotInCall),
        };
        Ok(requests.iter().map(|_| Self(lanes.iter().zip(&mut by_lane).map(entry).collect())).collect())
    }

    async fn read_whole(&mut self, stop: &Stop, call: FrameRef, request: ValueRequest) -> Result<()> {
        let Source::Expression(expression) = &request.source else { return Ok(()) };
        if !reader::size_of(stop, stop.context(call).await?, expression).await.is_ok_and(|size| size <= MAX_COMPARED) {
            return Ok(());
        }
        let wholes = Self::read_as_shown(stop, call, &[request]).await?.pop().unwrap_or_default().0;
        // Lanes are compared in full only if all that are shown can be.
        if self.0.iter().zip(&wholes).all(|(shown, whole)| shown.cell.value().is_some() == whole.cell.value().is_some())
        {
            self.0.iter_mut().zip(wholes).for_each(|(shown, whole)| shown.whole = whole.cell.value().cloned());
        }
        Ok(())
    }

    pub fn entry(&self, lane: u32) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.lane.index == lane)
    }

    pub(super) fn samples(&self, with_stale: bool) -> Vec<Sample<'_>> {
        let entries = self.0.iter().filter(|entry| with_stale || !entry.may_be_stale());
        entries
            .filter_map(|entry| {
                Some(Sample { lane: entry.lane.index, local_id: entry.lane.local_id, value: entry.compared()? })
            })
            .collect()
    }

    /// Inactive lanes may hold leftovers, so they count only if they follow the active lanes' pattern exactly.
    pub fn summary(&self) -> Summary {
        let everything = Summary::of(&self.samples(true));
        let has_stale = self.0.iter().any(Entry::may_be_stale);
        if everything.is_exact() || !has_stale { everything } else { Summary::of(&self.samples(false)) }
    }
}
