//! A register's value in any lane at an instruction, where it follows from the lane's ids and the kernel's arguments.
//!
//! That is so if, on every way there, the same instruction was the last to write it, and the same is true of all that
//! this instruction reads. Such a value is the same in each iteration of a loop, and no register need be read for it.

use crate::bits::{Bits, forward};
use crate::code::Code;
use crate::instruction::Flow;
use crate::term::{Id, Node, Operator, Register, Space, Term};
use crate::wave::{Address, Memory, Read};
use petgraph::Direction::Incoming;
use std::collections::HashMap;

/// How many instructions may lead to a value, one after another and in all.
const MAX_DEPTH: usize = 100;
const MAX_WRITERS: usize = 500;
/// NVIDIA's bank with a launch's shape and arguments. The host can change the others.
const ARGUMENTS: Space = Space::Constant(0);

/// Operands are the indices of earlier steps.
#[derive(Clone, Copy)]
enum Step {
    Constant(u64),
    Id(Id),
    Binary(Operator, usize, usize),
    Select(usize, usize, usize),
    Argument(Read),
}

/// How a register's value is computed, in one launch.
pub struct Origin {
    steps: Vec<Step>,
    result: usize,
}

impl Origin {
    /// `register` must hold a variable at `pc`, so that the compiler has kept it across calls.
    pub async fn of(code: &Code, pc: u64, register: Register, memory: &impl Memory) -> Option<Self> {
        let mut builder = Builder { code, steps: Vec::new(), written: HashMap::new() };
        let result = builder.register(register, code.index(pc)?, 0)?;
        let mut steps = builder.steps;
        for step in &mut steps {
            if let Step::Argument(read) = *step {
                *step = Step::Constant(memory.read(&[read]).await.pop()??);
            }
        }
        Some(Self { steps, result })
    }

    pub fn value(&self, group: [u64; 3], local_id: [u64; 3], lane: u32) -> Option<u32> {
        let mut values = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match *step {
                Step::Constant(value) => value,
                Step::Id(Id::Group(axis)) => group[axis],
                Step::Id(Id::Local(axis)) => local_id[axis],
                Step::Id(Id::Lane) => lane.into(),
                Step::Id(Id::RankInCluster) | Step::Argument(_) => return None,
                Step::Binary(operator, a, b) => apply(operator, values[a], values[b])?,
                Step::Select(condition, yes, no) => values[if values[condition] == 1 { yes } else { no }],
            });
        }
        Some(values[self.result] as u32)
    }
}

fn apply(operator: Operator, a: u64, b: u64) -> Option<u64> {
    forward(operator, Bits::exactly(a), Bits::exactly(b)).whole()
}

struct Builder<'a> {
    code: &'a Code,
    steps: Vec<Step>,
    /// The step for what an instruction writes to a register.
    written: HashMap<(usize, Register), usize>,
}

impl Builder<'_> {
    /// Its value before the instruction `at`.
    fn register(&mut self, register: Register, at: usize, depth: usize) -> Option<usize> {
        let writer = self.only_writer(register, at, depth == 0)?;
        if let Some(step) = self.written.get(&(writer, register)) {
            return Some(*step);
        }
        let (_, term) = self.code.instructions[writer].writes.iter().rfind(|(own, _)| *own == register)?;
        // The whole wave gets one lane's value.
        let is_broadcast = register.is_scalar() && reads_lanes_own(term);
        if is_broadcast || depth >= MAX_DEPTH || self.written.len() >= MAX_WRITERS {
            return None;
        }
        let step = self.term(term, writer, depth + 1)?;
        self.written.insert((writer, register), step);
        Some(step)
    }

    /// What an instruction reads after a call may be that call's result, so only a variable is followed across one.
    fn only_writer(&self, register: Register, at: usize, is_variable: bool) -> Option<usize> {
        let (code, outlives_calls) = (self.code, is_variable && matches!(register, Register::Vector(..4 | 16..)));
        let may_write = |index: usize| match &code.instructions[index] {
            own if matches!(own.flow, Flow::Call(_)) => !outlives_calls,
            own => own.is_opaque || own.writes.iter().any(|(written, _)| *written == register),
        };
        let mut unwritten = code.around(at, Incoming, may_write);
        unwritten.push(at);
        let mut writers =
            unwritten.iter().flat_map(|index| code.neighbours(*index, Incoming)).filter(|own| may_write(*own));
        let first = writers.next()?;
        (writers.all(|other| other == first) && !unwritten.contains(&0)).then_some(first)
    }

    fn term(&mut self, term: &Term, at: usize, depth: usize) -> Option<usize> {
        let step = match &*term.0 {
            Node::Register(register) => return self.register(*register, at, depth),
            Node::Constant(value) => Step::Constant(*value),
            Node::Id(id) => Step::Id(*id),
            Node::Binary(operator, a, b) => {
                let (a, b) = (self.term(a, at, depth)?, self.term(b, at, depth)?);
                match (operator, self.steps[a], self.steps[b]) {
                    (_, Step::Constant(a), Step::Constant(b)) => Step::Constant(apply(*operator, a, b)?),
                    (Operator::Add | Operator::ShiftRight, _, Step::Constant(0)) => return Some(a),
                    _ => Step::Binary(*operator, a, b),
                }
            }
            Node::Select(condition, yes, no) => {
                Step::Select(self.term(condition, at, depth)?, self.term(yes, at, depth)?, self.term(no, at, depth)?)
            }
            Node::Load(ARGUMENTS, size, address) => {
                let address = self.term(address, at, depth)?;
                let Step::Constant(offset) = self.steps[address] else { return None };
                Step::Argument(Read::new(Address { space: ARGUMENTS, offset }, *size, 0))
            }
            Node::Load(..) | Node::Unknown => return None,
        };
        self.steps.push(step);
        Some(self.steps.len() - 1)
    }
}

