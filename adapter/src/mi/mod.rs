//! The connection to one debugger process.

mod command;
mod connection;
mod life;
mod process;
mod watchdog;

pub use command::Command;
pub use connection::{Connection, Event, Reply};
pub use process::{INTERRUPT_LINE, Process, Role, SPARE_LINE};
pub use watchdog::Pace;
