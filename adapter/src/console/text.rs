//! Replies in words, for a front that has room for many lines.

use super::{RankState, Reply, help};
use crate::Result;
use crate::model::{counted, lane_set};
use crate::view::Row;

pub fn full(reply: &Reply) -> String {
    lines(reply, None).join("\n")
}

/// A reply's lines. Its waves are named with `rank`, if there is one.
pub fn lines(reply: &Reply, rank: Option<u32>) -> Vec<String> {
    let one = match reply {
        Reply::Help => return help::lines(),
        Reply::Lanes(rows) => return listing(rows, ": "),
        Reply::LaneValues { expression, value, lanes } => {
            return [vec![lane_values_heading(expression, value, lanes)], listing(lanes, ": ")].concat();
        }
        Reply::Waves(census) => return census.lines(rank),
        Reply::Search(search) => return [search.verdict(rank), search.listing(rank), search.caveats(rank)].concat(),
        Reply::Registers(rows) => return listing(rows, " = "),
        Reply::Memory(dump) => return dump.lines(),
        Reply::Buffer(report) => return report.lines(),
        Reply::InRank(rank, reply) => return lines(reply, Some(*rank)),
        Reply::PerRank(replies) => return per_rank(replies, |reply| full(reply).replace('\n', "\n  ")),
        Reply::Value(row) => row.text(),
        Reply::Focus(focus) => focus.text(rank),
        Reply::BreakpointSet { file, line, is_pending: false } => format!("Breakpoint at {}:{line}.", file.display()),
        Reply::BreakpointSet { file, line, is_pending: true } => {
            format!("Breakpoint at {}:{line}, pending until its code is loaded.", file.display())
        }
        Reply::BreakpointRemoved { file, line } => format!("Removed the breakpoint at {}:{line}.", file.display()),
        Reply::Advancing { count, noun, line } => format!("Running {} to line {line}.", counted(*count, noun)),
        Reply::Leaving => "Running on, with the kernel's breakpoints off until the next stop.".into(),
        Reply::DebuggerOutput(text) => text.clone(),
        Reply::RankState(state) => rank_state(state),
    };
    vec![one]
}

pub fn lane_values_heading(expression: &str, value: &Row, lanes: &[Row]) -> String {
    let remark = if lanes.is_empty() && value.remark.is_none() { " in every lane" } else { "" };
    format!("{expression} = {}{remark}", value.text())
}

fn listing(rows: &[Row], separator: &str) -> Vec<String> {
    rows.iter().map(|row| format!("{}{separator}{}", row.name, row.text())).collect()
}

/// An entry for each distinct reply, as `word` puts it, so that the rank that says something else stands out.
pub fn per_rank(replies: &[(u32, Result<Reply>)], word: impl Fn(&Reply) -> String) -> Vec<String> {
    let mut groups: Vec<(Vec<u32>, String)> = Vec::new();
    for (rank, reply) in replies {
        let text = reply.as_ref().map_or_else(|cause| format!("<{cause}>").replace('\n', "\n  "), &word);
        match groups.iter_mut().find(|(_, known)| *known == text) {
            Some((ranks, _)) => ranks.push(*rank),
            None => groups.push((vec![*rank], text)),
        }
    }
    let entry = |(mut ranks, text): (Vec<u32>, String)| {
        ranks.sort_unstable();
        format!("{} {}: {text}", if ranks.len() == 1 { "rank" } else { "ranks" }, lane_set::numbers(&ranks))
    };
    groups.into_iter().map(entry).collect()
}

fn rank_state(state: &RankState) -> String {
    match state {
        RankState::Running => "running".into(),
        RankState::Ended(None) => "ended".into(),
        RankState::Ended(Some(code)) => format!("exited with {code}"),
        RankState::Stopped { cause, callee, location } => {
            let callee = callee.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            let location = location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
            format!("{}{callee}{location}", cause.as_deref().unwrap_or("stopped"))
        }
    }
}
