//! Whose an Xid is. NVML tells only its GPU, so this goes by who was on that GPU when it came.
//!
//! A debugged program's Xid comes as its context is destroyed, when it has just left the GPU's list of processes. Any
//! other program's comes at once, while that one is listed.

use std::collections::HashMap;
use std::rc::Rc;

pub const PAGE_FAULT: u64 = 31;
pub const CHANNEL_STOPPED: u64 = 43;
/// The most that passes between a process's last being seen and its Xid.
const RECENT_MS: u64 = 3000;
/// Less than any context takes. Processes in other containers are not listed, and show only by their memory.
const HIDDEN_PROCESS_MIB: u64 = 100;
const MAX_XIDS: usize = 4096;

/// An exception, a page fault, or a channel that was stopped for one. The rest are the hardware's or the driver's.
pub fn is_a_programs(xid: u64) -> bool {
    [13, PAGE_FAULT, CHANNEL_STOPPED].contains(&xid)
}

/// Whether a process is the program's.
pub type IsOwn = Rc<dyn Fn(u32) -> bool>;

pub fn only(pid: u32) -> IsOwn {
    Rc::new(move |other| other == pid)
}

/// The gravest is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    Ours,
    Unclear,
    Others,
}

pub struct Xid {
    pub number: u64,
    pub gpu: String,
    pub blame: Blame,
    /// Only the kernel's log tells.
    pub pid: Option<u32>,
}

#[derive(Default)]
struct Gpu {
    program_seen: Option<u64>,
    others_seen: Option<u64>,
    /// The program's processes at the last look, and when one of them last left.
    own: Vec<u64>,
    one_left: Option<u64>,
    /// For how many looks in a row there has been memory that no listed process has. One may be a race.
    hidden_looks: u32,
}

/// What the lines of [`nvml`](super::nvml) add up to.
pub struct Ledger {
    is_own: IsOwn,
    gpus: HashMap<u64, Gpu>,
    xids: Vec<Xid>,
    is_complete: bool,
}

impl Ledger {
    pub fn new(is_own: IsOwn) -> Self {
        Self { is_own, gpus: HashMap::new(), xids: Vec::new(), is_complete: false }
    }

    pub fn read(&mut self, line: &str) {
        self.is_complete = line == "end";
        let numbers: Vec<u64> = line.split(' ').map_while(|word| word.parse().ok()).collect();
        let &[now, index, number, unlisted_mib, ref pids @ ..] = &numbers[..] else { return };
        let own: Vec<_> = pids.iter().copied().filter(|pid| u32::try_from(*pid).is_ok_and(&*self.is_own)).collect();
        let (gpu, is_listed) = (self.gpus.entry(index).or_default(), !own.is_empty());
        if gpu.own.iter().any(|pid| !own.contains(pid)) {
            gpu.one_left = Some(now);
        }
        gpu.own = own;
        if is_listed {
            gpu.program_seen = Some(now);
            gpu.hidden_looks = if unlisted_mib >= HIDDEN_PROCESS_MIB { gpu.hidden_looks + 1 } else { 0 };
        }
        if pids.len() > gpu.own.len() || (is_listed && gpu.hidden_looks > 1) {
            gpu.others_seen = Some(now);
        }
        let is_recent = |seen: Option<u64>| seen.is_some_and(|seen| now.saturating_sub(seen) <= RECENT_MS);
        let blame = match (is_recent(gpu.program_seen), is_recent(gpu.others_seen)) {
            (true, false) if is_listed && gpu.hidden_looks > 0 => Blame::Unclear,
            (true, false) => Blame::Ours,
            (true, true) if !is_listed || is_recent(gpu.one_left) => Blame::Unclear,
            _ => Blame::Others,
        };
        if is_a_programs(number) {
            self.xids.drain(..usize::from(self.xids.len() == MAX_XIDS));
            self.xids.push(Xid { number, gpu: index.to_string(), blame, pid: None });
        }
    }

    /// `None` if the watcher did not last.
    pub fn xids(self) -> Option<Vec<Xid>> {
        // In a container, older drivers list processes by ids that mean nothing there.
        let was_never_seen = self.gpus.values().all(|gpu| gpu.program_seen.is_none());
        let judge = |xid: Xid| if was_never_seen { Xid { blame: Blame::Unclear, ..xid } } else { xid };
        self.is_complete.then(|| self.xids.into_iter().map(judge).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Blame::{Others, Ours, Unclear};
    use super::*;

    /// The program is process 7, and 6 too if it is a job.
    fn blame(lines: &str) -> Vec<Blame> {
        let mut ledger = Ledger::new(Rc::new(|pid| [6, 7].contains(&pid)));
        lines.split(", ").chain(["end"]).for_each(|line| ledger.read(line));
        ledger.xids().unwrap().iter().map(|xid| xid.blame).collect()
    }

    #[test]
    fn an_xid_is_the_programs_if_it_had_the_gpu_to_itself() {
        assert_eq!(blame("0 0 0 0, 50 0 0 14 7, 100 0 31 549"), [Ours]);
        assert_eq!(blame("50 0 0 14 7, 100 0 31 14 7"), [Ours]);
        assert_eq!(blame("0 0 0 14 7 8, 9000 0 0 14 7, 9100 0 31 549"), [Ours]);
        assert_eq!(blame("0 1 0 14 8, 0 0 0 14 7, 50 0 0 4000 7, 100 0 31 549"), [Ours]);
        assert_eq!(blame("50 0 0 14 7, 100 0 63 14 7"), []);
    }

    #[test]
    fn a_jobs_ranks_are_not_others_to_each_other() {
        assert_eq!(blame("50 0 0 14 6 7, 100 0 31 14 6"), [Ours]);
        assert_eq!(blame("50 0 0 14 6 7 8, 100 0 31 549 6 8"), [Unclear]);
        assert_eq!(blame("50 0 0 14 6 7 8, 100 0 31 14 6 7 8"), [Others]);
    }

    #[test]
    fn it_is_anothers_if_the_programs_context_did_not_end_there_and_then() {
        assert_eq!(blame("50 0 0 14 7, 100 0 31 14 7 8, 200 0 0 0"), [Others]);
        assert_eq!(blame("50 0 0 14 7 8, 100 0 31 549 7"), [Others]);
        assert_eq!(blame("0 0 0 549 7, 50 0 31 549 7"), [Others]);
        assert_eq!(blame("50 0 0 14 7, 100 1 31 549"), [Others]);
        assert_eq!(blame("50 0 0 14 7, 9000 0 31 549"), [Others]);
        assert_eq!(blame("50 0 31 14 8, 9000 0 0 14 7"), [Others]);
    }

    #[test]
    fn it_is_unclear_if_it_may_be_either_of_two_processes() {
        assert_eq!(blame("50 0 0 14 7 8, 100 0 31 549 8"), [Unclear]);
        assert_eq!(blame("0 0 0 549 7, 50 0 0 549 7, 100 0 31 1054"), [Unclear]);
        assert_eq!(blame("50 0 0 14 7, 100 0 31 549 7"), [Unclear]);
        assert_eq!(blame("50 0 0 14 90210, 100 0 31 549, 9000 0 0 0"), [Unclear]);
    }
}
