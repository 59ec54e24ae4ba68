//! What the adapter asks of Linux: files, processes and their groups, terminals and signals.

mod command_line;
pub mod descendants;
pub mod files;
mod group;
mod output_file;
pub mod process;
pub mod pty;
mod redirects;
pub mod signals;
pub mod streams;

pub use command_line::{CommandLine, Environment, shell_word};
pub use group::{Group, GroupId};
pub use output_file::OutputFile;
pub use redirects::Redirects;

pub fn host_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}
