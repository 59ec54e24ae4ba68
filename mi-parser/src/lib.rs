#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod c_string;
mod error;
mod grammar;
mod record;
mod value;

pub use c_string::quote;
pub use error::{ParseError, ParseErrorKind};
pub use grammar::{MAX_DEPTH, parse_line};
pub use record::{AsyncKind, Record, ResultClass, StreamKind};
pub use value::{Field, Fields, Text, Value};
