//! Why a value cannot be had, from gdb's words.

use crate::model::{Lack, Unavailable};

const BEGINNINGS: [(&str, Lack); 7] = [
    ("Cannot access memory", Lack::NoAccess),
    ("error: Cannot access memory", Lack::NoAccess),
    ("Only values in memory", Lack::NotInMemory),
    ("No symbol", Lack::NoSuchSymbol),
    ("There is no member", Lack::Invalid),
    ("A syntax error", Lack::Invalid),
    ("Invalid ", Lack::Invalid),
];
const PARTS: [(&str, Lack); 5] = [
    // cuda-gdb, live and on a dump.
    ("memory at address", Lack::NoAccess),
    ("memory address", Lack::NoAccess),
    ("optimized out", Lack::OptimizedOut),
    ("synthetic pointer", Lack::OptimizedOut),
    ("max-value-size", Lack::TooLarge),
];

pub fn unavailable(message: &str) -> Unavailable {
    let begins = BEGINNINGS.iter().find(|(words, _)| message.starts_with(words));
    let known = begins.or_else(|| PARTS.iter().find(|(words, _)| message.contains(words)));
    Unavailable::new(known.map_or(Lack::Other, |(_, kind)| *kind), message)
}
