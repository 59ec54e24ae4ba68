//! Says what faulted, where, in which lane, and how far that can be trusted.

use super::scopes::local_probe;
use super::spread::Spread;
use crate::Result;
use crate::model::{Fault, LaneState, Radix, Shape, Wave};
use crate::target::{Call, Stop};

const MAX_SUSPECTS: usize = 4;

pub async fn explain(stop: &Stop, fault: &Fault) -> String {
    if fault.is_finding {
        return fault.meaning.clone();
    }
    let detailed = match &stop.halt.wave {
        Some(wave) => explain_in_wave(stop, fault, wave).await.ok(),
        None => None,
    };
    detailed.unwrap_or_else(|| format!("{} ({})", fault.meaning, fault.name))
}

async fn explain_in_wave(stop: &Stop, fault: &Fault, wave: &Wave) -> Result<String> {
    let (thread, word) = (stop.halt.thread, stop.debugger.words().wave);
    let top = Call { thread, lane: stop.first_lane(thread).await?, index: 0 };
    let active = stop.lanes(wave.key).await?.iter().filter(|lane| lane.state == LaneState::Active).count();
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
            " The line is approximate, and values are read later than the fault: the {word} ran on before it stopped. On ROCgdb, `\"preciseMemory\": true` stops at the access."
        ));
    } else if fault.reported_late {
        text.push_str(&format!(" Values are read later than the fault: the {word} ran on to {}.", wave.location));
    }
    Ok(text)
}

/// Lanes in which a pointer stands out; failing that, lanes in which anything does.
async fn suspects(stop: &Stop, top: Call) -> Result<Vec<String>> {
    let call = Call { index: usize::from(stop.frame(top).await?.level.is_none()), ..top };
    let locals = stop.locals(stop.place(call).await?).await?;
    let (candidates, probes): (Vec<_>, Vec<_>) = locals
        .iter()
        .enumerate()
        .filter(|(_, local)| !matches!(local.shape, Shape::Array(_)))
        .map(|(at, local)| (local, local_probe(&locals, at, Radix::Natural)))
        .unzip();
    let spreads = Spread::read(stop, call, &probes).await?;
    let among = |wanted: fn(Shape) -> bool| -> Vec<String> {
        let mut found = Vec::new();
        for (local, spread) in candidates.iter().zip(&spreads).filter(|(local, _)| wanted(local.shape)) {
            let outliers = spread.summary().outliers.into_iter().filter_map(|lane| spread.entry(lane));
            found.extend(
                outliers
                    .map(|entry| format!("lane {}, where {} = {}", entry.lane.index, local.name, entry.cell.text())),
            );
        }
        found.truncate(MAX_SUSPECTS);
        found
    };
    Ok(Some(among(|shape| shape == Shape::Pointer))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| among(|_| true)))
}
