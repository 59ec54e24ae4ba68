//! Which lanes' addresses are bad, why, and how far that is proven.

use crate::code::{Code, InstructionSet};
use crate::instruction::{Access, AccessKind};
use crate::recover::{Part, Reader, recover};
use crate::term::{Space, WORD};
use crate::wave::{Address, Memory, Read, Wave};
use petgraph::Direction::Incoming;

/// How many accesses before an inexact stop are considered.
const MAX_IN_FLIGHT: usize = 16;
/// No GPU maps memory in smaller pieces, or maps the first of them.
const PAGE: u64 = 4096;
/// An address stands out if it is this far from the middle lane's, and many times further than the rest are.
const FAR: u64 = 2 << 20;
const MANY_TIMES: u64 = 64;
/// No array is indexed this far backwards, unless a 32-bit index has overflowed.
const FAR_BEFORE: u64 = 1 << 30;
/// On NVIDIA's GPUs the top byte of a shared address is a block's rank in its cluster.
const SHARED_OFFSET: u64 = 0xff_ffff;

#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// The instruction that faulted.
    Exact(u64),
    /// Where the wave stopped, some time after the fault.
    Before(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Null,
    Misaligned,
    /// With the size of the shared memory.
    PastSharedMemory(u64),
    Unmapped,
    /// Nothing shows the address to be bad, but it is far from the other lanes'.
    StandsOut,
    /// Nothing shows the address to be bad, but it is far before the pointer that it was computed from.
    FarBeforeBase,
    /// A load that faults gives zero, and no other lane's did.
    LoadedZero,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BadLane {
    pub lane: u32,
    /// `None` if it is lost.
    pub address: Option<Address>,
    pub reason: Reason,
    pub is_proven: bool,
    /// Which of the layout's pointers the address was computed from.
    pub base: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub pc: u64,
    pub instruction: String,
    pub kind: AccessKind,
    pub size: u32,
    /// The lanes that have or may have made the access, each with its address unless that is lost.
    pub addresses: Vec<(u32, Option<Address>)>,
    /// Lowest lane first.
    pub bad_lanes: Vec<BadLane>,
    /// How many instructions could have been the one, where the site is not exact.
    pub candidates: Option<usize>,
}

/// `None` if the instruction is no access, or if the site is not exact and no access before it has a bad address.
pub async fn explain(code: &Code, site: Site, wave: &Wave, memory: &impl Memory) -> Option<Explanation> {
    let (indices, candidates) = match site {
        Site::Exact(pc) => (vec![code.index(pc)?], None),
        Site::Before(pc) => {
            let mut before = code.around(code.index(pc)?, Incoming, |_| false);
            before.retain(|index| !code.instructions[*index].accesses.is_empty());
            before.truncate(MAX_IN_FLIGHT);
            let count = before.len();
            (before, Some(count))
        }
    };
    let (mut reader, mut found) = (Reader::new(memory), Vec::new());
    for index in indices {
        let instruction = &code.instructions[index];
        // A load is not run again before it has ended, and it does not end if it faults.
        let is_awaited = code.set == InstructionSet::Sass && !instruction.writes.is_empty();
        let has_faulted = candidates.is_none()
            && instruction.accesses.len() == 1
            && (is_awaited || wave.is_in_kernel && !code.is_in_loop(index));
        for (access, parts) in instruction.accesses.iter().zip(recover(code, index, wave, &mut reader).await) {
            let judge = Judge { set: code.set, wave, access, parts: &parts, has_faulted };
            let (pc, instruction) = code.lines[index].clone();
            let bad_lanes = judge.bad_lanes(&mut reader).await;
            // These may be the good addresses of a later run of the instruction.
            let is_this_run = has_faulted || !bad_lanes.is_empty();
            found.push(Explanation {
                pc,
                instruction,
                kind: access.kind,
                size: access.size,
                addresses: parts.iter().map(|part| (part.lane, part.address.filter(|_| is_this_run))).collect(),
                bad_lanes,
                candidates,
            });
        }
    }
    // Of equals the last is taken. It ran first, and a later one may only have used the zero that it loaded.
    found.into_iter().filter(|own| candidates.is_none() || !own.bad_lanes.is_empty()).max_by_key(|own| {
        // AMD's GPUs usually ignore an overrun of LDS.
        let is_fatal = |lane: &BadLane| !matches!(lane.reason, Reason::PastSharedMemory(_));
        own.bad_lanes.iter().map(|lane| (is_fatal(lane), lane.is_proven)).max()
    })
}

struct Judge<'a> {
    set: InstructionSet,
    wave: &'a Wave,
    access: &'a Access,
    parts: &'a [Part],
    /// It is this run of the instruction that faulted, so one of the lanes is to blame.
    has_faulted: bool,
}

