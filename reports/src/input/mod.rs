//! From bytes, in chunks of any size, to lines of plain text.

mod compression;
mod encoding;
mod escapes;
mod lines;

pub use compression::{Compression, TextSample};
pub use encoding::Transcoder;
pub use escapes::plain;
pub use lines::LineSplitter;
