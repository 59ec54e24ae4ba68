//! Raw memory.

mod placeholders;
mod runs;

pub(super) use runs::{Raw, State, UNCOPIED_RUN, join_reads};

use super::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Address, FrameContext, Space};
use crate::{Error, Result};

/// gdb's time for one write grows with the square of its length.
const MAX_WRITE: usize = 4096;

impl Debugger {
    /// As many of the `length` bytes as can be read from the start. An error if there are none.
    pub async fn read_memory(&self, context: FrameContext, address: Address, length: usize) -> Result<Vec<u8>> {
        if context.thread.wave().is_none() && address.space != Space::Global {
            fail!("{address} can be read only from a {}", self.words().wave);
        }
        let length = length.min(usize::try_from(u64::MAX - address.offset).unwrap_or(usize::MAX));
        let bytes = match self.dialect.gpu() {
            _ if length == 0 => return Ok(Vec::new()),
            Some(gpu) => gpu.read_memory(self, context, address, length).await?,
            None => self.read_bytes(context, &address.to_string(), length).await?,
        };
        if bytes.is_empty() {
            return Err(Error::Refused(format!("Cannot read memory at {address}")));
        }
        Ok(bytes)
    }

    /// Fails, having written nothing, unless all of the memory is there.
    pub async fn write_memory(&self, context: FrameContext, address: Address, bytes: &[u8]) -> Result<()> {
        let readable = self.read_memory(context, address, bytes.len()).await?.len();
        if readable < bytes.len() {
            fail!("Only {readable} of the {} bytes at {address} exist", bytes.len());
        }
        match self.dialect.gpu() {
            _ if bytes.is_empty() => Ok(()),
            Some(gpu) => gpu.write_memory(self, context, address, bytes).await,
            None => self.write_bytes(context, address, |at| at.to_string(), bytes).await,
        }
    }

    /// `spell` gives an address in the debugger's syntax.
    pub(super) async fn write_bytes(
        &self,
        context: FrameContext,
        address: Address,
        spell: fn(Address) -> String,
        bytes: &[u8],
    ) -> Result<()> {
        let write = |(chunk, bytes): (usize, &[u8])| {
            let start = spell(Address { offset: address.offset + (chunk * MAX_WRITE) as u64, ..address });
            Command::new("-data-write-memory-bytes").arg(start).arg(hex::encode(bytes))
        };
        let replies = self.change_at(Some(context), bytes.chunks(MAX_WRITE).enumerate().map(write).collect()).await?;
        replies.into_iter().try_for_each(|reply| reply.map(drop))
    }

    /// MI's own way. `address` is in the debugger's syntax.
    pub(super) async fn read_bytes(&self, context: FrameContext, address: &str, length: usize) -> Result<Vec<u8>> {
        let reply = self.at(context, Command::new("-data-read-memory-bytes").arg(address).arg(length)).await?;
        let mut bytes = Vec::new();
        for block in reply.fields.rows("memory") {
            if block.str("offset").and_then(parse_unsigned) != Some(bytes.len() as u64) {
                break;
            }
            bytes.extend(hex::decode(block.str("contents").unwrap_or("")).unwrap_or_default());
        }
        Ok(bytes)
    }
}
