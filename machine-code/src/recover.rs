//! Each lane's part in the last run of one instruction: whether it made the access, and at which address.

use crate::amdgcn;
use crate::circuit::{Circuit, Gate, Port, Values, Wire};
use crate::code::{Code, InstructionSet};
use crate::instruction::Instruction;
use crate::term::{Id, Register, Space};
use crate::trace::{Position, Trace};
use crate::wave::{Address, Lane, Memory, Read, Wave};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many loads may depend on one another.
const MAX_RELOADS: usize = 12;

/// A lane that has, or may have, made an access.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub lane: u32,
    pub address: Option<Address>,
    pub has_surely_run: bool,
    /// The address rests on memory that a later store may have changed.
    pub is_doubtful: bool,
    /// The words that the address was computed from.
    pub ingredients: Vec<u64>,
    pub loaded_zero: Option<bool>,
}

/// Remembers what the debugger has said.
pub struct Reader<'a, M> {
    memory: &'a M,
    known: HashMap<Read, Option<u64>>,
}

impl<'a, M: Memory> Reader<'a, M> {
    pub fn new(memory: &'a M) -> Self {
        Self { memory, known: HashMap::new() }
    }

    pub async fn fetch(&mut self, reads: impl IntoIterator<Item = Read>) {
        let new: Vec<_> = reads.into_iter().filter(|read| self.is_new(*read)).collect();
        if !new.is_empty() {
            let values = self.memory.read(&new).await;
            self.known.extend(new.into_iter().zip(values));
        }
    }

    fn is_new(&mut self, read: Read) -> bool {
        let count = self.known.len();
        self.known.entry(read).or_default();
        self.known.len() > count
    }

    pub fn get(&self, read: Read) -> Option<u64> {
        *self.known.get(&read)?
    }
}

/// One lane's values in a circuit.
#[derive(Clone)]
struct State<'a> {
    lane: &'a Lane,
    values: Values,
    has_surely_run: bool,
    /// The loads that were tried again.
    reloads: BTreeMap<Wire, Read>,
}

struct Solver<'a, 'm, M> {
    wave: &'a Wave,
    reader: &'a mut Reader<'m, M>,
    /// The scalar registers that lanes on another way may have written.
    contested: BTreeSet<Register>,
}

/// For each access of the instruction, the lanes that have or may have made it, in order.
pub async fn recover<M: Memory>(code: &Code, index: usize, wave: &Wave, reader: &mut Reader<'_, M>) -> Vec<Vec<Part>> {
    let position = |lane: &Lane| match lane.pc.map(|pc| code.index(pc)) {
        None if wave.is_in_kernel => Position::Exited,
        None | Some(None) => Position::Elsewhere,
        Some(Some(stop)) if lane.is_divergent => Position::Divergent(stop),
        Some(Some(stop)) => Position::Active(stop),
    };
    let mut together: BTreeMap<Position, Vec<&Lane>> = BTreeMap::new();
    for lane in &wave.lanes {
        together.entry(position(lane)).or_default().push(lane);
    }
    let entry = match code.set {
        InstructionSet::Amdgcn(_) if wave.is_in_kernel => amdgcn::kernel_entry(wave),
        _ => Instruction::default(),
    };
    let readable = wave.lanes.iter().flat_map(|lane| lane.registers.keys().copied()).collect();
    let is_converged = wave.lanes.iter().all(|lane| !lane.is_divergent);
    let contested = if is_converged { BTreeSet::new() } else { written_twice(code) };
    let mut solver = Solver { wave, reader, contested };
    let mut parts = vec![Vec::new(); code.instructions[index].accesses.len()];
    for (position, lanes) in together {
        let Some(trace) = Trace::new(code, index, position) else {
            let unknown = lanes.iter().filter(|_| position == Position::Elsewhere);
            let unknown = unknown.map(|lane| Part { lane: lane.index, ..Part::default() });
            parts.iter_mut().for_each(|parts| parts.extend(unknown.clone()));
            continue;
        };
        let mut circuit = Circuit::new(code, &trace, &entry, &readable);
        let mut states = solver.on_the_trace(&circuit, &lanes, trace.is_conclusive).await;
        // The registers disprove the model, so none of it is used.
        if states.iter().any(|state| state.has_surely_run && state.values.is_contradictory) {
            let is_sure = trace.is_conclusive && circuit.shown_anyway.is_none();
            circuit = Circuit::new(code, &trace.bare(), &entry, &readable);
            states = solver.on_the_trace(&circuit, &lanes, is_sure).await;
        }
        states.retain(|state| !state.values.is_contradictory);
        for (port, parts) in circuit.ports.iter().zip(&mut parts) {
            parts.extend(solver.parts(&circuit, *port, states.clone()).await);
        }
    }
    parts.iter_mut().for_each(|parts| parts.sort_by_key(|part| part.lane));
    parts
}

