//! A console's reply for Helix, which has one line of the screen for it.

use crate::model::lane_set;
use regex::Regex;
use std::sync::LazyLock;

/// A lane's row, less the coordinates that make each one differ.
static LANE: LazyLock<Regex> = regex!(r"^lane (\d+): (?:(?:thread|work-item|item) \([\d,]+\), )*(.*)");
/// A row of `help`: a command's form, then its meaning in a second column.
static COMMAND: LazyLock<Regex> = regex!(r"^(\S+)( .*?)? {2,}\p{Lu}.*\.$");

pub fn shorten(question: &str, reply: &str) -> String {
    if question.trim().trim_start_matches(':') == "help" && reply.contains('\n') {
        let words: Vec<_> = reply.lines().filter_map(|row| Some(COMMAND.captures(row)?.get(1)?.as_str())).collect();
        return words.join(", ");
    }
    let (mut parts, mut groups) = (Vec::new(), Vec::<(&str, Vec<u32>)>::new());
    for row in reply.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let lane = LANE.captures(row).and_then(|found| Some((found[1].parse().ok()?, found.get(2)?.as_str())));
        match lane {
            Some((lane, text)) => match groups.iter_mut().find(|(other, _)| *other == text) {
                Some((_, lanes)) => lanes.push(lane),
                None => groups.push((text, vec![lane])),
            },
            None => parts.push(row.to_owned()),
        }
    }
    // The line is cut off at the screen's edge. So a search's doubts come before its list of matches, and lanes that
    // have a value before those that have none.
    if let Some(rest) = parts.get_mut(1..) {
        rest.sort_by_key(|part| part.starts_with("wave (") || part.starts_with("warp (") || part.starts_with('…'));
    }
    groups.sort_by_key(|(text, _)| text.starts_with('<'));
    parts.extend(groups.iter().enumerate().map(|(at, (text, lanes))| {
        let lanes = lane_set::describe(lanes);
        let numbers = lanes.split_once(' ').filter(|_| at > 0).map_or(&*lanes, |(_, numbers)| numbers);
        format!("{numbers}: {text}")
    }));
    parts.join(" | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_that_agree_are_named_together() {
        let reply = "x = 7 (7 in lanes 1-3)\nlane 0: <not in this call>\nlane 1: 7\nlane 2: 7\nlane 3: 7\nlane 4: 9";
        assert_eq!(shorten("lanes x", reply), "x = 7 (7 in lanes 1-3) | lanes 1-3: 7 | 4: 9 | 0: <not in this call>");
        let reply =
            "lane 0: thread (0,0,0), item (64,0,0), active at a.cu:8\nlane 1: work-item (1,0,0), active at a.cu:8";
        assert_eq!(shorten("lanes", reply), "lanes 0, 1: active at a.cu:8");
    }

    #[test]
    fn what_could_not_be_searched_comes_before_the_matches() {
        let reply = "2 lanes match:\nwave (0,0,0)/0 lane 1\nwave (1,0,0)/0 lane 1\nNot evaluated in 3 lanes";
        assert!(shorten("find all x", reply).starts_with("2 lanes match: | Not evaluated in 3 lanes | wave (0,0,0)"));
    }

    #[test]
    fn values_keep_their_spaces() {
        assert_eq!(shorten("word", "\"a   B.\""), "\"a   B.\"");
        assert_eq!(shorten("help", "\"a   B.\""), "\"a   B.\"");
    }
}
