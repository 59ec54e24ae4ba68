//! The memory that one search reads: a number at an address in each of a wave's lanes.

use super::lanes::Lanes;
use crate::Result;
use crate::debugger::dialect::bulk::VarLocation;
use crate::model::expression::arithmetic::{Doubt, Layout, Operand};
use crate::model::number::little_endian;
use crate::model::{Address, Space, Unavailable, Wave};
use crate::stop::Memo;
use futures_util::future::join_all;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use tokio::sync::Mutex;

/// Allocations begin at multiples of this.
const ALIGNMENT: u64 = 256;
/// A read that follows on from another is twice as long as that.
const READ_SIZES: RangeInclusive<usize> = 4096..=1 << 20;
const MAX_KEPT: usize = 16 << 20;
/// The debugger treats the addresses of a page alike.
const PAGE: u64 = 4096;
/// More than any workgroup has.
const MAX_LOCAL_MEMORY: u64 = 1 << 18;

/// A dispatch, a space, and a page's number in it.
type PageKey = (Option<u64>, Space, u64);

#[derive(Default)]
pub struct Memory {
    /// By GPU. Neighbouring waves read neighbouring bytes, so it is read ahead.
    global: Mutex<HashMap<Option<u64>, Runs>>,
    /// An offset in the page that the debugger has failed to read, and what it said.
    failures: Memo<PageKey, Option<(u64, Unavailable)>>,
}

#[derive(Default)]
struct Runs {
    by_start: BTreeMap<u64, Vec<u8>>,
    kept: usize,
    /// Aligned addresses from which nothing can be read.
    holes: HashSet<u64>,
}

impl Memory {
    pub async fn read_global(&self, lanes: Lanes<'_>, offsets: &[u64], layout: Layout) -> Result<Vec<Option<Operand>>> {
        let mut global = self.global.lock().await;
        let (runs, mut numbers) = (global.entry(lanes.wave.gpu).or_default(), Vec::new());
        for &offset in offsets {
            let aligned = offset - offset % ALIGNMENT;
            if runs.get(offset, layout).is_none() && !runs.holes.contains(&aligned) {
                let is_there = runs.fetch(lanes, aligned).await?;
                let is_missing = runs.get(offset, layout).is_none();
                if is_missing && (offset == aligned || !runs.fetch(lanes, offset).await?) && !is_there {
                    runs.holes.insert(aligned);
                }
            }
            numbers.push(runs.get(offset, layout));
        }
        Ok(numbers)
    }

    /// Why an address that could not be read in bulk has no value. The debugger may know another way to it, so `ask`
    /// has it try, once a page.
    pub async fn doubt(&self, wave: &Wave, at: Address, ask: impl Future<Output = Result<Operand, Doubt>>) -> Doubt {
        let failure = async {
            Ok(match ask.await {
                Err(Doubt::Unknown(why)) => Some((at.offset, why)),
                _ => None,
            })
        };
        let Ok(Some((asked, why))) = self.failures.get((wave.dispatch, at.space, at.offset / PAGE), failure).await
        else {
            return Doubt::Undecided;
        };
        let message = why.message.replace(&format!("{asked:#x}"), &format!("{:#x}", at.offset));
        Doubt::Unknown(Unavailable { message, ..why })
    }
}

impl Runs {
    fn get(&self, offset: u64, layout: Layout) -> Option<Operand> {
        let (start, run) = self.by_start.range(..=offset).next_back()?;
        number_in(run, offset - start, layout)
    }

    /// Whether anything could be read.
    async fn fetch(&mut self, lanes: Lanes<'_>, start: u64) -> Result<bool> {
        let before = self.by_start.range(..start).next_back();
        let near = before.filter(|(first, run)| start - **first < 2 * run.len() as u64);
        let length = near.map_or(0, |(_, run)| 2 * run.len()).clamp(*READ_SIZES.start(), *READ_SIZES.end());
        let length = length.min(usize::try_from(u64::MAX - start).unwrap_or(usize::MAX));
        let run = lanes.read_run(Address::global(start), length).await?;
        if run.is_empty() {
            return Ok(false);
        }
        if self.kept > MAX_KEPT {
            *self = Self::default();
        }
        self.kept += run.len();
        self.by_start.insert(start, run);
        Ok(true)
    }
}

/// With one read for all lanes.
pub async fn read_local(lanes: Lanes<'_>, offsets: &[u64], layout: Layout) -> Result<Vec<Option<Operand>>> {
    let near = offsets.iter().filter(|offset| **offset < MAX_LOCAL_MEMORY);
    let Some((&first, &last)) = near.clone().min().zip(near.max()) else { return Ok(vec![None; offsets.len()]) };
    let length = (last - first) as usize + layout.size();
    let run = lanes.read_run(Address { space: Space::Local, offset: first }, length).await?;
    Ok(offsets.iter().map(|offset| number_in(&run, offset - first, layout)).collect())
}

/// With one read for the lanes that want the same offset. `rows` are their positions in `lanes`.
pub async fn read_private(lanes: Lanes<'_>, rows: &[usize], offsets: &[u64], layout: Layout) -> Vec<Option<Operand>> {
    let mut by_offset = BTreeMap::<u64, Vec<usize>>::new();
    offsets.iter().enumerate().for_each(|(at, offset)| by_offset.entry(*offset).or_default().push(at));
    let read = async |(offset, alike): (&u64, &Vec<usize>)| {
        let Some(VarLocation::Lane(pieces)) = VarLocation::private(*offset, layout.size()) else { return None };
        let own: Vec<_> = alike.iter().map(|at| lanes.lanes[rows[*at]].clone()).collect();
        Lanes { lanes: &own, ..lanes }.gather(layout, &pieces).await
    };
    let mut numbers = vec![None; offsets.len()];
    for (alike, read) in by_offset.values().zip(join_all(by_offset.iter().map(read)).await) {
        alike.iter().zip(read.unwrap_or_default()).for_each(|(at, number)| numbers[*at] = Some(number));
    }
    numbers
}

fn number_in(run: &[u8], offset: u64, layout: Layout) -> Option<Operand> {
    let bytes = run.get(usize::try_from(offset).ok()?..)?.get(..layout.size())?;
    Some(layout.of_bits(little_endian(bytes)))
}