fn reads_lanes_own(term: &Term) -> bool {
    match &*term.0 {
        Node::Register(register) => !register.is_scalar(),
        Node::Id(id) => matches!(id, Id::Lane | Id::Local(_)),
        Node::Constant(_) | Node::Unknown => false,
        Node::Load(_, _, address) => reads_lanes_own(address),
        Node::Binary(_, a, b) => reads_lanes_own(a) || reads_lanes_own(b),
        Node::Select(condition, yes, no) => [condition, yes, no].into_iter().any(reads_lanes_own),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstructionSet;
    use futures_util::FutureExt;

    /// Blocks have 256 threads, and the first argument is 7.
    struct Launch;

    impl Memory for Launch {
        async fn read(&self, reads: &[Read]) -> Vec<Option<u64>> {
            let known = HashMap::from([(0, 256), (0x210, 7)]);
            reads.iter().map(|read| known.get(&read.address.offset).copied()).collect()
        }
    }

    /// From 0x00 to 0x30, this puts the thread's index in the grid in R17.
    const INDEX: &str = "S2R R4, SR_CTAID.X; LDC R5, c[0x0][RZ]; S2R R6, SR_TID.X; IMAD R17, R4, R5, R6";

    /// R17 at the last instruction, in thread 5 of block 3.
    fn value_after(rest: &str) -> Option<u32> {
        let text = format!("{INDEX}; {rest}; EXIT");
        let lines: Vec<_> = (0..).step_by(16).zip(text.split("; ").map(str::to_owned)).collect();
        let (code, pc) = (Code::new(InstructionSet::Sass, &lines, &[]), lines.last()?.0);
        Origin::of(&code, pc, Register::Vector(17), &Launch).now_or_never()??.value([3, 0, 0], [5, 0, 0], 5)
    }

    #[test]
    fn an_index_is_followed_through_moves_loops_and_calls() {
        for (rest, value) in [
            ("MOV R17, R17; MOV R4, RZ", 773),
            ("CALL.ABS.NOINC 0x7f0000000000", 773),
            ("LDG.E R0, [R2.64]; IADD3 R8, R8, 0x1, RZ; @P0 BRA 0x40", 773),
            ("MOV R0, 0x8; LDC R0, c[0x0][R0+0x208]; IADD3 R17, R17, -R0, RZ", 766),
            ("ISETP.LT.AND P0, PT, R6, 0x6, PT; @P0 MOV R17, 0x1", 1),
            ("ISETP.LT.AND P0, PT, R6, 0x5, PT; @P0 MOV R17, 0x1", 773),
        ] {
            assert_eq!(value_after(rest), Some(value), "{rest}");
        }
    }

    #[test]
    fn whatever_may_differ_in_one_lane_or_one_iteration_has_none() {
        for rest in [
            "IADD3 R17, R17, 0x100, RZ; @P0 BRA 0x40",
            "@P0 BRA 0x60; MOV R17, RZ",
            "@P0 MOV R17, RZ",
            "LDG.E R17, [R2.64]",
            "LDG.E.64 R16, [R2.64]",
            "LDC R17, c[0x3][RZ]",
            "LDC R17, c[0x0][R6]",
            "LDC R17, c[0x0][0x400]",
            "IADD3 R17, R17, R9, RZ",
            "CALL.ABS.NOINC 0x7f0000000000; MOV R17, R17",
            "SHFL.DOWN PT, R17, R17, 0x1, 0x1f",
            "R2UR UR4, R17; MOV R17, UR4",
            "NEWER R3",
        ] {
            assert_eq!(value_after(rest), None, "{rest}");
        }
    }
}
