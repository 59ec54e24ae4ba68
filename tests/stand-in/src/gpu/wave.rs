//! A wave, and the choice of which of its lanes run next.

use super::code::Code;
use std::collections::HashMap;

/// Why lanes stopped running. The order is that of `Event` in `runtime/lanes.cpp`.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Point,
    Barrier,
    Exited,
    Trapped,
    Faulted,
}

/// A physical frame. `base` is the frame pointer, counted from the start of the lane's stack.
#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    pub pc: u64,
    pub base: u64,
}

/// Lanes that are at the same place in the same calls.
#[derive(Clone)]
pub struct Path {
    pub mask: u64,
    pub outcome: Outcome,
    /// A hash of the lanes' private state.
    pub state: u64,
    pub stack_pointer: u64,
    /// Outermost first, starting with the kernel.
    pub frames: Vec<Frame>,
    pub spinning: bool,
}

impl Path {
    pub fn pc(&self) -> u64 {
        self.frames.last().map_or(0, |frame| frame.pc)
    }

    /// The number of frames that gdb shows, inlined calls included.
    pub fn depth(&self, code: &Code) -> u32 {
        self.frames.iter().map(|frame| code.point(frame.pc).map_or(1, |point| point.sources.len() as u32)).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Abort,
    Segv,
}

#[derive(Default)]
pub struct Wave {
    pub handle: u64,
    pub dispatch: u32,
    pub slot: usize,
    pub group_slot: usize,
    pub group: [u32; 3],
    pub index: u32,
    pub used: u64,
    /// The first is the one that runs. Empty once the wave has ended.
    pub paths: Vec<Path>,
    /// The mask and state with which each loop was last entered.
    pub(super) last_iteration: HashMap<u64, (u64, u64)>,
    /// Every lane is in a loop that only somebody else can end.
    pub idle: bool,
    pub at_barrier: bool,
    /// It has called `printf`, and spins until the host has answered.
    pub awaits_host: bool,
    /// A wave with a signal never runs again.
    pub signal: Option<Signal>,
    pub signal_reported: bool,

    /// Its thread id, once the debugger has learnt of it.
    pub thread: Option<u32>,
    pub current_lane: u32,
    /// Breakpoints that it has reached and not yet reported.
    pub reached: Vec<u32>,
}

impl Wave {
    pub fn path(&self) -> &Path {
        &self.paths[0]
    }

    pub fn is_active(&self, lane: u32) -> bool {
        self.path().mask >> lane & 1 == 1
    }

    pub fn can_run(&self) -> bool {
        !self.idle && !self.at_barrier && !self.awaits_host && self.signal.is_none()
    }

    /// Replaces the path that ran with the ones it became.
    pub fn advance(&mut self, successors: Vec<Path>) {
        if successors.iter().any(|path| path.outcome == Outcome::Faulted) {
            self.signal = Some(Signal::Segv);
            return;
        }
        let ran = (!self.paths.is_empty()).then(|| self.paths.remove(0));
        for mut path in successors.into_iter().filter(|path| path.outcome != Outcome::Exited) {
            if ran.as_ref().is_some_and(|ran| ran.frames.len() == path.frames.len() && path.pc() <= ran.pc()) {
                let iteration = (path.mask, path.state);
                path.spinning = self.last_iteration.insert(path.pc(), iteration) == Some(iteration);
            }
            self.at_barrier |= path.outcome == Outcome::Barrier;
            if let Some(index) = self.paths.iter().position(|waiting| waiting.frames == path.frames) {
                path.mask |= self.paths.remove(index).mask;
            }
            self.paths.push(path);
        }
        self.choose_path();
    }

    /// The path that is furthest behind runs first, so that lanes meet again where their branches do.
    fn choose_path(&mut self) {
        if self.paths.iter().all(|path| path.spinning) {
            self.idle = true;
            self.paths.iter_mut().for_each(|path| path.spinning = false);
        }
        let rank = |path: &Path| (path.outcome != Outcome::Trapped, path.spinning);
        let pcs = |path: &Path| path.frames.iter().map(|frame| frame.pc).collect::<Vec<_>>();
        self.paths.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| pcs(a).cmp(&pcs(b))));
        if self.paths.first().is_some_and(|path| path.outcome == Outcome::Trapped) {
            self.signal = Some(Signal::Abort);
        }
    }

    /// Moves a faulted wave's pc to just after the fault, or else on to a later line.
    pub fn place_fault(&mut self, code: &Code, precise: bool) {
        let pc = self.path().pc();
        let line = code.point(pc).map(|point| point.line());
        let mut later = code.points_from(pc + 1).peekable();
        let just_after = later.peek().map_or(pc, |point| point.pc - super::code::CALL_LENGTH);
        let late = later.find(|point| Some(point.line()) != line).map_or(just_after, |point| point.pc);
        if let Some(frame) = self.paths[0].frames.last_mut() {
            frame.pc = if precise { just_after } else { late };
        }
    }
}

pub fn lanes_of(mask: u64) -> impl Iterator<Item = u32> {
    (0..64).filter(move |lane| mask >> lane & 1 == 1)
}
