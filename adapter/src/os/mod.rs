//! What the adapter asks of Linux: files, processes and their groups, terminals and signals.

mod command_line;
pub mod descendants;
pub mod files;
mod group;
pub mod process;
pub mod pty;
pub mod signals;
pub mod streams;

pub use command_line::{CommandLine, Environment, shell_word};
pub use group::{Group, GroupId};
