//! The console lines that are about the ranks of an MPI job. `rank` is a common variable name.

use crate::search::Extent;
use regex::Regex;
use std::sync::LazyLock;

static QUALIFIER: LazyLock<Regex> = regex!(r"\s+rank\s+(\d+)\b");

#[derive(Debug, PartialEq)]
pub enum RankLine<'a> {
    /// `rank 3`.
    Go(u32),
    /// `ranks`.
    List,
    /// A command with `rank 3` among its words, without those.
    In(u32, String),
    /// `waves` and `ranks EXPRESSION`: a line for every rank.
    InEach(&'a str),
    /// `find`, which searches rank after rank.
    Search(Extent),
}

/// `None` for a line that is for the selected rank alone.
pub fn parse(line: &str) -> Option<RankLine<'_>> {
    let line = line.trim();
    let bare = line.strip_prefix(':').unwrap_or(line).trim_start();
    let (word, rest) = bare.split_once(char::is_whitespace).map_or((bare, ""), |(word, rest)| (word, rest.trim()));
    let word = super::grammar::canonical(word);
    if matches!(word, "wave" | "waves" | "item" | "lane" | "lanes" | "find" | "registers" | "memory")
        && let Some(found) = QUALIFIER.captures(line)
    {
        return Some(RankLine::In(found[1].parse().ok()?, line.replacen(&found[0], "", 1)));
    }
    let begins_an_expression = super::grammar::begins_an_expression(rest);
    match (word, rest) {
        ("rank", _) if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.parse().ok().map(RankLine::Go),
        ("rank" | "ranks", "") => Some(RankLine::List),
        ("ranks", _) if begins_an_expression => Some(RankLine::InEach(rest)),
        ("waves", "") => Some(RankLine::InEach(":waves")),
        ("find", _) if begins_an_expression && rest != "all" => {
            let lists_all = rest.split_whitespace().next() == Some("all");
            Some(RankLine::Search(if lists_all { Extent::All } else { Extent::First }))
        }
        _ => None,
    }
}

/// The word of a line that is only a word, which a variable of that name takes over.
pub fn bare_word(line: &str) -> Option<&str> {
    Some(line.trim()).filter(|line| !line.contains([' ', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_called_rank_keeps_its_arithmetic() {
        for text in ["rank + 1", "rank -1", "rank == 3", "ranks [3]", "?rank", "lanes rank", "lanes rank * 2"] {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(parse("find rank == 3"), Some(RankLine::Search(Extent::First)));
    }

    #[test]
    fn a_rank_is_named_as_a_threads_name_does_it() {
        assert_eq!(parse("rank 3"), Some(RankLine::Go(3)));
        assert_eq!(parse("warp (2,0,0)/1 rank 3 lane 9"), Some(RankLine::In(3, "warp (2,0,0)/1 lane 9".into())));
        assert_eq!(parse("ranks total"), Some(RankLine::InEach("total")));
    }
}
