//! Recognises compressed files, in which no report would be found.

/// A format, by the first bytes of its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Compression {
    pub name: &'static str,
    /// The command that unpacks it.
    pub tool: &'static str,
}

impl Compression {
    pub fn of(start: &[u8]) -> Option<Self> {
        let (name, tool) = match start {
            [0x1f, 0x8b, ..] => ("gzip", "gunzip"),
            [0x1f, 0x9d, ..] => ("compress", "uncompress"),
            [0x78, 0x01 | 0x9c | 0xda, ..] => ("zlib", "pigz -dz"),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
                ("bzip2", "bunzip2")
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => ("xz", "xz -d"),
            [0x5d, 0, 0, ..] => ("lzma", "unlzma"),
            [b'L', b'Z', b'I', b'P', 0 | 1, ..] => ("lzip", "lzip -d"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => ("zstd", "zstd -d"),
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => ("lz4", "lz4 -d"),
            [0x89, b'L', b'Z', b'O', ..] => ("lzop", "lzop -d"),
            [0xff, 0x06, 0, 0, b's', b'N', ..] => ("snappy", "snzip -d"),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => ("zip", "unzip"),
            [b'7', b'z', 0xbc, 0xaf, ..] => ("7z", "7z x"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => ("rar", "unrar x"),
            _ => return None,
        };
        Some(Self { name, tool })
    }
}

/// Tells text from data that has no signature, such as Brotli's.
///
/// It counts the control codes that no terminal or text encoding uses. They are a tenth of compressed data.
#[derive(Default)]
pub struct TextSample {
    bytes: usize,
    controls: usize,
}

impl TextSample {
    const MAX_BYTES: usize = 64 * 1024;

    pub fn feed(&mut self, bytes: &[u8]) {
        // NULs pad archives, and logs that were cut short.
        for byte in bytes.iter().filter(|byte| **byte != 0).take(Self::MAX_BYTES - self.bytes) {
            self.bytes += 1;
            self.controls += usize::from(matches!(byte, 0x01..=0x06 | 0x10..=0x1a | 0x1c..=0x1f));
        }
    }

    pub fn is_binary(&self) -> bool {
        self.controls * 40 > self.bytes
    }
}
