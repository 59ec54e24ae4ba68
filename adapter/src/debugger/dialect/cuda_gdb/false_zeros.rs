//! With a live GPU, cuda-gdb reads an address that it cannot place from the host. CUDA has reserved its address range
//! there, so the read succeeds, with zeros. That happens to every bad device address, and on a host thread to every
//! good one too.

use super::memory;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::{Access, Address, Place, Radix, Reading, printed, type_name};
use std::ops::Range;

/// Below are offsets in shared and parameter memory, and above are cuda-gdb's tagged addresses.
const VIRTUAL_ADDRESSES: Range<u64> = 1 << 32..1 << 56;
const MAX_CHECKED: usize = 4096;
const ON_DEVICE: &str = "*(@global";

/// Memory that cuda-gdb has given false zeros for.
struct Misread {
    /// An access of the same type that gives the true value, or fails as the memory should.
    truly: String,
    /// What to say if that fails.
    why_not: String,
}

/// What to show in place of `told`, an expression's value, if false zeros went into that.
///
/// An access that gives them is replaced, and the expression is read again. So one that is skipped, as in
/// `i < n && in[i]`, does no harm.
pub async fn correct(debugger: &Debugger, place: Place, expression: &str, told: &str, radix: Radix) -> Option<Reading> {
    let is_whole = |access: &Access| access.expression.len() == expression.len();
    let mut parts = Access::all_in(expression).unwrap_or_default();
    parts.retain(|access| !is_whole(access) && !access.expression.starts_with(ON_DEVICE));
    let texts: Vec<_> = parts.iter().map(|access| access.expression.clone()).collect();
    let values = debugger.read_as_told(Some(place), &texts, Radix::Natural).await.ok()?;
    for (access, value) in parts.iter().zip(values) {
        if value.is_ok_and(|value| printed::is_all_zero(&value))
            && let Some(Misread { truly, why_not }) = examine(debugger, place, &access.expression).await
        {
            let mut mended = expression.to_owned();
            mended.replace_range(access.start..access.start + access.expression.len(), &format!("({truly})"));
            let reading = debugger.read_all(Some(place), &[mended], radix).await.ok()?.pop()?;
            return Some(reading.map_err(|_| why_not));
        }
    }
    // A choice has no address of its own.
    if !printed::is_all_zero(told) || expression.contains('?') {
        return None;
    }
    let Misread { truly, why_not } = examine(debugger, place, expression).await?;
    Some(debugger.read_as_told(Some(place), &[truly], radix).await.ok()?.pop()?.map_err(|_| why_not))
}

/// `None` if the zeros that `access` gives are really there.
async fn examine(debugger: &Debugger, place: Place, access: &str) -> Option<Misread> {
    let questions = [format!("&({access})"), format!("sizeof({access})")];
    let [Ok(pointer), Ok(size)] = &debugger.read_as_told(Some(place), &questions, Radix::Natural).await.ok()?[..]
    else {
        return None;
    };
    let address = Address::in_pointer(pointer).filter(|address| VIRTUAL_ADDRESSES.contains(&address.offset))?;
    let size = size.parse::<usize>().ok()?.min(MAX_CHECKED);
    let bytes = memory::read_global(debugger, place, address.offset, size).await.ok()?;
    let pointer_type = async || Some(type_name::pointer_to(&debugger.declared_type(place, access).await?));
    if bytes.len() < size {
        if memory::read_elsewhere(debugger, place, address, size).await.is_ok_and(|bytes| bytes.len() == size) {
            return None;
        }
        let why_not = format!("Cannot access memory at address {:#x}", address.offset + bytes.len() as u64);
        // Unlike `@global`, a null pointer also fails before CUDA has started.
        return Some(Misread { truly: format!("*({})0x0", pointer_type().await?), why_not });
    }
    bytes.iter().find(|byte| **byte != 0)?;
    Some(Misread {
        truly: format!("{ON_DEVICE} {}){address}", pointer_type().await?),
        why_not: format!("{address} is device memory, which `memory` can show"),
    })
}

/// How many bytes from `start` on the host process can itself read. `None` if that cannot be told, as in a dump.
pub async fn readable_on_host(debugger: &Debugger, start: u64) -> Option<u64> {
    let inferiors = debugger.inferiors().await.ok()?;
    let process = inferiors.iter().find(|own| own.str("core-file").is_none() && own.get("cores").is_some())?;
    // `info proc` does not work with CUDA. The shell runs where the debugger does.
    let maps = debugger
        .mi
        .send(Command::console(&format!("shell cat /proc/{}/maps 2>/dev/null", process.parse::<u32>("pid")?)))
        .await
        .ok()?
        .console;
    (!maps.is_empty()).then(|| readable_run(&maps, start))
}

fn readable_run(maps: &str, start: u64) -> u64 {
    let readable = |line: &str| {
        let (range, _) = line.split_once(' ').filter(|(_, permissions)| permissions.starts_with('r'))?;
        let (from, to) = range.split_once('-')?;
        Some(u64::from_str_radix(from, 16).ok()?..u64::from_str_radix(to, 16).ok()?)
    };
    maps.lines().filter_map(readable).fold(start, |end, range| if range.contains(&end) { range.end } else { end })
        - start
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reserved_range_is_not_readable() {
        let maps =
            "1000-2000 r--p 0 0:0 0 /a\n2000-3000 rw-p 0 0:0 0\n3000-9000 ---p 0 0:0 0\n9000-a000 rw-p 0 0:0 0\n";
        assert_eq!(
            [0x1ff0, 0x3000, 0x9000, 0xb000].map(|start| super::readable_run(maps, start)),
            [0x1010, 0, 0x1000, 0]
        );
    }
}
