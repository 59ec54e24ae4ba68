//! The program's own terminal. Without one, its output would be mixed into the MI stream.

use crate::Result;
use nix::fcntl::OFlag;
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{OutputFlags, SetArg, tcgetattr, tcsetattr};
use std::cell::RefCell;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use tokio::io::unix::AsyncFd;

const MAX_TEXT: usize = 1 << 16;

pub struct Terminal {
    pub path: PathBuf,
    master: AsyncFd<PtyMaster>,
    /// Held open, since a terminal that nobody has open reads as ended.
    _slave: File,
    /// The start of a character whose end has not come yet.
    partial: RefCell<Vec<u8>>,
}

impl Terminal {
    pub fn open() -> Result<Self> {
        let open = || -> io::Result<Self> {
            let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
            grantpt(&master)?;
            unlockpt(&master)?;
            let path = PathBuf::from(ptsname_r(&master)?);
            let slave = OpenOptions::new().read(true).write(true).custom_flags(OFlag::O_NOCTTY.bits()).open(&path)?;
            let mut modes = tcgetattr(&slave)?;
            modes.output_flags.remove(OutputFlags::OPOST);
            tcsetattr(&slave, SetArg::TCSANOW, &modes)?;
            // SAFETY: a PtyMaster owns its descriptor, and keeps the same one until it is dropped.
            let master = unsafe { AsyncFd::register(master) }?;
            Ok(Self { path, master, _slave: slave, partial: RefCell::default() })
        };
        open().map_err(|cause| error!("Cannot make a terminal for the program: {cause}"))
    }

    /// Waits for the program to write.
    pub async fn read(&self) -> Option<String> {
        loop {
            let mut ready = self.master.readable().await.ok()?;
            match self.read_now() {
                Some(text) => return Some(text),
                None => ready.clear_ready(),
            }
        }
    }

    /// What the program has written by now.
    pub fn read_now(&self) -> Option<String> {
        let (mut bytes, mut chunk) = (self.partial.take(), [0; 4096]);
        while let (true, Ok(count @ 1..)) = (bytes.len() < MAX_TEXT, self.master.get_ref().read(&mut chunk)) {
            bytes.extend(&chunk[..count]);
        }
        let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let is_partial = std::str::from_utf8(tail).is_err_and(|cause| cause.error_len().is_none());
        self.partial.replace(bytes.split_off(bytes.len() - if is_partial { tail.len() } else { 0 }));
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// All that is left, once the program has ended.
    pub fn read_rest(&self) -> String {
        // The limit is for a child that lives on and keeps writing.
        let text: String = std::iter::from_fn(|| self.read_now()).take(16).collect();
        text + &String::from_utf8_lossy(&self.partial.take())
    }
}
