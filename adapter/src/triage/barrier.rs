//! Whether a wave waits at its workgroup's barrier. No debugger says so outright.

use crate::model::Wave;
use crate::target::Stop;
use regex::Regex;
use std::sync::LazyLock;

static CALL: LazyLock<Regex> = regex!(
    r"__syncthreads|__barrier_sync|s_barrier|\b(?:(?:work_)?group_)?barrier\s*(?:\(|$)|(?:block|cta)\w*(?:\(\))?(?:\.|::)sync\b"
);
static INSTRUCTION: LazyLock<Regex> = regex!(r"\bBAR\.(?:SYNC|RED)|\bs_barrier(?:_wait)?\b|\bsync\.bar\b");

/// `source` is the text of the wave's line.
pub async fn waits_at(stop: &Stop, wave: &Wave, source: Option<&str>) -> bool {
    let frames = stop.debugger.frames(wave.place(), 0..4).await.unwrap_or_default();
    let code = source.and_then(|line| line.split("//").next());
    if frames.iter().map(|frame| frame.location.function_name()).chain(code).any(|text| CALL.is_match(text)) {
        return true;
    }
    // A wave that waits may have its pc past the barrier, and so on the next line.
    let Some(pc) = wave.pc else { return false };
    let nearby = stop.debugger.disassemble(wave.place(), pc, -1..1).await.unwrap_or_default();
    nearby.iter().filter_map(|instruction| instruction.text.as_deref()).any(|text| INSTRUCTION.is_match(text))
}
