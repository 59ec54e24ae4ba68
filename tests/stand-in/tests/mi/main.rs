//! The stand-in, tested by speaking MI to it.

mod breakpoints;
mod debugger;
mod faults;
mod lifetime;
mod reads;
mod stepping;
