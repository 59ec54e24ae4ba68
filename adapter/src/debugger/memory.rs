//! Raw memory.

use super::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Address, FrameContext, Space};
use crate::{Error, Result};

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
            None => self.write_bytes(context, &address.to_string(), bytes).await,
        }
    }

    pub(super) async fn write_bytes(&self, context: FrameContext, address: &str, bytes: &[u8]) -> Result<()> {
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        self.change(context, Command::new("-data-write-memory-bytes").arg(address).arg(hex)).await.map(drop)
    }

    /// MI's own way. `address` is in the debugger's syntax.
    pub(super) async fn read_bytes(&self, context: FrameContext, address: &str, length: usize) -> Result<Vec<u8>> {
        let reply = self.at(context, Command::new("-data-read-memory-bytes").arg(address).arg(length)).await?;
        let mut bytes = Vec::new();
        for block in reply.fields.rows("memory") {
            if block.str("offset").and_then(parse_unsigned) != Some(bytes.len() as u64) {
                break;
            }
            let pairs = block.str("contents").unwrap_or("").as_bytes().chunks_exact(2);
            bytes.extend(pairs.map_while(|pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok()));
        }
        Ok(bytes)
    }
}
