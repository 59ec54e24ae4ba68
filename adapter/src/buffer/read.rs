//! A buffer as a stream of chunks.

use super::Buffer;
use super::layout::{packed_range, unpacked};
use crate::Result;
use crate::model::{Address, counted};
use crate::stop::Stop;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{self, FuturesOrdered, LocalBoxStream};
use futures_util::{FutureExt, StreamExt};
use std::collections::VecDeque;
use std::ops::Range;

/// The debugger works on the next reads while a chunk is being used.
const READS_AHEAD: usize = 3;
/// In bytes. Each gather from a transposed matrix reads all of that, so there must be few.
const GATHERED_AT_ONCE: usize = 16 << 20;
/// Reading this many bytes in vain costs less than another command.
const MAX_GAP: usize = 64 << 10;

pub struct Chunk {
    /// Their positions.
    pub elements: Range<usize>,
    /// Little-endian. `None` if they cannot be read.
    pub bytes: Option<Vec<u8>>,
}

/// The elements that could not be read.
#[derive(Debug, Default)]
pub struct Gaps {
    pub count: usize,
    /// The positions in the first gap.
    pub first: Range<usize>,
}

impl Gaps {
    pub fn add(&mut self, elements: Range<usize>) {
        let length = elements.len();
        if self.count == 0 {
            self.first = elements;
        } else if self.first.end == elements.start {
            self.first.end = elements.end;
        }
        self.count += length;
    }

    /// `None` if there are none.
    pub fn text(&self, buffer: &Buffer) -> Option<String> {
        let [first, last] = [self.first.start, self.first.end.checked_sub(1)?].map(|at| buffer.index_text(at));
        let run = if self.first.len() == 1 { first } else { format!("{first} to {last}") };
        let others = if self.first.len() < self.count { ", and later ones" } else { "" };
        Some(format!("{} unreadable: {run}{others}", counted(self.count, "element")))
    }
}

impl Buffer {
    /// The elements at these positions, in order. Dropping the stream ends the reading.
    pub fn read<'a>(&'a self, stop: &'a Stop, positions: Range<usize>) -> LocalBoxStream<'a, Result<Chunk>> {
        let unasked = positions.start..positions.end.min(self.count());
        let reader = Reader { buffer: self, stop, unasked, ahead: FuturesOrdered::new(), ready: VecDeque::new() };
        let next = |mut reader: Reader<'a>| async { Ok(reader.next().await?.map(|chunk| (chunk, reader))) };
        stream::try_unfold(reader, next).boxed_local()
    }

    /// Fails if nothing at all could be read.
    pub fn check_readable(&self, stop: &Stop, gaps: &Gaps) -> Result<()> {
        if gaps.count == 0 || gaps.count < self.count() {
            return Ok(());
        }
        let is_dumped = stop.debugger.local_dump.get().is_some() && self.address.offset != 0;
        let why = if is_dumped { ": the dump does not hold it" } else { "" };
        fail!("Cannot read memory at {}{why}. All of the buffer is unreadable.", self.address)
    }

    /// Of the element that lies at this distance from the first.
    fn address_of(&self, place: usize) -> Address {
        let offset = if self.is_packed { place / 2 } else { place * self.dtype.size() };
        Address { offset: self.address.offset + offset as u64, ..self.address }
    }

    /// The whole elements that can be read from the start of those that lie at these places.
    async fn fetch(&self, stop: &Stop, places: &Range<usize>) -> Result<Vec<u8>> {
        let size = self.dtype.size();
        let length = if self.is_packed { packed_range(places).len() } else { places.len() * size };
        let mut bytes = stop.debugger.read_run(self.context, self.address_of(places.start), length).await?;
        bytes.truncate(bytes.len() / size * size);
        Ok(if self.is_packed { unpacked(&bytes, places) } else { bytes })
    }

    async fn gather(&self, stop: &Stop, positions: Range<usize>) -> Result<VecDeque<Chunk>> {
        let size = self.dtype.size();
        let (mut bytes, mut is_read) = (vec![0; positions.len() * size], vec![true; positions.len()]);
        for tile in self.layout.tiles(positions.clone(), stop.debugger.run_length() / size, MAX_GAP / size) {
            let fetched = self.fetch(stop, &(tile.source..tile.source + tile.span())).await?;
            tile.each(|from, to| match fetched.get(from * size..(from + 1) * size) {
                Some(element) => bytes[to * size..][..size].copy_from_slice(element),
                None => is_read[to] = false,
            });
            tokio::task::yield_now().await;
        }
        let (mut done, longest) = (0, stop.debugger.run_length() / size);
        let chunk = |run: &[bool]| {
            let own = done..done + run.len();
            done = own.end;
            Chunk {
                elements: positions.start + own.start..positions.start + own.end,
                bytes: run[0].then(|| bytes[own.start * size..own.end * size].to_vec()),
            }
        };
        Ok(is_read.chunk_by(bool::eq).flat_map(|run| run.chunks(longest)).map(chunk).collect())
    }
}

/// The positions that were asked for, and what could be read of them.
type Fetched = (Range<usize>, Result<Vec<u8>>);

struct Reader<'a> {
    buffer: &'a Buffer,
    stop: &'a Stop,
    unasked: Range<usize>,
    ahead: FuturesOrdered<LocalBoxFuture<'a, Fetched>>,
    ready: VecDeque<Chunk>,
}

impl Reader<'_> {
    async fn next(&mut self) -> Result<Option<Chunk>> {
        if self.ready.is_empty() && self.buffer.is_dense() {
            self.read_on().await?;
        } else if self.ready.is_empty() && !self.unasked.is_empty() {
            let positions = self.take(GATHERED_AT_ONCE);
            self.ready = self.buffer.gather(self.stop, positions).await?;
        }
        // A dump is never waited for, and a cancel must get its turn.
        tokio::task::yield_now().await;
        Ok(self.ready.pop_front())
    }

    fn take(&mut self, bytes: usize) -> Range<usize> {
        let Range { start, end } = self.unasked;
        self.unasked.start = end.min(start + bytes / self.buffer.dtype.size());
        start..self.unasked.start
    }

    async fn read_on(&mut self) -> Result<()> {
        let (buffer, stop) = (self.buffer, self.stop);
        while self.ahead.len() < READS_AHEAD && !self.unasked.is_empty() {
            let positions = self.take(stop.debugger.run_length());
            self.ahead
                .push_back(async move { (positions.clone(), buffer.fetch(stop, &positions).await) }.boxed_local());
        }
        let Some((positions, bytes)) = self.ahead.next().await else { return Ok(()) };
        let bytes = bytes?;
        let read = positions.start..positions.start + bytes.len() / buffer.dtype.size();
        if !read.is_empty() {
            self.ready.push_back(Chunk { elements: read.clone(), bytes: Some(bytes) });
        }
        if read.end < positions.end {
            self.ahead = FuturesOrdered::new();
            self.unasked.start = self.end_of_gap(read.end).await?;
            self.ready.push_back(Chunk { elements: read.end..self.unasked.start, bytes: None });
        }
        Ok(())
    }

    /// The next position after `first` that is worth trying.
    async fn end_of_gap(&self, first: usize) -> Result<usize> {
        let (buffer, end) = (self.buffer, self.unasked.end);
        let length = (buffer.address_of(end).offset - buffer.address_of(first).offset) as usize;
        Ok(match self.stop.debugger.gap_length(buffer.context, buffer.address_of(first), length).await? {
            gap if gap >= length => end,
            gap if buffer.is_packed => first / 2 * 2 + 2 * gap,
            gap => first + gap.div_ceil(buffer.dtype.size()),
        })
    }
}
