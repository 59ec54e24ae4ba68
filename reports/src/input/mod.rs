//! From bytes, in chunks of any size, to lines of plain text.

mod encoding;
mod escapes;
mod lines;

pub use encoding::Transcoder;
pub use escapes::plain;
pub use lines::LineSplitter;
