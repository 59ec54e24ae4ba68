//! The processes of a job: which they are, their ranks, and which of them use a GPU.

use super::record::{Cause, Record};
use crate::launch::mpi::Identity;
use crate::os::{GroupId, process};
use crate::python;
use crate::vendor::Vendor;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// The device that a process opens to compute, and maps once it has a context. A fork inherits only the opening.
const DEVICES: [(&str, Vendor); 2] = [("nvidia-uvm", Vendor::Nvidia), ("kfd", Vendor::Amd)];
/// These open a GPU and run no kernel of the user's. The driver starts the first two from a program that is debugged.
const HELPERS: [&str; 6] = ["NvDebugAgent", "cudbgprocess", "nvidia-smi", "amd-smi", "rocm-smi", "rocminfo"];

#[derive(Clone)]
pub struct Member {
    pub pid: u32,
    rank: Option<u32>,
    /// Whose GPU it has been seen to use.
    pub gpu: Option<Vendor>,
}

impl Member {
    pub fn record(&self, cause: Cause) -> Record {
        Record { cause, rank: self.rank, ..Record::of_process(self.pid) }
    }

    pub fn signal(&self, signal: Signal) {
        let _ = kill(Pid::from_raw(self.pid.cast_signed()), signal);
    }
}

pub struct Members {
    group: GroupId,
    /// Those that live, and those that have used a GPU.
    known: RefCell<BTreeMap<u32, Member>>,
}

impl Members {
    pub fn new(group: GroupId) -> Self {
        Self { group, known: RefCell::default() }
    }

    /// Whether the process is or was the job's. It is known from then on.
    pub fn admit(&self, pid: u32) -> bool {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(&pid) && self.group.has_descendant(pid) {
            known.insert(pid, Member { pid, rank: rank_of(pid), gpu: None });
        }
        known.contains_key(&pid)
    }

    pub fn note_gpu(&self, pid: u32) {
        if let Some(member) = self.known.borrow_mut().get_mut(&pid).filter(|member| member.gpu.is_none()) {
            (member.gpu, member.rank) = (Some(Vendor::Nvidia), rank_of(pid).or(member.rank));
        }
    }

    pub fn take_census(&self) {
        let (living, mut known) = (self.group.descendants(), self.known.borrow_mut());
        known.retain(|pid, member| member.gpu.is_some() || living.contains(pid));
        for pid in living {
            let member = known.entry(pid).or_insert(Member { pid, rank: None, gpu: None });
            // It may have been seen before its `exec`, and may later write a title over its variables.
            if member.gpu.is_none() {
                (member.rank, member.gpu) = (rank_of(pid).or(member.rank), gpu_opened_by(pid));
            }
        }
    }

    pub fn get(&self, pid: u32) -> Option<Member> {
        self.known.borrow().get(&pid).cloned()
    }

    pub fn living(&self) -> Vec<Member> {
        self.known.borrow().values().filter(|member| self.is_living(member.pid)).cloned().collect()
    }

    pub fn is_living(&self, pid: u32) -> bool {
        self.group.has_descendant(pid) && process::holds_resources(pid)
    }

    /// Those that have not yet let go of their GPUs.
    pub fn lingering(&self) -> Vec<u32> {
        self.known.borrow().keys().copied().filter(|pid| process::holds_resources(*pid)).collect()
    }

    pub fn signal_all(&self, signal: Signal) {
        self.living().iter().for_each(|member| member.signal(signal));
    }

    pub fn has_used_nvidia(&self) -> bool {
        self.known.borrow().values().any(|member| member.gpu == Some(Vendor::Nvidia))
    }

    pub fn has_used_amd(&self) -> bool {
        self.known.borrow().values().any(|member| member.gpu == Some(Vendor::Amd))
    }

    /// The living processes that do the job's work, as opposed to its launchers, shells and data loaders.
    pub fn workers(&self) -> Vec<Member> {
        let (living, own_rank) = (self.living(), rank_of(std::process::id()));
        let mut workers: Vec<_> = living.iter().filter(|member| context_of(member.pid).is_some()).cloned().collect();
        // A rank can hang before it comes to its GPU. Its shell and its forks have its rank too.
        let mut ranks: HashSet<_> = workers.iter().map(|worker| worker.rank).chain([None, own_rank]).collect();
        let mut rest: Vec<_> = living.iter().filter(|member| !process::is_plain_fork(member.pid)).collect();
        let is_leaf = |member: &Member| process::children(member.pid).into_iter().all(process::is_plain_fork);
        rest.sort_by_cached_key(|member| (!python::runs_in(member.pid), !is_leaf(member)));
        workers.extend(rest.iter().filter(|member| ranks.insert(member.rank)).map(|member| (*member).clone()));
        if workers.is_empty() {
            let tells = |member: &&Member| python::runs_in(member.pid) || is_leaf(member);
            workers.extend(rest.into_iter().filter(tells).cloned());
        }
        workers
    }

    /// The ranks that have used a GPU, and of which no process is left.
    pub fn ended_ranks(&self) -> Vec<Member> {
        let mut ranks: HashSet<_> = self.living().iter().map(|member| member.rank).chain([None]).collect();
        let known = self.known.borrow();
        known.values().filter(|member| member.gpu.is_some() && ranks.insert(member.rank)).cloned().collect()
    }
}

/// torchrun and its like set `RANK`, and run inside the other launchers.
pub fn rank_of(pid: u32) -> Option<u32> {
    let variables = process::variables(pid);
    let torchs = variables.get("RANK").filter(|_| variables.contains_key("WORLD_SIZE"));
    let others = || Identity::from_variables(|name| variables.get(name).cloned()).map(|identity| identity.rank);
    torchs.and_then(|rank| rank.parse().ok()).or_else(others)
}

fn vendor_among(files: &[PathBuf]) -> Option<Vendor> {
    DEVICES.into_iter().find(|(device, _)| files.iter().any(|file| file.ends_with(device))).map(|(_, vendor)| vendor)
}

pub fn context_of(pid: u32) -> Option<Vendor> {
    vendor_among(&process::mapped_files(pid))
}

fn gpu_opened_by(pid: u32) -> Option<Vendor> {
    let vendor = vendor_among(&process::open_files(pid))?;
    let is_inherited = process::is_plain_fork(pid) && context_of(pid).is_none();
    (!is_inherited && !is_vendors_helper(pid)).then_some(vendor)
}

pub fn is_vendors_helper(pid: u32) -> bool {
    process::name(pid).is_some_and(|name| HELPERS.contains(&name.as_str()))
}

/// The id and name of a descendant of the process that uses a GPU now.
pub fn gpu_user_below(pid: u32) -> Option<(u32, String)> {
    let own = |child| gpu_opened_by(child).and_then(|_| Some((child, process::name(child)?)));
    process::children(pid).into_iter().find_map(|child| own(child).or_else(|| gpu_user_below(child)))
}
