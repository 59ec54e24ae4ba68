//! A stand-in for ROCgdb, for tests. It is not ROCgdb: the README says what it models.

mod command;
mod compile;
mod expression;
mod gpu;
mod links;
mod options;
mod records;
mod session;
mod sigint;

pub use compile::{Asan, build_checked_kernel, build_kernel};
pub use session::serve;

/// A failure is the message of an `^error` record.
type Result<T> = std::result::Result<T, String>;
