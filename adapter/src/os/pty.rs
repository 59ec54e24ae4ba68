//! Pseudo-terminals.

use nix::fcntl::OFlag;
use nix::libc::{TIOCGWINSZ, TIOCSWINSZ};
use nix::pty::{Winsize, grantpt, posix_openpt, ptsname_r, unlockpt};
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

nix::ioctl_read_bad!(get_size, TIOCGWINSZ, Winsize);
nix::ioctl_write_ptr_bad!(set_size, TIOCSWINSZ, Winsize);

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

/// Gives a terminal the size of the one that this process writes to.
pub fn copy_size(to: &File) {
    let mut size = Winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: both calls take a pointer to one Winsize.
    let _ = unsafe { get_size(io::stdout().as_raw_fd(), &mut size).and_then(|_| set_size(to.as_raw_fd(), &size)) };
}