fn written_twice(code: &Code) -> BTreeSet<Register> {
    let mut seen = BTreeSet::new();
    let written = code.instructions.iter().flat_map(|instruction| &instruction.writes).map(|(register, _)| *register);
    written.filter(|register| register.is_scalar() && !seen.insert(*register)).collect()
}

impl<M: Memory> Solver<'_, '_, M> {
    /// The lanes that can have run the instruction, with all that follows if they did.
    async fn on_the_trace<'a>(&mut self, circuit: &Circuit, lanes: &[&'a Lane], is_conclusive: bool) -> Vec<State<'a>> {
        let start = |&lane: &&'a Lane| {
            let mut values = Values::new(circuit, |id| match id {
                Id::Lane => Some(lane.index.into()),
                Id::Local(axis) => Some(lane.local_id?[axis]),
                Id::Group(axis) => Some(self.wave.group?[axis]),
                Id::RankInCluster => self.wave.rank_in_cluster,
            });
            circuit.facts.iter().for_each(|fact| values.set(*fact, 1));
            State { lane, values, has_surely_run: is_conclusive, reloads: BTreeMap::new() }
        };
        let mut states: Vec<_> = lanes.iter().map(start).collect();
        if let Some(shown) = &circuit.shown_anyway {
            let mut trial = states.clone();
            trial.iter_mut().for_each(|state| self.show(state, shown));
            self.settle(circuit, &mut trial, &circuit.conditions).await;
            let all = trial.clone();
            let mut answers = trial.iter().map(|own| {
                let is_sound = !own.values.is_contradictory && self.staleness(circuit, own, &all) == Staleness::None;
                circuit.conditions.iter().map(|wire| own.values.get(*wire).filter(|_| is_sound)).collect::<Vec<_>>()
            });
            states.retain_mut(|state| {
                let answers = answers.next().unwrap_or_default();
                state.has_surely_run &= answers.iter().all(|answer| *answer == Some(1));
                !answers.contains(&Some(0))
            });
        }
        for state in &mut states {
            circuit.conditions.iter().for_each(|condition| state.values.set(*condition, 1));
            self.show(state, &circuit.shown);
        }
        self.settle(circuit, &mut states, &[]).await;
        states
    }

    fn show(&self, state: &mut State, shown: &[(Register, Wire)]) {
        let is_own = |register: &Register| {
            !(self.contested.contains(register) || register.is_scalar() && state.lane.is_divergent)
        };
        for (register, wire) in shown.iter().filter(|(register, _)| is_own(register)) {
            if let Some(value) = state.lane.registers.get(register) {
                state.values.set(*wire, (*value).into());
            }
        }
    }

    async fn parts(&mut self, circuit: &Circuit, port: Port, mut states: Vec<State<'_>>) -> Vec<Part> {
        let mut others = states.clone();
        self.settle(circuit, &mut states, &[port.guard]).await;
        states.retain(|state| state.values.is_contradictory || state.values.get(port.guard) != Some(0));
        states.retain_mut(|state| {
            let was_sound = !state.values.is_contradictory;
            state.has_surely_run &= was_sound && state.values.get(port.guard).is_some();
            state.values.set(port.guard, 1);
            state.values.propagate(circuit);
            !(was_sound && state.values.is_contradictory)
        });
        self.settle(circuit, &mut states, &[port.address]).await;
        if let Some(first) = states.iter().filter_map(|state| state.first_reload()).min() {
            let later = circuit.stores.iter().filter(|store| store.after > first).filter_map(|store| store.port);
            self.settle(circuit, &mut others, &later.flat_map(|port| [port.guard, port.address]).collect::<Vec<_>>())
                .await;
        }
        let part = |state: &State| {
            let (values, staleness) = (&state.values, self.staleness(circuit, state, &others));
            let is_sound = !values.is_contradictory && staleness != Staleness::Sure;
            let address = values.get(port.address).filter(|_| is_sound);
            let sources = circuit.sources(&[port.address], values, |_| false);
            let loaded: Option<Vec<_>> = circuit.loaded.iter().map(|wire| values.get(*wire)).collect();
            Part {
                lane: state.lane.index,
                address: address.map(|offset| self.wave.layout.resolve(port.space, offset)),
                has_surely_run: state.has_surely_run,
                is_doubtful: staleness != Staleness::None,
                ingredients: sources.into_iter().filter_map(|wire| values.get(wire)).collect(),
                loaded_zero: loaded.filter(|words| !words.is_empty()).map(|words| words.iter().all(|word| *word == 0)),
            }
        };
        states.iter().map(part).collect()
    }

    /// Propagates, and loads again what the wanted wires need. Constants cannot change, so all of them are read.
    async fn settle(&mut self, circuit: &Circuit, states: &mut [State<'_>], wanted: &[Wire]) {
        let is_constant = |wire: &Wire| matches!(circuit.gates[*wire], Gate::Load(Space::Constant(_), ..));
        let constants: Vec<_> = (0..circuit.gates.len()).filter(is_constant).collect();
        for _ in 0..MAX_RELOADS {
            states.iter_mut().for_each(|state| state.values.propagate(circuit));
            let loads = |wires: &dyn Fn(&State) -> Vec<Wire>| -> Vec<Vec<_>> {
                states.iter().map(|state| self.loads(circuit, state, wires(state))).collect()
            };
            let mut next = loads(&|_| constants.clone());
            if next.iter().all(Vec::is_empty) {
                next = loads(&|state| missing(circuit, state, wanted));
            }
            if next.iter().all(Vec::is_empty) {
                return;
            }
            self.reader.fetch(next.iter().flatten().map(|(_, read)| *read)).await;
            for (state, loads) in states.iter_mut().zip(next) {
                for (wire, read) in loads {
                    state.reloads.insert(wire, read);
                    self.reader.get(read).into_iter().for_each(|value| state.values.set(wire, value));
                }
            }
        }
        states.iter_mut().for_each(|state| state.values.propagate(circuit));
    }

    /// Those of the wires that are loads with a known address, and have not been tried.
    fn loads(&self, circuit: &Circuit, state: &State, wires: Vec<Wire>) -> Vec<(Wire, Read)> {
        let read = |wire: Wire| {
            let Gate::Load(space, size, address) = circuit.gates[wire] else { return None };
            let address = self.wave.layout.resolve(space, state.values.get(address)?);
            let is_due = !state.values.is_contradictory && state.values.get(wire).is_none();
            (is_due && !state.reloads.contains_key(&wire)).then(|| (wire, Read::new(address, size, state.lane.index)))
        };
        wires.into_iter().filter_map(read).collect()
    }

    /// Whether a store, of any of these lanes, has changed what this lane loaded again.
    fn staleness(&self, circuit: &Circuit, state: &State, all: &[State]) -> Staleness {
        let mut worst = Staleness::None;
        for (wire, read) in state.data_reloads().filter(|(_, read)| self.reader.get(**read).is_some()) {
            let may_meet = |space| [space, read.address.space].contains(&Space::Generic) || space == read.address.space;
            let sees = |other: &&State| read.address.space != Space::Private || other.lane.index == state.lane.index;
            for store in circuit.stores.iter().filter(|store| store.after > *wire && may_meet(store.space)) {
                let of_lane = |other: &State| {
                    let Some(port) = store.port.filter(|_| !other.values.is_contradictory) else {
                        return Staleness::Possible;
                    };
                    let Address { space, offset } = match (other.values.get(port.guard), other.values.get(port.address))
                    {
                        (Some(0), _) => return Staleness::None,
                        (_, None) => return Staleness::Possible,
                        (_, Some(offset)) => self.wave.layout.resolve(port.space, offset),
                    };
                    let overlaps = offset.wrapping_sub(read.address.offset) < read.size.into()
                        || read.address.offset.wrapping_sub(offset) < port.size.into();
                    if overlaps && may_meet(space) { Staleness::Sure } else { Staleness::None }
                };
                worst = all.iter().filter(sees).map(of_lane).fold(worst, Staleness::max);
            }
        }
        worst
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    None,
    Possible,
    Sure,
}

impl State<'_> {
    fn data_reloads(&self) -> impl Iterator<Item = (&Wire, &Read)> {
        self.reloads.iter().filter(|(_, read)| !matches!(read.address.space, Space::Constant(_)))
    }

    fn first_reload(&self) -> Option<Wire> {
        self.data_reloads().next().map(|(wire, _)| *wire)
    }
}

/// The unknown loads that the wanted wires depend on, and those that their addresses depend on.
fn missing(circuit: &Circuit, state: &State, wanted: &[Wire]) -> Vec<Wire> {
    let (mut found, mut open) = (BTreeSet::new(), wanted.to_vec());
    while !open.is_empty() {
        let sources = circuit.sources(&open, &state.values, |wire| state.values.get(wire).is_some());
        let address =
            |wire: Wire| if let Gate::Load(_, _, address) = circuit.gates[wire] { Some(address) } else { None };
        open = sources.into_iter().filter(|wire| found.insert(*wire)).filter_map(address).collect();
    }
    found.into_iter().collect()
}
