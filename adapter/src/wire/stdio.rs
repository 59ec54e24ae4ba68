//! Standard input and output.
//!
//! tokio's own hand every read and write to another thread, which costs a step more than the adapter's work does.
//! Editors connect pipes or sockets, and those can be polled.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

pub fn input() -> Box<dyn AsyncRead + Unpin> {
    let own = || std::io::stdin().as_fd().try_clone_to_owned();
    if let Ok(pipe) = own().and_then(pipe::Receiver::from_owned_fd) {
        return Box::new(pipe);
    }
    own().ok().and_then(socket).map_or(Box::new(tokio::io::stdin()), |socket| Box::new(socket))
}

pub fn output() -> Box<dyn AsyncWrite + Unpin> {
    let own = || std::io::stdout().as_fd().try_clone_to_owned();
    if let Ok(pipe) = own().and_then(pipe::Sender::from_owned_fd) {
        return Box::new(pipe);
    }
    own().ok().and_then(socket).map_or(Box::new(tokio::io::stdout()), |socket| Box::new(socket))
}

fn socket(descriptor: OwnedFd) -> Option<UnixStream> {
    let file =
        Some(File::from(descriptor)).filter(|file| file.metadata().is_ok_and(|it| it.file_type().is_socket()))?;
    let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
    socket.set_nonblocking(true).ok()?;
    UnixStream::from_std(socket).ok()
}
