//! Which exception a warp raised, and at which instruction. The warp itself has usually run on.

use super::{ended_warp, table_rows};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::stack::without_suffix;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Fault, Frame, StopReason, Wave};
use mi_parser::Fields;

/// A dump names no signal for an exception, so even a pause may turn out to be a fault.
pub async fn refine(debugger: &Debugger, wave: &Wave, record: &Fields, reason: StopReason) -> Result<StopReason> {
    let lanes = debugger.at(wave.context(), Command::new("-cuda-info-lanes")).await?.fields;
    let raised: Vec<_> =
        table_rows(&lanes).filter(|lane| lane.str("exception").is_some_and(|name| name != "None")).collect();
    let in_a_lane = raised.first().and_then(|lane| lane.str("exception"));
    let mut fault = match (record.str("exception_name").or(in_a_lane), reason) {
        (_, StopReason::Fault(fault)) => fault,
        (Some(meaning), _) => Fault { name: "CUDA_EXCEPTION".into(), meaning: meaning.into(), ..Fault::default() },
        (None, other) => return Ok(other),
    };
    fault.is_bad_access = ["Address", "MMU"].iter().any(|word| fault.meaning.contains(word));
    let error_pc = debugger.read_number(wave.context(), "$errorpc").await.ok();
    // If the warp that raised it has ended, cuda-gdb 12.9 puts any other in focus.
    if let (Some(pc), [], None) = (record.str("pc").and_then(parse_unsigned), &raised[..], error_pc) {
        return Ok(StopReason::Fault(ended_warp::fault(debugger, &fault.name, &fault.meaning, Some(pc)).await));
    }
    fault.reported_late = error_pc.map_or(fault.is_bad_access, |pc| Some(pc) != wave.pc);
    // A late exception is pinned on whichever lanes are active by then.
    if let ([only], false) = (&raised[..], fault.reported_late) {
        fault.lane = only.parse("lane");
    }
    if let Some(pc) = error_pc.filter(|_| fault.reported_late) {
        let mut location = debugger.locate(&[pc]).await.pop().unwrap_or_default();
        location.function = innermost_function(debugger, pc).await.or(location.function);
        fault.site = location.has_source().then_some(Frame { level: None, pc, location });
    }
    Ok(StopReason::Fault(fault))
}

/// It may be inlined. A breakpoint tells it, where `info scope` would crash the debugger.
async fn innermost_function(debugger: &Debugger, pc: u64) -> Option<String> {
    let reply = debugger.mi.send(Command::new("-break-insert -d").arg(format!("*{pc:#x}"))).await.ok()?;
    let breakpoint = reply.fields.fields("bkpt")?;
    debugger.mi.post(Command::new("-break-delete").arg(breakpoint.parse::<u32>("number")?));
    breakpoint.str("func").map(without_suffix)
}
