//! Both conversations, with times: in the `logFile`, and in the console for `logging`.

use crate::Result;
use std::cell::RefCell;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tracing_subscriber::fmt::MakeWriter;

#[derive(Default)]
struct Sinks {
    file: Option<File>,
    echo: Option<(Vec<&'static str>, UnboundedSender<String>)>,
}

thread_local!(static SINKS: RefCell<Sinks> = RefCell::default());

/// Only the first call has an effect, so a restart goes on in the same file.
pub fn open(path: &Path) -> Result<()> {
    if SINKS.with_borrow(|sinks| sinks.file.is_none()) {
        // It will hold the program's environment and memory.
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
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
            // A full disk must not end the session.
            let _ = file.as_mut().map(|file| file.write_all(line));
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
