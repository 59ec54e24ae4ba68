//! Device memory. `-data-read-memory-bytes` gives zeros for it, so it is read through typed pointers.

use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Address, Place, Space, printed};

/// A read fails whole, so the edge of what is readable is found with ever smaller ones.
const CHUNK_SIZES: [usize; 3] = [1024, 32, 1];

pub async fn read(debugger: &Debugger, place: Place, address: Address, mut length: usize) -> Result<Vec<u8>> {
    if place.thread.wave().is_none() {
        return debugger.read_bytes(place, &address.to_string(), length).await;
    }
    // A live GPU answers past the end too, with other blocks' bytes.
    if let (Space::Local, Some(size)) = (address.space, shared_size(debugger, place).await) {
        length = length.min(usize::try_from(size.saturating_sub(address.offset)).unwrap_or(length));
    }
    let qualifier = match address.space {
        Space::Global | Space::Generic => "@generic",
        Space::Local => "@shared",
        Space::Private => "@local",
    };
    let mut bytes = Vec::new();
    let mut end = length;
    for size in CHUNK_SIZES {
        let chunks: Vec<_> = (bytes.len()..end).step_by(size).map(|start| (start, size.min(end - start))).collect();
        let command = |&(start, count): &(usize, usize)| {
            let first = address.offset + start as u64;
            Command::console(&format!(
                "with print elements unlimited -- output/x *({qualifier} unsigned char*){first:#x}@{count}"
            ))
        };
        for (reply, (start, count)) in
            debugger.all_at(Some(place), chunks.iter().map(command).collect()).await?.into_iter().zip(&chunks)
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

fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    printed::items(text.trim())?.iter().map(|item| u8::try_from(parse_unsigned(item.text)?).ok()).collect()
}

pub async fn shared_size(debugger: &Debugger, place: Place) -> Option<u64> {
    debugger.read_number(place, "$cuda_shared_memory_size").await.ok()
}

/// Where a value of this type is. `@shared float * @register` only points into shared memory.
pub fn space_of(type_name: &str) -> Space {
    match type_name.rsplit(['*', '&']).next() {
        Some(own) if own.contains("@shared") => Space::Local,
        Some(own) if own.contains("@local") => Space::Private,
        _ => Space::Global,
    }
}

/// A pointer prints as a bare number, and only its type has the space.
pub fn in_space_of(address: Address, target_type: &str) -> Address {
    match space_of(target_type) {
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
