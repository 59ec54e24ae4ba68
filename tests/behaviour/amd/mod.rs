//! AMD's debuggers and runtime, as they are released.

mod messages;
mod running;
pub mod upstream;
mod values;
