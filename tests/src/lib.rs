//! What the behaviour tests and the demo stand on: a DAP client that shares no code with the
//! adapter, editors built on it, and the places of the tools that they need.

mod artifacts;
pub mod checker;
pub mod client;
mod deadline;
mod disguise;
pub mod editor;
mod framing;
pub mod rocm;
mod schema;
pub mod tools;
pub mod view;

pub use client::{Client, TIMEOUT};
pub use deadline::Deadline;
pub use disguise::disguise;
pub use editor::Editor;
pub use view::{Frame, Row, Rows, Thread};
