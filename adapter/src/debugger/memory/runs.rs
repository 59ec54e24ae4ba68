//! Megabytes of memory at a time. Text is too slow for that, so the bytes come from the dump's own file, or through a
//! file that the debugger writes.

use crate::binary::{Dumped, DumpedMemory};
use crate::debugger::Debugger;
use crate::debugger::paths::is_plain;
use crate::mi::Command;
use crate::model::{Address, FrameContext, Space};
use crate::os::files;
use crate::{Error, Result};
use std::cell::Cell;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use tempfile::TempDir;
use tokio::sync::OnceCell;

/// Memory begins and ends at multiples of this.
const PAGE: usize = 4096;
/// It is still in the processor's cache when it is used. As text, it is read soon enough for a cancel.
const SHORT_RUN: usize = 256 << 10;
/// A command's own cost is lost in it.
const LONG_RUN: usize = 4 << 20;
/// For what could not be copied, which is shared memory or none at all.
pub(in crate::debugger) const UNCOPIED_RUN: usize = 16 << 10;

#[derive(Default)]
pub(in crate::debugger) struct State {
    dump: OnceCell<Option<DumpedMemory>>,
    /// The debugger has turned out not to share our files, as one in a container does not.
    cannot_copy: Cell<bool>,
}

/// How `dump binary` is to reach the memory.
pub(in crate::debugger) enum Raw {
    /// Plain addresses.
    Memory,
    /// Through a pointer with this qualifier.
    Qualified(&'static str),
}

impl Debugger {
    /// The length at which [`read_run`](Self::read_run) is fastest.
    pub fn run_length(&self) -> usize {
        if self.local_dump.get().is_none() && self.can_copy() { LONG_RUN } else { SHORT_RUN }
    }

    /// As many of the `length` bytes as can be read from the start, which may be none, by the fastest way.
    pub async fn read_run(&self, context: FrameContext, address: Address, length: usize) -> Result<Vec<u8>> {
        let read_some = async |offset, length| self.read_some(context, Address { offset, ..address }, length).await;
        join_reads(address.offset, length, read_some).await
    }

    /// How many of `length` bytes lie before the next that can be read. The steps grow with the gap, so that any gap
    /// is crossed quickly, and so a short run far into it can be missed.
    pub async fn gap_length(&self, context: FrameContext, address: Address, length: usize) -> Result<usize> {
        if matches!(address.space, Space::Local | Space::Private) {
            return Ok(length);
        }
        let distance = |pages: usize| pages * PAGE - address.offset as usize % PAGE;
        let is_readable = async |pages| match address.plus(distance(pages) as i64) {
            Some(page) => self.read_run(context, page, 1).await.map(|bytes| !bytes.is_empty()),
            None => Ok(false),
        };
        let last = (address.offset as usize % PAGE + length.saturating_sub(1)) / PAGE;
        let (mut unreadable, mut readable) = (0, None);
        while readable.map_or(unreadable < last, |readable| readable - unreadable > 1) {
            let next = readable.map_or(last.min(unreadable + 1 + unreadable / 4), |it: usize| it.midpoint(unreadable));
            match is_readable(next).await? {
                true => readable = Some(next),
                false => unreadable = next,
            }
        }
        Ok(readable.map_or(length, distance))
    }

    /// Some bytes from the start, unless the first cannot be read.
    async fn read_some(&self, context: FrameContext, address: Address, length: usize) -> Result<Vec<u8>> {
        let ask = |length| Box::pin(self.ask_for_some(context, address, length));
        match self.dumped(address, length).await {
            Dumped::Bytes(bytes) => Ok(bytes),
            Dumped::LeftOut(length) => {
                Ok(Some(ask(length).await?).filter(|bytes| bytes.iter().any(|byte| *byte != 0)).unwrap_or_default())
            }
            Dumped::Unknown(length) => ask(length).await,
        }
    }

    pub(in crate::debugger) async fn dumped(&self, address: Address, length: usize) -> Dumped {
        let (Space::Global | Space::Generic, Some(path)) = (address.space, self.local_dump.get()) else {
            return Dumped::Unknown(length);
        };
        let open = || {
            let path = path.clone();
            files::unblock(move || DumpedMemory::open(&path))
        };
        let dump = self.memory.dump.get_or_init(open).await;
        dump.as_ref().map_or(Dumped::Unknown(length), |dump| dump.read(address.offset, length))
    }

