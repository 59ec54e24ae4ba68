//! When a step of a wave is over.

use crate::gpu::code::Code;
use crate::gpu::wave::Wave;

#[derive(Clone, PartialEq)]
pub enum Motion {
    Into,
    Over,
    /// Over, and not back to the top of a loop.
    Until,
    Instruction,
    OverInstruction,
    Finish,
    /// To one of these points, or out of the frame. `until` does not stop in a deeper call.
    To {
        points: Vec<u64>,
        in_deeper_calls: bool,
    },
}

pub struct Step {
    pub wave: u64,
    motion: Motion,
    /// `None` if the step stops in branches that the current lane does not take.
    lane: Option<u32>,
    began_inactive: bool,
    depth: u32,
    line: u32,
    pc: u64,
}

impl Step {
    pub fn new(wave: &Wave, code: &Code, motion: Motion, frame: u32, follows_lane: bool) -> Self {
        let path = wave.path();
        let lines = path.frames.iter().rev().filter_map(|frame| code.point(frame.pc)).flat_map(|point| &point.sources);
        let frame =
            if matches!(motion, Motion::Into | Motion::Instruction | Motion::OverInstruction) { 0 } else { frame };
        Self {
            wave: wave.handle,
            motion,
            lane: follows_lane.then_some(wave.current_lane),
            began_inactive: follows_lane && !wave.is_active(wave.current_lane),
            depth: path.depth(code) - frame,
            line: lines.map(|source| source.line).nth(frame as usize).unwrap_or(0),
            pc: path.pc(),
        }
    }

    /// Call this each time the wave reaches a point. Returns the reason to stop there.
    pub fn arrive(&mut self, wave: &Wave, code: &Code, skipped: &[String]) -> Option<&'static str> {
        let (point, depth) = (code.point(wave.path().pc())?, wave.path().depth(code));
        let is_active = self.lane.is_none_or(|lane| wave.is_active(lane));
        let ended = |is_over: bool| is_over.then_some("end-stepping-range");
        match &self.motion {
            Motion::Instruction => ended(is_active),
            Motion::OverInstruction => ended(is_active && depth <= self.depth),
            Motion::Finish => (depth < self.depth).then_some("function-finished"),
            Motion::To { points, in_deeper_calls } => {
                let is_there = points.contains(&point.pc) && (*in_deeper_calls || depth == self.depth);
                (is_there || depth < self.depth).then_some("location-reached")
            }
            _ if !is_active => None,
            _ if self.began_inactive => ended(true),
            motion if depth > self.depth => {
                let points = wave.path().frames.iter().rev().filter_map(|frame| code.point(frame.pc));
                let mut callees = points.flat_map(|point| &point.sources).take((depth - self.depth) as usize);
                let is_skipped = callees.any(|callee| skipped.iter().any(|pattern| matches(pattern, &callee.file)));
                ended(*motion == Motion::Into && !is_skipped)
            }
            Motion::Until if depth == self.depth && point.pc <= self.pc => None,
            _ if point.starts_line && point.line() != self.line => ended(true),
            _ => {
                // As in gdb, landing in the middle of a line means stepping through the rest of it.
                (self.depth, self.line) = (depth, point.line());
                None
            }
        }
    }
}

/// `*` is the only wildcard.
fn matches(pattern: &str, file: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == file };
    let Some(file) = file.strip_prefix(start) else { return false };
    (0..=file.len()).any(|skipped| file.get(skipped..).is_some_and(|end| matches(rest, end)))
}
