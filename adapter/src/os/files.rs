//! Files whose names come from a configuration, a log or debug information.
//!
//! The adapter has one thread, and any such name may be a FIFO, a device or a file on a stalled server. So nothing here
//! waits for the other end of a FIFO, and what may stall runs on another thread.

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use std::fs::{File, FileType, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long the adapter's thread waits for a file system.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// Opens a regular file for reading, and refuses anything else.
pub fn open(path: &Path) -> io::Result<File> {
    match path.metadata()?.file_type() {
        kind if kind.is_file() => open_at_once(OpenOptions::new().read(true), path),
        kind => Err(io::Error::other(format!("it is {}, not a regular file", describe(kind)))),
    }
}

/// Opens anything, but fails where `open` would wait. Reads and writes then do not wait either.
pub fn open_at_once(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let opened = options.custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(path);
    opened.map_err(|cause| match (cause.raw_os_error().map(Errno::from_raw), path.metadata()) {
        (Some(Errno::ENXIO), Ok(file)) => {
            io::Error::other(format!("it is {} that nothing reads", describe(file.file_type())))
        }
        (Some(Errno::EAGAIN), _) => io::Error::other("another process holds a lease on it"),
        _ => cause,
    })
}

/// Like [`open_at_once`], for a file that another thread or process will read or write, and may wait for.
pub fn open_stream(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = open_at_once(options, path)?;
    let flags = OFlag::from_bits_retain(fcntl(&file, FcntlArg::F_GETFL)?);
    fcntl(&file, FcntlArg::F_SETFL(flags - OFlag::O_NONBLOCK))?;
    Ok(file)
}

/// `a FIFO`, `a folder`.
pub fn describe(kind: FileType) -> &'static str {
    match () {
        () if kind.is_dir() => "a folder",
        () if kind.is_fifo() => "a FIFO",
        () if kind.is_socket() => "a socket",
        () if kind.is_file() => "a file",
        () => "a device",
    }
}

/// All of a regular file of at most `max_size` bytes.
pub fn read(path: &Path, max_size: u64) -> io::Result<Vec<u8>> {
    let path = path.to_owned();
    unless_stalled(move || read_to_end(open(&path)?, max_size))
}

pub fn read_to_end(file: File, max_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.metadata()?.len() > max_size || file.take(max_size + 1).read_to_end(&mut bytes)? as u64 > max_size {
        let limit = format!("it is over the limit of {} MiB", max_size >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, limit));
    }
    Ok(bytes)
}

/// Does `work` for a caller that cannot await. If that stalls, it is left behind on its thread.
pub fn unless_stalled<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let (sender, result) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(work()))?;
    result.recv_timeout(STALL_TIMEOUT).unwrap_or_else(|cause| match cause {
        RecvTimeoutError::Timeout => Err(stalled(STALL_TIMEOUT)),
        RecvTimeoutError::Disconnected => Err(io::Error::other(cause)),
    })
}

pub fn stalled(timeout: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("it has not answered for {} s", timeout.as_secs()))
}

/// Does `work` on another thread, for as long as it takes. Dropping the future leaves it behind.
pub async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|cause| std::panic::resume_unwind(cause.into_panic()))
}

/// The paths that match a pattern whose last `*` stands for any ending, the highest version first.
pub fn expand(pattern: impl AsRef<Path>) -> Vec<PathBuf> {
    let pattern = pattern.as_ref();
    let prefix = pattern.file_name().and_then(|name| name.to_str()?.strip_suffix('*'));
    let Some((folder, prefix)) = pattern.parent().zip(prefix) else { return vec![pattern.into()] };
    let version = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        let numbers = name.to_str()?.strip_prefix(prefix)?.split(['.', '-']).map(|number| number.parse::<u32>().ok());
        Some((numbers.collect::<Vec<_>>(), entry.path()))
    };
    let mut found: Vec<_> = folder.read_dir().into_iter().flatten().flatten().filter_map(version).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_stalls_is_left_behind() {
        let (_held, never) = mpsc::channel::<()>();
        let waited = unless_stalled(move || never.recv().map_err(io::Error::other));
        assert_eq!(waited.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }

    #[test]
    fn the_newest_installation_comes_first() {
        let opt = tempfile::tempdir().unwrap();
        for name in ["sdk-6.4.1", "sdk-10.0", "sdk-7.2", "other"] {
            std::fs::create_dir(opt.path().join(name)).unwrap();
        }
        let found = expand(opt.path().join("sdk-*"));
        assert_eq!(found, ["sdk-10.0", "sdk-7.2", "sdk-6.4.1"].map(|name| opt.path().join(name)));
    }
}
