//! What follows the focused lane's value. A row has none only if all lanes were compared, and agree.

use super::{Cell, Entry, LaneValues};
use crate::model::summary::Summary;
use crate::model::{Lack, Value, counted, lane_set};
use std::fmt;

const STALE: &str = "inactive: may be stale";

#[derive(Clone, Debug)]
pub enum Remark {
    Lanes(Box<Comparison>),
    /// The value is this lane's, and no other was read.
    OneLane {
        lane: u32,
        may_be_stale: bool,
    },
    /// The lane is masked off.
    Stale,
    /// An array has no length, and this many elements fit in its segment.
    ReachesEnd(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    is_focus_stale: bool,
    summary: Summary,
    /// The value that the other lanes agree on, where the focused lane does not count among them.
    others: Option<Value>,
    /// The lanes agree as far as the value is shown, and the rest was not read.
    is_partial: bool,
    unreadable: Vec<u32>,
    optimized_out: Vec<u32>,
    not_in_call: usize,
    not_in_scope: usize,
    inactive: usize,
}

impl LaneValues {
    pub fn remark(&self, focus: u32) -> Option<Remark> {
        let focused = self.entry(focus);
        let is_focus_stale = focused.is_some_and(Entry::may_be_stale);
        let is_partial = self.0.iter().any(Entry::is_partial);
        let agree = |pair: &[Entry]| match (&pair[0].cell, &pair[1].cell) {
            (Cell::Unreadable(one), Cell::Unreadable(other)) => one.kind == other.kind,
            (one, other) => one == other && pair[0].compared() == pair[1].compared(),
        };
        if self.0.windows(2).all(agree) {
            let comparison = || Comparison { is_focus_stale, is_partial, ..Comparison::default() };
            return (is_focus_stale || is_partial).then(|| Remark::Lanes(comparison().into()));
        }
        let lanes_where = |test: &dyn Fn(&Entry) -> bool| -> Vec<u32> {
            self.0.iter().filter(|entry| test(entry)).map(|entry| entry.lane.index).collect()
        };
        let summary = self.summary();
        let others = self.samples(false).first().map(|other| other.value).filter(|_| summary.0.is_empty());
        let others = others.filter(|other| focused.is_some_and(|focused| focused.compared() != Some(other))).cloned();
        Some(Remark::Lanes(Box::new(Comparison {
            is_focus_stale,
            is_partial: is_partial && summary.0.is_empty(),
            summary,
            others,
            unreadable: lanes_where(&|entry| entry.cell.lack().is_some_and(|kind| kind != Lack::OptimizedOut)),
            optimized_out: lanes_where(&|entry| entry.cell.lack() == Some(Lack::OptimizedOut)),
            not_in_call: lanes_where(&|entry| entry.cell == Cell::NotInCall).len(),
            not_in_scope: lanes_where(&|entry| entry.cell == Cell::NotInScope).len(),
            inactive: lanes_where(&Entry::may_be_stale).len(),
        })))
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lanes(comparison) => f.write_str(&comparison.clauses().join("; ")),
            Self::OneLane { lane, may_be_stale: false } => write!(f, "read in lane {lane} only"),
            Self::OneLane { lane, may_be_stale: true } => write!(f, "{STALE}; read in lane {lane} only"),
            Self::Stale => f.write_str(STALE),
            Self::ReachesEnd(length) => write!(f, "length unknown: {length} reach the segment's end"),
        }
    }
}

impl Comparison {
    fn clauses(&self) -> Vec<String> {
        let mut clauses = Vec::from_iter(self.is_focus_stale.then(|| STALE.to_owned()));
        clauses.extend(self.summary.clauses());
        clauses.extend(self.others.iter().map(|value| format!("others {}", value.brief())));
        clauses.extend(self.is_partial.then(|| "lanes compared this far".into()));
        for (what, lanes) in [("unreadable", &self.unreadable), ("optimized out", &self.optimized_out)] {
            clauses.extend((!lanes.is_empty()).then(|| format!("{what} in {}", lane_set::describe(lanes))));
        }
        for (what, count) in
            [("not in this call", self.not_in_call), ("not in scope", self.not_in_scope), ("inactive", self.inactive)]
        {
            clauses.extend((count > 0).then(|| format!("{} {what}", counted(count, "lane"))));
        }
        clauses
    }
}
