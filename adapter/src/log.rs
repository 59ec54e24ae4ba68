//! The `logFile`: both conversations, with times.

use crate::Result;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

/// Only the first call has an effect, so a restart goes on in the same file.
pub fn open(path: &Path) -> Result<()> {
    if tracing::dispatcher::has_been_set() {
        return Ok(());
    }
    // It will hold the program's environment and memory.
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    let file = file.map_err(|cause| error!("Cannot write `logFile` {}: {cause}", path.display()))?;
    let subscriber = tracing_subscriber::fmt().with_writer(Mutex::new(file)).with_level(false).finish();
    tracing::subscriber::set_global_default(subscriber).map_err(|cause| error!("Cannot start the log: {cause}"))
}
