//! A core dump of a live GPU, without its global memory, which cuda-gdb writes thirty times as fast as it reads lanes.
//!
//! The file has no name. So nobody else can read it, and it is gone when the adapter is, however that ends.

use super::Dump;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Snapshot, Snapshots};
use crate::mi::{Command, Pace, Reply};
use crate::{Error, Result};
use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::statvfs::fstatvfs;
use std::cell::{Cell, RefCell};
use std::fs::{File, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::sync::OnceCell;

/// With only the first of these, the driver cuts some dumps short.
const LEFT_OUT: &str = "skip_global_memory,skip_nonrelocated_elf_images,skip_constbank_memory";
/// In warps that are read lane by lane, what even the smallest snapshot costs.
const LEAST_COST: usize = 16;
const SPEED_UP: usize = 32;
const MIB: u64 = 1 << 20;
/// A warp takes 70 KiB and more: that depends on its stack and its shared memory.
const ROOM_PER_WARP: u64 = 80 << 10;
/// For the kernels' code, and for the disk's other users.
const SPARE_ROOM: u64 = 128 * MIB;
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct LiveSnapshots {
    current: RefCell<Weak<Written>>,
    kept: RefCell<Option<Rc<Written>>>,
}

struct Written {
    file: File,
    reply: Shared<LocalBoxFuture<'static, Result<()>>>,
    /// It was thrown away before it could fill the disk.
    is_too_large: Cell<bool>,
    dump: OnceCell<Option<Rc<Dump>>>,
}

impl LiveSnapshots {
    pub(super) fn dump(&self) -> Option<Rc<Dump>> {
        self.current.borrow().upgrade()?.dump.get()?.clone()
    }

    async fn start(&self, debugger: &Debugger, waves: usize) -> Result<Rc<Written>> {
        let folder = std::env::temp_dir();
        let file = private_file(&folder).map_err(|why| {
            error!("no file can be made in {} ({why}). Set TMPDIR to another folder", folder.display())
        })?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        if !can_reach(debugger, &file, &path).await? {
            fail!("the program runs on another machine or in a container");
        }
        check_room(&file, waves)?;
        let command = format!("generate-core-file --no-cpu --cuda-flags {LEFT_OUT} --cuda-core-file {path}");
        let reply = debugger.mi.send(Command::console(&command).at_pace(Pace::Waiting));
        let reply = reply.map(|reply| outcome(&reply?)).boxed_local().shared();
        let written = Rc::new(Written { file, reply, is_too_large: Cell::default(), dump: OnceCell::new() });
        tokio::task::spawn_local(written.clone().watch(SPARE_ROOM / 2));
        self.current.replace(Rc::downgrade(&written));
        Ok(written)
    }
}

impl Written {
    /// Holds the file until the driver is done, or its path could lead to another. The driver cannot be stopped, so
    /// what it writes to a disk that is nearly full is thrown away.
    async fn watch(self: Rc<Self>, least_free: u64) {
        let mut is_done = false;
        while !is_done {
            is_done = tokio::time::timeout(WATCH_INTERVAL, self.reply.clone()).await.is_ok();
            if self.is_too_large.get() || free_room(&self.file).is_some_and(|free| free < least_free) {
                self.is_too_large.set(true);
                let _ = self.file.set_len(0);
            }
        }
    }
}

fn private_file(folder: &Path) -> std::io::Result<File> {
    let file = tempfile::tempfile_in(folder)?;
    file.set_permissions(Permissions::from_mode(0o600)).map(|()| file)
}

/// cuda-gdb only warns.
fn outcome(reply: &Reply) -> Result<()> {
    match reply.log.lines().find_map(|line| line.split_once("Cannot create GPU core dump: ")) {
        Some((_, why)) => Err(Error::Refused(why.into())),
        None => Ok(()),
    }
}

/// Whether the path means this file to the program too, whose driver will write there. Elsewhere it could be any file.
async fn can_reach(debugger: &Debugger, file: &File, path: &str) -> Result<bool> {
    if debugger.mi.is_remote() || debugger.has_server() {
        return Ok(false);
    }
    let inferiors = debugger.inferiors().await?;
    let (Some(pid), Ok(own)) = (inferiors.iter().find_map(|own| own.parse::<u32>("pid")), file.metadata()) else {
        return Ok(false);
    };
    let stat = Command::console(&format!("shell stat -L -c %d:%i /proc/{pid}/root{path} 2>/dev/null"));
    Ok(debugger.mi.send(stat).await?.console.trim() == format!("{}:{}", own.dev(), own.ino()))
}

#[async_trait(?Send)]
impl Snapshots for LiveSnapshots {
    fn current(&self) -> Option<Snapshot> {
        Some(self.current.borrow().upgrade()?)
    }

    fn cost(&self, resident: usize) -> usize {
        LEAST_COST + resident / SPEED_UP
    }

    async fn take(&self, debugger: &Debugger, resident: usize) -> Result<Snapshot> {
        let current = self.current.borrow().upgrade();
        let written = match current {
            Some(written) => written,
            None => self.start(debugger, resident).await?,
        };
        let reply = written.reply.clone().await;
        let index = async || Dump::index(debugger, written.file.try_clone().ok()?).await;
        if reply.is_ok() && !written.is_too_large.get() && written.dump.get_or_init(index).await.is_some() {
            return Ok(written);
        }
        Err(match reply {
            Err(cause @ (Error::Gone(_) | Error::Cancelled)) => cause,
            _ if written.is_too_large.get() => no_room("it would have filled the disk"),
            Err(why) => {
                error!("cuda-gdb failed to write it ({})", debugger.dialect.plain_words(why.to_string().trim()))
            }
            Ok(()) => error!("cuda-gdb did not write all of it"),
        })
    }

    fn keep(&self) {
        self.kept.replace(self.current.borrow().upgrade());
    }

    fn forget(&self) {
        self.current.take();
        self.kept.take();
    }
}

fn check_room(file: &File, waves: usize) -> Result<()> {
    let needed = waves as u64 * ROOM_PER_WARP + SPARE_ROOM;
    // The driver writes from inside the program, which a file over this limit would kill.
    if getrlimit(Resource::RLIMIT_FSIZE).is_ok_and(|(limit, _)| limit < needed) {
        fail!("`ulimit -f` allows no file of {} MiB", needed / MIB);
    }
    match free_room(file).filter(|free| *free < needed) {
        Some(free) => Err(no_room(&format!("it needs about {} MiB, and {} MiB are free", needed / MIB, free / MIB))),
        None => Ok(()),
    }
}

fn free_room(file: &File) -> Option<u64> {
    fstatvfs(file).ok().map(|disk| disk.blocks_available().saturating_mul(disk.fragment_size()))
}

fn no_room(figures: &str) -> Error {
    error!("{} has no room: {figures}. Make room, or set TMPDIR to another folder", std::env::temp_dir().display())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::FileExt;

    #[test]
    fn none_is_begun_that_cannot_fit() {
        let why = check_room(&tempfile::tempfile().unwrap(), 1 << 40).unwrap_err().to_string();
        assert!(why.contains("has no room: it needs about") && why.contains("TMPDIR"), "{why}");
    }

    #[tokio::test]
    async fn one_that_outgrows_the_disk_is_thrown_away_as_it_is_written() {
        let file = tempfile::tempfile().unwrap();
        let driver = file.try_clone().unwrap();
        let reply = async move {
            driver.write_all_at(b"first", 0).unwrap();
            tokio::time::sleep(2 * WATCH_INTERVAL).await;
            assert_eq!(driver.metadata().unwrap().len(), 0);
            driver.write_all_at(b"last", 5).unwrap();
            Ok(())
        };
        let reply = reply.boxed_local().shared();
        let written = Rc::new(Written { file, reply, is_too_large: Cell::default(), dump: OnceCell::new() });
        written.clone().watch(u64::MAX).await;
        assert_eq!((written.is_too_large.get(), written.file.metadata().unwrap().len()), (true, 0));
    }
}
