//! Starting, attaching and ending, against real gdb.

mod attach;
mod bad_debuggers;
mod bad_requests;
mod children;
mod configurations;
mod dumps;
mod endings;
mod extension;
mod gdbserver;
mod invocation;
mod mpi;
mod output;
mod paths;
mod pause;
mod processes;
mod redirects;
mod restart;
mod rig;
mod secrets;
mod special_files;
mod ssh;
mod sshd;
mod terminal;
mod triage;
