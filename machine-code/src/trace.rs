//! A lane's way from the function's entry, through its last run of one instruction, to where it has stopped.
//!
//! Where the way is not certain, as in a loop or between the arms of a branch, the trace has a gap.

use crate::code::Code;
use crate::instruction::{Flow, Target};
use crate::term::Term;
use petgraph::Direction::{Incoming, Outgoing};
use std::collections::BTreeSet;

/// How many instructions are followed, on each side of the access.
const MAX_STEPS: usize = 1500;

pub enum Step {
    Run(usize),
    /// What must be 1 for a lane to go on this way.
    Pass(Term),
    /// Any of these instructions may have run, any number of times.
    Gap(BTreeSet<usize>),
    /// The instruction in question.
    Access(usize),
    /// A lane may have left the trace here, and then have run any of these instructions on its way to the stop.
    Fork(BTreeSet<usize>),
}

pub struct Trace {
    pub steps: Vec<Step>,
    pub starts_at_entry: bool,
    /// A lane that meets every condition has run the instruction.
    pub is_conclusive: bool,
}

/// Where a lane has stopped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Active(usize),
    Divergent(usize),
    Exited,
    /// Outside the code.
    Elsewhere,
}

impl Trace {
    /// `None` if a lane that is there cannot have run the instruction.
    pub fn new(code: &Code, access: usize, position: Position) -> Option<Self> {
        let (mut steps, starts_at_entry) = history(code, access);
        let (is_conclusive, later) = match position {
            Position::Active(stop) if stop == access => (true, Vec::new()),
            Position::Active(stop) | Position::Divergent(stop) => {
                let later = aftermath(code, access, stop)?;
                (fork(code, &mut steps, access, stop, position), later)
            }
            Position::Exited => {
                let is_conclusive = starts_at_entry && gaps_lead_on(code, &steps, access, None);
                steps.insert(0, Step::Fork(BTreeSet::new()));
                (is_conclusive, vec![Step::Run(access)])
            }
            Position::Elsewhere => return None,
        };
        steps.push(Step::Access(access));
        steps.extend(later);
        Some(Self { steps, starts_at_entry, is_conclusive })
    }

    /// With no arithmetic, so that only the registers that nothing has written since are known.
    pub fn bare(&self) -> Self {
        let from = self.steps.iter().position(|step| matches!(step, Step::Access(_))).unwrap_or(0);
        let blurred = |step: &Step| match step {
            Step::Access(index) => Some(Step::Access(*index)),
            Step::Run(index) => Some(Step::Gap([*index].into())),
            Step::Gap(all) => Some(Step::Gap(all.clone())),
            Step::Pass(_) | Step::Fork(_) => None,
        };
        Self { steps: self.steps[from..].iter().filter_map(blurred).collect(), starts_at_entry: false, ..*self }
    }
}

/// The steps before an instruction, and whether they go back to the entry.
fn history(code: &Code, mut index: usize) -> (Vec<Step>, bool) {
    let mut steps = Vec::new();
    while let Some(dominator) = code.dominator(index).filter(|_| steps.len() < MAX_STEPS) {
        match code.between(dominator, index, |_| false) {
            gap if gap.is_empty() => {
                steps.extend([Step::Run(dominator)].into_iter().chain(pass(code, dominator, index)))
            }
            gap => {
                let ways: Vec<_> = code.neighbours(dominator, Outgoing);
                let into: Vec<_> = ways.into_iter().filter(|next| *next == index || gap.contains(next)).collect();
                steps.extend([Step::Gap(gap), Step::Run(dominator)]);
                if let [only] = into[..] {
                    steps.extend(pass(code, dominator, only));
                }
            }
        }
        index = dominator;
    }
    steps.push(Step::Gap(code.around(index, Incoming, |_| false).into_iter().filter(|_| index == 0).collect()));
    steps.reverse();
    (steps, index == 0)
}

