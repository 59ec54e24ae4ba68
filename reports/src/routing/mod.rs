//! Finds a report's text behind a prefix of unknown shape, and hands it to the report that it continues.

mod cue;
mod prefix;
mod progress;
mod streams;
mod unmarked;
mod wrapped;

use crate::collector::Collector;
use crate::families::{self, Assertions, Family, Opening, Step};
use cue::Cue;
use streams::Streams;
use unmarked::Unmarked;
use wrapped::CutLine;

#[derive(Default)]
pub struct Router {
    streams: Streams,
    unmarked: Unmarked,
    cut_line: Option<CutLine>,
    assertions: Assertions,
    collector: Collector,
}

impl Router {
    pub fn line(&mut self, number: u64, line: &str) {
        // Boxed output has a border on the right too.
        let trimmed = line.trim_end_matches([' ', '│', '|']);
        let cue = self.unmarked.xml(trimmed).or_else(|| self.unmarked.or_better(cue::find(trimmed), trimmed));
        if let Some(mut cut) = self.cut_line.take() {
            if cue.is_none() && cut.absorb(line) {
                self.cut_line = Some(cut);
                return;
            }
            self.route(cut.number, &cut.cue());
        }
        let Some(cue) = cue else { return };
        self.unmarked.learn(&cue);
        if wrapped::is_cut(cue.text) {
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
        self.assertions.attach(self.collector.findings_mut());
        self.collector
    }

    fn route(&mut self, number: u64, cue: &Cue<'_>) {
        if cue.family == Family::Assertion {
            return self.assertions.remember(cue.text);
        }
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
