//! The variables that make the vendors' runtimes write dumps, and where those then arrive.

use super::folder::{self, Folder};
use super::members::Members;
use super::pattern::{Found, Pattern};
use crate::jit::frameworks::TRITON_ASSEMBLER_OPTIONS;
use crate::os::process;
use crate::vendor::Vendor;
use crate::vendor::nvidia::ERROR_BARRIER_OPTION;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::time::{Duration, SystemTime};
use tokio::process::Command;

const ON_EXCEPTION: &str = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION";
const ON_REQUEST: &str = "CUDA_ENABLE_USER_TRIGGERED_COREDUMP";
const FILE: &str = "CUDA_COREDUMP_FILE";
const PIPE: &str = "CUDA_COREDUMP_PIPE";
const AMD_FILE: &str = "HSA_COREDUMP_PATTERN";
/// A shell runs it. The folder comes in a variable, so that its name needs no quoting.
const RECEIVER: &str = "| exec sh \"$GPUSAN_DUMPS/receive.sh\"";
/// The process goes on after its dump, and so prints its own error, such as an assertion's text.
const FULL: &str = "skip_abort";
/// With global memory left out, the driver cuts a dump short unless the constant banks are left out too.
const SMALL: &str = "skip_abort,skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,\
                     skip_constbank_memory";
/// A file's time comes from a coarser clock.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

pub const AMD_CAVEAT: &str = "--capture has not run on AMD hardware. There, a hang's waves come from attaching ROCgdb, \
                              and a fault has a dump only with --full-dumps.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Writing,
    Whole,
    Failed,
}

pub struct Arrival {
    pub file: Found,
    pub state: State,
    /// Its process waits until the folder releases it.
    pub is_held: bool,
}

pub struct Arming {
    pub triggers: Option<Pattern>,
    received: Vec<(Pattern, State)>,
    /// Dumps that a runtime writes itself.
    written: Vec<Pattern>,
    since: SystemTime,
}

impl Arming {
    /// Sets the variables that the user has not. The notes say what theirs rule out.
    pub fn arm(command: &mut Command, folder: &Folder, is_full: bool) -> (Self, Vec<String>) {
        let inside = |name: &str| format!("{}/{name}", folder.path().display());
        let mut set = |name: &str, value: &str| {
            std::env::var(name).unwrap_or_else(|_| {
                command.env(name, value);
                value.into()
            })
        };
        let mut notes = Vec::new();
        for (switch, what) in [(ON_EXCEPTION, "a fault"), (ON_REQUEST, "a hang")] {
            if set(switch, "1") != "1" {
                notes.push(format!("{switch} is switched off, so {what} leaves no dump."));
            }
        }
        set("CUDA_COREDUMP_GENERATION_FLAGS", if is_full { FULL } else { SMALL });
        // With dumps armed, a warp whose last store is bad would end before its fault arrives.
        set(TRITON_ASSEMBLER_OPTIONS, &format!("-{ERROR_BARRIER_OPTION}"));
        // Without it, a wave that ROCgdb attaches to has no coordinates.
        set("HSA_ENABLE_DEBUG", "1");
        let mut follow = |name: &str, value: &str| {
            let value = Some(set(name, value)).filter(|value| value != RECEIVER)?;
            let pattern = Pattern::new(&value);
            if pattern.is_none() {
                notes.push(format!("The files of {name}={value} cannot be found, so they are not collected."));
            }
            pattern
        };
        let triggers = follow(PIPE, &inside(folder::TRIGGER));
        let written = [follow(FILE, RECEIVER), follow(AMD_FILE, &inside(folder::AMD_DUMP))];
        command.env("GPUSAN_DUMPS", folder.path());
        if is_full && has_amd_gpu() {
            allow_cores(command);
        }
        let endings = [("", State::Whole), (".failed", State::Failed), (".part", State::Writing)];
        let received = |(ending, state)| Some((Pattern::new(&inside(&format!("{}{ending}", folder::DUMP)))?, state));
        let arming = Self {
            triggers,
            received: endings.into_iter().filter_map(received).collect(),
            written: written.into_iter().flatten().collect(),
            since: SystemTime::now() - CLOCK_SLACK,
        };
        (arming, notes)
    }

    /// The dumps that have begun, the earliest first.
    pub fn arrivals(&self, folder: &Folder, members: &Members) -> Vec<Arrival> {
        let mut all = Vec::new();
        for (pattern, state) in &self.received {
            all.extend(pattern.find().into_iter().map(|file| Arrival { file, state: *state, is_held: true }));
        }
        // The user's own folder may have older dumps, and other jobs'.
        let is_ours = |file: &Found| {
            file.path.starts_with(folder.path())
                || file.time >= self.since && file.is_local() && file.pid.is_none_or(|pid| members.admit(pid))
        };
        for file in self.written.iter().flat_map(Pattern::find).filter(is_ours) {
            let is_open = members.living().iter().any(|member| process::open_files(member.pid).contains(&file.path));
            all.push(Arrival { file, state: if is_open { State::Writing } else { State::Whole }, is_held: false });
        }
        all.sort_by_key(|arrival| arrival.file.time);
        all
    }
}

pub fn has_amd_gpu() -> bool {
    Vendor::Amd.facts().driver.is_some_and(|driver| std::path::Path::new(driver).exists())
}

/// AMD's runtime obeys `ulimit -c`, and its dumps always have all of the memory.
fn allow_cores(command: &mut Command) {
    // SAFETY: both calls are plain system calls, and touch no memory of ours.
    unsafe {
        command.pre_exec(|| {
            let (soft, hard) = getrlimit(Resource::RLIMIT_CORE)?;
            Ok(setrlimit(Resource::RLIMIT_CORE, if soft == 0 { hard } else { soft }, hard)?)
        })
    };
}
