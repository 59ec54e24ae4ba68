//! Says what faulted, where, in which lane, and how far that can be trusted.

use super::suspects::{self, Suspect};
use crate::Result;
use crate::model::access::{self, FaultingAccess};
use crate::model::{Fault, Location, StopReason, Wave, lane_set, users_frame};
use crate::stop::{FrameRef, Stop};
use crate::vendor::Vendor;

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

/// What a lane has to do with a fault.
#[derive(Clone, Copy, PartialEq)]
pub enum Involvement {
    Guilty,
    Suspect,
    /// It is active in the wave that faulted, and nothing singles it out.
    Present,
}

pub async fn involvement_of_focus(stop: &Stop) -> Option<Involvement> {
    let (StopReason::Fault(fault), Some(wave)) = (&stop.info.reason, &stop.info.wave) else { return None };
    let thread = Some(stop.focus()).filter(|thread| *thread == stop.info.thread)?;
    let lane = stop.focused_lane(thread).await.ok()?;
    let bad_lanes = fault.access.as_ref().map_or(&[][..], |access| &access.bad_lanes);
    if let Some(bad) = bad_lanes.iter().find(|bad| bad.lane == lane) {
        return Some(if bad.is_proven { Involvement::Guilty } else { Involvement::Suspect });
    }
    if fault.lane == Some(lane) {
        return Some(Involvement::Guilty);
    }
    if fault.is_bad_access && fault.lane.is_none() && bad_lanes.is_empty() {
        let top = FrameRef { thread, lane: stop.first_lane(thread).await.ok()?, index: 0 };
        if suspects::find(stop, fault, wave, top).await.ok()?.iter().any(|suspect| suspect.lane == lane) {
            return Some(Involvement::Suspect);
        }
    }
    stop.active_lanes(wave.key).await.ok()?.contains(&lane).then_some(Involvement::Present)
}

async fn explain_in_wave(stop: &Stop, fault: &Fault, wave: &Wave) -> Result<String> {
    let (thread, word) = (stop.info.thread, stop.debugger.words().wave);
    let top = FrameRef { thread, lane: stop.first_lane(thread).await?, index: 0 };
    let stack = stop.stack(thread, top.lane).await?;
    let place = &users_frame::innermost(&stack).unwrap_or(&stack[0]).location;
    let mut text = match &fault.access {
        Some(access) => Box::pin(from_machine_code(stop, (fault, access), wave, top, place)).await?,
        None => Box::pin(from_the_source(stop, fault, wave, top, place)).await?,
    };
    if !place.has_source() && fault.access.is_some() {
        return Ok(text);
    }
    if fault.line_is_approximate() {
        text.push_str(&format!(
            " The line is approximate, and values are read later than the fault: the {word} ran on before it stopped."
        ));
        text.extend(stop.debugger.exact_stop_advice().await.map(|advice| format!(" {advice}")));
    } else if fault.reported_late {
        let is_same_line = [place, &stack[0].location].iter().any(|own| own.to_string() == wave.location.to_string());
        let how_far = if is_same_line { "within the line".into() } else { format!("to {}", wave.location) };
        text.push_str(&format!(" Values are read later than the fault: the {word} ran on {how_far}."));
    }
    Ok(text)
}

async fn from_the_source(stop: &Stop, fault: &Fault, wave: &Wave, top: FrameRef, place: &Location) -> Result<String> {
    let is_lane_known = fault.lane.is_some() || (!fault.reported_late && stop.active_lanes(wave.key).await?.len() == 1);
    let lane = if is_lane_known { format!(" lane {}", top.lane) } else { String::new() };
    let mut text = format!("{} ({}) at {place} in {}{lane}.", fault.meaning, fault.name, stop.name(wave));
    if fault.is_bad_access && !is_lane_known {
        text += &in_words(&suspects::find(stop, fault, wave, top).await.unwrap_or_default());
    }
    Ok(text)
}

async fn from_machine_code(
    stop: &Stop,
    (fault, access): (&Fault, &FaultingAccess),
    wave: &Wave,
    top: FrameRef,
    place: &Location,
) -> Result<String> {
    let words = stop.debugger.words();
    let mut text = access::sentences(access, place, stop.name(wave), words);
    let suspects = suspects::find(stop, fault, wave, top).await.unwrap_or_default();
    match access.bad_lanes.first() {
        Some(first) => {
            let own = suspects.iter().find(|suspect| suspect.lane == first.lane && !suspect.evidence.is_empty());
            text.extend(own.map(|own| format!(" In lane {}, {}.", own.lane, evidence(own))));
        }
        None if !suspects.is_empty() => text += &in_words(&suspects),
        None if access.addresses.iter().all(|(_, address)| address.is_some()) && !access.addresses.is_empty() => {
            text += " The hardware does not say which lane, and no lane's address can be shown to be bad.";
        }
        None => {
            text +=
                &format!(" The hardware does not say which lane, and the {} has overwritten the addresses.", words.wave)
        }
    }
    text += &format!(" The GPU raised {} ({})", fault.meaning, fault.name);
    text += &match access.candidates {
        None => format!(" at `{}`.", access.instruction),
        Some(1) => format!(" some time later. Only `{}` can have been in flight.", access.instruction),
        Some(count) => format!(
            " some time later. Of {count} accesses that can have been in flight, this is `{}`.",
            access.instruction
        ),
    };
    if access.proven_lane().is_none() {
        text.extend(stop.debugger.vendor().and_then(Vendor::lost_address_advice).map(|advice| format!(" {advice}")));
    }
    Ok(text)
}

fn evidence(suspect: &Suspect) -> String {
    suspect.evidence.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

fn in_words(suspects: &[Suspect]) -> String {
    if suspects.is_empty() {
        return " The hardware does not say which lane, and the line's accesses single none out.".into();
    }
    let one = |suspect: &Suspect| {
        format!(
            "lane {}{}{}",
            suspect.lane,
            if suspect.evidence.is_empty() { "" } else { ", where " },
            evidence(suspect)
        )
    };
    let (shown, rest) = suspects.split_at(suspects.len().min(MAX_SUSPECTS));
    let rest: Vec<_> = rest.iter().map(|suspect| suspect.lane).collect();
    let rest = (!rest.is_empty()).then(|| format!("also {}", lane_set::describe(&rest)));
    format!(" Suspect: {}.", shown.iter().map(one).chain(rest).collect::<Vec<_>>().join("; "))
}
