//! Says what faulted, where, in which lane, and how far that can be trusted.

use super::scopes::local_probe;
use super::spread::Spread;
use crate::Result;
use crate::key::Key;
use crate::model::{Fault, Radix, Shape, Wave};
use crate::stop::{FrameRef, Stop};
use std::collections::BTreeMap;

const MAX_SUSPECTS: usize = 4;
const MAX_FRAMES_SEARCHED: usize = 4;

pub async fn explain(stop: &Stop, fault: &Fault) -> String {
    if fault.is_finding {
        return fault.meaning.clone();
    }
    let detailed = match &stop.info.wave {
        Some(wave) => explain_in_wave(stop, fault, wave).await.ok(),
        None => None,
    };
    detailed.unwrap_or_else(|| format!("{} ({})", fault.meaning, fault.name))
}

async fn explain_in_wave(stop: &Stop, fault: &Fault, wave: &Wave) -> Result<String> {
    let (thread, word) = (stop.info.thread, stop.debugger.words().wave);
    let top = FrameRef { thread, lane: stop.first_lane(thread).await?, index: 0 };
    let active = stop.active_lanes(wave.key).await?.len();
    let is_lane_known = fault.lane.is_some() || (active == 1 && !fault.reported_late);
    let lane = if is_lane_known { format!(" lane {}", top.lane) } else { String::new() };
    let mut text = format!(
        "{} ({}) at {} in {}{lane}.",
        fault.meaning,
        fault.name,
        stop.frame(top).await?.location,
        stop.name(wave)
    );
    if fault.is_bad_access && !is_lane_known {
        text.push_str(&match suspects(stop, top).await.unwrap_or_default()[..] {
            [] => " The hardware does not say which lane, and no variable singles one out.".into(),
            ref found => format!(" Suspect: {}.", found.join("; ")),
        });
    }
    if fault.line_is_approximate() {
        text.push_str(&format!(
            " The line is approximate, and values are read later than the fault: the {word} ran on before it stopped. On ROCgdb, {} stops at the access.", Key::PreciseMemory
        ));
    } else if fault.reported_late {
        let is_same_line = wave.location.to_string() == stop.frame(top).await?.location.to_string();
        let how_far = if is_same_line { "within the line".into() } else { format!("to {}", wave.location) };
        text.push_str(&format!(" Values are read later than the fault: the {word} ran on {how_far}."));
    }
    Ok(text)
}

/// From the innermost frame that singles any lane out.
async fn suspects(stop: &Stop, top: FrameRef) -> Result<Vec<String>> {
    let stack = stop.stack(top.thread, top.lane).await?;
    for index in (0..stack.len().min(MAX_FRAMES_SEARCHED)).filter(|&index| stack[index].level.is_some()) {
        let found = outliers(stop, FrameRef { index, ..top }).await?;
        if !found.is_empty() {
            let describe = |(lane, values): (u32, Vec<String>)| format!("lane {lane}, where {}", values.join(", "));
            return Ok(found.into_iter().take(MAX_SUSPECTS).map(describe).collect());
        }
    }
    Ok(Vec::new())
}

/// The lanes in which a pointer stands out, with their values; failing that, those in which anything does.
async fn outliers(stop: &Stop, call: FrameRef) -> Result<BTreeMap<u32, Vec<String>>> {
    let locals = stop.locals(stop.context(call).await?).await?;
    let candidates = locals.iter().enumerate().filter(|(_, local)| !matches!(local.shape, Shape::Array(_)));
    let (candidates, probes): (Vec<_>, Vec<_>) =
        candidates.map(|(at, local)| (local, local_probe(&locals, at, Radix::Natural))).unzip();
    let spreads = Spread::read(stop, call, &probes).await?;
    let among = |wanted: fn(Shape) -> bool| {
        let mut found: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for (local, spread) in candidates.iter().zip(&spreads).filter(|(local, _)| wanted(local.shape)) {
            for entry in spread.summary().outliers.into_iter().filter_map(|lane| spread.entry(lane)) {
                found.entry(entry.lane.index).or_default().push(format!("{} = {}", local.name, entry.cell.text()));
            }
        }
        found
    };
    Ok(Some(among(|shape| shape == Shape::Pointer))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| among(|_| true)))
}
