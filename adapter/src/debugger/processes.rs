//! Which process a thread or a breakpoint is in.
//!
//! gdb parses a new condition in the selected process, wherever the breakpoint is. In another one, it finds neither
//! the site's variables nor its architecture.

use super::{Binding, Debugger};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

/// A process is known by gdb's number for its inferior.
#[derive(Default)]
pub(super) struct Processes {
    by_thread: RefCell<BTreeMap<u32, u32>>,
    /// Of several, the newest. A GPU's process is newer than its host's.
    by_breakpoint: RefCell<HashMap<u32, u32>>,
}

/// Reads `i2`.
pub(super) fn process_number(thread_group: &str) -> Option<u32> {
    thread_group.strip_prefix('i')?.parse().ok()
}

impl Processes {
    pub(super) fn note_sites(&self, binding: &Binding) {
        let mut known = self.by_breakpoint.borrow_mut();
        match binding.sites.iter().filter_map(|site| site.process).max() {
            Some(process) => known.insert(binding.number, process),
            None => known.remove(&binding.number),
        };
    }

    /// A thread of the breakpoint's process, if there is any other process.
    pub(super) fn thread_beside(&self, breakpoint: u32) -> Option<u32> {
        let (process, threads) = (*self.by_breakpoint.borrow().get(&breakpoint)?, self.by_thread.borrow());
        let own = threads.iter().find(|(_, own)| **own == process).map(|(thread, _)| *thread);
        own.filter(|_| threads.values().any(|other| *other != process))
    }
}

impl Debugger {
    /// `None` for a thread that has exited.
    pub fn note_thread(&self, thread: u32, process: Option<u32>) {
        let mut known = self.processes.by_thread.borrow_mut();
        match process {
            Some(process) => known.insert(thread, process),
            None => known.remove(&thread),
        };
    }

    pub fn process_of(&self, thread: u32) -> Option<u32> {
        self.processes.by_thread.borrow().get(&thread).copied()
    }
}
