//! MPI jobs, on the user's own launcher.

mod identity;

pub use identity::Identity;
