//! Parses what the client sends.

use crate::Result;
use mi_parser::{Record, parse_line, quote};

/// An MI command without its token. A line of console text becomes `-interpreter-exec`.
#[derive(Default)]
pub struct Command {
    /// Without the leading dash.
    pub operation: String,
    pub thread: Option<u32>,
    pub lane: Option<u32>,
    pub frame: Option<u32>,
    /// The text after the options above.
    pub rest: String,
}

pub fn split_token(line: &str) -> (&str, &str) {
    line.split_at(line.find(|c: char| !c.is_ascii_digit()).unwrap_or(line.len()))
}

pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

impl Command {
    pub fn new(operation: &str, rest: impl Into<String>) -> Self {
        Self { operation: operation.into(), rest: rest.into(), ..Self::default() }
    }

    pub fn console(text: &str) -> Self {
        Self::new("interpreter-exec", format!("console {}", quote(text)))
    }

    pub fn parse(line: &str) -> Result<Self> {
        let Some(line) = line.strip_prefix('-') else { return Ok(Self::console(line)) };
        let (operation, mut rest) = split_word(line);
        let mut command = Self::new(operation, "");
        loop {
            let (option, after) = split_word(rest);
            let slot = match option {
                "--thread" => &mut command.thread,
                "--lane" => &mut command.lane,
                "--frame" => &mut command.frame,
                // Everything here is C or C++.
                "--language" => {
                    rest = split_word(after).1;
                    continue;
                }
                _ => break,
            };
            let (number, after) = split_word(after);
            let number = number.parse().map_err(|_| format!("Invalid value for the '{option}' option"))?;
            if slot.replace(number).is_some() {
                return Err(format!("Duplicate '{option}' option"));
            }
            rest = after;
        }
        if command.lane.is_some() && split_word(rest).0 == "--all" {
            return Err("Cannot specify --lane together with --all".into());
        }
        command.rest = rest.into();
        Ok(command)
    }

    /// The arguments, unquoted.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let malformed = || format!("Problem parsing arguments: {} {}", self.operation, self.rest);
        let mut arguments = Vec::new();
        let mut rest = self.rest.as_str();
        while !rest.is_empty() {
            if rest.starts_with('"') {
                let (quoted, after) = rest.split_at(literal_length(rest).ok_or_else(malformed)?);
                let Ok(Record::Stream { text, .. }) = parse_line(format!("~{quoted}").as_bytes()) else {
                    return Err(malformed());
                };
                arguments.push(text.as_str().into());
                rest = after.trim_start();
            } else {
                let (word, after) = split_word(rest);
                arguments.push(word.into());
                rest = after;
            }
        }
        Ok(arguments)
    }
}

pub fn join_arguments(arguments: &[String]) -> String {
    arguments.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The length of the string or character literal that `text` starts with, quotes included.
pub fn literal_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// Numbers and inclusive ranges, such as `0-3 8`.
pub struct IdList(Vec<(u32, u32)>);

impl IdList {
    pub fn parse(text: &str) -> Result<Self> {
        let range = |word: &str| {
            if word.starts_with('-') {
                return Err("negative value".to_owned());
            }
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            match (first.parse(), last.parse()) {
                (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
                (Ok(_), Ok(_)) => Err("inverted range".into()),
                _ => Err("Args must be numbers or '$' variables.".into()),
            }
        };
        text.split_whitespace().map(range).collect::<Result<_>>().map(Self)
    }

    /// An empty list admits everything.
    pub fn admits(&self, id: u32) -> bool {
        self.0.is_empty() || self.0.iter().any(|&(first, last)| (first..=last).contains(&id))
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().flat_map(|&(first, last)| first..=last)
    }
}
