//! Merges repeats and keeps memory bounded however long the log is.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher};

use crate::families::crashes::ASSERTION;
use crate::{Finding, Frame, Report, Reporter, Role, Stack, UnrecognisedLine, WorkItem, text};

const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_RANKS: usize = 128;
const MAX_UNRECOGNISED: usize = 50;
const MAX_QUOTE_BYTES: usize = 400;

/// Where in the log a report began.
#[derive(Clone, Copy)]
pub struct Origin {
    pub log_line: u64,
    pub rank: Option<u32>,
}

#[derive(Default)]
pub struct Collector {
    findings: Vec<Finding>,
    index_by_identity: HashMap<u64, usize>,
    kept_bytes: usize,
    omitted: u64,
    unrecognised: Vec<UnrecognisedLine>,
    more_unrecognised: u64,
}

impl Collector {
    pub fn add(&mut self, origin: Origin, mut finding: Finding) {
        settle(&mut finding, origin);
        let identity = identity(&finding);
        let has_room = self.kept_bytes < MAX_KEPT_BYTES;
        match self.index_by_identity.get(&identity).and_then(|&index| self.findings.get_mut(index)) {
            Some(kept) => {
                // Ranks finish in any order, and the one that began first is the one shown.
                if finding.log_line < kept.log_line && has_room {
                    self.kept_bytes += weight(&finding).saturating_sub(weight(kept));
                    std::mem::swap(kept, &mut finding);
                }
                self.kept_bytes += merge(kept, finding, has_room);
            }
            None if has_room => {
                self.kept_bytes += weight(&finding);
                self.index_by_identity.insert(identity, self.findings.len());
                self.findings.push(finding);
            }
            None => self.omitted += finding.count,
        }
    }

    pub fn unrecognised(&mut self, log_line: u64, text: &str) {
        let text = text::clip(text, MAX_QUOTE_BYTES);
        if self.unrecognised.iter().any(|line| line.text == text) {
            return;
        }
        if self.unrecognised.len() < MAX_UNRECOGNISED {
            self.unrecognised.push(UnrecognisedLine { log_line, text: text.to_owned() });
        } else {
            self.more_unrecognised += 1;
        }
    }

    /// Runs the steps that join what several reporters said of one fault. Nothing may be added afterwards.
    pub fn fold<const N: usize>(&mut self, steps: [fn(&mut Vec<Finding>); N]) {
        steps.iter().for_each(|step| step(&mut self.findings));
    }

    /// Its advice says what was left out.
    pub fn into_report(self) -> Report {
        let Self { mut findings, mut unrecognised, omitted, more_unrecognised, .. } = self;
        findings.sort_by_key(|finding| finding.log_line);
        findings.iter_mut().for_each(Finding::complete_message);
        unrecognised.sort_by_key(|line| line.log_line);

        let quote = |line: &UnrecognisedLine| {
            format!(
                "Line {} of the log looks like a sanitizer's but is part of no finding: {}",
                line.log_line, line.text
            )
        };
        let mut advice: Vec<String> = unrecognised.iter().map(quote).collect();
        if more_unrecognised > 0 {
            advice.push(format!("{more_unrecognised} more lines look like a sanitizer's and are part of no finding."));
        }
        if omitted > 0 {
            let kept = findings.len();
            advice.push(format!("Only {kept} distinct findings are kept; {omitted} more reports were left out."));
        }
        Report { findings, advice, unrecognised, omitted }
    }
}

/// Fills in the fields that follow from others, the same way for every family.
fn settle(finding: &mut Finding, origin: Origin) {
    (finding.log_line, finding.rank) = (origin.log_line, origin.rank);
    finding.ranks.extend(origin.rank);
    let mut is_fault = true;
    finding
        .stacks
        .retain(|stack| std::mem::take(&mut is_fault) || !stack.frames.is_empty() || stack.work_item.is_some());

    for item in &mut finding.work_items {
        item.rank = origin.rank;
        item.address = item.address.or(finding.address);
    }
    for item in finding.stacks.iter_mut().filter_map(|stack| stack.work_item.as_mut()) {
        item.rank = origin.rank;
    }
    let first = finding.work_items.first();
    if let Some(item) = first {
        (finding.workgroup, finding.local_id, finding.global_id) = (item.workgroup, item.local_id, item.global_id);
    }
    if let Some(stack) = finding.stacks.first_mut() {
        (stack.access, stack.work_item) = (finding.access, first.cloned());
    }
}

/// Gives the bytes that `kept` grew by.
fn merge(kept: &mut Finding, repeat: Finding, has_room: bool) -> usize {
    kept.count += repeat.count;
    for rank in repeat.ranks {
        if let (Err(place), true) = (kept.ranks.binary_search(&rank), kept.ranks.len() < MAX_RANKS) {
            kept.ranks.insert(place, rank);
        }
    }
    // An error is often logged before it is raised, and only then has a traceback.
    if has_room && kept.is_host_error() && kept.stacks.len() < repeat.stacks.len() {
        let before = weight(kept);
        kept.stacks = repeat.stacks;
        return weight(kept).saturating_sub(before);
    }
    let before = kept.work_items.capacity();
    if has_room {
        kept.merge_work_items(repeat.work_items);
    }
    (kept.work_items.capacity() - before) * size_of::<WorkItem>()
}

/// Equal for the same fault at the same place, whichever work-item, address, launch or process had it.
fn identity(finding: &Finding) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    let reporter = finding.reporter();
    (reporter, &finding.kind, finding.access, finding.size, &finding.kernel, &finding.memory).hash(&mut hasher);
    // The numbers in these are a condition's, an Xid's and a GPU's.
    if finding.kind == ASSERTION || reporter == Reporter::KernelLog {
        finding.message.hash(&mut hasher);
    }
    for word in finding.message.as_bytes().split(|byte| matches!(byte, b' ' | b'(' | b')')) {
        if !matches!(word, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) {
            hasher.write(word);
        }
    }
    // Whoever notices a sticky error, it is the same one.
    let stacks = if finding.is_host_error() { &[] } else { &finding.stacks[..] };
    for stack in stacks.iter().filter(|stack| !matches!(stack.role, Role::Launch | Role::ThreadCreation)) {
        stack.role.hash(&mut hasher);
        for frame in &stack.frames {
            // A pc moves with each process's layout, so it counts only when nothing else is known.
            let place = if frame.has_location() { None } else { frame.offset.or(frame.pc) };
            (&frame.function, &frame.file, frame.line, frame.column, place).hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn weight(finding: &Finding) -> usize {
    let length = |name: &Option<String>| name.as_ref().map_or(0, String::len);
    let names = |frame: &Frame| length(&frame.function) + length(&frame.file) + length(&frame.module);
    let stack = |stack: &Stack| {
        stack.label.len() + stack.frames.capacity() * size_of::<Frame>() + stack.frames.iter().map(names).sum::<usize>()
    };
    // Twice, for the slack of the list of findings.
    2 * size_of::<Finding>()
        + finding.kind.len()
        + finding.message.len()
        + length(&finding.kernel)
        + length(&finding.memory)
        + finding.notes.iter().map(String::len).sum::<usize>()
        + finding.work_items.capacity() * size_of::<WorkItem>()
        + finding.stacks.capacity() * size_of::<Stack>()
        + finding.stacks.iter().map(stack).sum::<usize>()
}
