//! Console lines at a recorded stop.

use super::Reply;
use super::grammar::{self, Command, Line};
use crate::Result;
use crate::model::lane_set;
use crate::recording::Past;

pub enum PastLine {
    Answered(Box<Reply>),
    /// Go to this lane of the recording.
    Lane(u32),
    /// It is not about any stop.
    Timeless,
}

/// `index` is the selected frame's.
pub fn interpret(past: &Past, index: usize, line: &str) -> Result<PastLine> {
    let value = |expression| past.evaluate(index, expression).map(|row| PastLine::Answered(Reply::Value(row).into()));
    let command = match grammar::parse(line) {
        Line::Expression(expression) => return value(expression),
        Line::Word(word, _) if value(word).is_ok() => return value(word),
        Line::Command(command) | Line::Word(_, command) => command,
    };
    Ok(match command {
        Command::Help | Command::Usage(_) | Command::Break { .. } | Command::Unbreak { .. } => PastLine::Timeless,
        Command::ShowFocus => PastLine::Lane(past.lane),
        Command::Lane(lane) if past.moment.stack(lane).is_some() => PastLine::Lane(lane),
        Command::Lane(lane) => {
            let lanes: Vec<_> = past.moment.lanes.iter().map(|(lane, _)| lane.index).collect();
            fail!("There is no lane {lane} in the recording: it has {}", lane_set::describe(&lanes))
        }
        Command::Lanes(None) => PastLine::Answered(Reply::Lanes(past.lanes(index)).into()),
        Command::Lanes(Some(expression)) => {
            let (value, lanes) = past.in_each_lane(index, expression)?;
            PastLine::Answered(Reply::LaneValues { expression: expression.to_owned(), value, lanes }.into())
        }
        _ => fail!(
            "This is a recorded stop, where only `lane`, `lanes` and locals work. Continue returns to the present."
        ),
    })
}
