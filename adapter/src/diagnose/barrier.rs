//! Which waves wait at a barrier. No debugger says so outright.

use crate::model::{LaneState, Location, Wave, users_frame, wave_list};
use crate::stop::{Memo, Stop};
use crate::vendor::barriers::{awaited, is_barrier};
use futures_util::future::join_all;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many instructions before and after the pc are looked at.
const REACH: i64 = 96;
const FRAMES: u32 = 4;
/// Looking at a pc can cost a disassembly. Barriers gather waves, so the fullest are looked at.
const MAX_PCS_EXAMINED: usize = 16;

/// The waves on one line that all wait at its barrier, or of which none does.
pub struct Crowd {
    pub at_barrier: bool,
    /// Each has that line, and the lane that is there.
    pub waves: Vec<Wave>,
}

/// The rarest come first. A wave waits only if all of its lanes do. Otherwise it is where the lane that is late is.
pub async fn crowds(stop: &Stop, waves: &[Wave]) -> Vec<Crowd> {
    let mut sites: BTreeMap<_, Vec<&Wave>> = BTreeMap::new();
    waves.iter().for_each(|wave| sites.entry((&wave.location, wave.pc)).or_default().push(wave));
    let mut sites = Vec::from_iter(sites.into_values());
    sites.sort_by_key(|site| Reverse(site.len()));

    let finder = Finder { stop, barriers: Memo::default(), examined: Cell::new(0) };
    let (mut waiting, mut others) = (Vec::new(), Vec::new());
    for site in sites {
        let Some(barrier) = finder.barrier(site[0]).await else {
            others.extend(site.into_iter().cloned());
            continue;
        };
        for (wave, late) in site.iter().zip(join_all(site.iter().map(|wave| finder.late_lane(wave))).await) {
            match late {
                Some(late) => others.push(late),
                None => waiting.push(Wave { location: barrier.clone(), ..(*wave).clone() }),
            }
        }
    }

    let mut crowds = Vec::new();
    for (at_barrier, mut waves) in [(false, others), (true, waiting)] {
        waves.sort_by_key(Wave::grid_order);
        let crowd = |line: Vec<&Wave>| Crowd { at_barrier, waves: line.into_iter().cloned().collect() };
        crowds.extend(wave_list::by_line(&waves).into_iter().map(crowd));
    }
    crowds.sort_by_key(|crowd| crowd.waves.len());
    crowds
}

/// A pc, a file and a line. A barrier that is a call has one pc for every line.
type Site = (Option<u64>, Option<String>, Option<u32>);

struct Finder<'a> {
    stop: &'a Stop,
    barriers: Memo<Site, Option<Location>>,
    examined: Cell<usize>,
}

impl Finder<'_> {
    /// Where the barrier is, if the wave's known lane waits at one.
    async fn barrier(&self, wave: &Wave) -> Option<Location> {
        let site = (wave.pc, wave.location.file.clone(), wave.location.line);
        self.barriers.get(site, async { Ok(self.examine(wave).await) }).await.ok()?
    }

    async fn examine(&self, wave: &Wave) -> Option<Location> {
        let debugger = &self.stop.debugger;
        if debugger.sources.line(&wave.location).is_some_and(|text| is_barrier(&text)) {
            return Some(wave.location.clone());
        }
        if self.examined.replace(self.examined.get() + 1) >= MAX_PCS_EXAMINED {
            return None;
        }
        let frames = debugger.frames(wave.context(), 0..FRAMES).await.unwrap_or_default();
        if frames.iter().any(|frame| is_barrier(frame.location.function_name())) {
            return Some(wave.location.clone());
        }
        let nearby = debugger.disassemble(wave.context(), wave.pc?, -REACH..REACH).await.ok()?;
        let location = &awaited(&nearby, wave.pc?)?.location;
        Some(if location.is_outside_libraries() { location } else { &wave.location }.clone())
    }

    /// The wave as seen from a lane that has gone another way, and is at no barrier.
    async fn late_lane(&self, wave: &Wave) -> Option<Wave> {
        if !wave.has_divergent_lanes {
            return None;
        }
        let debugger = &self.stop.debugger;
        let mut lanes = debugger.gpu().ok()?.lanes(debugger, wave).await.ok()?;
        lanes.retain(|lane| lane.state == LaneState::Divergent);
        lanes.sort_by_key(|lane| lane.pc);
        lanes.dedup_by_key(|lane| lane.pc);
        for lane in lanes {
            let location = debugger.locate(&[lane.pc?]).await.pop()?;
            let mut late = Wave { known_lane: lane.index, pc: lane.pc, location, ..wave.clone() };
            if !late.location.is_outside_libraries() {
                let frames = debugger.frames(late.context(), 0..FRAMES).await.unwrap_or_default();
                late.location = users_frame::innermost(&frames).map_or(late.location, |own| own.location.clone());
            }
            if self.barrier(&late).await.is_none() {
                return Some(late);
            }
        }
        None
    }
}
