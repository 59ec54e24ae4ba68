//! ROCm's device AddressSanitizer. A wave that fails a check calls a report function and waits there, while a host
//! thread prints the report and ends the process. Both are stopped before anything is printed.

use crate::Result;
use crate::model::{Dim3, Expr, Frame, LaneState, StopInfo, ThreadKey, Wave, WaveKey, lane_set, users_frame};
use crate::sanitizer::stop_at_finding;
use crate::stop::Stop;
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::LazyLock;

pub const HOSTCALL: &str = "__asan_report_nonself_error";
/// An address's shadow byte is at this plus an eighth of it, on x86-64 Linux.
const SHADOW_OFFSET: u64 = 0x7fff_8000;
const MAX_LANES: u64 = 64;

static CHECK: LazyLock<Regex> = regex!(r"^__asan_(?:report_)?(load|store)(\d+)?");

pub fn report_functions() -> impl Iterator<Item = String> {
    let sizes = ["1", "2", "4", "8", "16", "_n"].into_iter();
    let names = sizes.flat_map(|size| ["load", "store"].map(|access| format!("__asan_report_{access}{size}")));
    names.flat_map(|name| [format!("{name}_noabort"), name])
}

#[derive(Default)]
pub struct Reports {
    /// Waves that were shown at their check, and whose hostcall is still to come.
    shown: RefCell<HashSet<WaveKey>>,
}

impl Reports {
    pub async fn at_failed_check(&self, stop: &Stop) -> Result<Option<StopInfo>> {
        // The host's functions have the same names, and its reports are stopped later, when they say more.
        let Some(wave) = &stop.info.wave else { return Ok(None) };
        let lanes = Some(stop.info.hit_lanes.clone()).filter(|lanes| !lanes.is_empty()).unwrap_or(vec![stop.info.lane]);
        let address = checked_address(stop, wave, lanes[0]).await;
        // Without an address, the hostcall has more to tell.
        if address.is_some() {
            self.shown.borrow_mut().insert(wave.key);
        }
        explain(stop, wave, lanes, address).await.map(Some)
    }

    /// Catches the checks that are not inline, and so call no report function.
    pub async fn at_hostcall(&self, stop: &Stop) -> Result<Option<StopInfo>> {
        match find_caller(stop).await.ok().flatten() {
            Some((wave, ..)) if self.shown.borrow_mut().remove(&wave.key) => Ok(None),
            Some((wave, lanes, address)) => explain(stop, &wave, lanes, address).await.map(Some),
            None if !self.shown.take().is_empty() => Ok(None),
            None => {
                let text = "AddressSanitizer has found a bad access on the GPU, in a wave that the debugger does not show. Continue to have its report printed.";
                Ok(Some(stop_at_finding(stop.info.clone(), "AddressSanitizer", text.into(), None)))
            }
        }
    }
}

/// The argument of a report function. The library describes no variables, so it is read where a call puts it. A
/// prologue may have reused those registers, so it counts only if it is poisoned.
async fn checked_address(stop: &Stop, wave: &Wave, lane: u32) -> Option<u64> {
    let registers = stop.registers(wave.key).await.ok()?;
    let word = |name: &str| registers.iter().find(|register| register.name == name)?.word(lane).map(u64::from);
    let address = word("v1")? << 32 | word("v0")?;
    (shadow_of(stop, address).await? != 0).then_some(address)
}

