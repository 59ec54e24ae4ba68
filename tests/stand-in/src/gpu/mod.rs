//! The GPU: it admits workgroups and schedules their waves, and has the runtime execute the lanes.

pub mod code;
pub mod memory;
pub mod wave;

use crate::links::Links;
use crate::options::Options;
use code::Code;
use memory::{LaneMemory, Layout};
use std::collections::BTreeMap;
use std::fmt::Write;
use wave::{Frame, Outcome, Path, Signal, Wave};

const FIRST_QUEUE: u32 = 2;

pub struct Dispatch {
    pub id: u32,
    /// The handle of its queue. Each stream has one.
    pub queue: u32,
    packet: u64,
    pub kernel: u64,
    pub arguments: u64,
    pub lds_size: u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    admitted_groups: u32,
}

#[derive(Default)]
pub struct Gpu {
    pub wave_size: u32,
    resident_waves: usize,
    is_intel: bool,
    pub layout: Layout,
    /// The unfinished ones, by id. Only the first of each queue runs.
    pub dispatches: BTreeMap<u32, Dispatch>,
    /// How many dispatches each queue has been given.
    pub queues: BTreeMap<u32, u32>,
    pub is_code_loaded: bool,
    pub launches: u32,
    last_handle: u64,
    /// By handle.
    pub waves: BTreeMap<u64, Wave>,
    /// The thread ids of waves that have ended since the debugger last looked.
    pub ended_threads: Vec<u32>,
    pub precise_memory: bool,
    pub queue_failed: bool,
}

impl Gpu {
    pub fn new(options: &Options) -> Self {
        let Options { wave_size, resident_waves, .. } = *options;
        Self { wave_size, resident_waves, is_intel: options.is_intel(), ..Self::default() }
    }

    pub fn memory(&self, wave: &Wave, lane: u32) -> LaneMemory {
        LaneMemory { layout: self.layout, slot: wave.slot, lane, is_intel: self.is_intel }
    }

    pub fn dispatch(&self, wave: &Wave) -> &Dispatch {
        &self.dispatches[&wave.dispatch]
    }

    pub fn thread_idx(&self, wave: &Wave, lane: u32) -> [u32; 3] {
        unflatten(wave.index * self.wave_size + lane, self.dispatch(wave).block)
    }

    /// Takes a line that the runtime sent unasked. The host thread waits until it is told `accept`.
    pub fn take_announcement(&mut self, line: &str) {
        match numbers(line)[..] {
            [lds, stacks, wave_states] => self.layout = Layout { lds, stacks, wave_states },
            [packet, kernel, arguments, lds_size, stream, gx, gy, gz, bx, by, bz] => {
                self.launches += 1;
                let [grid, block] = [[gx, gy, gz], [bx, by, bz]].map(|sizes| sizes.map(|size| size as u32));
                let (id, queue) = (self.launches, FIRST_QUEUE + stream as u32);
                *self.queues.entry(queue).or_default() += 1;
                let dispatch =
                    Dispatch { id, queue, packet, kernel, arguments, lds_size, grid, block, admitted_groups: 0 };
                self.dispatches.insert(id, dispatch);
            }
            _ => {}
        }
    }

    /// Runs each wave that can run, or `only` that one, to its next point. Returns the waves that moved.
    pub fn run_round(&mut self, links: &mut Links, code: &Code, only: Option<u64>, admits_groups: bool) -> Vec<u64> {
        let mut orders = String::new();
        for wave in self.waves.values().filter(|wave| wave.can_run() && only.is_none_or(|only| only == wave.handle)) {
            let _ = writeln!(orders, "run {} {}", wave.slot, wave.path().mask);
        }
        if admits_groups {
            for queue in self.queues.keys().copied().collect::<Vec<_>>() {
                self.admit_groups(queue, &mut orders);
            }
        }
        if orders.is_empty() || self.queue_failed {
            return Vec::new();
        }
        links.ask_runtime(&orders);
        let mut successors: BTreeMap<usize, Vec<Path>> = BTreeMap::new();
        links.runtime_lines.retain(|line| {
            parse_path(line, code).map(|(slot, path)| successors.entry(slot).or_default().push(path)).is_none()
        });
        let mut moved = Vec::new();
        for wave in self.waves.values_mut() {
            let Some(paths) = successors.remove(&wave.slot) else { continue };
            wave.advance(paths);
            let point = wave.paths.first().and_then(|path| code.point(path.pc()));
            wave.awaits_host = !self.is_intel && point.is_some_and(|point| point.is_hostcall);
            if wave.signal == Some(Signal::Segv) {
                wave.place_fault(code, self.precise_memory);
            }
            moved.push(wave.handle);
        }
        self.ended_threads
            .extend(self.waves.values().filter(|wave| wave.paths.is_empty()).filter_map(|wave| wave.thread));
        self.waves.retain(|_, wave| !wave.paths.is_empty());
        self.release_barriers();
        moved
    }

