//! What Locals shows in a kernel that has no debug information: its arguments, and with no line the code.

use super::{Node, Row, Viewer};
use crate::Result;
use crate::model::number::Scalar;
use crate::model::{Address, Argument, FrameContext, NumberFormat, Radix};
use crate::stop::{FrameRef, Stop};
use async_trait::async_trait;
use std::ops::Range;

/// How many instructions are shown before a pc, and after it.
const AROUND: Range<i64> = -6..4;
const WORDS_IN_PREVIEW: usize = 8;

/// None in a function that the kernel has called.
pub async fn arguments(viewer: Viewer<'_>, call: FrameRef) -> Result<Vec<Row>> {
    let (stop, stack) = (viewer.stop, viewer.stop.stack(call.thread, call.lane).await?);
    let is_kernel = stack.get(call.index).map(|frame| frame.level) == stack.last().map(|kernel| kernel.level);
    let Some(wave) = call.thread.wave().filter(|_| is_kernel) else { return Ok(Vec::new()) };
    let context = FrameContext::innermost(call.thread, call.lane);
    let row = |(number, own): (usize, &Argument)| argument(format!("argument {number}"), own, context, viewer.radix);
    Ok((1..).zip(stop.kernel_arguments(wave).await?.iter()).map(row).collect())
}

fn argument(name: String, own: &Argument, context: FrameContext, radix: Radix) -> Row {
    let row = Row { type_name: own.type_name.clone(), ..Row::new(name, "<unknown without debug information>") };
    let Some(bytes) = &own.bytes else { return row };
    if let Some(scalar) = own.scalar() {
        let scalar = if radix == Radix::Hex { Scalar::Hex(scalar.size()) } else { scalar };
        let memory = own.pointers().first().map(|(_, pointer)| (Address::global(*pointer), context));
        return Row { value: NumberFormat { scalar, count: 1 }.value(bytes).text, memory, ..row };
    }
    // A struct's members are not known, so it is shown as the widest words that it can be made of.
    let size = 1 << bytes.len().trailing_zeros().min(3);
    let word = |(at, bytes): (usize, &[u8])| {
        argument(
            format!("byte {}", at * size),
            &Argument { type_name: None, bytes: Some(bytes.into()) },
            context,
            radix,
        )
    };
    let words: Vec<_> = bytes.chunks(size).enumerate().map(word).collect();
    let preview: Vec<_> = words.iter().take(WORDS_IN_PREVIEW).map(|word| word.value.as_str()).collect();
    let rest = if words.len() > preview.len() { ", …" } else { "" };
    Row { value: format!("{{{}{rest}}}", preview.join(", ")), ..row }.expanding_to(Listed(words))
}

/// The instruction of a frame that has no line. It expands to those around it.
pub async fn instruction(stop: &Stop, call: FrameRef) -> Result<Option<Row>> {
    let frame = stop.frame(call).await?;
    if frame.location.has_source() || call.thread.wave().is_none() {
        return Ok(None);
    }
    let code = code_around(stop, call, frame.pc).await;
    let Some((_, text)) = code.iter().find(|(address, _)| *address == frame.pc) else { return Ok(None) };
    let row = |(address, text): &(u64, String)| {
        Row::new(format!("{address:#x}{}", if *address == frame.pc { " =>" } else { "" }), text)
    };
    Ok(Some(Row::new("pc", format!("{:#x}: {text}", frame.pc)).expanding_to(Listed(code.iter().map(row).collect()))))
}

/// Each instruction's address and text, within the function.
pub async fn code_around(stop: &Stop, call: FrameRef, pc: u64) -> Vec<(u64, String)> {
    let code = stop.debugger.function_at(FrameContext::innermost(call.thread, call.lane), pc).await.unwrap_or_default();
    let Some(at) = code.iter().position(|(address, _)| *address == pc) else { return Vec::new() };
    let near = (-(at as i64)..).zip(code).filter(|(distance, _)| AROUND.contains(distance));
    near.map(|(_, own)| own).collect()
}

/// Rows that nothing can change.
struct Listed(Vec<Row>);

#[async_trait(?Send)]
impl Node for Listed {
    async fn rows(&self, _: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        Ok(self.0.clone())
    }
}
