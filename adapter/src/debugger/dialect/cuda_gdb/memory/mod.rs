//! Device memory. `-data-read-memory-bytes` gives zeros for it, so it is read through typed pointers.

mod windows;

use super::{CudaGdb, false_zeros, table_rows};
use crate::Result;
use crate::binary::Dumped;
use crate::debugger::dialect::gpu::Memory;
use crate::debugger::memory::{Raw, UNCOPIED_RUN, join_reads};
use crate::debugger::{Debugger, parse};
use crate::mi::Command;
use crate::model::{Address, Frame, FrameContext, Language, Space, Type, Wave};
use async_trait::async_trait;

/// More than any block has.
const MAX_SHARED_SIZE: u64 = 1 << 18;
/// A read fails whole, so the edge of what is readable is found with ever smaller ones.
const CHUNK_SIZES: [usize; 3] = [1024, 32, 1];

#[async_trait(?Send)]
impl Memory for CudaGdb {
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        read(debugger, context, address, length).await
    }

    async fn copy_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        let bytes = copy_global(debugger, context, address.offset, length).await?;
        if !bytes.is_empty() {
            return Ok(bytes);
        }
        match false_zeros::readable_on_host(debugger, address.offset).await {
            Some(room @ 1..) => debugger.copy(context, Raw::Memory, address.offset, length.min(room as usize)).await,
            _ => Ok(Vec::new()),
        }
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        write(debugger, context, address, bytes).await
    }

    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>> {
        Ok(match shared_size(debugger, wave.context()).await {
            None if self.is_dump.get() => dumped_shared_size(debugger, wave.context()).await,
            told => told,
        })
    }

    fn may_be_in_local_memory(&self, declared: &Type) -> bool {
        space_of(declared) == Space::Local
    }

    fn pointee(&self, pointer: Address, target: &Type) -> Address {
        in_space_of(pointer, target)
    }

    async fn file_scope_names(&self, debugger: &Debugger, _stack: &[Frame]) -> Vec<String> {
        shared_at_file_scope(debugger).await
    }
}

pub async fn read(debugger: &Debugger, context: FrameContext, address: Address, length: usize) -> Result<Vec<u8>> {
    match address.space {
        Space::Local => read_shared(debugger, context, address.offset, length).await,
        Space::Private => read_typed(debugger, context, "@local", address.offset, length).await,

        Space::Global | Space::Generic => match read_global(debugger, context, address.offset, length).await? {
            bytes if bytes.is_empty() => read_elsewhere(debugger, context, address, length).await,
            bytes => Ok(bytes),
        },
    }
}

/// Only `@global` fails where it should. But until CUDA has started, it too gives zeros, for any address.
pub async fn read_global(debugger: &Debugger, context: FrameContext, first: u64, length: usize) -> Result<Vec<u8>> {
    if !has_started(debugger, context).await {
        return Ok(Vec::new());
    }
    read_typed(debugger, context, "@global", first, length).await
}

/// Like [`read_global`], for more than a few bytes.
pub async fn read_global_run(debugger: &Debugger, context: FrameContext, first: u64, length: usize) -> Result<Vec<u8>> {
    let read_some = async |first, length| {
        let bytes = match debugger.dumped(Address::global(first), length).await {
            Dumped::Bytes(bytes) => bytes,
            _ if debugger.is_worth_copying(length) => copy_global(debugger, context, first, length).await?,
            _ => Vec::new(),
        };
        if bytes.is_empty() { read_global(debugger, context, first, length.min(UNCOPIED_RUN)).await } else { Ok(bytes) }
    };
    join_reads(first, length, read_some).await
}

async fn copy_global(debugger: &Debugger, context: FrameContext, first: u64, length: usize) -> Result<Vec<u8>> {
    let bytes = debugger.copy(context, Raw::Qualified("@global"), first, length).await?;
    let is_true = bytes.is_empty() || bytes.iter().any(|byte| *byte != 0) || has_started(debugger, context).await;
    Ok(if is_true { bytes } else { Vec::new() })
}

async fn has_started(debugger: &Debugger, context: FrameContext) -> bool {
    context.thread.wave().is_some() || {
        let contexts = debugger.mi.send(Command::new("-cuda-info-contexts")).await.unwrap_or_default().fields;
        table_rows(&contexts).next().is_some()
    }
}

/// A live GPU answers past the end too, with other blocks' bytes.
async fn read_shared(debugger: &Debugger, context: FrameContext, offset: u64, length: usize) -> Result<Vec<u8>> {
    let room = shared_size(debugger, context).await.map_or(u64::MAX, |size| size.saturating_sub(offset));
    read_typed(debugger, context, "@shared", offset, room.min(length as u64) as usize).await
}

