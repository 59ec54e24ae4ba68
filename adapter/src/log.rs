//! Both conversations, with times: in the `logFile`, and in the console for `logging`.

use crate::Result;
use crate::os::files;
use std::cell::RefCell;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tracing_subscriber::fmt::MakeWriter;

/// The log will hold the program's environment and memory.
const PRIVATE: u32 = 0o600;
/// How far the reader of a pipe may fall behind before lines are dropped.
const MAX_QUEUED_LINES: usize = 10_000;

enum LogFile {
    Regular(File),
    /// A pipe or a terminal, such as `/dev/stderr`. Its reader may stall, so another thread writes to it.
    Stream(SyncSender<Vec<u8>>),
}

impl LogFile {
    fn create(path: &Path) -> io::Result<Self> {
        let mut file = files::open_stream(OpenOptions::new().write(true).create(true).mode(PRIVATE), path)?;
        let existing = file.metadata()?;
        if !existing.is_file() {
            let (sender, lines) = sync_channel::<Vec<u8>>(MAX_QUEUED_LINES);
            std::thread::Builder::new().spawn(move || lines.iter().try_for_each(|line| file.write_all(&line)))?;
            return Ok(Self::Stream(sender));
        }
        if existing.permissions().mode() & 0o077 != 0 {
            let public = |cause| io::Error::other(format!("others can read it, and that cannot be changed: {cause}"));
            file.set_permissions(Permissions::from_mode(PRIVATE)).map_err(public)?;
        }
        file.set_len(0)?;
        Ok(Self::Regular(file))
    }

    /// A full disk must not end the session.
    fn write(&mut self, line: &[u8]) {
        match self {
            Self::Regular(file) => drop(file.write_all(line)),
            Self::Stream(lines) => drop(lines.try_send(line.to_vec())),
        }
    }
}

#[derive(Default)]
struct Sinks {
    file: Option<LogFile>,
    echo: Option<(Vec<&'static str>, UnboundedSender<String>)>,
}

thread_local!(static SINKS: RefCell<Sinks> = RefCell::default());

/// Only the first call has an effect, so a restart goes on in the same file.
pub fn open(path: &Path) -> Result<()> {
    if SINKS.with_borrow(|sinks| sinks.file.is_none()) {
        let owned = path.to_owned();
        let file = files::unless_stalled(move || LogFile::create(&owned));
        let file = file.map_err(|cause| error!("Cannot write `logFile` {}: {cause}", path.display()))?;
        SINKS.with_borrow_mut(|sinks| sinks.file = Some(file));
        start();
    }
    Ok(())
}

/// The lines of these conversations, `mi` and `dap`, until the next call.
pub fn echo(conversations: Vec<&'static str>) -> UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    if !conversations.is_empty() {
        start();
    }
    SINKS.with_borrow_mut(|sinks| sinks.echo = Some((conversations, sender)));
    lines
}

/// Until this is called, a line of the log costs nothing.
fn start() {
    let subscriber = tracing_subscriber::fmt().with_writer(Writer::default()).with_level(false).finish();
    // It fails only if it has been done before.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

#[derive(Default)]
struct Writer {
    conversation: String,
}

impl MakeWriter<'_> for Writer {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self::default()
    }

    fn make_writer_for(&self, line: &tracing::Metadata<'_>) -> Self {
        Self { conversation: line.target().into() }
    }
}

impl Write for Writer {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        SINKS.with_borrow_mut(|Sinks { file, echo }| {
            if let Some(file) = file {
                file.write(line);
            }
            if let Some((_, sender)) = echo.as_ref().filter(|(wanted, _)| wanted.contains(&self.conversation.as_str()))
            {
                let text = String::from_utf8_lossy(line);
                // An echo is itself an `output` event.
                if self.conversation != "dap" || !text.contains(r#""event":"output""#) {
                    let _ = sender.send(text.into_owned());
                }
            }
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
