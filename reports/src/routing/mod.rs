//! Finds a report's text behind a prefix of unknown shape, and hands it to the report that it continues.

mod crash_cues;
mod cue;
mod prefix;
mod progress;
mod streams;
mod tracebacks;
mod unmarked;
mod wrapped;

use crate::Frame;
use crate::collector::{Collector, Origin};
use crate::families::crashes::{self, assertion, host_error};
use crate::families::{self, Family, Opening, Step};
use cue::Cue;
use streams::Streams;
use tracebacks::Tracebacks;
use unmarked::Unmarked;
use wrapped::CutLine;

#[derive(Default)]
pub struct Router {
    streams: Streams,
    unmarked: Unmarked,
    cut_line: Option<CutLine>,
    tracebacks: Tracebacks,
    collector: Collector,
}

impl Router {
    pub fn line(&mut self, number: u64, line: &str) {
        // Boxed output has a border on the right too.
        let trimmed = line.trim_end_matches([' ', '│', '|']);
        let cue = self.unmarked.xml(trimmed).or_else(|| self.unmarked.or_better(cue::find(trimmed), trimmed));
        let traceback = self.tracebacks.read(number, trimmed, cue.is_some_and(|cue| cue.family == Family::HostError));
        if let Some(mut cut) = self.cut_line.take() {
            if cue.is_none() && cut.absorb(line) {
                self.cut_line = Some(cut);
                return;
            }
            self.route(cut.number, &cut.cue());
        }
        let Some(cue) = cue else { return };
        self.unmarked.learn(&cue);
        if cue.family.is_one_line() {
            self.add_line(number, &cue, traceback);
        } else if wrapped::is_cut(cue.text) {
            self.cut_line = Some(CutLine::new(number, &cue, line.ends_with(' ')));
        } else {
            self.route(number, &cue);
        }
    }

    pub fn finish(mut self) -> Collector {
        if let Some(cut) = self.cut_line.take() {
            self.route(cut.number, &cut.cue());
        }
        self.streams.close_all(&mut self.collector);
        self.collector.fold([assertion::fold_cut_lines, assertion::join_traps, host_error::fold]);
        self.collector
    }

    fn add_line(&mut self, log_line: u64, cue: &Cue<'_>, traceback: Option<Vec<Frame>>) {
        let Some(mut finding) = crashes::of_line(cue.family, cue.prefix, cue.text) else { return };
        if cue.family == Family::HostError {
            host_error::add_traceback(&mut finding, traceback.unwrap_or_default());
        }
        self.collector.add(Origin { log_line, rank: prefix::rank_of_line(cue.prefix) }, finding);
    }

    fn route(&mut self, number: u64, cue: &Cue<'_>) {
        self.streams.select(cue.family, cue.prefix);
        let opening = match families::open(cue.family, cue.text, cue.indent) {
            Some(opening) => opening,
            None => match self.streams.continue_with(cue.text, &mut self.collector) {
                Some(Step::Kept | Step::Skipped | Step::Ended) => return,
                Some(Step::Foreign) | None => families::open_alone(cue.family, cue.text),
            },
        };
        match opening {
            Opening::Report(draft) => self.streams.open(number, draft, cue.text.len(), &mut self.collector),
            Opening::Unrecognised => self.collector.unrecognised(number, cue.text),
            Opening::Chatter => {}
        }
    }
}