/// For an address that is not in device memory: it may be the host's, or a generic one of shared or private memory.
pub async fn read_elsewhere(
    debugger: &Debugger,
    context: FrameContext,
    address: Address,
    length: usize,
) -> Result<Vec<u8>> {
    let on_host = false_zeros::readable_on_host(debugger, address.offset).await;
    let limited = on_host.map_or(length, |room| room.min(length as u64) as usize);
    match (context.thread.wave(), limited) {
        (None, 0) => Ok(Vec::new()),
        (None, _) => debugger.read_bytes(context, &format!("{:#x}", address.offset), limited).await,
        (Some(_), 1..) if on_host.is_some() => read_typed(debugger, context, "", address.offset, limited).await,
        (Some(_), 1..) => read_typed(debugger, context, "@generic", address.offset, limited).await,
        (Some(_), 0) => windows::read(debugger, context, address.offset, length).await,
    }
}

/// As many bytes as can be read from `first` on.
pub async fn read_typed(
    debugger: &Debugger,
    context: FrameContext,
    qualifier: &str,
    first: u64,
    length: usize,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut end = length;
    for size in CHUNK_SIZES {
        let chunks: Vec<_> = (bytes.len()..end).step_by(size).map(|start| (start, size.min(end - start))).collect();
        let command = |&(start, count): &(usize, usize)| typed_read(qualifier, first + start as u64, count);
        for (reply, (start, count)) in
            debugger.all_at(Some(context), chunks.iter().map(command).collect()).await?.into_iter().zip(&chunks)
        {
            match reply.ok().and_then(|reply| hex_bytes(&reply.console)).filter(|chunk| chunk.len() == *count) {
                Some(chunk) => bytes.extend(chunk),
                None => {
                    end = start + count;
                    break;
                }
            }
        }
        if bytes.len() == end {
            break;
        }
    }
    Ok(bytes)
}

pub fn typed_read(qualifier: &str, first: u64, count: usize) -> Command {
    Command::console(&format!(
        "with print elements unlimited -- output/x *({qualifier} unsigned char*){first:#x}@{count}"
    ))
}

pub async fn write(debugger: &Debugger, context: FrameContext, address: Address, bytes: &[u8]) -> Result<()> {
    let qualifier = match address.space {
        Space::Local => "@shared",
        Space::Private => "@local",
        _ if !read_global(debugger, context, address.offset, 1).await?.is_empty() => "@global",
        _ if context.thread.wave().is_some() => "@generic",
        _ => return debugger.write_bytes(context, address, |at| at.to_string(), bytes).await,
    };
    let assign = |(at, byte): (u64, &u8)| {
        Command::new("-data-evaluate-expression").arg(format!("*({qualifier} unsigned char*){at:#x} = {byte}"))
    };
    debugger
        .change_at(Some(context), (address.offset..).zip(bytes).map(assign).collect())
        .await?
        .into_iter()
        .try_for_each(|reply| reply.map(drop))
}

pub fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    parse::value(text, Language::C).each_part().map(|part| u8::try_from(part.value.unsigned()?).ok()).collect()
}

pub async fn shared_size(debugger: &Debugger, context: FrameContext) -> Option<u64> {
    debugger.read_number(context, "$cuda_shared_memory_size").await.ok()
}

/// cuda-gdb 12.4 does not tell the size. In a dump, it is the first byte that cannot be read.
pub async fn dumped_shared_size(debugger: &Debugger, context: FrameContext) -> Option<u64> {
    let (mut least, mut most) = (0, MAX_SHARED_SIZE);
    while least < most {
        let middle = least.midpoint(most);
        match read_typed(debugger, context, "@shared", middle, 1).await.ok()?.is_empty() {
            true => most = middle,
            false => least = middle + 1,
        }
    }
    (least < MAX_SHARED_SIZE).then_some(least)
}

/// Where a value of this type is. `@shared float * @register` only points into shared memory.
pub fn space_of(declared: &Type) -> Space {
    match declared.storage.as_deref() {
        Some("shared") => Space::Local,
        Some("local") => Space::Private,
        _ => Space::Global,
    }
}

/// Whether a value of this type is a kernel's argument, or a part of one.
pub fn is_parameter(declared: &Type) -> bool {
    declared.storage.as_deref() == Some("parameter")
}

/// A variable that moves between registers has no qualifier at all.
pub fn is_in_register(declared: &Type) -> bool {
    declared.storage.as_deref().is_none_or(|storage| storage == "register")
}

/// A pointer prints as a bare number, and only its type has the space.
pub fn in_space_of(address: Address, target: &Type) -> Address {
    match space_of(target) {
        Space::Global => address,
        // cuda-gdb tags such an address in its top bits.
        space => Address { space, offset: address.offset & u64::from(u32::MAX) },
    }
}

pub async fn shared_at_file_scope(debugger: &Debugger) -> Vec<String> {
    let reply = debugger.mi.send(Command::new("-symbol-info-variables --type @shared")).await.unwrap_or_default();
    let files = reply.fields.fields("symbols").into_iter().flat_map(|symbols| symbols.rows("debug"));
    files.flat_map(|file| file.rows("symbols")).filter_map(|symbol| symbol.str("name")).map(str::to_owned).collect()
}
