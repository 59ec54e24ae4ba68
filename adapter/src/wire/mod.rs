//! DAP on the wire: framing and envelopes, which the `dap` crate gets wrong.

mod framing;
mod oddities;
mod peer;
pub mod stdio;

pub use framing::{Framing, encode};
pub use peer::{Incoming, Peer, connect};
