//! A trace as gates with one value each, and the propagation of what is known through them.

use crate::bits::{self, Bits};
use crate::code::Code;
use crate::instruction::{Access, AccessKind, Instruction};
use crate::term::{Id, Node, Operator, Register, Space, Term};
use crate::trace::{Step, Trace};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// Each sweep goes through every gate, forwards and then backwards.
const MAX_SWEEPS: usize = 24;

/// A gate's place in the circuit. Its inputs come before it.
pub type Wire = usize;

#[derive(Clone, Copy)]
pub enum Gate {
    Fixed(Bits),
    Id(Id),
    Binary(Operator, Wire, Wire),
    Select(Wire, Wire, Wire),
    Load(Space, u32, Wire),
}

#[derive(Clone, Copy)]
pub struct Port {
    pub space: Space,
    pub size: u32,
    pub address: Wire,
    pub guard: Wire,
}

/// Something that can have changed memory. It follows the loads at earlier wires.
pub struct Store {
    pub after: Wire,
    pub space: Space,
    /// `None` if nothing is known of where it went.
    pub port: Option<Port>,
}

#[derive(Default)]
pub struct Circuit {
    pub gates: Vec<Gate>,
    /// The accesses of the instruction in question.
    pub ports: Vec<Port>,
    /// What that instruction has loaded.
    pub loaded: Vec<Wire>,
    pub stores: Vec<Store>,
    /// The conditions that every lane has met, and those that only a lane that stayed on the trace has.
    pub facts: Vec<Wire>,
    pub conditions: Vec<Wire>,
    /// The wires that the registers at the stop show: in every lane, and in a lane that stayed on the trace.
    pub shown_anyway: Option<Vec<(Register, Wire)>>,
    pub shown: Vec<(Register, Wire)>,
}

struct Builder<'a> {
    code: &'a Code,
    circuit: Circuit,
    registers: HashMap<Register, Wire>,
    /// The terms of the present step that have a wire.
    wired: HashMap<*const Node, Wire>,
    nominal: BTreeSet<Wire>,
}

impl Circuit {
    /// `entry` sets the registers at the function's entry, and `readable` lists those that the debugger gives.
    pub fn new(code: &Code, trace: &Trace, entry: &Instruction, readable: &BTreeSet<Register>) -> Self {
        let (registers, wired, nominal) = Default::default();
        let mut builder = Builder { code, circuit: Self::default(), registers, wired, nominal };
        if trace.starts_at_entry {
            builder.run(entry);
        }
        let mut access = None;
        for step in &trace.steps {
            builder.wired.clear();
            match step {
                Step::Run(index) => {
                    let written = builder.run(&code.instructions[*index]);
                    if access.take() == Some(*index) {
                        builder.circuit.loaded = written;
                    }
                }
                Step::Pass(condition) => {
                    let wire = builder.wire(condition);
                    let Self { shown_anyway, conditions, facts, .. } = &mut builder.circuit;
                    if shown_anyway.is_some() { conditions } else { facts }.push(wire);
                }
                Step::Gap(instructions) => builder.gap(instructions),
                Step::Access(index) => {
                    access = Some(*index);
                    let accesses = &code.instructions[*index].accesses;
                    builder.circuit.ports = accesses.iter().map(|access| builder.port(access)).collect();
                }
                Step::Fork(elsewhere) => builder.circuit.shown_anyway = Some(builder.shown(readable, elsewhere)),
            }
        }
        builder.circuit.shown = builder.shown(readable, &BTreeSet::new());
        builder.circuit
    }

    /// The gates that a wire's value is computed from, as far as the loads. `stops_at` ends the search at a wire.
    pub fn sources(&self, wires: &[Wire], values: &Values, stops_at: impl Fn(Wire) -> bool) -> Vec<Wire> {
        let (mut found, mut seen, mut open) = (Vec::new(), BTreeSet::new(), wires.to_vec());
        while let Some(wire) = open.pop() {
            if stops_at(wire) || !seen.insert(wire) {
                continue;
            }
            match self.gates[wire] {
                Gate::Binary(_, a, b) => open.extend([a, b]),
                Gate::Select(condition, yes, no) => match values.get(condition) {
                    Some(choice) => open.push(if choice == 1 { yes } else { no }),
                    None => open.extend([condition, yes, no]),
                },
                Gate::Fixed(_) | Gate::Id(_) | Gate::Load(..) => found.push(wire),
            }
        }
        found
    }
}

