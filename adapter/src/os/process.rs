//! What `/proc` tells of a process on this machine.

use nix::unistd::Pid;
use procfs::process::{FDTarget, MMapPath, ProcState, Process, Stat, StatFlags};
use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

pub(super) fn open(pid: u32) -> Option<Process> {
    Process::new(pid.try_into().ok()?).ok()
}

pub(super) fn all() -> impl Iterator<Item = Process> {
    procfs::process::all_processes().into_iter().flatten().flatten()
}

pub(super) fn in_session(leader: Pid) -> impl Iterator<Item = (Process, Stat)> {
    let with_stat = |process: Process| process.stat().ok().map(|stat| (process, stat));
    all().filter_map(with_stat).filter(move |(_, stat)| stat.session == leader.as_raw())
}

/// The debugger that a session's leader has started with its own input, if it is a wrapper that stays.
pub(super) fn wrapped_debugger(leader: Pid) -> Option<Pid> {
    let input = |pid: i32| std::fs::read_link(format!("/proc/{pid}/fd/0")).ok();
    let leaders_input = input(leader.as_raw())?;
    let members = in_session(leader).map(|(member, _)| member.pid).filter(|pid| *pid != leader.as_raw());
    let readers: Vec<_> = members.filter(|pid| input(*pid).as_ref() == Some(&leaders_input)).collect();
    let mut tracers = all().filter_map(|process| Some(process.status().ok()?.tracerpid));
    (!readers.is_empty()).then(|| tracers.find(|tracer| readers.contains(tracer)))?.map(Pid::from_raw)
}

pub fn exists(pid: u32) -> bool {
    open(pid).is_some()
}

/// False for a zombie too, whose files are closed once its last thread has ended.
pub fn holds_resources(pid: u32) -> bool {
    stat(pid).is_some_and(|stat| stat.state != 'Z' || stat.num_threads > 1)
}

fn stat(pid: u32) -> Option<Stat> {
    open(pid)?.stat().ok()
}

pub fn name(pid: u32) -> Option<String> {
    Some(stat(pid)?.comm)
}

pub fn parent(pid: u32) -> Option<u32> {
    stat(pid)?.ppid.try_into().ok()
}

pub fn children(pid: u32) -> Vec<u32> {
    let threads = open(pid).and_then(|process| process.tasks().ok()).into_iter().flatten().flatten();
    threads.flat_map(|thread| thread.children().unwrap_or_default()).collect()
}

/// Whether it was forked and has not called `exec`.
pub fn is_plain_fork(pid: u32) -> bool {
    stat(pid).is_some_and(|stat| stat.flags & StatFlags::PF_FORKNOEXEC.bits() != 0)
}

/// Those that the process started with.
pub fn variables(pid: u32) -> HashMap<String, String> {
    let all = open(pid).and_then(|process| process.environ().ok()).into_iter().flatten();
    all.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))).collect()
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    let all = open(pid).and_then(|process| process.fd().ok()).into_iter().flatten().flatten();
    all.filter_map(|file| if let FDTarget::Path(path) = file.target { Some(path) } else { None }).collect()
}

/// A path that opens the process's executable, even if that has been deleted or is in a container.
pub fn executable(pid: u32) -> PathBuf {
    format!("/proc/{pid}/exe").into()
}

pub fn working_directory(pid: u32) -> Option<PathBuf> {
    open(pid)?.cwd().ok()
}

pub fn mapped_files(pid: u32) -> Vec<PathBuf> {
    let maps = open(pid).and_then(|process| process.maps().ok()).into_iter().flatten();
    maps.filter_map(|map| if let MMapPath::Path(path) = map.pathname { Some(path) } else { None }).collect()
}

/// Where the `NAME=value` of one of the variables that the process started with is in its memory.
pub fn variable_address(pid: u32, name: &str) -> Option<u64> {
    let (process, prefix, mut block) = (open(pid)?, format!("{name}="), Vec::new());
    process.open_relative("environ").ok()?.read_to_end(&mut block).ok()?;
    let before = block.split_inclusive(|byte| *byte == 0).take_while(|entry| !entry.starts_with(prefix.as_bytes()));
    Some(process.stat().ok()?.env_start? + before.map(|entry| entry.len() as u64).sum::<u64>())
}

/// What the processes of a session are doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Grows with processor time and with input.
    pub work: u64,
    pub wants_processor_or_disk: bool,
    pub is_suspended: bool,
}

impl Activity {
    pub(super) fn of_session(leader: Pid) -> Self {
        let mut total = Self::default();
        for (process, stat) in in_session(leader) {
            let (state, children) = (stat.state().ok(), (stat.cutime + stat.cstime).unsigned_abs());
            total.work += stat.utime + stat.stime + children + process.io().map_or(0, |io| io.rchar);
            total.wants_processor_or_disk |= matches!(state, Some(ProcState::Running | ProcState::Waiting));
            total.is_suspended |= state == Some(ProcState::Stopped);
        }
        total
    }
}
