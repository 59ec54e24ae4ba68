//! Recognises UTF-16, which PowerShell's `>` writes.

use encoding_rs::{Decoder, Encoding, UTF_16BE, UTF_16LE};

use super::Compression;

const SNIFF_BYTES: usize = 64;
const PIECE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Transcoder {
    head: Vec<u8>,
    has_decided: bool,
    utf16: Option<Decoder>,
    decoded: String,
}

impl Transcoder {
    pub fn feed(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(&[u8])) {
        if !self.has_decided {
            let (head, rest) = bytes.split_at(bytes.len().min(SNIFF_BYTES - self.head.len()));
            self.head.extend_from_slice(head);
            if self.head.len() < SNIFF_BYTES {
                return;
            }
            self.flush(emit);
            bytes = rest;
        }
        self.convert(bytes, emit);
    }

    /// Decides on what has come so far, which matters for a very short input.
    pub fn flush(&mut self, emit: &mut impl FnMut(&[u8])) {
        if !std::mem::replace(&mut self.has_decided, true) {
            let head = self.head.clone();
            self.utf16 = utf16_flavour(&head).map(Encoding::new_decoder_with_bom_removal);
            self.convert(&head, emit);
        }
    }

    pub fn compression(&self) -> Option<Compression> {
        Compression::of(&self.head)
    }

    fn convert(&mut self, bytes: &[u8], emit: &mut impl FnMut(&[u8])) {
        let Some(decoder) = &mut self.utf16 else { return emit(bytes) };
        for piece in bytes.chunks(PIECE_BYTES) {
            self.decoded.clear();
            self.decoded.reserve(decoder.max_utf8_buffer_length(piece.len()).unwrap_or(0));
            // With that much room the whole piece is read, and bad surrogates become U+FFFD.
            let _ = decoder.decode_to_string(piece, &mut self.decoded, false);
            emit(self.decoded.as_bytes());
        }
    }
}

fn utf16_flavour(head: &[u8]) -> Option<&'static Encoding> {
    let is_mostly = |pair: fn(&[u8]) -> bool| head.chunks_exact(2).filter(|&unit| pair(unit)).count() * 4 > head.len();
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if is_mostly(|unit| unit[0] != 0 && unit[1] == 0) => Some(UTF_16LE),
        _ if is_mostly(|unit| unit[0] == 0 && unit[1] != 0) => Some(UTF_16BE),
        _ => None,
    }
}