/// The wave that made the hostcall, its guilty lanes, and the first one's address.
async fn find_caller(stop: &Stop) -> Result<Option<(Wave, Vec<u32>, Option<u64>)>> {
    // The runtime may have no debug information, so arguments 3 to 5 are read from their registers.
    let read = async |expression: String| stop.debugger.read_number(stop.info.context(), Expr::c(&expression)).await;
    let address = read("*(unsigned long *)$rdx".into()).await.ok();
    let mut ids = Vec::new();
    for at in 1..4 + read("(unsigned)$rcx".into()).await?.clamp(1, MAX_LANES) {
        ids.push(read(format!("((unsigned long *)$r8)[{at}]")).await?);
    }
    let (group, items) = (Dim3([ids[0], ids[1], ids[2]]), &ids[3..]);
    // Y and Z can be garbage, so they only say which waves to try first.
    let mut waves: Vec<_> = stop
        .all_waves()
        .await?
        .iter()
        .filter(|wave| wave.group.is_some_and(|own| own.0[0] == group.0[0]))
        .cloned()
        .collect();
    waves.sort_by_key(|wave| wave.group != Some(group));
    for wave in waves {
        let Some(dispatch) = stop.dispatch(wave.key).await? else { continue };
        let is_named = |id: Dim3| items.contains(&id.flatten(dispatch.group_size));
        let all = stop.lanes(wave.key).await?;
        let lanes: Vec<_> =
            all.iter().filter(|lane| lane.local_id.is_some_and(is_named)).map(|lane| lane.index).collect();
        let Some(&first) = lanes.first() else { continue };
        let is_waiting = all.iter().any(|lane| lane.state == LaneState::Active && lanes.contains(&lane.index));
        if is_waiting && stop.stack(ThreadKey::Wave(wave.key), first).await?.iter().any(is_sanitizers) {
            return Ok(Some((wave, lanes, address)));
        }
    }
    Ok(None)
}

fn is_sanitizers(frame: &Frame) -> bool {
    ["__asan_", "__ockl_"].iter().any(|start| frame.location.function_name().starts_with(start))
}

async fn explain(stop: &Stop, wave: &Wave, lanes: Vec<u32>, address: Option<u64>) -> Result<StopInfo> {
    let stack = stop.stack(ThreadKey::Wave(wave.key), lanes[0]).await?;
    let site = users_frame::innermost(&stack).cloned();
    let access = stack.iter().find_map(|frame| CHECK.captures(frame.location.function_name())).map_or(
        "access".into(),
        |check| {
            let size = check.get(2).map(|size| format!(" of size {}", size.as_str())).unwrap_or_default();
            format!("{}{size}", if &check[1] == "load" { "read" } else { "write" })
        },
    );
    let kind = match address {
        Some(address) => poison_at(stop, address).await,
        None => None,
    };
    let kind = kind.unwrap_or("bad-access");
    let explanation = format!(
        "AddressSanitizer: {kind}: {access}{}{} in {} {}. The access has not been made. Continue to have the full report printed.",
        address.map(|address| format!(" on address {address:#x}")).unwrap_or_default(),
        site.as_ref().map(|site| format!(" at {}", site.location)).unwrap_or_default(),
        stop.name(wave),
        lane_set::describe(&lanes),
    );
    let info =
        StopInfo { hit_lanes: lanes.clone(), ..StopInfo::in_wave(wave.clone(), lanes[0], stop.info.reason.clone()) };
    Ok(stop_at_finding(info, kind, explanation, site))
}

async fn shadow_of(stop: &Stop, address: u64) -> Option<u64> {
    let expression = format!("(int)*(unsigned char *){:#x}", (address >> 3) + SHADOW_OFFSET);
    stop.debugger.read_number(stop.info.context(), Expr::c(&expression)).await.ok()
}

/// ASan's name for the fault, from the shadow memory.
async fn poison_at(stop: &Stop, address: u64) -> Option<&'static str> {
    // The last bytes of an allocation share a shadow byte with the first of its red zone.
    let poison = match shadow_of(stop, address).await? {
        1..8 => shadow_of(stop, address.checked_add(8)?).await?,
        poison => poison,
    };
    match poison {
        0xfa => Some("heap-buffer-overflow"),
        0xfd => Some("heap-use-after-free"),
        0xf9 => Some("global-buffer-overflow"),
        0xf7 => Some("use-after-poison"),
        _ => None,
    }
}
