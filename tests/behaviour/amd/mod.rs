//! AMD's debuggers and runtime, as they are released.

mod messages;
mod running;
mod upstream;
mod values;
