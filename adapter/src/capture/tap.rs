//! Passes on the job's standard error, and keeps its end. A failed assertion's text is there, and in no small dump.

use crate::os::files;
use crate::sanitizer::facts;
use gpusan_reports::Finding;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::oneshot;

const KEPT: usize = 1 << 20;
const CHUNK: usize = 1 << 16;
const MAX_FINDINGS: usize = 4;
/// Another user's process, which cannot be killed, may hold the pipe open.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Shared {
    tail: Mutex<VecDeque<u8>>,
    is_muted: AtomicBool,
}

pub struct Tap {
    shared: Arc<Shared>,
    /// Closed when all has been passed on.
    drained: oneshot::Receiver<()>,
}

impl Tap {
    pub fn start() -> io::Result<(Self, PipeWriter)> {
        let ((input, errors), (alive, drained)) = (io::pipe()?, oneshot::channel());
        let tap = Self { shared: Arc::default(), drained };
        let shared = tap.shared.clone();
        std::thread::Builder::new().spawn(move || {
            shared.pass_on(input);
            drop(alive);
        })?;
        Ok((tap, errors))
    }

    pub fn mute(&self) {
        self.shared.is_muted.store(true, Relaxed);
    }

    pub async fn findings(&self) -> Vec<Finding> {
        let tail = self.shared.tail.lock().map(|tail| tail.clone()).unwrap_or_default();
        let report = files::unblock(move || gpusan_reports::parse(tail)).await;
        report.into_iter().flat_map(|report| report.findings).take(MAX_FINDINGS).collect()
    }

    pub async fn finish(&mut self) -> Vec<Finding> {
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, &mut self.drained).await;
        self.findings().await
    }
}

impl Shared {
    fn pass_on(&self, mut input: PipeReader) {
        let mut chunk = vec![0; CHUNK];
        loop {
            let bytes = match input.read(&mut chunk) {
                Ok(size @ 1..) => &chunk[..size],
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                _ => return,
            };
            if !self.is_muted.load(Relaxed) {
                let _ = io::stderr().write_all(bytes);
            }
            if let Ok(mut tail) = self.tail.lock() {
                tail.extend(bytes);
                let excess = tail.len().saturating_sub(KEPT);
                tail.drain(..excess);
            }
        }
    }
}

pub fn in_words(finding: &Finding) -> String {
    let words = format!("{}: {}", facts::title(finding), facts::describe(finding));
    match finding.address.map(|address| format!("{address:#x}")).filter(|address| !words.contains(address)) {
        Some(address) => format!("{words} The address is {address}."),
        None => words,
    }
}
