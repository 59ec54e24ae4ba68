//! The signals that end a job, and those that a program only receives.

use crate::launch::mpi::Identity;
use crate::os::signals;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork, getpid, getppid, setsid};
use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub const ENDINGS: [Signal; 4] = [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGXCPU];
/// Schedulers send these to every task, as a warning. They are for the program.
const WARNINGS: [Signal; 2] = [Signal::SIGUSR1, Signal::SIGUSR2];
const HARMLESS: [Signal; 8] = {
    use Signal::{SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    [SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH]
};
/// A handler for one of these is nearly always a library's, which prints a stack and dies.
const FAULTS: [Signal; 7] = {
    use Signal::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP]
};

/// Whether this process has been told to end.
pub struct Endings {
    pub asked: CancellationToken,
    first: Rc<Cell<Option<Signal>>>,
}

impl Endings {
    pub fn listen() -> Self {
        let endings = Self { asked: CancellationToken::new(), first: Rc::default() };
        // `nohup` means it. A shell also ignores SIGINT for a background job, but only to keep Ctrl-C from it.
        let is_under_nohup = signals::is_ignored(std::process::id(), Signal::SIGHUP as i32);
        for ending in ENDINGS.into_iter().filter(|ending| *ending != Signal::SIGHUP || !is_under_nohup) {
            let Ok(mut arrivals) = signal(SignalKind::from_raw(ending as i32)) else { continue };
            let (asked, first) = (endings.asked.clone(), endings.first.clone());
            tokio::task::spawn_local(async move {
                arrivals.recv().await;
                first.set(first.get().or(Some(ending)));
                asked.cancel();
            });
        }
        endings
    }

    pub fn name(&self) -> &'static str {
        self.first.get().map_or("A signal", Signal::as_str)
    }
}

/// Passes the schedulers' warnings on to the program, where they would have ended this process.
pub fn forward_warnings(pid: u32) {
    for warning in WARNINGS {
        let Ok(mut arrivals) = signal(SignalKind::from_raw(warning as i32)) else { continue };
        tokio::task::spawn_local(async move {
            while arrivals.recv().await.is_some() {
                let _ = kill(nix::unistd::Pid::from_raw(pid.cast_signed()), warning);
            }
        });
    }
}

/// Whether the program would live through a signal that gdb has stopped it for.
pub fn is_survived(name: &str, pid: Option<u32>) -> bool {
    let known = name.parse::<Signal>().ok();
    let real_time = || name.strip_prefix("SIG")?.parse().ok();
    let Some(number) = known.map(|signal| signal as i32).or_else(real_time) else { return false };
    let is_taken = |pid: u32| signals::is_caught_or_ignored(pid, number);
    !known.is_some_and(|signal| FAULTS.contains(&signal))
        && (known.is_some_and(|signal| HARMLESS.contains(&signal)) || pid.is_some_and(is_taken))
}

/// When one rank dies, a launcher kills the others: Hydra at once, Open MPI a second after SIGTERM. So a rank leaves
/// its work to a child in another session, which takes its parent's death for SIGTERM. `None` in whichever does the work.
pub fn outlive_launcher() -> Option<ExitCode> {
    Identity::own()?;
    let awaited: SigSet = ENDINGS.into_iter().chain(WARNINGS).chain([Signal::SIGCHLD]).collect();
    let (parent, before) = (getpid(), awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK).ok()?);
    // SAFETY: no other thread has been started.
    let Ok(ForkResult::Parent { child }) = (unsafe { fork() }) else {
        if getpid() != parent {
            let _ = (setsid(), nix::sys::prctl::set_pdeathsig(Signal::SIGTERM));
        }
        let _ = before.thread_set_mask();
        return (getpid() != parent && getppid() != parent).then(|| ExitCode::from(2));
    };
    loop {
        let _ = awaited.wait().ok().filter(|signal| *signal != Signal::SIGCHLD).map(|signal| kill(child, signal));
        match waitpid(child, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => {}
            Ok(WaitStatus::Exited(_, code)) => return Some(ExitCode::from(code as u8)),
            _ => return Some(ExitCode::from(2)),
        }
    }
}
