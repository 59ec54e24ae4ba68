//! The processes that the debugger holds: the program, its children if they are followed, and on some dialects GPUs.

use super::{Notification, Target};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Processes {
    live: Cell<usize>,
    /// The ids of all that have started, the program's first.
    pids: RefCell<Vec<u32>>,
    pub exit_code: Cell<Option<i32>>,
}

impl Processes {
    pub fn have_all_exited(&self) -> bool {
        self.live.get() == 0
    }

    pub fn pids(&self) -> Vec<u32> {
        self.pids.borrow().clone()
    }
}

impl Target {
    /// The id of the program's process, on the machine where it runs.
    pub fn pid(&self) -> Option<u32> {
        self.processes.pids.borrow().first().copied()
    }

    /// The program's process, if the debugger has lost it with no exit, as at the user's own `detach` or `kill`.
    pub fn released_pid(&self) -> Option<u32> {
        self.pid().filter(|_| self.processes.have_all_exited() && self.processes.exit_code.get().is_none())
    }

    pub(super) fn process_started(&self, pid: Option<u32>) {
        let Processes { live, pids, .. } = &self.processes;
        if live.replace(live.get() + 1) == 0 {
            pids.take();
            self.notify(Notification::Started(pid));
        }
        pids.borrow_mut().extend(pid);
    }

    pub(super) fn process_exited(self: &Rc<Self>, code: Option<i32>, is_first: bool) {
        let Processes { live, exit_code, .. } = &self.processes;
        live.set(live.get().saturating_sub(1));
        if is_first {
            exit_code.set(code);
        }
        if !self.processes.have_all_exited() {
            return;
        }
        // A child's code stands in only for a program that was followed into it.
        exit_code.set(exit_code.get().or(code));
        // `kill` and `detach` are followed by no `*stopped`.
        if self.stop().is_ok() {
            self.end();
        }
        // Nor is the loss of a server, which takes its running program along.
        if self.debugger.has_server() && self.is_running() {
            let target = self.clone();
            tokio::task::spawn_local(async move {
                if target.debugger.has_process().await == Ok(false) && !target.debugger.has_reported_stop() {
                    target.end();
                }
            });
        }
    }
}
