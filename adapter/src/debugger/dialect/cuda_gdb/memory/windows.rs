//! Generic addresses of shared and private memory, which lie in two windows. A live cuda-gdb does not say where those
//! are, and reads zeros at any other generic address that CUDA has reserved. So only a byte that is not zero proves one.

use super::{MAX_SHARED_SIZE, read_global, read_shared, read_typed};
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::expression::TypeName;
use crate::model::{FrameContext, Type, TypeKind, Variable};

/// An address in a window has its offset there in these bits.
const WINDOW_MASK: u64 = 0xff_ffff;
/// From Hopper on, the shared window begins at a multiple of this.
const HOPPER_ALIGNMENT: u64 = 1 << 32;
/// The system can take this much of a block's shared memory, even if the kernel uses none.
const RESERVED: usize = 1024;
const COMPARED: usize = 16;
const MAX_CALLERS: u32 = 32;

/// Nothing unless the address is in a window.
pub async fn read(debugger: &Debugger, context: FrameContext, address: u64, length: usize) -> Result<Vec<u8>> {
    let offset = address & WINDOW_MASK;
    let shared = read_shared(debugger, context, offset, length).await?;
    if is_seen_at(debugger, context, address, &shared).await?
        && (has_evidence(&shared) || is_shared_window(debugger, context, address - offset).await?)
    {
        return Ok(shared);
    }
    let private = read_typed(debugger, context, "@local", offset, length).await?;
    Ok(if is_seen_at(debugger, context, address, &private).await? { private } else { Vec::new() })
}

fn has_evidence(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| *byte != 0)
}

/// Whether a generic address shows these bytes, judged where they are not zero if they are so anywhere.
async fn is_seen_at(debugger: &Debugger, context: FrameContext, address: u64, bytes: &[u8]) -> Result<bool> {
    if bytes.is_empty() {
        return Ok(false);
    }
    let start = bytes.iter().position(|byte| *byte != 0).unwrap_or(0) / COMPARED * COMPARED;
    let expected = &bytes[start..bytes.len().min(start + COMPARED)];
    let seen = read_generic(debugger, context, address + start as u64, expected.len()).await?;
    Ok(!seen.is_empty() && seen.iter().zip(expected).all(|(seen, expected)| seen == expected))
}

/// Large allocations begin and end at such addresses too.
async fn is_shared_window(debugger: &Debugger, context: FrameContext, base: u64) -> Result<bool> {
    if base.is_multiple_of(HOPPER_ALIGNMENT) {
        return Ok(true);
    }
    let mut size = 0;
    loop {
        let part = read_shared(debugger, context, size as u64, RESERVED).await?;
        if has_evidence(&part) {
            return is_seen_at(debugger, context, base + size as u64, &part).await;
        }
        size += part.len();
        if part.len() < RESERVED || size as u64 >= MAX_SHARED_SIZE {
            return Ok(size != RESERVED && read_global(debugger, context, base - 1, 1).await?.is_empty());
        }
    }
}

/// About `length` bytes. Up to cuda-gdb 13.0, `@generic` is a syntax error in a program that uses Thrust, which has a
/// namespace of that name. The type is then taken from one of the lane's own pointers.
async fn read_generic(debugger: &Debugger, context: FrameContext, first: u64, length: usize) -> Result<Vec<u8>> {
    let bytes = read_typed(debugger, context, "@generic", first, length).await?;
    if !bytes.is_empty() || debugger.at(context, Command::console("whatis (@generic char *)0")).await.is_ok() {
        return Ok(bytes);
    }
    let is_generic = |target: &Type| target.storage.as_deref() == Some("generic") && target.kind != TypeKind::Void;
    let is_usable =
        |local: &&Variable| !local.declared.is_reference() && local.declared.pointee().is_some_and(is_generic);
    for level in context.level..context.level + MAX_CALLERS {
        let frame = FrameContext { level, ..context };
        let Ok(locals) = debugger.locals(frame).await else { break };
        for pointer in locals.iter().filter(is_usable).filter_map(|local| local.expression.as_ref()) {
            let Ok(size @ 1..) = debugger.read_number(frame, pointer.pointee().size()).await else { continue };
            let run = format!("*({}){first:#x}@{}", TypeName::type_of(pointer), (length as u64).div_ceil(size));
            return Ok(debugger.dump_binary(frame, "value", &run).await?.unwrap_or_default());
        }
    }
    Ok(Vec::new())
}
