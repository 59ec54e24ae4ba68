//! With a live GPU, cuda-gdb reads an address that it cannot place from the host. CUDA has reserved its address range
//! there, so the read succeeds, with zeros. That happens to every bad device address, and on a host thread to every
//! good one too.

use super::memory;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::{Address, Place, Radix, Reading, type_name};
use std::ops::Range;

/// Below are offsets in shared and parameter memory, and above are cuda-gdb's tagged addresses.
const VIRTUAL_ADDRESSES: Range<u64> = 1 << 32..1 << 56;
const MAX_CHECKED: usize = 4096;

/// What to show in place of an expression's value of all zeros, if that is false.
pub async fn correct(debugger: &Debugger, place: Place, expression: &str, radix: Radix) -> Option<Reading> {
    let questions = [format!("&({expression})"), format!("sizeof({expression})")];
    let [Ok(pointer), Ok(size)] = &debugger.read_as_told(Some(place), &questions, Radix::Natural).await.ok()?[..]
    else {
        return None;
    };
    let address = Address::in_pointer(pointer).filter(|address| VIRTUAL_ADDRESSES.contains(&address.offset))?;
    let size = size.parse::<usize>().ok()?.min(MAX_CHECKED);
    let on_device = memory::read_global(debugger, place, address.offset, size).await.ok()?;
    if on_device.len() < size {
        let readable = memory::read_elsewhere(debugger, place, address, size).await.map_or(0, |bytes| bytes.len());
        return (readable < size)
            .then(|| Err(format!("Cannot access memory at address {:#x}", address.offset + on_device.len() as u64)));
    }
    if on_device.iter().all(|byte| *byte == 0) {
        return None;
    }
    let whatis = debugger.at(place, Command::console(&format!("whatis {expression}"))).await.ok()?.console;
    let on_device =
        format!("*(@global {}){address}", type_name::pointer_to(whatis.trim().trim_start_matches("type = ")));
    let reading = debugger.read_as_told(Some(place), &[on_device], radix).await.ok()?.pop()?;
    Some(reading.map_err(|_| format!("{address} is device memory, which `memory` can show")))
}

/// How many bytes from `start` on the host process can itself read. `None` if that cannot be told, as in a dump.
pub async fn readable_on_host(debugger: &Debugger, start: u64) -> Option<u64> {
    let groups = debugger.mi.send(Command::new("-list-thread-groups")).await.ok()?.fields;
    let process =
        groups.rows("groups").find(|group| group.str("core-file").is_none() && group.get("cores").is_some())?;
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