fn pass(code: &Code, from: usize, to: usize) -> Option<Step> {
    let (target, condition) = match &code.instructions[from].flow {
        Flow::Jump(target, condition) => (*target, condition.clone()),
        // A call within the function may be a long jump.
        Flow::Call(_) if code.neighbours(from, Outgoing).len() > 1 => return Some(Step::Pass(Term::unknown() & 1)),
        Flow::Call(_) | Flow::Next => return None,
    };
    let is_target = target == Target::Address(code.lines[to].0);
    Some(Step::Pass(match (is_target, to == from + 1) {
        (true, true) => return None,
        (true, false) => condition,
        (false, true) if target != Target::Indirect => condition.negated(),
        (false, _) => Term::unknown() & 1,
    }))
}

/// The instruction itself, and what has run since.
fn aftermath(code: &Code, access: usize, stop: usize) -> Option<Vec<Step>> {
    let reaches = |way: &BTreeSet<usize>| {
        code.neighbours(stop, Incoming).iter().any(|last| *last == access || way.contains(last))
    };
    // A wave cannot get past the first use of a load that faults.
    let loaded: Vec<_> = code.instructions[access].writes.iter().map(|(register, _)| *register).collect();
    let waits = |index: usize| code.instructions[index].awaits.iter().any(|register| loaded.contains(register));
    let way = [code.between(access, stop, waits), code.between(access, stop, |_| false)].into_iter().find(reaches)?;
    let (mut steps, mut last) = (vec![Step::Run(access)], access);
    let onward = |last| code.neighbours(last, Outgoing).into_iter().filter(|next| *next == stop || way.contains(next));
    while let [next] = onward(last).collect::<Vec<_>>()[..]
        && next != stop
        && steps.len() < MAX_STEPS
    {
        steps.push(Step::Run(next));
        last = next;
    }
    let rest = code.around(last, Outgoing, |index| !way.contains(&index));
    steps.push(Step::Gap(rest.into_iter().collect()));
    Some(steps)
}

/// Marks the last step that every lane at `stop` has run. Gives whether the conditions after it settle the rest.
fn fork(code: &Code, steps: &mut Vec<Step>, access: usize, stop: usize, position: Position) -> bool {
    let passed = code.dominators(stop);
    if passed.contains(&access) {
        return true;
    }
    if code.dominators(access).contains(&stop) || stop == access {
        // The wave has come round a loop. If each round makes the access, the lanes that are still running made it.
        let can_skip = code.around(stop, Outgoing, |index| index == access).contains(&stop);
        return position == Position::Active(stop) && !can_skip;
    }
    let last = |(at, step): (usize, &Step)| match step {
        Step::Run(index) if passed.contains(index) => Some((at, *index)),
        _ => None,
    };
    let Some((at, index)) = steps.iter().enumerate().rev().find_map(last) else { return false };
    // A jump's condition comes before its step, and a jump writes nothing.
    let at = if at > 0 && matches!(steps[at - 1], Step::Pass(_)) { at - 1 } else { at + 1 };
    let mut elsewhere = code.between(index, stop, |_| false);
    elsewhere.extend(code.instructions[index].is_opaque.then_some(index));
    steps.insert(at, Step::Fork(elsewhere));
    gaps_lead_on(code, &steps[at..], access, Some(stop))
}

/// Whether a lane that enters one of the gaps must come out at the step after it.
fn gaps_lead_on(code: &Code, steps: &[Step], access: usize, stop: Option<usize>) -> bool {
    let run = |step: &Step| if let Step::Run(index) = step { Some(*index) } else { None };
    steps.iter().enumerate().all(|(at, step)| {
        let Step::Gap(gap) = step else { return true };
        let end = steps[at..].iter().find_map(run).unwrap_or(access);
        let Some(start) = steps[..at].iter().rev().find_map(run).filter(|_| !gap.is_empty()) else { return true };
        // What a loop does after its head does not matter: the lane has been at the head by then.
        let on_the_way = code.around(start, Outgoing, |index| index == end || !gap.contains(&index));
        let stays = |index: &usize| {
            let ends = matches!(code.instructions[*index].flow, Flow::Jump(Target::Exit | Target::Return, _));
            let leaves = code.neighbours(*index, Outgoing).iter().any(|next| *next != end && !gap.contains(next));
            !ends && !leaves && Some(*index) != stop
        };
        on_the_way.iter().all(stays)
    })
}