    pub fn wake_idle_waves(&mut self) {
        self.waves.values_mut().for_each(|wave| wave.idle = false);
    }

    fn release_barriers(&mut self) {
        let held: Vec<usize> =
            self.waves.values().filter(|wave| !wave.at_barrier).map(|wave| wave.group_slot).collect();
        self.waves.values_mut().for_each(|wave| wave.at_barrier &= held.contains(&wave.group_slot));
    }

    fn admit_groups(&mut self, queue: u32, orders: &mut String) {
        let Some(dispatch) = self.dispatches.values_mut().find(|dispatch| dispatch.queue == queue) else { return };
        let (id, packet) = (dispatch.id, dispatch.packet);
        let (groups, items) = (dispatch.grid.iter().product::<u32>(), dispatch.block.iter().product::<u32>());
        if (dispatch.admitted_groups == groups || items == 0) && self.waves.values().all(|wave| wave.dispatch != id) {
            self.dispatches.remove(&id);
            return orders.push_str("finish\n");
        }
        let waves_per_group = items.div_ceil(self.wave_size);
        while dispatch.admitted_groups < groups
            && (self.waves.is_empty() || self.waves.len() + waves_per_group as usize <= self.resident_waves)
        {
            let group @ [x, y, z] = unflatten(dispatch.admitted_groups, dispatch.grid);
            dispatch.admitted_groups += 1;
            let group_slot = free_slot(&self.waves, |wave| wave.group_slot);
            for index in 0..waves_per_group {
                let (slot, first_item) = (free_slot(&self.waves, |wave| wave.slot), index * self.wave_size);
                let used = u64::MAX >> (64 - self.wave_size.min(items - first_item));
                let _ =
                    writeln!(orders, "start {slot} {packet} {group_slot} {x} {y} {z} {first_item}\nrun {slot} {used}");
                self.last_handle += 1;
                let handle = self.last_handle;
                self.waves.insert(
                    handle,
                    Wave { handle, dispatch: id, slot, group_slot, group, index, used, ..Wave::default() },
                );
            }
        }
    }
}

fn free_slot(waves: &BTreeMap<u64, Wave>, slot_of: fn(&Wave) -> usize) -> usize {
    let taken: std::collections::BTreeSet<usize> = waves.values().map(slot_of).collect();
    (0..taken.len()).find(|slot| !taken.contains(slot)).unwrap_or(taken.len())
}

fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

fn numbers(line: &str) -> Vec<u64> {
    line.split(' ').filter_map(|word| word.parse().ok()).collect()
}

fn parse_path(line: &str, code: &Code) -> Option<(usize, Path)> {
    use Outcome::{Barrier, Exited, Faulted, Point, Trapped};
    let numbers = numbers(line.strip_prefix("path")?);
    let (&[slot, mask, outcome, state, stack_pointer], frames) = numbers.split_first_chunk()?;
    let outcome = *[Point, Barrier, Exited, Trapped, Faulted].get(outcome as usize)?;
    let frames = (frames.as_chunks().0.iter().rev())
        .map(|&[pc, base]| Frame { pc, base })
        .skip_while(|frame| code.point(frame.pc).is_none())
        .collect();
    Some((slot as usize, Path { mask, outcome, state, stack_pointer, frames, spinning: false }))
}
