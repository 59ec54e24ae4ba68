//! Finds each lane's address at a GPU's faulting instruction, and says which of them are bad.
//!
//! A wave runs on after a bad access, and often overwrites the registers that held the address. So the instructions
//! from the function's entry to the stop become a circuit, in which all that is known (the registers at the stop, the
//! work-item's ids, constants and memory) is propagated forwards and backwards. What is not modelled stays unknown.
//!
//! The same model gives a register's [`Origin`], by which its value is known in lanes that have not been read.
//!
//! The crate does no I/O. It takes a debugger's disassembly as [`Code`], a stopped [`Wave`], and a [`Memory`] to ask.

mod amdgcn;
mod bits;
mod circuit;
mod code;
mod instruction;
mod origin;
mod recover;
mod sass;
mod term;
mod trace;
mod verdict;
mod wave;

pub use code::{Code, InstructionSet};
pub use instruction::AccessKind;
pub use origin::Origin;
pub use term::{Register, Space};
pub use verdict::{BadLane, Explanation, Reason, Site, explain};
pub use wave::{Address, Lane, Layout, Memory, Read, Wave};
