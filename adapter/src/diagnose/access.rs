//! Finds the access that faulted, and each lane's address in it, from the machine code.

use crate::debugger::dialect::MachineCode;
use crate::model::access::{BadLane, Base, FaultingAccess, Reason};
use crate::model::{Address, Dim3, Fault, Frame, LaneState, Register, RegisterValue, Space, StopReason, Wave};
use crate::stop::Stop;
use gpusan_machine_code::{self as machine, Code, Explanation, InstructionSet, Layout, Read, Site};

/// An argument that is further than this from an address says nothing about it.
const MAX_DISTANCE: u64 = 1 << 40;
const MAX_FRAMES: u32 = 256;

/// Adds the access to a wave's fault, before anyone has seen the stop.
pub async fn examine(stop: &mut Stop) {
    let StopReason::Fault(fault) = &stop.info.reason else { return };
    let found = match (&stop.info.wave, &fault.site) {
        (_, Some(site)) if fault.is_orphan => Box::pin(without_lanes(stop, site.pc)).await,
        (Some(wave), _) => Box::pin(find(stop, fault, wave)).await,
        (None, _) => None,
    };
    let Some(access) = found else { return };
    let mut fault = fault.clone();
    if fault.site.is_none() && (access.candidates.is_none() || access.proven_lane().is_some()) {
        let location = stop.debugger.locate(&[access.pc]).await.pop().unwrap_or_default();
        fault.site = Some(Frame { level: None, pc: access.pc, location });
    }
    (fault.is_bad_access, fault.access) = (true, Some(access.into()));
    stop.info.reason = StopReason::Fault(fault);
    stop.forget_stacks();
}

async fn find(stop: &Stop, fault: &Fault, wave: &Wave) -> Option<FaultingAccess> {
    let (debugger, source) = (&stop.debugger, stop.machine_code().filter(|_| !fault.is_finding)?);
    let exact = source.faulting_pc(debugger, wave, fault).await;
    if exact.is_none() && !fault.is_bad_access {
        return None;
    }
    let (context, pc) = (stop.info.context(), wave.pc?);
    let function = debugger.function_at(context, exact.unwrap_or(pc)).await.unwrap_or_default();
    if function.is_empty() {
        stop.advise_once(debugger.vendor()?.no_disassembly_advice()?);
        return None;
    }
    let site = match exact {
        Some(pc) => Site::Exact(holding(&function, pc)?),
        None => Site::Before(pc),
    };
    let (set, mut state) = read_wave(stop, source, wave).await?;
    let bases = bases(stop, wave).await;
    state.layout.pointers = bases.iter().map(|base| base.pointer).collect();
    let mut calls: Vec<_> = debugger.frames(context, 0..MAX_FRAMES).await.ok()?.iter().map(|frame| frame.pc).collect();
    calls.dedup();
    let is_still_there = function.iter().any(|(address, _)| *address == pc);
    let callers = calls.get(usize::from(is_still_there)..)?;
    let memory = Memory { stop, source, wave };
    state.is_in_kernel = callers.is_empty();
    let mut found = machine::explain(&Code::new(set, &function, &[]), site, &state, &memory).await?;
    // What the function was called with may be gone, unless its caller's code is followed too.
    if let Some(caller) = callers.first().filter(|_| !found.bad_lanes.iter().any(|bad| bad.is_proven))
        && let Ok(caller) = debugger.function_at(context, *caller).await
        && !caller.is_empty()
    {
        let code = Code::new(set, &caller, &function);
        state.is_in_kernel = callers.len() == 1;
        let better = machine::explain(&code, site, &state, &memory).await;
        found = better.filter(|better| !better.bad_lanes.is_empty() || found.bad_lanes.is_empty()).unwrap_or(found);
    }
    // Some bad addresses raise an exception that does not sound like one.
    Some(translated(found, &state, &bases)).filter(|own| fault.is_bad_access || !own.bad_lanes.is_empty())
}

/// Of a wave that has ended, only the instruction is left.
async fn without_lanes(stop: &Stop, pc: u64) -> Option<FaultingAccess> {
    let function = stop.debugger.function_at(stop.info.context(), pc).await.ok()?;
    let (kind, size) = Code::new(stop.machine_code()?.instruction_set(0), &function, &[]).access_at(pc)?;
    let (_, instruction) = function.into_iter().find(|(address, _)| *address == pc)?;
    Some(FaultingAccess { pc, instruction, kind, size, addresses: Vec::new(), bad_lanes: Vec::new(), candidates: None })
}

/// The start of the instruction that an address is in. A function's last one is never an access.
fn holding(function: &[(u64, String)], pc: u64) -> Option<u64> {
    function.windows(2).find(|two| (two[0].0..two[1].0).contains(&pc)).map(|two| two[0].0)
}

struct Memory<'a> {
    stop: &'a Stop,
    source: &'a dyn MachineCode,
    wave: &'a Wave,
}

impl machine::Memory for Memory<'_> {
    async fn read(&self, reads: &[Read]) -> Vec<Option<u64>> {
        self.source.read_numbers(&self.stop.debugger, self.wave, reads).await
    }
}

