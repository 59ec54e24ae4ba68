//! Keeps one open report for each process and family, so that ranks can interleave.

use std::collections::{BTreeMap, HashMap};

use super::prefix;
use crate::WorkItem;
use crate::collector::{Collector, Origin};
use crate::families::{Draft, Family, Step};

const MAX_OPEN: usize = 4096;
const MAX_OPEN_BYTES: usize = 20 << 20;
/// How many recent reports are considered for a line whose prefix matches none exactly.
const MAX_GUESSES: usize = 16;

struct OpenReport {
    draft: Box<dyn Draft>,
    key: String,
    origin: Origin,
    /// A second line had the same key, so the key has no counter or stray output in it.
    is_key_confirmed: bool,
    bytes: usize,
}

#[derive(Default)]
pub struct Streams {
    by_age: BTreeMap<u64, OpenReport>,
    age_by_key: HashMap<String, u64>,
    opened: u64,
    bytes: usize,
    /// The current line's family, as one letter, then its prefix's key.
    key: String,
    needs_same_rank: bool,
}

impl Streams {
    pub fn select(&mut self, family: Family, prefix: &str) {
        self.key.clear();
        self.key.push(char::from(b'!' + family as u8));
        prefix::append_key(prefix, &mut self.key);
        // Most of the runtime's reports are one line, which never confirms a key. XML has lines between its records.
        self.needs_same_rank =
            matches!(family, Family::RocmRuntime | Family::NvidiaXml) && !prefix::is_line_number(prefix);
    }

    pub fn open(&mut self, log_line: u64, draft: Box<dyn Draft>, text_bytes: usize, collector: &mut Collector) {
        let key = self.key.clone();
        for earlier in prefix::shorter_keys(&key).chain([key.as_str()]) {
            if let Some(&age) = self.age_by_key.get(earlier) {
                self.close(age, collector);
            }
        }
        let origin = Origin { log_line, rank: self.rank() };
        let bytes = weight(text_bytes) + weight(key.len());
        self.opened += 1;
        self.bytes += bytes;
        self.age_by_key.insert(key.clone(), self.opened);
        self.by_age.insert(self.opened, OpenReport { draft, key, origin, is_key_confirmed: false, bytes });
        self.stay_in_bounds(collector);
    }

    /// `None` if no report is open for the selected line.
    pub fn continue_with(&mut self, text: &str, collector: &mut Collector) -> Option<Step> {
        let age = self.exact_match().or_else(|| self.guess())?;
        let report = self.by_age.get_mut(&age)?;
        if !report.is_key_confirmed && report.key == self.key {
            // Another rank's line may have come between, and made this one's rank look like a counter.
            report.origin.rank = report.origin.rank.or_else(|| prefix::rank(self.key.get(1..)?));
            report.is_key_confirmed = true;
        }
        let work_items = report.draft.work_item_capacity();
        let step = report.draft.read(text);
        match step {
            Step::Kept => {
                let new_work_items = report.draft.work_item_capacity().saturating_sub(work_items);
                let bytes = weight(text.len()) + new_work_items * size_of::<WorkItem>();
                report.bytes += bytes;
                self.bytes += bytes;
                self.stay_in_bounds(collector);
            }
            Step::Ended => self.close(age, collector),
            Step::Skipped | Step::Foreign => {}
        }
        Some(step)
    }

    pub fn close_all(&mut self, collector: &mut Collector) {
        while let Some(&age) = self.by_age.keys().next() {
            self.close(age, collector);
        }
    }

    fn rank(&self) -> Option<u32> {
        prefix::rank(self.key.get(1..)?)
    }

    fn exact_match(&self) -> Option<u64> {
        let newest = self.by_age.last_key_value().filter(|(_, report)| report.key == self.key);
        newest.map(|(age, _)| age).or_else(|| self.age_by_key.get(&self.key)).copied()
    }

    /// Serves prefixes with a line counter or an unknown kind of time, and output that ran into a line.
    fn guess(&mut self) -> Option<u64> {
        if self.by_age.is_empty() {
            return None;
        }
        let rank = self.rank();
        let could_be = |report: &OpenReport| {
            let is_bound_to_rank = report.origin.rank.is_some() && (report.is_key_confirmed || self.needs_same_rank);
            report.key.get(..1) == self.key.get(..1) && (!is_bound_to_rank || report.origin.rank == rank)
        };
        let recent = self.by_age.iter().rev().take(MAX_GUESSES).filter(|(_, report)| could_be(report));
        let (&age, _) = recent.max_by_key(|&(age, report)| (prefix::likeness(&report.key, &self.key), *age))?;

        let report = self.by_age.get_mut(&age)?;
        if !report.is_key_confirmed && prefix::shorter_keys(&report.key).any(|shorter| shorter == self.key) {
            self.age_by_key.remove(&std::mem::replace(&mut report.key, self.key.clone()));
            self.age_by_key.insert(self.key.clone(), age);
            report.origin.rank = rank;
        } else if !report.is_key_confirmed && report.origin.rank != rank {
            // What looked like a rank counts lines.
            report.origin.rank = None;
        }
        Some(age)
    }

    fn stay_in_bounds(&mut self, collector: &mut Collector) {
        while (self.by_age.len() > MAX_OPEN || self.bytes > MAX_OPEN_BYTES)
            && let Some(&oldest) = self.by_age.keys().next()
        {
            self.close(oldest, collector);
        }
    }

    fn close(&mut self, age: u64, collector: &mut Collector) {
        if let Some(report) = self.by_age.remove(&age) {
            self.age_by_key.remove(&report.key);
            self.bytes -= report.bytes;
            report.draft.close(report.origin, collector);
        }
    }
}

/// Roughly the memory that a line takes once it is parsed.
fn weight(text_bytes: usize) -> usize {
    2 * text_bytes + 256
}
