//! Finds all that a program has forked, however it has left its parent, group, session or environment.
//!
//! The mark is a random value of `RLIMIT_LOCKS`. Linux has not enforced that limit since 2.4, every child inherits it,
//! and a plain shell can set and find it, so the same mark serves on another machine and after the adapter's death.

use super::process;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use procfs::process::{LimitValue, Process};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use tokio::process::Command;

/// Defines `mark_descendants` and `kill_descendants`, which each take a mark.
pub const SHELL_FUNCTIONS: &str = include_str!("descendants.sh");
/// Bounds the chase of a program that forks as fast as it is killed.
const MAX_ROUNDS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Mark(pub u64);

impl Mark {
    pub fn random() -> Self {
        Self(RandomState::new().hash_one(()) >> 3 | 1 << 61)
    }

    pub(super) fn put_on(self, command: &mut Command) {
        limit_locks(command, self.0);
    }

    pub(super) fn is_on(self, process: &Process) -> bool {
        let limit = process.limits().map(|limits| limits.max_file_locks.soft_limit);
        matches!(limit, Ok(LimitValue::Value(value)) if value == self.0)
    }

    pub(super) fn bearers(self) -> impl Iterator<Item = Process> {
        process::all().filter(move |process| self.is_on(process))
    }

    pub(super) fn kill_all(self) {
        let mut killed = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            let before = killed.len();
            for marked in self.bearers().filter(|marked| killed.insert(marked.pid)) {
                let _ = kill(nix::unistd::Pid::from_raw(marked.pid), Signal::SIGKILL);
            }
            if killed.len() == before {
                return;
            }
        }
    }
}

/// For a helper that must outlive this process, which may itself be marked.
pub(super) fn unmark(command: &mut Command) {
    limit_locks(command, u64::MAX);
}

fn limit_locks(command: &mut Command, soft: u64) {
    // SAFETY: both calls are plain system calls, and touch no memory of ours.
    unsafe {
        command.pre_exec(move || {
            let (_, hard) = getrlimit(Resource::RLIMIT_LOCKS)?;
            Ok(setrlimit(Resource::RLIMIT_LOCKS, soft.min(hard), hard)?)
        })
    };
}
