//! Whether a wave waits at its workgroup's barrier. No debugger says so outright.

use crate::model::{Location, Wave};
use crate::stop::Stop;
use crate::vendor::barriers::{barrier_before, is_barrier};

/// How many instructions before and after the pc are looked at.
const REACH: i64 = 96;

/// Where the barrier is, if the wave waits at one. `source` is the text of the wave's line.
pub async fn waits_at(stop: &Stop, wave: &Wave, source: Option<&str>) -> Option<Location> {
    let frames = stop.debugger.frames(wave.context(), 0..4).await.unwrap_or_default();
    if frames.iter().map(|frame| frame.location.function_name()).chain(source).any(is_barrier) {
        return Some(wave.location.clone());
    }
    let nearby = stop.debugger.disassemble(wave.context(), wave.pc?, -REACH..REACH).await.ok()?;
    let location = &barrier_before(&nearby, wave.pc?)?.location;
    Some(if location.is_outside_libraries() { location } else { &wave.location }.clone())
}
