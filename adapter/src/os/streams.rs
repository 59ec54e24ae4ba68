//! Reading and relaying pipes and sockets.

use std::io::{Read, Write};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// A line without its newline. `None` at the end of input.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin), limit: u64) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.take(limit).read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
    line.pop_if(|last| *last == b'\n');
    Some(line)
}

/// Unlike `io::copy`, passes on part of a line at once.
pub fn copy(mut from: impl Read, mut to: impl Write) {
    let mut chunk = [0; 4096];
    while let Ok(count @ 1..) = from.read(&mut chunk) {
        if to.write_all(&chunk[..count]).and_then(|()| to.flush()).is_err() {
            return;
        }
    }
}
