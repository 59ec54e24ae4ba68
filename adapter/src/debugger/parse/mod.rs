//! gdb's own notation for values, types and errors. It is read here, and nowhere above.

mod errors;
mod library_types;
#[cfg(test)]
mod summary_tests;
mod types;
mod values;

pub use errors::unavailable;
pub use library_types::{fragment_elements, may_wrap_bits};
pub use types::{declared_type, definition, stands_for_base};
pub use values::{is_bare_reference, reading, value};
