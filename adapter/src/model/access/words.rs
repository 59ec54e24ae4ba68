//! A faulting access, in words.

use super::{AccessKind, BadLane, Base, FaultingAccess, Reason};
use crate::model::{Location, Vocabulary, WaveName, counted, lane_set};

pub fn sentences(access: &FaultingAccess, place: &Location, wave: WaveName, words: Vocabulary) -> String {
    let first = access.bad_lanes.first();
    let adjective = if first.is_some_and(|bad| bad.reason == Reason::Misaligned) { "Misaligned" } else { "Illegal" };
    let noun = if access.kind == AccessKind::Atomic { "atomic access" } else { access.verb() };
    let preposition = if place.has_source() { "at" } else { "in" };
    let what =
        format!("{adjective} {noun} of {} {preposition} {place}, by {wave}", counted(access.size as usize, "byte"));
    let Some(first) = first else { return format!("{what}.") };
    let doubt = if first.is_proven { "" } else { ", probably" };
    let item = first.local_id.map(|position| format!(", {} {position}", words.item)).unwrap_or_default();
    let mut text = format!("{what}{doubt} lane {}{item}: {}.", first.lane, why_bad(first, access.size, words));
    let others: Vec<_> = access.bad_lanes[1..].iter().map(|bad| bad.lane).collect();
    if !others.is_empty() {
        text += &format!(" Also {}: {}.", if first.is_proven { "bad" } else { "suspect" }, lane_set::describe(&others));
    }
    if !first.is_proven {
        text += " That is not proven.";
    }
    if first.has_exited {
        text += &format!(" Lane {} has exited since.", first.lane);
    }
    text
}

/// `0x7f2edf668c00 is argument 1 + 4 × 300000000, outside all mapped memory`.
pub fn why_bad(bad: &BadLane, size: u32, words: Vocabulary) -> String {
    let Some(address) = bad.address else {
        return "its address is lost, but it alone loaded zero, as a load that faults does".into();
    };
    let reason = match bad.reason {
        Reason::Null if address.offset == 0 => "a null pointer".into(),
        Reason::Null => format!("a null pointer + {}", address.offset),
        Reason::Misaligned => format!("not a multiple of {size}"),
        Reason::PastSharedMemory(limit) => {
            format!("past the end of the {}'s {}, at {limit:#x}", words.group, words.shared_memory())
        }
        Reason::Unmapped => "outside all mapped memory".into(),
        Reason::StandsOut => "far from the other lanes' addresses".into(),
        Reason::FarBeforeBase => "as if a 32-bit index had overflowed".into(),
        Reason::LoadedZero => "the only address that loaded zero, as a load that faults does".into(),
    };
    let origin = bad.base.map(|base| format!("{}, ", measured_from(base, address.offset, size.into())));
    format!("{address} is {}{reason}", origin.unwrap_or_default())
}

fn measured_from(base: Base, address: u64, size: u64) -> String {
    let name = match base.member_offset {
        Some(offset) => format!("the pointer at byte {offset} of argument {}", base.argument),
        None => format!("argument {}", base.argument),
    };
    let distance = address.abs_diff(base.pointer);
    let sign = if address < base.pointer { "-" } else { "+" };
    let sum = match distance {
        0 => name,
        _ if size > 1 && distance.is_multiple_of(size) => format!("{name} {sign} {size} × {}", distance / size),
        _ => format!("{name} {sign} {}", counted(distance as usize, "byte")),
    };
    if base.is_operand { sum } else { format!("{sum} (the nearest pointer)") }
}
