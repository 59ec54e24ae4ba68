//! A function's instructions, and the ways from one to another.

use crate::instruction::{AccessKind, Flow, Instruction, Target};
use crate::term::Register;
use crate::{amdgcn, sass};
use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeSet, HashMap, VecDeque};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// NVIDIA's, from sm_70 on.
    Sass,
    /// AMD's CDNA and RDNA, with the number of lanes in a wave.
    Amdgcn(u32),
}

impl InstructionSet {
    /// The registers that a debugger's name stands for, lowest word first.
    pub fn registers(self, name: &str) -> Vec<Register> {
        match self {
            Self::Sass => Vec::from_iter(sass::register(name)),
            Self::Amdgcn(_) => amdgcn::registers(name),
        }
    }
}

/// Instructions are known by their index.
pub struct Code {
    pub(crate) set: InstructionSet,
    pub(crate) lines: Vec<(u64, String)>,
    pub(crate) instructions: Vec<Instruction>,
    indices: HashMap<u64, usize>,
    graph: DiGraph<(), ()>,
    dominators: Dominators<NodeIndex>,
}

impl Code {
    /// `function` is a whole function's addresses and instructions. If the fault was in a function that this one
    /// calls, that is `callee`.
    pub fn new(set: InstructionSet, function: &[(u64, String)], callee: &[(u64, String)]) -> Self {
        // A cubin's kernel can hold the functions that it calls.
        let taken: BTreeSet<_> = callee.iter().map(|(address, _)| address).collect();
        let function: Vec<_> = function.iter().filter(|(address, _)| !taken.contains(address)).cloned().collect();
        let lines = [&function, callee].concat();
        let mut instructions: Vec<_> = match set {
            InstructionSet::Sass => sass::decode_all(&lines),
            InstructionSet::Amdgcn(width) => amdgcn::decode_all(&lines, width),
        };
        let indices: HashMap<_, _> = lines.iter().enumerate().map(|(index, (address, _))| (*address, index)).collect();
        let mut returns = Vec::new();
        for (index, instruction) in instructions.iter_mut().enumerate().take(function.len()) {
            if let (Flow::Call(Some(target)), Some((start, _))) = (&instruction.flow, callee.first())
                && target == start
            {
                *instruction = Instruction::jump(Target::Address(*start), sass::guard(&lines[index].1));
                returns.push(index + 1);
            }
        }
        let graph = graph(&instructions, &indices, function.len(), &returns);
        let dominators = dominators::simple_fast(&graph, NodeIndex::new(0));
        Self { set, lines, instructions, indices, graph, dominators }
    }

    /// The kind and the size of an instruction's access. A copy's is its read.
    pub fn access_at(&self, address: u64) -> Option<(AccessKind, u32)> {
        self.instructions[*self.indices.get(&address)?].accesses.last().map(|access| (access.kind, access.size))
    }

    /// `None` too for an instruction to which no known way leads.
    pub(crate) fn index(&self, address: u64) -> Option<usize> {
        self.indices.get(&address).copied().filter(|index| self.is_reachable(*index))
    }

    fn is_reachable(&self, index: usize) -> bool {
        index == 0 || self.dominator(index).is_some()
    }

    pub(crate) fn dominator(&self, index: usize) -> Option<usize> {
        self.dominators.immediate_dominator(NodeIndex::new(index)).map(NodeIndex::index)
    }

    /// The instructions that every way to this one passes first.
    pub(crate) fn dominators(&self, index: usize) -> BTreeSet<usize> {
        std::iter::successors(self.dominator(index), |index| self.dominator(*index)).collect()
    }

    pub(crate) fn neighbours(&self, index: usize, direction: Direction) -> Vec<usize> {
        let all = self.graph.neighbors_directed(NodeIndex::new(index), direction).map(NodeIndex::index);
        all.filter(|index| self.is_reachable(*index)).collect()
    }

    /// All that can run before an instruction or after it, nearest first, without passing a wall. It is among them
    /// itself only if it is in a loop.
    pub(crate) fn around(&self, index: usize, direction: Direction, is_wall: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut found, mut seen, mut queue) = (Vec::new(), vec![false; self.lines.len()], VecDeque::from([index]));
        while let Some(next) = queue.pop_front() {
            for neighbour in self.neighbours(next, direction) {
                if !is_wall(neighbour) && !std::mem::replace(&mut seen[neighbour], true) {
                    found.push(neighbour);
                    queue.push_back(neighbour);
                }
            }
        }
        found
    }

    /// What can run after `from` and before `to`, without passing `from` again or a wall.
    pub(crate) fn between(&self, from: usize, to: usize, is_wall: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        if self.neighbours(to, Incoming) == [from] {
            return BTreeSet::new();
        }
        let is_wall = |index| index == from || is_wall(index);
        let after = BTreeSet::from_iter(self.around(from, Outgoing, is_wall));
        self.around(to, Incoming, |index| !after.contains(&index)).into_iter().collect()
    }

    pub(crate) fn is_in_loop(&self, index: usize) -> bool {
        self.around(index, Outgoing, |_| false).contains(&index)
    }
}

/// `callee` is where the second function starts, and `returns` is where it returns to.
fn graph(all: &[Instruction], indices: &HashMap<u64, usize>, callee: usize, returns: &[usize]) -> DiGraph<(), ()> {
    let falls_through = |own: &Instruction| !matches!(&own.flow, Flow::Jump(_, when) if when.constant() == Some(1));
    let target = |own: &Instruction| match own.flow {
        Flow::Jump(Target::Address(address), _) | Flow::Call(Some(address)) => indices.get(&address).copied(),
        _ => None,
    };
    // A jump table is not in the disassembly, so any start of a block may be in it.
    let after_jumps = all.iter().zip(1..).filter(|(own, _)| matches!(own.flow, Flow::Jump(..))).map(|(_, next)| next);
    let leaders: Vec<_> = after_jumps.chain(all.iter().filter_map(target)).collect();
    let mut edges = BTreeSet::new();
    for (index, own) in all.iter().enumerate() {
        let more = match own.flow {
            Flow::Jump(Target::Indirect, _) => &leaders[..],
            Flow::Jump(Target::Return, _) if index >= callee => returns,
            _ => &[],
        };
        let next = (falls_through(own) && index + 1 != callee).then_some(index + 1);
        let successors = next.into_iter().chain(target(own)).chain(more.iter().copied());
        edges.extend(successors.filter(|to| *to < all.len()).map(|to| (index as u32, to as u32)));
    }
    let mut graph = DiGraph::from_edges(edges);
    while graph.node_count() < all.len().max(1) {
        graph.add_node(());
    }
    graph
}
