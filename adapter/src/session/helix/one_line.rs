//! A console's reply for Helix, which has one line of the screen for it, and cuts that off at the screen's edge.

use crate::console::{self, Reply, text};
use crate::model::lane_set;
use crate::view::{Row, RowKind};

pub fn one_line(reply: &Reply) -> String {
    in_rank(reply, None)
}

fn in_rank(reply: &Reply, rank: Option<u32>) -> String {
    match reply {
        Reply::Help => console::command_words().collect::<Vec<_>>().join(", "),
        Reply::Lanes(rows) => joined(merged_lanes(rows)),
        Reply::LaneValues { expression, value, lanes } => {
            joined([text::lane_values_heading(expression, value, lanes)].into_iter().chain(merged_lanes(lanes)))
        }
        // What could not be searched matters more than the end of the list.
        Reply::Search(search) => joined([search.verdict(rank), search.caveats(rank), search.listing(rank)].concat()),
        Reply::InRank(rank, reply) => in_rank(reply, Some(*rank)),
        Reply::PerRank(replies) => joined(text::per_rank(replies, one_line)),
        other => joined(text::lines(other, rank)),
    }
}

pub fn joined(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    let lines = parts.iter().flat_map(|part| part.lines()).map(str::trim).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" | ")
}

/// An entry for each set of lanes that agree. Lanes that have a value come before those that have none.
fn merged_lanes(rows: &[Row]) -> Vec<String> {
    let mut groups: Vec<(bool, String, Vec<u32>)> = Vec::new();
    for row in rows {
        let (lane, has_value, text) = match &row.kind {
            RowKind::LaneValue { lane, has_value } => (*lane, *has_value, row.text()),
            RowKind::LaneState { lane, state } => (*lane, true, state.clone()),
            RowKind::Other | RowKind::UniformRegister => continue,
        };
        match groups.iter_mut().find(|(_, known, _)| *known == text) {
            Some((.., lanes)) => lanes.push(lane),
            None => groups.push((has_value, text, vec![lane])),
        }
    }
    groups.sort_by_key(|(has_value, ..)| !has_value);
    let entry = |(at, (_, text, lanes)): (usize, &(bool, String, Vec<u32>))| {
        format!("{}: {text}", if at == 0 { lane_set::describe(lanes) } else { lane_set::numbers(lanes) })
    };
    groups.iter().enumerate().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_that_agree_are_named_together() {
        let row = |(lane, text)| Row { kind: RowKind::LaneValue { lane, has_value: lane > 0 }, ..Row::new("", text) };
        let lanes = (0..).zip(["<not in this call>", "7", "7", "7", "9"]).map(row).collect();
        let reply = Reply::LaneValues { expression: "x".into(), value: Row::new("x", "7 (7 in lanes 1-3)"), lanes };
        assert_eq!(one_line(&reply), "x = 7 (7 in lanes 1-3) | lanes 1-3: 7 | 4: 9 | 0: <not in this call>");

        let row = |lane| Row { kind: RowKind::LaneState { lane, state: "active at a.cu:8".into() }, ..Row::default() };
        assert_eq!(one_line(&Reply::Lanes(vec![row(0), row(1)])), "lanes 0, 1: active at a.cu:8");
    }

    #[test]
    fn what_could_not_be_searched_comes_before_the_matches() {
        let (noun, coordinates, lanes) = (Some("wave"), "(2,0,0)/1".into(), vec![9]);
        let name =
            crate::model::WaveName { noun, coordinates, lanes, rank: None, gpu: None, dispatch: None, number: Some(7) };
        let reply = Reply::InRank(3, Box::new(Reply::Search(console::Search::with_doubts(name))));
        let parts = [
            "1 of 61 lanes matches:",
            "The condition could not be evaluated in 3 lanes:",
            "wave (2,0,0)/1 lane 9 rank 3 #7",
        ];
        assert_eq!(one_line(&reply), parts.join(" | "));
        assert_eq!(text::full(&reply), [parts[0], parts[2], parts[1]].join("\n"));
    }

    #[test]
    fn text_that_looks_like_a_listing_is_left_alone() {
        assert_eq!(one_line(&Reply::Value(Row::new("help", "\"a   B.\""))), "\"a   B.\"");
        assert_eq!(one_line(&Reply::DebuggerOutput("lane 1: 7\nlane 2: 7".into())), "lane 1: 7 | lane 2: 7");
    }

    #[test]
    fn ranks_that_agree_are_named_together() {
        let reply = |text: &str| Ok(Reply::DebuggerOutput(text.into()));
        let replies = vec![(0, reply("a\nb")), (1, Err(error!("gone"))), (2, reply("a\nb"))];
        assert_eq!(one_line(&Reply::PerRank(replies)), "ranks 0, 2: a | b | rank 1: <gone>");
    }
}