impl Judge<'_> {
    async fn bad_lanes(&self, reader: &mut Reader<'_, impl Memory>) -> Vec<BadLane> {
        let probe = |address, lane| Read::new(address, 1, lane);
        let pointer = |offset: &u64| probe(Address { space: Space::Global, offset: *offset }, 0);
        let known: Vec<_> = self.parts.iter().filter_map(|part| Some((part, part.address?))).collect();
        let unjudged: Vec<_> = known.iter().filter(|(_, address)| self.needs_probe(*address)).copied().collect();
        let probes = unjudged.iter().map(|(part, address)| probe(*address, part.lane));
        reader.fetch(probes.chain(self.wave.layout.pointers.iter().map(pointer))).await;

        // Memory is mapped in whole pages, even where a dump or a recording has only a part of one.
        let page = |address: &Address| (address.space == Space::Global).then_some(address.offset / PAGE);
        let can_read = |(part, address): &(&Part, Address)| reader.get(probe(*address, part.lane)).is_some();
        let pages: Vec<_> =
            unjudged.iter().filter(|own| can_read(own)).filter_map(|(_, address)| page(address)).collect();
        let is_mapped = |own: &(&Part, Address)| can_read(own) || page(&own.1).is_some_and(|own| pages.contains(&own));
        let unmapped: Vec<_> = unjudged.iter().filter(|own| !is_mapped(own)).map(|(part, _)| *part).collect();
        let is_readable = |offset: &u64| reader.get(pointer(offset)).is_some();
        let has_good_base =
            |part: &&Part| self.base(part).is_some_and(|at| is_readable(&self.wave.layout.pointers[at]));
        let plain: Vec<_> = known.iter().filter_map(|(part, own)| Some((*part, self.plain_reason(*own)?))).collect();
        let all = |parts: &[&'_ Part], reason| parts.iter().map(|part| self.bad_lane(part, reason)).collect::<Vec<_>>();
        let mut bad: Vec<_> = plain.iter().map(|(part, reason)| self.bad_lane(part, *reason)).collect();
        // Where no lane's memory can be read, the dump may lack it, or it may be the host's and pinned.
        if unmapped.len() < unjudged.len() || unmapped.iter().any(has_good_base) {
            bad.extend(all(&unmapped, Reason::Unmapped));
        } else if bad.is_empty() {
            let is_global = unjudged.iter().all(|(_, address)| address.space == Space::Global);
            let has_memory = is_global && self.wave.layout.pointers.iter().any(is_readable);
            bad = all(&self.standing_out(&unjudged), Reason::StandsOut);
            if bad.is_empty() && self.has_faulted && is_global && (has_memory || self.is_on_one_page()) {
                bad = all(&unmapped, Reason::Unmapped);
            }
        }
        if bad.is_empty() && self.has_faulted {
            let is_innocent = |part: &Part| unjudged.iter().any(|own| own.0.lane == part.lane && is_mapped(own));
            bad = all(&Vec::from_iter(self.alone_with_zero().filter(|part| !is_innocent(part))), Reason::LoadedZero);
        }
        bad.sort_by_key(|own| own.lane);
        if bad.iter().any(|own| own.is_proven) {
            bad.retain(|own| own.is_proven);
        } else if bad.len() > 1 && 4 * bad.len() > self.parts.len() {
            // Lanes that never made the access hold anything, and so do words that were overwritten.
            bad.clear();
        }
        if bad.is_empty() {
            let is_far_before = |part: &&Part| {
                let ends = self.base(part).map(|at| self.wave.layout.pointers[at]).zip(part.address);
                part.has_surely_run && ends.is_some_and(|(base, own)| base.saturating_sub(own.offset) >= FAR_BEFORE)
            };
            bad = all(&Vec::from_iter(unmapped.into_iter().filter(is_far_before)), Reason::FarBeforeBase);
        }
        bad
    }

    fn bad_lane(&self, part: &Part, reason: Reason) -> BadLane {
        let is_evident = !matches!(reason, Reason::StandsOut | Reason::FarBeforeBase | Reason::LoadedZero);
        let is_proven = is_evident && part.has_surely_run && !part.is_doubtful;
        BadLane { lane: part.lane, address: part.address, reason, is_proven, base: self.base(part) }
    }

    /// What is wrong with an address whatever is mapped.
    fn plain_reason(&self, Address { space, offset }: Address) -> Option<Reason> {
        let (size, is_sass) = (u64::from(self.access.size), self.set == InstructionSet::Sass);
        let end = if is_sass { offset & SHARED_OFFSET } else { offset }.saturating_add(size);
        match (space, self.wave.layout.shared_size) {
            (Space::Global | Space::Generic, _) if offset < PAGE => Some(Reason::Null),
            (Space::Shared, Some(limit)) if end > limit => Some(Reason::PastSharedMemory(limit)),
            _ => (is_sass && offset % size != 0).then_some(Reason::Misaligned),
        }
    }

    fn needs_probe(&self, address: Address) -> bool {
        let is_judged = address.space == Space::Shared && self.wave.layout.shared_size.is_some();
        !is_judged && self.plain_reason(address).is_none()
    }

    fn is_on_one_page(&self) -> bool {
        let page = |part: &Part| Some(part.address.filter(|_| part.has_surely_run)?.offset / PAGE);
        self.parts.iter().all(|part| page(part).is_some() && page(part) == page(&self.parts[0]))
    }

    /// The one pointer that went into the address.
    fn base(&self, part: &Part) -> Option<usize> {
        let pointers = || self.wave.layout.pointers.iter().copied().enumerate();
        part.address.filter(|address| matches!(address.space, Space::Global | Space::Generic))?;
        let has = |word| part.ingredients.contains(&word);
        let used: Vec<_> = pointers().filter(|(_, pointer)| has(pointer & WORD) && has(pointer >> 32)).collect();
        let (first, pointer) = *used.first()?;
        used.iter().all(|(_, other)| *other == pointer).then_some(first)
    }

    /// The lanes beyond a wide gap, counted from the middle lane's address.
    fn standing_out<'a>(&self, known: &[(&'a Part, Address)]) -> Vec<&'a Part> {
        let mut known = known.to_vec();
        known.sort_by_key(|(_, address)| address.offset);
        let Some(&(_, middle)) = known.get(known.len() / 2) else { return Vec::new() };
        let distance = |address: &Address| address.offset.abs_diff(middle.offset);
        known.sort_by_key(|(_, address)| distance(address));
        let far = if middle.space == Space::Private { PAGE } else { FAR };
        let is_gap =
            |two: &[(&Part, Address)]| distance(&two[1].1) >= far.max(distance(&two[0].1).saturating_mul(MANY_TIMES));
        let Some(last_near) = known.windows(2).rposition(is_gap) else { return Vec::new() };
        let far: Vec<_> = known[last_near + 1..].iter().map(|(part, _)| *part).collect();
        let is_cleared = |part: &&Part| self.has_faulted && part.loaded_zero == Some(false);
        if 4 * far.len() > known.len() {
            Vec::new()
        } else {
            far.into_iter().filter(|part| !is_cleared(part)).collect()
        }
    }

    fn alone_with_zero(&self) -> Option<&Part> {
        let mut zeros = self.parts.iter().filter(|part| part.loaded_zero != Some(false));
        let only = zeros.next().filter(|only| only.loaded_zero == Some(true) && only.has_surely_run);
        only.filter(|_| zeros.next().is_none() && self.access.kind == AccessKind::Read)
    }
}
