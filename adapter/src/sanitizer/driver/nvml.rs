//! The process that watches NVIDIA's GPUs through NVML.
//!
//! It is Python's, because a release is a static executable, which cannot load a library. And NVML can hang on a sick
//! driver, which a process of its own survives.

use super::blame::{IsOwn, Ledger, Xid};
use procfs::process::Process;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

/// For a program that its debugger's death is ending, and then for the watcher's last word.
const END_TIMEOUT: Duration = Duration::from_secs(10);
const END_INTERVAL: Duration = Duration::from_millis(20);
/// Linux's `PF_EXITING`.
const IS_EXITING: u32 = 4;

pub struct Watcher {
    /// A process that may still be ending when the watch does.
    pid: Option<u32>,
    /// Closing its input ends it.
    child: Child,
    ledger: JoinHandle<Ledger>,
}

impl Watcher {
    pub fn start(is_own: IsOwn, pid: Option<u32>) -> Option<Self> {
        let mut command = Command::new("python3");
        command.args(["-I", "-S", "-c", include_str!("nvml.py")]);
        // A signal to the job's process group must not blind it.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).kill_on_drop(true);
        let mut child = command.spawn().ok()?;
        let mut lines = BufReader::new(child.stdout.take()?).lines();
        let read = async move {
            let mut ledger = Ledger::new(is_own);
            while let Ok(Some(line)) = lines.next_line().await {
                tracing::info!(target: "nvml", "{line}");
                ledger.read(&line);
            }
            ledger
        };
        Some(Self { pid, child, ledger: tokio::task::spawn_local(read) })
    }

    /// `None` if any may have been missed.
    pub async fn finish(mut self) -> Option<Vec<Xid>> {
        let finish = async {
            while self.pid.is_some_and(is_dying) {
                tokio::time::sleep(END_INTERVAL).await;
            }
            self.child.stdin.take();
            self.ledger.await.ok()?.xids()
        };
        tokio::time::timeout(END_TIMEOUT, finish).await.ok()?
    }
}

/// Its files, and so its context, are closed when its last thread has ended.
fn is_dying(pid: u32) -> bool {
    let stat = Process::new(pid.cast_signed()).and_then(|process| process.stat());
    stat.is_ok_and(|stat| stat.flags & IS_EXITING != 0 && (stat.state != 'Z' || stat.num_threads > 1))
}