async fn read_wave(stop: &Stop, source: &dyn MachineCode, wave: &Wave) -> Option<(InstructionSet, machine::Wave)> {
    let debugger = &stop.debugger;
    let (lanes, registers) = (stop.lanes(wave.key).await.ok()?, stop.registers(wave.key).await.ok()?);
    let width = registers.iter().find_map(|register| match &register.value {
        RegisterValue::PerLane(words) => Some(words.len() as u32),
        _ => None,
    })?;
    let (set, size) =
        (source.instruction_set(width), stop.dispatch_of(wave).await.ok().flatten().map(|own| own.group_size));
    let lane = |index: u32| {
        let own = lanes.iter().find(|lane| lane.index == index);
        let rank = wave.index.map(|first| u64::from(first * width + index));
        let position = rank.zip(size).filter(|(rank, size)| *rank < size.0.iter().product());
        let position = position.map(|(rank, size)| Dim3::unflatten(rank, size));
        let words = registers.iter().filter(|_| own.is_some()).flat_map(|register| {
            let names = set.registers(&register.name);
            let words = words_of(register, names.first().copied(), index, width);
            names.into_iter().zip(words)
        });
        // Where lanes have pcs of their own, one that had a work-item and is not listed has exited.
        (own.is_some() || position.is_some() && lanes.iter().all(|lane| lane.pc.is_some())).then(|| machine::Lane {
            index,
            pc: own.and_then(|own| own.pc.or(wave.pc)),
            is_divergent: own.is_some_and(|own| own.state == LaneState::Divergent),
            local_id: own.and_then(|own| own.local_id).or(position).map(|id| id.0),
            registers: words.collect(),
        })
    };
    let layout = Layout {
        shared_size: debugger.gpu().ok()?.local_memory_size(debugger, wave).await.ok().flatten(),
        windows: source.windows(debugger, wave).await,
        pointers: Vec::new(),
    };
    let state = machine::Wave {
        lanes: (0..width).filter_map(lane).collect(),
        group: wave.group.map(|group| group.0),
        rank_in_cluster: source.rank_in_cluster(debugger, wave).await,
        is_in_kernel: false,
        layout,
    };
    Some((set, state))
}

/// A register as one lane's instructions see it, lowest word first.
fn words_of(register: &Register, first: Option<machine::Register>, lane: u32, width: u32) -> Vec<u32> {
    match (&register.value, first) {
        (RegisterValue::PerLane(_) | RegisterValue::Word(_), _) => Vec::from_iter(register.word(lane)),
        (RegisterValue::Mask(mask), Some(machine::Register::Predicate(_))) => vec![(mask >> lane & 1) as u32],
        (RegisterValue::Mask(mask), _) => (0..width / 32).map(|word| (mask >> (32 * word)) as u32).collect(),
        (RegisterValue::Flag(is_set), _) => vec![u32::from(*is_set)],
        (RegisterValue::Text(_), _) => Vec::new(),
    }
}

async fn bases(stop: &Stop, wave: &Wave) -> Vec<Base> {
    let arguments = stop.kernel_arguments(wave.key).await.unwrap_or_default();
    let each = (1..).zip(arguments.iter()).flat_map(|(argument, own)| {
        own.pointers().into_iter().map(move |(offset, pointer)| Base {
            argument,
            member_offset: own.scalar().is_none().then_some(offset),
            pointer,
            is_operand: false,
        })
    });
    each.collect()
}

/// A generic address is left only where the windows are unknown, and is then the pointer's plain value.
fn shown(address: machine::Address) -> Option<Address> {
    Address::of_machine(address).map(|own| if own.space == Space::Generic { Address::global(own.offset) } else { own })
}

fn translated(found: Explanation, wave: &machine::Wave, bases: &[Base]) -> FaultingAccess {
    let bad_lane = |bad: machine::BadLane| {
        let address = bad.address.and_then(shown);
        let lane = wave.lanes.iter().find(|lane| lane.index == bad.lane);
        let nearest = || {
            let address = address.filter(|own| own.space == Space::Global && bad.reason != Reason::Null)?;
            let distance = |base: &Base| base.pointer.abs_diff(address.offset);
            bases.iter().copied().min_by_key(distance).filter(|base| distance(base) < MAX_DISTANCE)
        };
        BadLane {
            lane: bad.lane,
            address,
            reason: bad.reason,
            is_proven: bad.is_proven,
            local_id: lane.and_then(|lane| lane.local_id).map(Dim3),
            has_exited: lane.is_some_and(|lane| lane.pc.is_none()),
            base: bad.base.map(|at| Base { is_operand: true, ..bases[at] }).or_else(nearest),
        }
    };
    FaultingAccess {
        pc: found.pc,
        instruction: found.instruction,
        kind: found.kind,
        size: found.size,
        addresses: found.addresses.into_iter().map(|(lane, own)| (lane, own.and_then(shown))).collect(),
        bad_lanes: found.bad_lanes.into_iter().map(bad_lane).collect(),
        candidates: found.candidates,
    }
}
