//! A sanitizer's log as a stopped program, which goes from finding to finding. There is no debugger behind it.

use crate::Result;
use crate::sanitizer::facts::{self, Table};
use gpusan_reports::{Finding, Report};
use std::cell::Cell;

/// Findings are numbered from 1, in the log's order.
pub struct LogBrowser {
    report: Report,
    current: Cell<usize>,
}

pub enum LogPosition {
    AtFinding { number: usize, message: String },
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Next,
    Previous,
    /// To the next finding, or after the last one to the end.
    Onward,
}

impl LogBrowser {
    pub(super) fn new(report: Report) -> Self {
        Self { report, current: Cell::new(1) }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.report.findings
    }

    pub fn current(&self) -> usize {
        self.current.get()
    }

    pub fn finding(&self, number: usize) -> Result<&Finding> {
        let found = number.checked_sub(1).and_then(|index| self.report.findings.get(index));
        found.ok_or_else(|| error!("There is no finding {number}"))
    }

    /// A finding's facts, the first table of which is about the finding itself.
    pub fn tables(&self, number: usize) -> Result<Vec<Table>> {
        Ok(facts::tables(&self.report, self.finding(number)?))
    }

    pub fn go(&self, from: usize, direction: Direction) -> Result<LogPosition> {
        self.finding(from)?;
        let next = if direction == Direction::Previous { from - 1 } else { from + 1 };
        match (self.finding(next), direction) {
            (Ok(_), _) => self.current.set(next),
            (Err(_), Direction::Onward) => return Ok(LogPosition::End),
            (Err(_), Direction::Next) => fail!("This is the log's last finding"),
            (Err(_), Direction::Previous) => fail!("This is the log's first finding"),
        }
        Ok(self.position())
    }

    pub(super) fn position(&self) -> LogPosition {
        let number = self.current();
        let at = |finding| LogPosition::AtFinding { number, message: facts::describe(finding) };
        self.finding(number).map_or(LogPosition::End, at)
    }
}