impl Builder<'_> {
    fn add(&mut self, gate: Gate) -> Wire {
        self.circuit.gates.push(gate);
        self.circuit.gates.len() - 1
    }

    fn register(&mut self, register: Register) -> Wire {
        if let Some(wire) = self.registers.get(&register) {
            return *wire;
        }
        let wire = self.add(Gate::Fixed(Bits::new(0, !register.mask())));
        self.registers.insert(register, wire);
        wire
    }

    fn wire(&mut self, term: &Term) -> Wire {
        if let Some(wire) = self.wired.get(&Rc::as_ptr(&term.0)) {
            return *wire;
        }
        let gate = match &*term.0 {
            Node::Register(register) => return self.register(*register),
            Node::Constant(value) => Gate::Fixed(Bits::exactly(*value)),
            Node::Id(id) => Gate::Id(*id),
            Node::Unknown => Gate::Fixed(Bits::UNKNOWN),
            Node::Binary(operator, a, b) => Gate::Binary(*operator, self.wire(a), self.wire(b)),
            Node::Select(condition, yes, no) => Gate::Select(self.wire(condition), self.wire(yes), self.wire(no)),
            Node::Load(space, size, address) => Gate::Load(*space, *size, self.wire(address)),
        };
        let wire = self.add(gate);
        self.wired.insert(Rc::as_ptr(&term.0), wire);
        wire
    }

    fn port(&mut self, &Access { space, size, ref address, ref guard, .. }: &Access) -> Port {
        Port { space, size, address: self.wire(address), guard: self.wire(guard) }
    }

    fn store(&mut self, space: Space, port: Option<Port>) {
        self.circuit.stores.push(Store { after: self.circuit.gates.len(), space, port });
    }

    /// Gives the wires that it has written.
    fn run(&mut self, instruction: &Instruction) -> Vec<Wire> {
        for access in instruction.accesses.iter().filter(|access| access.kind != AccessKind::Read) {
            let port = self.port(access);
            self.store(access.space, Some(port));
        }
        let wires: Vec<_> = instruction.writes.iter().map(|(_, value)| self.wire(value)).collect();
        for ((register, _), wire) in instruction.writes.iter().zip(&wires) {
            self.registers.insert(*register, *wire);
            self.nominal.extend(instruction.nominal.contains(register).then_some(*wire));
        }
        self.side_effects(instruction);
        wires
    }

    fn side_effects(&mut self, instruction: &Instruction) {
        if instruction.is_opaque {
            self.registers.clear();
            self.store(Space::Generic, None);
        } else if instruction.is_barrier {
            self.store(Space::Shared, None);
        }
    }

    fn gap(&mut self, instructions: &BTreeSet<usize>) {
        for instruction in instructions.iter().map(|index| &self.code.instructions[*index]) {
            for (register, _) in &instruction.writes {
                self.registers.remove(register);
            }
            for access in instruction.accesses.iter().filter(|access| access.kind != AccessKind::Read) {
                self.store(access.space, None);
            }
            self.side_effects(instruction);
        }
    }

    /// The present wire of each register that none of these instructions writes.
    fn shown(&mut self, readable: &BTreeSet<Register>, later: &BTreeSet<usize>) -> Vec<(Register, Wire)> {
        let later = later.iter().map(|index| &self.code.instructions[*index]);
        if later.clone().any(|instruction| instruction.is_opaque) {
            return Vec::new();
        }
        let written = later.flat_map(|instruction| &instruction.writes).map(|(register, _)| *register).collect();
        let kept: Vec<_> = readable.difference(&written).map(|&own| (own, self.register(own))).collect();
        kept.into_iter().filter(|(_, wire)| !self.nominal.contains(wire)).collect()
    }
}

/// What is known of each wire, in one lane.
#[derive(Clone)]
pub struct Values {
    bits: Vec<Bits>,
    has_changed: bool,
    /// The lane did not go this way, memory has changed, or an instruction is not what it was taken for.
    pub is_contradictory: bool,
}

impl Values {
    pub fn new(circuit: &Circuit, id: impl Fn(Id) -> Option<u64>) -> Self {
        let start = |gate: &Gate| match *gate {
            Gate::Fixed(bits) => bits,
            Gate::Id(own) => id(own).map_or(Bits::UNKNOWN, Bits::exactly),
            Gate::Load(_, size, _) => Bits::new(0, u64::MAX.checked_shl(8 * size).unwrap_or(0)),
            Gate::Binary(..) | Gate::Select(..) => Bits::UNKNOWN,
        };
        Self { bits: circuit.gates.iter().map(start).collect(), has_changed: true, is_contradictory: false }
    }

    pub fn get(&self, wire: Wire) -> Option<u64> {
        self.bits[wire].whole()
    }

    pub fn set(&mut self, wire: Wire, value: u64) {
        self.learn(wire, Bits::exactly(value));
    }

    fn learn(&mut self, wire: Wire, more: Bits) {
        let own = &mut self.bits[wire];
        self.is_contradictory |= own.contradicts(more);
        self.has_changed |= more.known & !own.known != 0;
        *own = Bits { value: own.value | more.value & !own.known, known: own.known | more.known };
    }

    pub fn propagate(&mut self, circuit: &Circuit) {
        for _ in 0..MAX_SWEEPS {
            if self.is_contradictory || !std::mem::take(&mut self.has_changed) {
                return;
            }
            circuit.gates.iter().enumerate().for_each(|(wire, gate)| self.forward(wire, *gate));
            circuit.gates.iter().enumerate().rev().for_each(|(wire, gate)| self.backward(wire, *gate));
        }
    }

    fn forward(&mut self, wire: Wire, gate: Gate) {
        let result = match gate {
            Gate::Binary(operator, a, b) => bits::forward(operator, self.bits[a], self.bits[b]),
            Gate::Select(condition, yes, no) => match self.get(condition) {
                Some(choice) => self.bits[if choice == 1 { yes } else { no }],
                None => self.bits[yes].either(self.bits[no]),
            },
            Gate::Fixed(_) | Gate::Id(_) | Gate::Load(..) => return,
        };
        self.learn(wire, result);
    }

    fn backward(&mut self, wire: Wire, gate: Gate) {
        let result = self.bits[wire];
        match gate {
            Gate::Binary(operator, a, b) if self.get(a).and(self.get(b)).is_none() => {
                let [first, second] = bits::backward(operator, result, self.bits[a], self.bits[b]);
                self.learn(a, first);
                self.learn(b, second);
            }
            Gate::Select(condition, yes, no) => match self.get(condition) {
                Some(choice) => self.learn(if choice == 1 { yes } else { no }, result),
                None if result.contradicts(self.bits[no]) => self.set(condition, 1),
                None if result.contradicts(self.bits[yes]) => self.set(condition, 0),
                None => {}
            },
            _ => {}
        }
    }
}
