//! Signals to this process, and what other processes do with theirs.

use nix::sys::signal::{SigSet, Signal};
use procfs::process::Status;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

/// Waits for a signal that asks this process to end.
pub async fn told_to_stop() {
    let mut signals: Vec<_> =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].into_iter().flat_map(signal).collect();
    std::future::poll_fn(|context| match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    })
    .await;
}

pub fn block_in(command: &mut Command, signal: Signal) {
    // SAFETY: changing the signal mask is async-signal-safe.
    unsafe { command.pre_exec(move || Ok(SigSet::from(signal).thread_block()?)) };
}

/// Takes a number, since real-time signals have no [`Signal`].
pub fn is_ignored(pid: u32, signal: i32) -> bool {
    is_in_mask(pid, signal, |status| status.sigign)
}

pub fn is_caught_or_ignored(pid: u32, signal: i32) -> bool {
    is_in_mask(pid, signal, |status| status.sigcgt | status.sigign)
}

fn is_in_mask(pid: u32, signal: i32, mask: fn(Status) -> u64) -> bool {
    let bits = super::process::open(pid).and_then(|process| process.status().ok()).map_or(0, mask);
    (1..=64).contains(&signal) && bits >> (signal - 1) & 1 == 1
}