    async fn ask_for_some(&self, context: FrameContext, address: Address, length: usize) -> Result<Vec<u8>> {
        let copied = match self.dialect.gpu() {
            _ if !self.is_worth_copying(length) || matches!(address.space, Space::Local | Space::Private) => Vec::new(),
            Some(gpu) => gpu.copy_memory(self, context, address, length).await?,
            None => self.copy(context, Raw::Memory, address.offset, length).await?,
        };
        if !copied.is_empty() {
            return Ok(copied);
        }
        let most = if self.can_copy() { UNCOPIED_RUN } else { SHORT_RUN };
        match self.read_memory(context, address, length.min(most)).await {
            Err(Error::Refused(_)) => Ok(Vec::new()),
            read => read,
        }
    }

    pub(in crate::debugger) fn is_worth_copying(&self, length: usize) -> bool {
        length >= PAGE && self.can_copy()
    }

    fn can_copy(&self) -> bool {
        !self.mi.is_remote() && !self.memory.cannot_copy.get()
    }

    /// Some bytes from `first` on, or none if that is not a whole page. A copy fails whole, so shorter ones are tried.
    pub(in crate::debugger) async fn copy(
        &self,
        context: FrameContext,
        raw: Raw,
        first: u64,
        length: usize,
    ) -> Result<Vec<u8>> {
        let attempt = |length| self.copy_whole(context, &raw, first, length);
        if let Some(whole) = attempt(length).await? {
            return Ok(whole);
        }
        let Some(page) = attempt(length.min(PAGE)).await? else { return Ok(Vec::new()) };
        for shorter in (1..usize::BITS).map(|halvings| length >> halvings).take_while(|shorter| *shorter > PAGE) {
            if let Some(part) = attempt(shorter).await? {
                return Ok(part);
            }
        }
        Ok(page)
    }

    async fn copy_whole(&self, context: FrameContext, raw: &Raw, first: u64, length: usize) -> Result<Option<Vec<u8>>> {
        let (kind, what) = match raw {
            Raw::Memory => ("memory", format!("{first:#x} {:#x}", first + length as u64)),
            Raw::Qualified(qualifier) => ("value", format!("*({qualifier} unsigned char*){first:#x}@{length}")),
        };
        Ok(self.dump_binary(context, kind, &what).await?.filter(|bytes| bytes.len() == length))
    }

    /// What `dump binary` writes. Each file has a folder of its own. After a cancel that is gone, so that a command
    /// which was still queued fails.
    pub(in crate::debugger) async fn dump_binary(
        &self,
        context: FrameContext,
        kind: &str,
        what: &str,
    ) -> Result<Option<Vec<u8>>> {
        if !self.can_copy() {
            return Ok(None);
        }
        let unshared = || {
            self.memory.cannot_copy.set(true);
            Ok(None)
        };
        let Some(folder) = scratch_folder() else { return unshared() };
        let path = folder.path().join("bytes");
        let file = path.to_string_lossy();
        let line = format!("with language c -- with max-value-size unlimited -- dump binary {kind} {file} {what}");
        match self.at(self.dialect.whole_wave(context), Command::console(&line)).await {
            Ok(_) => std::fs::read(&path).map_or_else(|_| unshared(), |bytes| Ok(Some(bytes))),
            Err(Error::Refused(why)) if why.contains(&*file) => unshared(),
            Err(Error::Refused(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }
}

/// Reads on from `first` until `read_some`, which takes an offset and a length, gives nothing.
pub(in crate::debugger) async fn join_reads(
    first: u64,
    length: usize,
    read_some: impl AsyncFn(u64, usize) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let (length, mut bytes) = (length.min(usize::try_from(u64::MAX - first).unwrap_or(usize::MAX)), Vec::new());
    while bytes.len() < length {
        match read_some(first + bytes.len() as u64, length - bytes.len()).await? {
            more if more.is_empty() => break,
            more if bytes.is_empty() => bytes = more,
            more => bytes.extend(more),
        }
    }
    Ok(bytes)
}

/// In memory if that can be had.
fn scratch_folder() -> Option<TempDir> {
    let usable = ["/dev/shm".into(), std::env::temp_dir()].into_iter().filter(|at| is_plain(&at.to_string_lossy()));
    let create =
        |at| tempfile::Builder::new().prefix("gpusan-dap").permissions(Permissions::from_mode(0o700)).tempdir_in(at);
    usable.filter(|at| at.is_absolute()).find_map(|at| create(at).ok())
}
