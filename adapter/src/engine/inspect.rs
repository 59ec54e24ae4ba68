//! The reads that span targets, or that count as the user looking at a rank.

use super::{Engine, TargetId, python_frames};
use crate::diagnose::fault;
use crate::model::{Frame, StopReason, ThreadKey, ThreadName};
use crate::stop::{FrameRef, Stop};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

/// Some frames of one thread.
pub struct StackPage {
    pub stop: Rc<Stop>,
    pub frames: Vec<(FrameRef, Frame)>,
    /// The depth of the whole stack, if it is known.
    pub total: Option<usize>,
    /// Which frames of the whole stack are Python's.
    pub python: Range<usize>,
}

impl Engine {
    /// The threads of all targets: waves before host threads, and the shown target's before the others'.
    pub async fn threads(&self) -> Result<Vec<(TargetId, ThreadKey, ThreadName)>> {
        let mut threads = Vec::new();
        for (id, target) in self.targets.all() {
            let at_stop = match target.stop() {
                Ok(stop) => stop.while_current(stop.threads()).await,
                Err(_) => Err(Error::Cancelled),
            };
            let listed = match at_stop {
                Err(Error::Cancelled) => (target.running_threads().into_iter())
                    .map(|host| (ThreadKey::Host(host.number), ThreadName::Host(host.name)))
                    .collect(),
                listed => listed?,
            };
            threads.extend(listed.into_iter().map(|(key, name)| (id, key, name)));
        }
        threads.sort_by_key(|(id, key, _)| (key.wave().is_none(), Some(*id) != self.targets.shown()));
        Ok(threads)
    }

    /// Reads frames, and fetches their remote sources. It fails with [`Error::Cancelled`] unless the target is stopped.
    pub async fn stack(&self, target: TargetId, thread: ThreadKey, range: Range<usize>) -> Result<StackPage> {
        if let Some(job) = self.lifecycle.job() {
            job.ranks.look_at(target).await;
        }
        let stop = self.targets.stop(target).map_err(|_| Error::Cancelled)?;
        let read = async {
            let launched = self.targets.launched(target).ok_or(Error::Cancelled)?;
            let Some(mixed) = Box::pin(python_frames::stack(&launched, &stop, thread)).await else {
                return Ok((stop.calls(thread, range).await?, 0..0));
            };
            let total = Some(mixed.frames.len());
            Ok(((mixed.frames.into_iter().take(range.end).skip(range.start).collect(), total), mixed.python))
        };
        let ((frames, total), python) = stop.while_current(read).await?;
        let files = frames.iter().filter_map(|(_, frame)| frame.location.file.as_deref());
        self.targets
            .sources()
            .fetch(files, async |file, limit| stop.debugger.read_remote_file(file, limit).await)
            .await;
        Ok(StackPage { stop, frames, total, python })
    }

    /// The name and the explanation of the fault that a target has stopped at.
    pub async fn explain_fault(&self, target: TargetId) -> Result<(String, String)> {
        let stop = self.targets.stop(target)?;
        if let Some(job) = self.lifecycle.job() {
            job.ranks.mark_seen(target, &stop);
        }
        let StopReason::Fault(fault) = &stop.info.reason else { fail!("The program did not stop at a fault") };
        Ok((fault.name.clone(), fault::explain(&stop, fault).await))
    }

    /// The lines of a file on this machine for which any target has code.
    pub async fn lines_with_code(&self, file: &Path) -> BTreeSet<u32> {
        let (file, mut lines) = (self.targets.sources().for_debugger(file), BTreeSet::new());
        for (_, target) in self.targets.all() {
            lines.extend(target.debugger.lines_with_code(&file).await.unwrap_or_default());
        }
        lines
    }
}
