//! `readMemory`, `writeMemory`, and what a `memoryReference` means.
//!
//! A bare address such as `local#0x400` is read in the focused wave. One that another wave or lane would see
//! differently names its own, as `local#0x400@THREAD.LANE`.

use super::protocol::MemoryRead;
use super::{Answer, Session};
use crate::engine::TargetId;
use crate::model::{Address, FrameContext, Space};
use crate::stop::Stop;
use crate::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use dap::requests::{ReadMemoryArguments, WriteMemoryArguments};
use serde_json::json;
use std::rc::Rc;

const MAX_READ: usize = 1 << 20;

/// The address in a reference, and the thread id and lane if it names them.
pub fn split_reference(reference: &str, offset: Option<i64>) -> Result<(Address, Option<(i64, u8)>)> {
    let malformed = || error!("`{reference}` is not a memory reference, such as 0x1000 or local#0x400");
    let (address, owner) =
        reference.split_once('@').map_or((reference, None), |(address, owner)| (address, Some(owner)));
    let address = Address::parse(address)
        .ok_or_else(malformed)?
        .plus(offset.unwrap_or(0))
        .ok_or_else(|| error!("The offset leaves the address space"))?;
    let numbers = |owner: &str| {
        owner.split_once('.').and_then(|(id, lane)| Some((id.parse().ok()?, lane.parse().ok()?))).ok_or_else(malformed)
    };
    Ok((address, owner.map(numbers).transpose()?))
}

impl Session {
    pub(super) fn memory_reference(
        &self,
        target: TargetId,
        stop: &Stop,
        address: Address,
        context: FrameContext,
    ) -> String {
        let is_in_focus = target == self.engine.targets.current()
            && (context.thread == stop.focus() || (context.thread.wave().is_none() && stop.focus().wave().is_none()));
        if is_in_focus && matches!(address.space, Space::Global | Space::Local) {
            return address.to_string();
        }
        format!("{address}@{}.{}", self.client.handles.thread_id(target, context.thread), context.lane)
    }

    pub(super) async fn resolve_reference(
        &self,
        reference: &str,
        offset: Option<i64>,
    ) -> Result<(Rc<Stop>, FrameContext, Address)> {
        let (address, owner) = split_reference(reference, offset)?;
        let Some((id, lane)) = owner else {
            let stop = self.engine.targets.stop(self.engine.targets.current())?;
            return Ok((stop.clone(), stop.focus_context().await?, address));
        };
        let (target, thread) = self.client.handles.thread(id)?;
        Ok((self.engine.targets.stop(target)?, FrameContext::innermost(thread, lane.into()), address))
    }

    pub(super) async fn write_memory(&self, arguments: WriteMemoryArguments) -> Result<Answer> {
        let (stop, context, address) = self.resolve_reference(&arguments.memory_reference, arguments.offset).await?;
        let mut bytes =
            BASE64_STANDARD.decode(&arguments.data).map_err(|cause| error!("`data` is not base64: {cause}"))?;
        if bytes.len() > MAX_READ {
            fail!("At most {MAX_READ} bytes can be written at once");
        }
        if arguments.allow_partial == Some(true) {
            bytes.truncate(stop.debugger.read_memory(context, address, bytes.len()).await?.len());
        }
        let result = stop.debugger.write_memory(context, address, &bytes).await;
        stop.forget_values();
        result.map(|()| Answer::from(json!({"bytesWritten": bytes.len()})).then(self.client.invalidated("variables")))
    }

    pub(super) async fn read_memory(&self, arguments: ReadMemoryArguments) -> Result<Answer> {
        let (stop, context, address) = self.resolve_reference(&arguments.memory_reference, arguments.offset).await?;
        let count = usize::try_from(arguments.count).ok().filter(|count| *count <= MAX_READ);
        let count = count.ok_or_else(|| error!("`count` must be between 0 and {MAX_READ}"))?;
        let bytes = match stop.while_current(stop.debugger.read_memory(context, address, count)).await {
            Err(Error::Refused(_)) => Vec::new(),
            bytes => bytes?,
        };
        let unreadable_bytes = Some(count - bytes.len().min(count)).filter(|count| *count > 0);
        Ok(Answer::new(MemoryRead {
            address: format!("{:#x}", address.offset),
            data: BASE64_STANDARD.encode(&bytes),
            unreadable_bytes,
        }))
    }
}
