//! DAP on the wire. The `dap` crate gives the types; its framing and envelopes are wrong, so those are here.

mod framing;
mod keys;
mod peer;
pub mod stdio;

pub use framing::{Framing, encode};
pub use peer::{Peer, Request, connect};
