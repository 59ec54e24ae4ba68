//! Splits bytes at LF, CRLF or a progress bar's lone CR, in bounded memory.

/// An overlong line keeps this much of each end: a marker is at its start and a location at its end.
const END_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub struct LineSplitter {
    partial: Vec<u8>,
    lines_ended: u64,
    follows_cr: bool,
}

impl LineSplitter {
    /// Gives each line that is not empty, with its number.
    pub fn feed(&mut self, bytes: &[u8], emit: &mut impl FnMut(u64, &[u8])) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let line = &bytes[start..end];
            start = end + 1;
            let follows_cr = std::mem::replace(&mut self.follows_cr, bytes[end] == b'\r');
            if line.is_empty() && self.partial.is_empty() {
                self.lines_ended += u64::from(!follows_cr);
            } else if self.partial.is_empty() && line.len() <= 2 * END_BYTES {
                self.lines_ended += 1;
                emit(self.lines_ended, line);
            } else {
                self.append(line);
                self.flush(emit);
            }
        }
        self.append(&bytes[start..]);
    }

    pub fn flush(&mut self, emit: &mut impl FnMut(u64, &[u8])) {
        if !self.partial.is_empty() {
            self.drop_middle();
            self.lines_ended += 1;
            emit(self.lines_ended, &self.partial);
            self.partial.clear();
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(END_BYTES) {
            self.partial.extend_from_slice(piece);
            if self.partial.len() > 4 * END_BYTES {
                self.drop_middle();
            }
        }
    }

    fn drop_middle(&mut self) {
        if self.partial.len() > 2 * END_BYTES {
            self.partial.drain(END_BYTES..self.partial.len() - END_BYTES);
        }
    }
}
