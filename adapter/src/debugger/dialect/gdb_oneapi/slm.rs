//! Shared local memory. MI's memory commands know no address space, so it is reached through typed pointers.

use super::expressions::{in_c, value};
use crate::Result;
use crate::debugger::Debugger;
use crate::model::address::parse_unsigned;
use crate::model::{Address, FrameContext, Space, Type};

/// The compiler sets this bit in every address in the space, and the driver refuses one without it.
const MARK: u64 = 1 << 28;
/// A generic pointer's top three bits say which space it is in.
const TAG_SHIFT: u32 = 61;
const TAG: u64 = 2;
const WORD: usize = 8;
/// How many words are asked for at once. The memory may end after any of them.
const BATCH: usize = 128;

/// Whether a value of this type is itself there: `@slm int` and `int * @slm`, but not `@slm int *`.
pub fn holds(declared: &Type) -> bool {
    declared.storage.as_deref() == Some("slm")
}

pub fn pointee(address: Address, target: &Type) -> Address {
    let is_typed = holds(target) && address.offset & MARK != 0;
    if is_typed || address.offset >> TAG_SHIFT == TAG {
        return Address { space: Space::Local, offset: address.offset % MARK };
    }
    address
}

/// A local or a global address.
pub fn resolve(address: Address) -> Result<Address> {
    match address.space {
        Space::Private => fail!("gdb-oneapi has no private addresses: use the one that `&variable` gives"),
        Space::Local if address.offset >= 2 * MARK => fail!("{address} is beyond shared local memory"),
        Space::Local => Ok(address),
        Space::Global | Space::Generic => Ok(pointee(Address { space: Space::Global, ..address }, &Type::default())),
    }
}

fn pointer(pointer_type: &str, offset: u64) -> String {
    format!("(@slm {pointer_type}){:#x}", offset | MARK)
}

pub async fn read(debugger: &Debugger, context: FrameContext, offset: u64, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Bytes finish what words cannot: the tail, or the last few before the memory ends.
    for (size, type_name) in [(WORD, "unsigned long long *"), (1, "unsigned char *")] {
        loop {
            let (start, count) = (offset + bytes.len() as u64, ((length - bytes.len()) / size).min(BATCH));
            let element = |index| format!("*{} + 0ull", pointer(type_name, start + (index * size) as u64));
            let replies =
                debugger.all_at(Some(context), (0..count).map(|index| in_c(&element(index))).collect()).await?;
            let texts = replies.into_iter().map(value).collect::<Result<Vec<_>>>()?;
            let numbers: Vec<_> = texts.iter().map_while(|text| parse_unsigned(text.as_ref()?)).collect();
            bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(size)));
            if numbers.len() < BATCH {
                break;
            }
        }
    }
    Ok(bytes)
}

pub async fn write(debugger: &Debugger, context: FrameContext, offset: u64, bytes: &[u8]) -> Result<()> {
    let store = |(at, byte): (u64, &u8)| in_c(&format!("*{} = {byte}", pointer("unsigned char *", at)));
    let replies = debugger.change_at(Some(context), (offset..).zip(bytes).map(store).collect()).await?;
    replies.into_iter().try_for_each(|reply| reply.map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_and_generic_pointers_give_one_address() {
        let at = |offset, target| {
            pointee(
                Address { space: Space::Global, offset },
                &crate::debugger::parse::declared_type(target, Default::default()),
            )
            .to_string()
        };
        assert_eq!([at(0x1000_0040, "@slm float"), at(0x4000_0000_1000_0040, "float")], ["local#0x40"; 2]);
        assert_eq!([at(0x1000_0040, "float"), at(0, "@slm float")], ["0x10000040", "0x0"]);
    }
}
