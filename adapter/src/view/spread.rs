//! One value in every lane of a wave.

use super::RowKind;
use super::probe::{self, Probe};
use crate::Result;
use crate::model::summary::{self, Sample, Summary};
use crate::model::{FrameContext, Lane, LaneState, Reading, counted, lane_set, printed};
use crate::stop::{FrameRef, Stop};
use futures_util::future::try_join_all;

pub const STALE: &str = "inactive: may be stale";
const NOT_IN_CALL: &str = "not in this call";
const NOT_IN_SCOPE: &str = "not in scope";

#[derive(Clone, Debug)]
pub enum Cell {
    Value(String),
    /// What to show instead, in angle brackets.
    Unreadable(String),
    /// The lane has no such variable.
    Absent(&'static str),
}

impl Cell {
    pub fn of(reading: Option<Reading>) -> Self {
        match reading {
            Some(Ok(text)) if printed::is_placeholder(&text) => Self::Unreadable(text),
            Some(Ok(text)) => Self::Value(text),
            Some(Err(why)) => Self::Unreadable(format!("<unreadable: {}>", why)),
            None => Self::Absent(NOT_IN_SCOPE),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Value(text) | Self::Unreadable(text) => text.clone(),
            Self::Absent(why) => format!("<{why}>"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub lane: Lane,
    /// Where it was read, if the lane is in the call.
    pub found_at: Option<(FrameRef, FrameContext)>,
    pub cell: Cell,
}

impl Entry {
    pub fn row_kind(&self) -> RowKind {
        RowKind::LaneValue { lane: self.lane.index, has_value: matches!(self.cell, Cell::Value(_)) }
    }

    pub fn may_be_stale(&self) -> bool {
        self.lane.state == LaneState::Inactive && matches!(self.cell, Cell::Value(_))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Spread(pub Vec<Entry>);

impl Spread {
    /// Reads each probe in every lane that is in the same call.
    pub async fn read(stop: &Stop, call: FrameRef, probes: &[Probe]) -> Result<Vec<Self>> {
        let (Some(key), false) = (call.thread.wave(), probes.is_empty()) else { return Ok(Vec::new()) };
        let lanes = stop.lanes(key).await?;
        let in_lane = async |lane: &Lane| -> Result<_> {
            let Some(call) = stop.in_lane(call, lane.index).await? else { return Ok(None) };
            let context = stop.context(call).await?;
            Ok(Some(((call, context), probe::read(stop, context, probes).await?)))
        };
        let by_lane = try_join_all(lanes.iter().map(in_lane)).await?;
        let spread = |at: usize| {
            let entry = |(lane, found): (&Lane, &Option<(_, Vec<Option<Reading>>)>)| Entry {
                lane: lane.clone(),
                found_at: found.as_ref().map(|(found_at, _)| *found_at),
                cell: found.as_ref().map_or(Cell::Absent(NOT_IN_CALL), |(_, readings)| Cell::of(readings[at].clone())),
            };
            Self(lanes.iter().zip(&by_lane).map(entry).collect())
        };
        Ok((0..probes.len()).map(spread).collect())
    }

    pub fn entry(&self, lane: u32) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.lane.index == lane)
    }

    fn samples(&self, with_stale: bool) -> Vec<Sample<'_>> {
        let entries = self.0.iter().filter(|entry| with_stale || !entry.may_be_stale());
        entries
            .filter_map(|entry| match &entry.cell {
                Cell::Value(text) => Some(Sample { lane: entry.lane.index, local_id: entry.lane.local_id, text }),
                Cell::Unreadable(_) | Cell::Absent(_) => None,
            })
            .collect()
    }

    /// Inactive lanes may hold leftovers, so they count only if they follow the active lanes' pattern exactly.
    pub fn summary(&self) -> Summary {
        let everything = summary::summarise(&self.samples(true));
        let has_stale = self.0.iter().any(Entry::may_be_stale);
        if everything.is_exact || !has_stale { everything } else { summary::summarise(&self.samples(false)) }
    }

    /// What follows the focused lane's value. Empty if all lanes agree.
    pub fn describe(&self, focus: u32) -> String {
        let lanes_where = |test: &dyn Fn(&Entry) -> bool| {
            self.0.iter().filter(|entry| test(entry)).map(|entry| entry.lane.index).collect::<Vec<_>>()
        };
        let is_unreadable = |entry: &Entry| matches!(entry.cell, Cell::Unreadable(_));
        let all_agree = self.0.windows(2).all(|pair| pair[0].cell.text() == pair[1].cell.text())
            || self.0.iter().all(is_unreadable);
        let mut clauses = Vec::new();
        let focused = self.entry(focus);
        if focused.is_some_and(Entry::may_be_stale) {
            clauses.push(STALE.to_owned());
        }
        if all_agree {
            return clauses.concat();
        }
        let mut pattern = self.summary().clauses;
        // The others agree with each other, but not with what this row shows.
        if let (true, Some(other)) = (pattern.is_empty(), self.samples(false).first())
            && focused.is_some_and(|focused| focused.cell.text() != other.text)
        {
            pattern.push(format!("others {}", other.text));
        }
        clauses.extend(pattern);
        for (what, is_optimised) in [("unreadable", false), ("optimized out", true)] {
            let lanes = lanes_where(
                &|entry| matches!(&entry.cell, Cell::Unreadable(text) if text.contains("optimized out") == is_optimised),
            );
            clauses.extend((!lanes.is_empty()).then(|| format!("{what} in {}", lane_set::describe(&lanes))));
        }
        let counts = [NOT_IN_CALL, NOT_IN_SCOPE]
            .map(|why| (why, lanes_where(&|entry| matches!(entry.cell, Cell::Absent(own) if own == why)).len()));
        for (what, count) in counts.into_iter().chain([("inactive", lanes_where(&Entry::may_be_stale).len())]) {
            clauses.extend((count > 0).then(|| format!("{} {what}", counted(count, "lane"))));
        }
        clauses.join("; ")
    }
}
