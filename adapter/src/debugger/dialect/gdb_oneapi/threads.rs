//! Hardware threads, and the sub-groups that occupy them.

use super::NO_LANE;
use super::expressions::{in_c, triple, value};
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Dim3, Dispatch, FrameContext, Lane, LaneState, ThreadKey, Wave, WaveKey, lane_set};
use crate::{Error, Result};
use futures_util::future::try_join_all;
use mi_parser::Fields;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// Where the hardware puts a thread's rank in its work-group. gdb finds the lanes' ids by it.
const RANK: &str = "$r0[2] & 0xff";
/// The lanes that were given a work-item.
const DISPATCH_MASK: &str = "$sr0[2]";

/// A device's process, and the address of a launch's arguments.
type Instance = (Option<u64>, String);

#[derive(Default)]
pub struct Threads {
    /// What each thread was seen to run at this stop.
    occupants: RefCell<HashMap<u32, Occupant>>,
    dispatches: RefCell<HashMap<Instance, u64>>,
    last_dispatch: Cell<u64>,
}

#[derive(Clone, Copy)]
struct Occupant {
    key: WaveKey,
    active: u64,
}

/// Leaves out the idle threads, of which a device has thousands.
pub fn listing() -> Command {
    Command::new("-thread-info --stopped")
}

/// `fields` are a thread's or a stop's.
pub fn is_on_device(fields: &Fields) -> bool {
    fields.fields("frame").and_then(|frame| frame.str("arch")).is_some_and(|arch| arch.starts_with("intelgt"))
}

fn active_mask(row: &Fields) -> u64 {
    row.str("execution-mask").and_then(parse_unsigned).unwrap_or(0)
}

fn instance(row: &Fields) -> Instance {
    let process = row.str("thread-group").and_then(|group| group.strip_prefix('i')?.parse().ok());
    (process, row.str("kernel-instance-id").unwrap_or("").to_owned())
}

async fn ask(debugger: &Debugger, context: FrameContext, expression: &str) -> Result<Option<String>> {
    value(debugger.at(context, in_c(expression)).await)
}

fn thread_of(wave: &Wave) -> FrameContext {
    FrameContext { lane: NO_LANE, ..wave.context() }
}

pub async fn current_lane(debugger: &Debugger, wave: &Wave) -> u32 {
    let lane = ask(debugger, thread_of(wave), "$_simd_lane").await.ok().flatten();
    lane.and_then(|lane| u32::try_from(parse_unsigned(&lane)?).ok()).unwrap_or(wave.known_lane)
}

pub async fn dispatch(debugger: &Debugger, wave: &Wave) -> Result<Option<Dispatch>> {
    let size = |name| ask(debugger, thread_of(wave), name);
    let (group_size, items) = tokio::try_join!(size("$_workitem_local_size"), size("$_workitem_global_size"))?;
    let shape = || {
        let group_size = triple(&group_size?)?;
        let grid = triple(&items?)?.zip(group_size, |items, size| items.div_ceil(size.max(1)));
        Some(Dispatch { id: wave.dispatch?, gpu: wave.gpu?, grid, group_size })
    };
    Ok(shape())
}

impl Threads {
    pub fn forget_occupants(&self) {
        self.occupants.borrow_mut().clear();
    }

    pub fn check_occupant(&self, number: u32, key: WaveKey) -> Result<()> {
        match self.occupants.borrow().get(&number) {
            Some(occupant) if occupant.key != key => fail!("That sub-group has ended"),
            _ => Ok(()),
        }
    }

    pub fn is_inactive(&self, context: FrameContext) -> bool {
        let occupant = context.thread.number().and_then(|number| self.occupants.borrow().get(&number).copied());
        occupant.is_some_and(|occupant| occupant.active.checked_shr(context.lane).is_some_and(|bits| bits & 1 == 0))
    }

    /// `listing` has every thread that is at work.
    pub async fn all(&self, debugger: &Debugger, listing: &Fields) -> Result<Vec<Wave>> {
        let waves = self.among(debugger, listing).await?;
        // A later launch may get the same address for its arguments.
        self.dispatches.borrow_mut().retain(|_, id| waves.iter().any(|wave| wave.dispatch == Some(*id)));
        Ok(waves)
    }

