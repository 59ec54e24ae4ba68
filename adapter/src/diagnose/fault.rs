//! Says what faulted, where, in which lane, and how far that can be trusted.

use super::suspects::{self, Suspect};
use crate::Result;
use crate::model::{Fault, Wave, lane_set};
use crate::stop::{FrameRef, Stop};

const MAX_SUSPECTS: usize = 4;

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
        text.push_str(&in_words(&Box::pin(suspects::find(stop, fault, wave, top)).await.unwrap_or_default()));
    }
    if fault.line_is_approximate() {
        text.push_str(&format!(
            " The line is approximate, and values are read later than the fault: the {word} ran on before it stopped."
        ));
        text.extend(stop.debugger.exact_stop_advice().await.map(|advice| format!(" {advice}")));
    } else if fault.reported_late {
        let is_same_line = wave.location.to_string() == stop.frame(top).await?.location.to_string();
        let how_far = if is_same_line { "within the line".into() } else { format!("to {}", wave.location) };
        text.push_str(&format!(" Values are read later than the fault: the {word} ran on {how_far}."));
    }
    Ok(text)
}

fn in_words(suspects: &[Suspect]) -> String {
    if suspects.is_empty() {
        return " The hardware does not say which lane, and the line's accesses single none out.".into();
    }
    let one = |suspect: &Suspect| {
        let values: Vec<_> = suspect.evidence.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        format!("lane {}{}{}", suspect.lane, if values.is_empty() { "" } else { ", where " }, values.join(", "))
    };
    let (shown, rest) = suspects.split_at(suspects.len().min(MAX_SUSPECTS));
    let rest: Vec<_> = rest.iter().map(|suspect| suspect.lane).collect();
    let rest = (!rest.is_empty()).then(|| format!("also {}", lane_set::describe(&rest)));
    format!(" Suspect: {}.", shown.iter().map(one).chain(rest).collect::<Vec<_>>().join("; "))
}
