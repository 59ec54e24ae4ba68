//! A Debug Adapter Protocol server for GPU kernels. `docs/architecture.md` is the map.
// A crashed adapter tells the user nothing.
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

/// A regular expression that is compiled at its first use.
macro_rules! regex {
    ($pattern:literal) => {
        std::sync::LazyLock::new(|| {
            #[allow(clippy::expect_used, reason = "the pattern is a literal")]
            regex::Regex::new($pattern).expect("a valid pattern")
        })
    };
}

#[macro_use]
mod error;

mod binary;
mod buffer;
mod capture;
mod cli;
mod console;
mod debugger;
mod diagnose;
mod doctor;
mod engine;
mod jit;
mod jit_hooks;
mod key;
mod lanes;
mod launch;
mod log;
mod mi;
mod model;
mod os;
mod python;
mod recording;
mod sanitizer;
mod search;
mod session;
mod setup;
mod sources;
mod stop;
mod target;
mod triage;
mod until;
mod vendor;
mod view;
mod wire;

pub use cli::main;
use error::{Error, Result};
