//! With a live GPU, cuda-gdb reads an address that it cannot place from the host. CUDA has reserved its address range
//! there, so the read succeeds, with zeros. That happens to every bad device address, and on a host thread to every
//! good one too.

use super::memory;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::{Access, Address, FrameContext, Radix, Reading, printed, type_name};
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

static ON_DEVICE: LazyLock<Regex> = regex!(r"^\*\([^()]*@global");
static SCALAR_ZERO: LazyLock<Regex> = regex!(r"^(?:0|0x0+|false)(?: |$)");
static ADDRESS_OF: LazyLock<Regex> = regex!(r"(?:^|[^&])&\(*$|(?:^|[^\w\s\])&])\s*&[\s(]*$");
static SELECTION: LazyLock<Regex> = regex!(r"^(?:\.\w+)*(?:@\d+)?");

/// Below are offsets in shared and parameter memory, and above are cuda-gdb's tagged addresses.
const VIRTUAL_ADDRESSES: Range<u64> = 1 << 32..1 << 56;
const MAX_CHECKED: usize = 4096;
const NO_ACCESS: &str = "Cannot access memory at address";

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
pub async fn correct(
    debugger: &Debugger,
    context: FrameContext,
    expression: &str,
    told: &Reading,
    radix: Radix,
) -> Option<Reading> {
    // A pointer that was read as null ends in an error.
    let parts = inner_reads(expression, told.as_ref().is_err_and(|why| why.starts_with(NO_ACCESS)));
    let texts: Vec<_> = parts.iter().map(|part| expression[part.clone()].to_owned()).collect();
    let values = debugger.read_as_told(Some(context), &texts, Radix::Natural).await.ok()?;
    for (part, value) in parts.into_iter().zip(values) {
        // An array is not read: it stands for its address.
        if value.is_ok_and(|value| SCALAR_ZERO.is_match(&value))
            && let Some(Misread { truly, why_not }) = examine(debugger, context, &expression[part.clone()]).await
        {
            let mut mended = expression.to_owned();
            mended.replace_range(part, &format!("({truly})"));
            let reading = debugger.read_all(Some(context), &[mended], radix).await.ok()?.pop()?;
            return Some(if truly.contains("@global") { reading } else { reading.map_err(|_| why_not) });
        }
    }
    // A choice has no address of its own.
    if !told.as_deref().is_ok_and(printed::is_all_zero) || expression.contains('?') {
        return None;
    }
    let Misread { truly, why_not } = examine(debugger, context, expression).await?;
    Some(debugger.read_as_told(Some(context), &[truly], radix).await.ok()?.pop()?.map_err(|_| why_not))
}

/// The values that an expression reads through pointers on its way, inner ones first. `with_links` adds the rows and
/// pointers that only lead to another.
pub fn inner_reads(expression: &str, with_links: bool) -> Vec<Range<usize>> {
    let value_of = |access: Access| {
        let (mut start, mut end) = (access.start, access.start + access.expression.len());
        if expression[..start].ends_with('(') && [").", ")["].iter().any(|next| expression[end..].starts_with(next)) {
            (start, end) = (start - 1, end + 1);
        }
        end += SELECTION.find(&expression[end..]).map_or(0, |found| found.len());
        let goes_on = ["[", "->"].iter().any(|next| expression[end..].starts_with(next));
        let is_exempt = ON_DEVICE.is_match(&access.expression) || ADDRESS_OF.is_match(&expression[..start]);
        Some(start..end).filter(|part| (with_links || !goes_on) && !is_exempt && part.len() < expression.len())
    };
    Access::all_in(expression).into_iter().flatten().filter_map(value_of).collect()
}

/// `None` if the zeros that `access` gives are really there.
async fn examine(debugger: &Debugger, context: FrameContext, access: &str) -> Option<Misread> {
    let questions = [format!("&({access})"), format!("sizeof({access})")];
    let [Ok(pointer), Ok(size)] = &debugger.read_as_told(Some(context), &questions, Radix::Natural).await.ok()?[..]
    else {
        return None;
    };
    let address = Address::in_pointer(pointer).filter(|address| VIRTUAL_ADDRESSES.contains(&address.offset))?;
    let size = size.parse::<usize>().ok()?.min(MAX_CHECKED);
    let bytes = memory::read_global(debugger, context, address.offset, size).await.ok()?;
    if bytes.len() < size {
        if memory::read_elsewhere(debugger, context, address, size).await.is_ok_and(|bytes| bytes.len() == size) {
            return None;
        }
        let why_not = format!("{NO_ACCESS} {:#x}", address.offset + bytes.len() as u64);
        // Unlike `@global`, a null pointer also fails before CUDA has started.
        return Some(Misread {
            truly: format!("*({})0x0", type_name::pointer_to(&debugger.declared_type(context, access).await?)),
            why_not,
        });
    }
    bytes.iter().find(|byte| **byte != 0)?;
    Some(Misread {
        truly: on_device(&debugger.declared_type(context, access).await?, address),
        why_not: format!("{address} is device memory, which `memory` can show"),
    })
}

/// An expression for a value in device memory. In `@global float **` only the float would be there.
fn on_device(value_type: &str, address: Address) -> String {
    let (plain, pointer) = (type_name::plain(value_type), type_name::pointer_to(value_type));
    match plain.rfind('*').filter(|at| !plain[*at..].contains('>')) {
        None => format!("*(@global {pointer}){address}"),
        Some(at) if plain.ends_with(']') && !plain.contains('(') => {
            format!("*({} @global {}){address}", &plain[..=at], pointer[at + 1..].trim())
        }
        // cuda-gdb misreads `*(float * @global *)`.
        Some(_) => format!("({plain})*(@global unsigned long *){address}"),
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
            assert_eq!(super::on_device(value_type, super::Address::in_pointer("0x10").unwrap()), expected);
        }
    }

    #[test]
    fn only_the_values_that_are_used_are_read_again() {
        let parts =
            |text: &'static str| Vec::from_iter(super::inner_reads(text, false).into_iter().map(|part| &text[part]));
        for whole in ["in[3]", "a[0]@8", "m[1][2]", "p[i].v.x", "(*p).x", "(*p)[2]", "q->next->n", "a * b"] {
            assert_eq!(parts(whole), [""; 0], "{whole}");
        }
        assert_eq!(parts("(long)&(a[1]) + (& b[c[2]].x - &*d) & e[3] &&f[4]"), ["c[2]", "e[3]", "f[4]"]);
        assert_eq!(super::inner_reads("m[1][2] + 1", true), [0..4, 0..7]);
        assert_eq!(parts("m[at[i]][2] + (*p).x * q[1].w"), ["(*p).x", "q[1].w", "at[i]", "m[at[i]][2]"]);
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
