//! With a live GPU, cuda-gdb reads an address that it cannot place from the host. CUDA has reserved its address range
//! there, so the read succeeds, with zeros. That happens to every bad device address, and on a host thread to every
//! good one too.

use super::memory;
use crate::debugger::Debugger;
use crate::debugger::dialect::Misread;
use crate::mi::Command;
use crate::model::expression::{Node, TypeName};
use crate::model::{Address, Expr, FrameContext, Lack, Type, TypeKind, Unavailable};
use std::ops::Range;

/// Below are offsets in shared and parameter memory, and above are cuda-gdb's tagged addresses.
const VIRTUAL_ADDRESSES: Range<u64> = 1 << 32..1 << 56;
const MAX_CHECKED: usize = 4096;

/// Whether the access says itself that it is to device memory.
pub fn is_on_device(access: &Expr) -> bool {
    let pointer = access.operands.first().map(Expr::ungrouped);
    pointer.is_some_and(|pointer| matches!(&pointer.node, Node::Cast(to) if to.to_string().contains("@global")))
}

/// `None` if the zeros that `access` gives are really there.
pub async fn examine(debugger: &Debugger, context: FrameContext, access: &Expr) -> Option<Misread> {
    let questions = [access.address(), access.size()];
    let [Ok(pointer), Ok(size)] = &debugger.evaluate(context, &questions, Default::default()).await.ok()?[..] else {
        return None;
    };
    let address = pointer.address().filter(|address| VIRTUAL_ADDRESSES.contains(&address.offset))?;
    let size = (size.unsigned()? as usize).min(MAX_CHECKED);
    let bytes = memory::read_global(debugger, context, address.offset, size).await.ok()?;
    let is_readable = bytes.len() == size;
    let is_true = match is_readable {
        true => bytes.iter().all(|byte| *byte == 0),
        false => memory::read_elsewhere(debugger, context, address, size).await.is_ok_and(|bytes| bytes.len() == size),
    };
    if is_true {
        return None;
    }
    let declared = debugger.declared_type(context, access).await.ok()?;
    // Unlike `@global`, a null pointer also fails before CUDA has started.
    let failing = || at(&declared.pointer_name(), 0).unwrap_or(Expr::c("*(char *)0x0"));
    let truly = on_device(&declared, address).filter(|_| is_readable);
    let why_not = match is_readable {
        true => Unavailable::other(format!("{address} is device memory, which `memory` can show")),
        false => Unavailable::new(
            Lack::NoAccess,
            format!("Cannot access memory at address {:#x}", address.offset + bytes.len() as u64),
        ),
    };
    Some(Misread { is_readable: truly.is_some(), truly: truly.unwrap_or_else(failing), why_not })
}

fn at(pointer_type: &str, address: u64) -> Option<Expr> {
    Some(Expr::hex(address).cast(TypeName::new(pointer_type)?).pointee())
}

/// An expression for a value in device memory. In `@global float **` only the float would be there.
fn on_device(declared: &Type, Address { offset, .. }: Address) -> Option<Expr> {
    match (&declared.kind, &declared.innermost().kind) {
        // cuda-gdb misreads `*(float * @global *)`.
        (TypeKind::Pointer(_), _) => Some(at("@global unsigned long *", offset)?.cast(TypeName::new(&declared.name)?)),
        (_, TypeKind::Pointer(_)) => at(&declared.pointer_name().replacen("(*)", "@global (*)", 1), offset),
        _ => at(&format!("@global {}", declared.pointer_name()), offset),
    }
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
    fn the_value_itself_is_put_in_device_memory() {
        for (value_type, expected) in [
            ("const @generic float", "*(@global const float *)0x10"),
            ("Box<int *>", "*(@global Box<int *> *)0x10"),
            ("int *[4]", "*(int * @global (*)[4])0x10"),
            ("float *", "(float *)*(@global unsigned long *)0x10"),
            ("float (*)[4]", "(float (*)[4])*(@global unsigned long *)0x10"),
        ] {
            assert_eq!(
                super::on_device(
                    &crate::debugger::parse::declared_type(value_type, Default::default()),
                    super::Address::global(0x10)
                )
                .unwrap()
                .to_string(),
                expected
            );
        }
    }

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
