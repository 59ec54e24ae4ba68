//! The Local Memory scope: the workgroup's variables, then the raw segment.

use super::raw_memory::RawMemory;
use super::values::{self, Origin};
use super::{Row, Viewer};
use crate::Result;
use crate::lanes::{self, Remark, ValueRequest};
use crate::model::{Address, FrameContext, Radix, Shape, Space, ThreadKey, Variable, WaveKey};
use crate::stop::{LocalVariable, Stop};
use futures_util::future::try_join_all;

pub async fn rows(viewer: Viewer<'_>, key: WaveKey) -> Result<Vec<Row>> {
    let (stop, thread) = (viewer.stop, ThreadKey::Wave(key));
    let context = FrameContext::innermost(thread, stop.focused_lane(thread).await?);
    let variables = stop.local_variables(key, context.lane, true).await?;
    let mut rows = try_join_all(variables.iter().map(|variable| row(stop, variable, viewer.radix))).await?;
    if let Some(size) = segment_size(stop, key).await?.filter(|size| *size > 0) {
        let address = Address { space: Space::Local, offset: 0 };
        let raw = Row { memory: Some((address, context)), ..Row::new("(raw)", format!("{size} bytes at {address}")) };
        rows.push(raw.expanding_to(RawMemory { context, address, format: None, count: size.div_ceil(4) as usize }));
    }
    Ok(rows)
}

pub async fn segment_size(stop: &Stop, key: WaveKey) -> Result<Option<u64>> {
    stop.debugger.gpu()?.local_memory_size(&stop.debugger, &stop.wave(key).await?).await
}

pub async fn row(stop: &Stop, local: &LocalVariable, radix: Radix) -> Result<Row> {
    let mut variable = Variable { value: None, ..local.variable.clone() };
    if let Some(doubt) = &local.doubt {
        return Ok(Row {
            type_name: Some(variable.declared.name.clone()),
            ..Row::new(variable.name, format!("<{doubt}>"))
        });
    }
    let room = if variable.shape == Shape::Array(0) { room_for(stop, local).await } else { None };
    variable.shape = room.map_or(variable.shape, Shape::Array);
    let request = match room {
        Some(length) => ValueRequest::of_slice(stop, &variable, length, radix),
        None => ValueRequest::of(stop, &variable, radix),
    };
    let row = values::row(stop, Origin::shared(local.context, radix), variable, request).await?;
    Ok(Row { remark: room.map(Remark::ReachesEnd), memory: row.memory.or(Some((local.address, local.context))), ..row })
}

/// How many elements of an `extern` array fit before the segment ends.
async fn room_for(stop: &Stop, array: &LocalVariable) -> Option<usize> {
    let end = segment_size(stop, array.context.thread.wave()?).await.ok()??;
    let element_size = lanes::size_of(stop, array.context, &array.variable.expression.as_ref()?.index(0)).await.ok()?;
    Some(end.checked_sub(array.address.offset)?.checked_div(element_size)? as usize).filter(|length| *length > 0)
}
