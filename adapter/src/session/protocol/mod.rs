//! DAP's messages as types. They are the `dap` crate's where those are right on the wire, and our own where not.

mod events;
mod requests;
mod types;

pub use events::{Event, Stopped};
pub use requests::{Order, Panel, Request, StepKind};
pub use types::*;
