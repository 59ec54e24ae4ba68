//! cuda-gdb shows registers lane by lane. This gathers them into the warp's.

use super::WARP_SIZE;
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::register::split_name;
use crate::model::{FrameContext, Lane, Register, RegisterClass, RegisterValue, Wave};
use futures_util::future::try_join_all;
use std::collections::{BTreeMap, HashSet};

pub async fn read(debugger: &Debugger, wave: &Wave, lanes: &[Lane]) -> Result<Vec<Register>> {
    let names = debugger.at(wave.context(), Command::new("-data-list-register-names")).await?.fields;
    let names: Vec<_> = names.strings("register-names").collect();
    let in_lane = |lane: &Lane| {
        debugger.at(
            FrameContext { lane: lane.index, ..wave.context() },
            Command::new("-data-list-register-values --skip-unavailable x"),
        )
    };
    let mut values: BTreeMap<usize, [Option<u64>; WARP_SIZE as usize]> = BTreeMap::new();
    for (lane, reply) in lanes.iter().zip(try_join_all(lanes.iter().map(in_lane)).await?) {
        for row in reply.fields.rows("register-values") {
            if let Some(slot) =
                row.parse("number").and_then(|number| values.entry(number).or_default().get_mut(lane.index as usize))
            {
                *slot = row.str("value").and_then(parse_unsigned);
            }
        }
    }
    // Registers that the kernel was not given read as zeros.
    let allocated = debugger.read_number(wave.context(), "$cuda_num_registers_allocated").await.unwrap_or_else(|_| {
        // cuda-gdb 12.4 does not tell, so they end with the last one that holds anything.
        let in_use = values.iter().filter(|(_, by_lane)| by_lane.iter().flatten().any(|word| *word != 0));
        let in_use = in_use.filter_map(|(&number, _)| split_name(names.get(number)?).filter(|(bank, _)| *bank == "R"));
        in_use.map(|(_, number)| u64::from(number) + 1).max().unwrap_or(0)
    });
    let exists = |name: &&&str| !matches!(split_name(name), Some(("R", number)) if u64::from(number) >= allocated);
    // A scratch slot takes the name of the register that it last stood for.
    let mut seen = HashSet::new();
    Ok(values
        .iter()
        .filter_map(|(&number, by_lane)| register(names.get(number).filter(exists)?, by_lane, wave.known_lane))
        .filter(|register| seen.insert(register.name.clone()))
        .collect())
}

fn register(name: &str, by_lane: &[Option<u64>], active_lane: u32) -> Option<Register> {
    let of_warp = || *by_lane.get(active_lane as usize)?;
    let (class, value) = match split_name(name) {
        Some(("R", _)) => (
            RegisterClass::Vector,
            RegisterValue::PerLane(by_lane.iter().map(|word| word.map(|word| word as u32)).collect()),
        ),
        Some(("UR", _)) => (RegisterClass::Scalar, RegisterValue::Word(of_warp()? as u32)),
        Some(("P", _)) => {
            let mask = by_lane.iter().enumerate().map(|(lane, bit)| (bit.unwrap_or(0) & 1) << lane).sum();
            (RegisterClass::Status, RegisterValue::Mask(mask))
        }
        Some(("UP", _)) => (RegisterClass::Status, RegisterValue::Flag(of_warp()? != 0)),
        // Constants, and the scratch slots in which cuda-gdb joins registers.
        _ if matches!(name, "" | "RZ" | "URZ" | "PT" | "UPT") || !name.chars().all(char::is_alphanumeric) => {
            return None;
        }
        _ => (RegisterClass::Status, RegisterValue::Text(format!("{:#x}", of_warp()?))),
    };
    Some(Register { name: name.to_owned(), class, value })
}
