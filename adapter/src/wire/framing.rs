//! `Content-Length` framing.

use bytes::{Buf, BytesMut};
use serde_json::Value;
use tokio_util::codec::Decoder;

pub const MAX_BODY: usize = 16 << 20;
const MAX_HEADER: usize = 4096;
const LENGTH_HEADER: &[u8] = b"content-length:";

pub fn encode(message: &Value) -> Vec<u8> {
    frame(&message.to_string())
}

pub(super) fn frame(text: &str) -> Vec<u8> {
    format!("Content-Length: {}\r\n\r\n{text}", text.len()).into_bytes()
}

/// A message, or what was wrong with one. After bad input it finds the next header and goes on.
pub type Frame = Result<Value, Malformed>;

#[derive(Debug, PartialEq)]
pub struct Malformed {
    pub why: String,
    /// The start of the body, which may still say which request this was.
    pub beginning: String,
}

#[derive(Default)]
pub struct Framing {
    /// What is left of a body that is too large to keep.
    to_skip: usize,
}

fn malformed(why: impl Into<String>, body: &[u8]) -> Option<Frame> {
    Some(Err(Malformed {
        why: why.into(),
        beginning: String::from_utf8_lossy(&body[..body.len().min(MAX_HEADER)]).into_owned(),
    }))
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window.eq_ignore_ascii_case(wanted))
}

impl Decoder for Framing {
    type Item = Frame;
    type Error = std::io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> std::io::Result<Option<Frame>> {
        let skipped = self.to_skip.min(input.len());
        input.advance(skipped);
        self.to_skip -= skipped;
        input.advance(find(input, LENGTH_HEADER).unwrap_or(input.len().saturating_sub(LENGTH_HEADER.len())));
        let header = &input[..input.len().min(MAX_HEADER)];
        let ends = [&b"\r\n\r\n"[..], b"\n\n"].map(|blank| find(header, blank).map(|at| at + blank.len()));
        let Some(start) = ends.into_iter().flatten().min().filter(|_| find(header, LENGTH_HEADER) == Some(0)) else {
            if header.len() < MAX_HEADER {
                return Ok(None);
            }
            input.advance(LENGTH_HEADER.len());
            return Ok(malformed("a header has no end", &[]));
        };
        let value =
            String::from_utf8_lossy(&input[LENGTH_HEADER.len()..start]).lines().next().unwrap_or("").trim().to_owned();
        let Ok(length) = value.parse::<usize>() else {
            input.advance(start);
            return Ok(malformed(format!("`{value}` is no Content-Length"), &[]));
        };
        if length > MAX_BODY {
            input.advance(start);
            self.to_skip = length;
            return Ok(malformed(
                format!("a message of {length} bytes is over the limit of {} MiB", MAX_BODY >> 20),
                input,
            ));
        }
        if input.len() < start + length {
            input.reserve(start + length - input.len());
            return Ok(None);
        }
        let body = input.split_to(start + length).split_off(start);
        Ok(serde_json::from_slice(&body).map_or_else(
            |cause| malformed(format!("a message is not JSON: {cause}"), &body),
            |message| Some(Ok(message)),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    static LONG_BODY: std::sync::LazyLock<regex::Regex> = regex!(r"Length:\s*[0-9]{4,20}\b");

    fn decode_all(bytes: &[u8], chunk_size: usize) -> Vec<Frame> {
        let (mut framing, mut input, mut frames) = (Framing::default(), BytesMut::new(), Vec::new());
        for chunk in bytes.chunks(chunk_size) {
            input.extend_from_slice(chunk);
            frames.extend(std::iter::from_fn(|| framing.decode(&mut input).unwrap()));
        }
        frames
    }

    #[test]
    fn the_length_counts_bytes_and_nothing_follows_the_body() {
        assert_eq!(encode(&json!("é")), "Content-Length: 4\r\n\r\n\"é\"".as_bytes());
    }

    #[test]
    fn a_bad_message_does_not_take_the_next_with_it() {
        let oversized =
            [format!("Content-Length: {}\r\n\r\n", MAX_BODY + 1).into_bytes(), vec![b' '; MAX_BODY + 1]].concat();
        for bad in [&b"Content-Length: 2\r\n\r\n{]"[..], b"Content-Length: x\r\n\r\n{}", &oversized] {
            let frames = decode_all(&[bad, &encode(&json!(7))].concat(), 1 << 16);
            assert!(matches!(&frames[..], [Err(_), Ok(next)] if next == 7), "{frames:?}");
        }
    }

    proptest! {
        #[test]
        fn no_input_stalls_the_decoder_or_is_kept(pieces in prop::collection::vec(r"Content-Length: ?|\r\n|\n|[0-9]{1,2}|[0-9]{25}|-1|\{\}|\[{1,300}|\PC", 0..60), chunk_size in 1..99usize) {
            // Enough blank lines end any header and any body of a length that fits here.
            let bytes = [pieces.concat().into_bytes(), vec![b'\n'; 10_000], encode(&json!(7))].concat();
            let has_long_body = LONG_BODY.is_match(&pieces.concat());
            prop_assert!(has_long_body || decode_all(&bytes, chunk_size).pop() == Some(Ok(json!(7))), "the last message was lost");
        }

        #[test]
        fn messages_survive_any_chunking_and_noise(parts in prop::collection::vec((any::<Vec<u8>>(), r"\PC*"), 1..8), chunk_size in 1..99usize) {
            let bytes: Vec<u8> = parts.iter().flat_map(|(noise, text)| [noise.clone(), encode(&json!(text))].concat()).collect();
            prop_assert_eq!(decode_all(&bytes, chunk_size), parts.iter().map(|(_, text)| Ok(json!(text))).collect::<Vec<_>>());
        }
    }
}
