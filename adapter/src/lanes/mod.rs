//! The one reader of the program's values, under Locals, watches, the panels, logpoints, conditions and `find`.
//!
//! It gives each name its meaning in the frame, makes the debugger follow the compiler's rules, and holds every check
//! on the debugger's answers. One wave is read lane by lane, which costs less than finding out where its variables
//! lie. A whole [`grid`] is read in bulk wherever that agrees with the debugger.

mod assign;
mod binding;
mod describe;
mod false_zeros;
pub mod grid;
mod inherited;
mod numba;
mod operands;
mod reader;
mod remark;
mod request;
mod small_floats;
mod values;

pub use assign::assign;
pub use binding::{Bound, bind, parse};
pub use describe::{definition, describe, members};
pub use reader::{Verdict, holds, locals, size_of, value};
pub use remark::Remark;
pub use request::{Source, ValueRequest, read};
pub use values::{Cell, Entry, LaneValues};