    /// gdb walks all threads for each listing, so these are asked for in one.
    pub async fn numbered(&self, debugger: &Debugger, numbers: &[u32]) -> Result<Vec<Wave>> {
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let list: Vec<_> = numbers.iter().map(u32::to_string).collect();
        self.among(debugger, &debugger.mi.send(listing().arg(list.join(" "))).await?.fields).await
    }

    async fn among(&self, debugger: &Debugger, listing: &Fields) -> Result<Vec<Wave>> {
        let rows = listing.rows("threads").filter(|row| is_on_device(row));
        let rows: Vec<(u32, &Fields)> = rows.filter_map(|row| Some((row.parse("id")?, row))).collect();
        let ranks = debugger.mi.send_all(rows.iter().map(|(number, _)| in_c(RANK).context("--thread", *number))).await;
        let wave = |((number, row), rank)| {
            let rank = value(rank)?.and_then(|rank| u32::try_from(parse_unsigned(&rank)?).ok());
            Ok(self.admit(debugger, number, row, rank))
        };
        rows.into_iter().zip(ranks).map(wave).collect()
    }

    fn admit(&self, debugger: &Debugger, number: u32, row: &Fields, index: Option<u32>) -> Wave {
        let (group, active) = (row.str("thread-workgroup").and_then(|group| Dim3::parse(group, 0)), active_mask(row));
        let dispatch = *self.dispatches.borrow_mut().entry(instance(row)).or_insert_with(|| {
            self.last_dispatch.set(self.last_dispatch.get() + 1);
            self.last_dispatch.get()
        });
        let key = group.map_or(WaveKey::Numbered(number), |group| WaveKey::InSlot { number, dispatch, group });
        self.occupants.borrow_mut().insert(number, Occupant { key, active });
        let frame = row.fields("frame").map(|frame| debugger.frame(frame));
        Wave {
            key,
            gpu: instance(row).0,
            dispatch: Some(dispatch),
            group,
            index,
            known_lane: lane_set::from_mask(active).first().copied().unwrap_or(0),
            has_divergent_lanes: false,
            pc: frame.as_ref().map(|frame| frame.pc),
            location: frame.map(|frame| frame.location).unwrap_or_default(),
        }
    }

    pub async fn lanes(&self, debugger: &Debugger, wave: &Wave) -> Result<Vec<Lane>> {
        let number = ThreadKey::Wave(wave.key).number().unwrap_or(0);
        let with_ids = debugger.mi.send(listing().flag("--lid").arg(number));
        let given = ask(debugger, thread_of(wave), DISPATCH_MASK).await?.and_then(|mask| parse_unsigned(&mask));
        let reply = match with_ids.await {
            // The option came with 2025.0.
            Err(Error::Refused(_)) => debugger.mi.send(listing().arg(number)).await,
            reply => reply,
        }?;
        let row = reply.fields.rows("threads").next().ok_or_else(|| error!("That sub-group has ended"))?;
        let (active, width) = (active_mask(row), row.parse("simd-width").unwrap_or(1).clamp(1, 32));
        self.occupants.borrow_mut().insert(number, Occupant { key: wave.key, active });
        let listed: Vec<_> = row.strings("local-ids").map(|id| Dim3::parse(id, 0)).collect();
        // The mask's bits beyond the width are undefined.
        let present = lane_set::from_mask(given.unwrap_or(u64::MAX) & ((1 << width) - 1) | active);
        let is_listed = listed.len() == present.len();
        let lane = async |(rank, index): (usize, u32)| -> Result<Lane> {
            let is_active = active >> index & 1 == 1;
            let local_id = match (is_listed, is_active) {
                (true, _) => listed[rank],
                (false, true) => {
                    let id =
                        ask(debugger, FrameContext { lane: index, ..wave.context() }, "$_workitem_local_id").await?;
                    id.and_then(|id| triple(&id))
                }
                (false, false) => None,
            };
            let state = if is_active { LaneState::Active } else { LaneState::Inactive };
            Ok(Lane { index, state, local_id, pc: None })
        };
        try_join_all(present.into_iter().enumerate().map(lane)).await
    }
}
