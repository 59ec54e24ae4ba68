//! The program's output. Without a terminal of its own, that would be mixed into the MI stream.

use crate::Result;
use crate::os::pty::Pty;
use encoding_rs::{Decoder, UTF_8};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::{OutputFlags, SetArg, tcgetattr, tcsetattr};
use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use tokio::io::unix::AsyncFd;
use tokio::process::ChildStderr;

const MAX_TEXT: usize = 1 << 16;
/// Output from another machine can come after the news that the program has ended.
const LATE_OUTPUT: Duration = Duration::from_millis(200);
/// What gdb writes on a remote terminal, which belongs to the process that made it.
const NOISE: &str = "&\"warning: GDB: Failed to set controlling terminal: Operation not permitted\\n\"\n";

type Tap = Box<dyn Fn(&str)>;

pub struct Terminal {
    reader: AsyncFd<File>,
    /// Absent if the terminal is on another machine.
    slave: Option<File>,
    decoder: RefCell<Decoder>,
    /// What may be the start of [`NOISE`], which gdb writes in pieces.
    held: Cell<String>,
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
            decoder: UTF_8.new_decoder_without_bom_handling().into(),
            held: Cell::default(),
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
            match self.text(&bytes, false) {
                Some(text) => return Some(text),
                None => tokio::task::yield_now().await,
            }
        }
        None
    }

    /// What the program has written by now.
    pub fn read_now(&self) -> Option<String> {
        self.text(&self.take_bytes(), false)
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
        text + &self.text(&[], true).unwrap_or_default()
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
        let (mut bytes, mut chunk) = (Vec::new(), [0; 4096]);
        while bytes.len() < MAX_TEXT && !self.has_ended.get() {
            match self.reader.get_ref().read(&mut chunk) {
                Ok(0) => self.has_ended.set(true),
                Ok(count) => bytes.extend(&chunk[..count]),
                Err(_) => break,
            }
        }
        bytes
    }

    /// Unless `is_last`, what may be the start of a character or of [`NOISE`] waits for its end.
    fn text(&self, bytes: &[u8], is_last: bool) -> Option<String> {
        let (mut text, mut decoder) = (self.held.take(), self.decoder.borrow_mut());
        text.reserve(decoder.max_utf8_buffer_length(bytes.len())?);
        let _ = decoder.decode_to_string(bytes, &mut text, is_last);
        if is_last {
            *decoder = UTF_8.new_decoder_without_bom_handling();
        }
        drop(decoder);
        if self.slave.is_none() {
            if !is_last && text.len() < NOISE.len() && NOISE.starts_with(&text) {
                self.held.set(text);
                return None;
            }
            text = text.replacen(NOISE, "", 1);
        }
        if let Some(listener) = self.tap.get() {
            listener(&text);
        }
        Some(text).filter(|text| !text.is_empty() && !self.is_muted.get())
    }
}
