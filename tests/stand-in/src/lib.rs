//! Stand-ins for ROCgdb and gdb-oneapi, for tests. They are neither: the README says what they model.

mod command;
mod compile;
mod expression;
mod gpu;
mod intel_expression;
mod links;
mod options;
mod records;
mod session;
mod sigint;

pub use compile::{Asan, build_checked_kernel, build_kernel};
pub use options::Personality;
pub use session::{serve, serve_as};

/// A failure is the message of an `^error` record.
type Result<T> = std::result::Result<T, String>;
