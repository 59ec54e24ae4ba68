//! Memory as numbers of a chosen type.

use super::{Node, Row, Viewer};
use crate::model::number::Scalar;
use crate::model::{Address, FrameContext, NumberFormat, Value};
use crate::stop::Stop;
use crate::{Error, Result};
use async_trait::async_trait;
use std::ops::Range;

pub const UNREADABLE: &str = "<unreadable>";

/// `count` runs of `size` bytes. Those from the first that cannot be read are left out.
async fn read_chunks(
    stop: &Stop,
    context: FrameContext,
    address: Address,
    size: usize,
    count: usize,
) -> Result<Vec<Vec<u8>>> {
    let bytes = stop.debugger.read_memory(context, address, size * count).await?;
    Ok(bytes.chunks_exact(size).map(<[u8]>::to_vec).collect())
}

/// The numbers that can be read, from the start.
pub async fn read_numbers(
    stop: &Stop,
    context: FrameContext,
    address: Address,
    format: NumberFormat,
    count: usize,
) -> Result<Vec<Value>> {
    Ok(read_chunks(stop, context, address, format.size(), count)
        .await?
        .iter()
        .map(|bytes| format.value(bytes))
        .collect())
}

pub struct RawMemory {
    pub context: FrameContext,
    pub address: Address,
    /// With none, the rows are words, named by address and shown in the likely types.
    pub format: Option<NumberFormat>,
    pub count: usize,
}

#[async_trait(?Send)]
impl Node for RawMemory {
    fn length(&self) -> Option<usize> {
        Some(self.count)
    }

    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        let size = self.format.unwrap_or(NumberFormat::HEX_WORD).size();
        let address_of = |index: usize| Address {
            offset: self.address.offset.saturating_add((index as u64).saturating_mul(size as u64)),
            ..self.address
        };
        let chunks = match read_chunks(viewer.stop, self.context, address_of(page.start), size, page.len()).await {
            Err(gone @ Error::Gone(_)) => return Err(gone),
            chunks => chunks.unwrap_or_default(),
        };
        let row = |index: usize| {
            let name = if self.format.is_some() { format!("[{index}]") } else { address_of(index).to_string() };
            let value = chunks.get(index - page.start).map_or(UNREADABLE.into(), |bytes| {
                self.format.map_or_else(|| word(bytes), |format| format.value(bytes).text)
            });
            Row { memory: Some((address_of(index), self.context)), ..Row::new(name, value) }
        };
        Ok(page.clone().map(row).collect())
    }
}

fn word(bytes: &[u8]) -> String {
    let float = NumberFormat { scalar: Scalar::F32, count: 1 };
    format!(
        "{} (i32 {}, f32 {})",
        NumberFormat::HEX_WORD.value(bytes),
        NumberFormat::SIGNED_WORD.value(bytes),
        float.value(bytes)
    )
}
