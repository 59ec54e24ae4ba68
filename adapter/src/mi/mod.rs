//! The connection to one debugger process.

mod command;
mod connection;
mod process;

pub use command::Command;
pub use connection::{Connection, Event, Reply};
pub use process::Spawn;
