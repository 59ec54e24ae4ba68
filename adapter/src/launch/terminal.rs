//! The program's output. Without a terminal of its own, that would be mixed into the MI stream.

use crate::Result;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{OutputFlags, SetArg, tcgetattr, tcsetattr};
use std::cell::{Cell, OnceCell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use tokio::io::unix::AsyncFd;
use tokio::process::ChildStderr;

const MAX_TEXT: usize = 1 << 16;
/// Output from another machine can come after the news that the program has ended.
const LATE_OUTPUT: Duration = Duration::from_millis(200);
/// What gdb writes on a far terminal, which belongs to the process that made it.
const NOISE: &str = "&\"warning: GDB: Failed to set controlling terminal: Operation not permitted\\n\"\n";

pub struct Pty {
    pub master: File,
    /// Held open, since a terminal that nobody has open reads as ended.
    pub slave: File,
    pub path: PathBuf,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let path = PathBuf::from(ptsname_r(&master)?);
        Ok(Self { master: OwnedFd::from(master).into(), slave: open_slave(&path)?, path })
    }
}

pub fn open_slave(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).custom_flags(OFlag::O_NOCTTY.bits()).open(path)
}

type Tap = Box<dyn Fn(&str)>;

pub struct Terminal {
    reader: AsyncFd<File>,
    /// Absent if the terminal is on another machine.
    slave: Option<File>,
    /// The start of a character whose end has not come yet.
    partial: RefCell<Vec<u8>>,
    has_ended: Cell<bool>,
    is_muted: Cell<bool>,
    tap: OnceCell<Tap>,
}

impl Terminal {
    /// Also returns its path.
    pub fn open() -> Result<(Self, PathBuf)> {
        let open = || -> io::Result<_> {
            let Pty { master, slave, path } = Pty::open()?;
            let mut modes = tcgetattr(&slave)?;
            modes.output_flags.remove(OutputFlags::OPOST);
            tcsetattr(&slave, SetArg::TCSANOW, &modes)?;
            Ok((Self::new(master, Some(slave))?, path))
        };
        open().map_err(|cause| error!("Cannot make a terminal for the program: {cause}"))
    }

    /// The output of a program behind a transport.
    pub fn carried_by(stderr: Option<ChildStderr>) -> Result<Self> {
        let open = || Self::new(stderr.ok_or(io::ErrorKind::BrokenPipe)?.into_owned_fd()?.into(), None);
        open().map_err(|cause| error!("Cannot read the transport's standard error: {cause}"))
    }

    /// Also returns the end to write to.
    pub fn pipe() -> Result<(Self, OwnedFd)> {
        let open = || -> io::Result<_> {
            let (reader, writer) = io::pipe()?;
            Ok((Self::new(OwnedFd::from(reader).into(), None)?, writer.into()))
        };
        open().map_err(|cause| error!("Cannot make a pipe for the program: {cause}"))
    }

    fn new(reader: File, slave: Option<File>) -> io::Result<Self> {
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        // SAFETY: a File owns its descriptor, and keeps the same one until it is dropped.
        let reader = unsafe { AsyncFd::register(reader) }?;
        Ok(Self {
            reader,
            slave,
            partial: RefCell::default(),
            has_ended: Cell::default(),
            is_muted: Cell::default(),
            tap: OnceCell::new(),
        })
    }

    /// From now on what the program writes is thrown away.
    pub fn mute(&self) {
        self.is_muted.set(true);
    }

    /// `listener` hears all that is read from now on, even if it is muted.
    pub fn tap(&self, listener: impl Fn(&str) + 'static) {
        self.tap.get_or_init(|| Box::new(listener));
    }

    /// Waits for the program to write.
    pub async fn read(&self) -> Option<String> {
        while !self.has_ended.get() {
            let mut ready = self.reader.readable().await.ok()?;
            let bytes = self.take_bytes();
            if bytes.is_empty() {
                ready.clear_ready();
            }
            match self.text(&bytes) {
                Some(text) => return Some(text),
                None => tokio::task::yield_now().await,
            }
        }
        None
    }

    /// What the program has written by now.
    pub fn read_now(&self) -> Option<String> {
        self.text(&self.take_bytes())
    }

    /// Waits for output that is still on its way.
    pub async fn settle(&self) {
        if self.slave.is_none() {
            tokio::time::sleep(LATE_OUTPUT).await;
        }
    }

    /// All that is left, once the program has ended.
    pub fn read_rest(&self) -> String {
        // The limit is for a child that lives on and keeps writing.
        let text: String = std::iter::from_fn(|| self.read_now()).take(16).collect();
        text + &self.text(&self.partial.take()).unwrap_or_default()
    }

    /// Leaves the terminal to a process that reads it for as long as the program lives. Closing it would hang up.
    pub fn outlive_adapter(&self) -> io::Result<()> {
        if self.slave.is_some() {
            let master = self.reader.get_ref().try_clone()?;
            self.has_ended.set(true);
            fcntl(&master, FcntlArg::F_SETFL(OFlag::empty()))?;
            Command::new("cat").stdin(master).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
        }
        Ok(())
    }

    fn take_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut chunk) = (self.partial.take(), [0; 4096]);
        while bytes.len() < MAX_TEXT && !self.has_ended.get() {
            match self.reader.get_ref().read(&mut chunk) {
                Ok(0) => self.has_ended.set(true),
                Ok(count) => bytes.extend(&chunk[..count]),
                Err(_) => break,
            }
        }
        // gdb writes it in pieces.
        if self.slave.is_none() && bytes.len() < NOISE.len() && NOISE.as_bytes().starts_with(&bytes) {
            self.partial.replace(bytes);
            return Vec::new();
        }
        let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let is_partial = std::str::from_utf8(tail).is_err_and(|cause| cause.error_len().is_none());
        self.partial.replace(bytes.split_off(bytes.len() - if is_partial { tail.len() } else { 0 }));
        bytes
    }

    fn text(&self, bytes: &[u8]) -> Option<String> {
        let text = String::from_utf8_lossy(bytes);
        let text = if self.slave.is_none() { text.replacen(NOISE, "", 1) } else { text.into_owned() };
        self.tap.get().inspect(|listener| listener(&text));
        Some(text).filter(|text| !text.is_empty() && !self.is_muted.get())
    }
}
