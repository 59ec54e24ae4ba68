//! The connection to one debugger process.

mod command;
mod connection;
mod life;
mod process;
mod watchdog;

pub use command::Command;
pub use connection::{Connection, Event, Reply};
pub use life::read_line;
pub use process::{Group, GroupId, Process, Spawn, told_to_stop};
pub use watchdog::Pace;
