//! Rules waves out by their coordinates, and by the variables that follow from those, with no question to the debugger.

use super::derived::{Derived, Sample};
use super::{Condition, conjuncts};
use crate::Result;
use crate::debugger::dialect::Gpu;
use crate::lanes;
use crate::model::expression::Node;
use crate::model::expression::arithmetic::{Doubt, Operand};
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::expression::formula::Formula;
use crate::model::number::Scalar;
use crate::model::{Dim3, Dispatch, Expr, Filter, FrameContext, Language, ThreadKey, Wave};
use crate::stop::{FrameRef, Stop};

/// For the waves of one dispatch that are at one instruction.
pub enum Sieve {
    Filter(Filter),
    /// Each must hold wherever the condition does.
    Clauses(Vec<Clause>),
}

pub struct Clause {
    formula: Formula,
    /// For each of its terms.
    sources: Vec<Option<Source>>,
}

enum Source {
    Coordinate(Coordinate),
    Derived(Derived),
}

impl Sieve {
    /// `sample` must be pinned. With `may_derive` the function is disassembled, if the condition has variables.
    pub async fn new(stop: &Stop, condition: Option<&Condition>, sample: &Wave, may_derive: bool) -> Result<Self> {
        let text = match condition {
            Some(Condition::Filter(filter)) => return Ok(Self::Filter(*filter)),
            Some(Condition::Expression(text)) => text,
            Some(Condition::Internal(_)) | None => return Ok(Self::Clauses(Vec::new())),
        };
        let call = FrameRef { thread: ThreadKey::Wave(sample.key), lane: sample.known_lane, index: 0 };
        let context = FrameContext { level: 0, ..stop.context_or_caller(call).await? };
        let condition = lanes::parse(stop, context, text).await;
        let Ok(bound) = lanes::bind(stop, context, &condition).await? else { return Ok(Self::Clauses(Vec::new())) };
        if context.language != Language::C || bound.hides_coordinates() {
            return Ok(Self::Clauses(Vec::new()));
        }
        let mut clauses = clauses(&condition);
        if let Some(sample) = Sample::new(stop, sample, context).filter(|_| may_derive) {
            for Clause { formula, sources } in &mut clauses {
                for (term, source) in formula.terms.iter().zip(sources).filter(|(_, source)| source.is_none()) {
                    *source = sample.derive(term).await.map(Source::Derived);
                }
            }
        }
        clauses.retain(|clause| clause.sources.iter().any(Option::is_some));
        Ok(Self::Clauses(clauses))
    }

    /// False only if the condition holds in none of the wave's lanes.
    pub fn admits(&self, gpu: &dyn Gpu, wave: &Wave, dispatch: Option<&Dispatch>) -> bool {
        let (Some(group), Some(dispatch)) = (wave.group, dispatch) else { return true };
        let local_ids = || gpu.local_ids(wave, dispatch);
        match self {
            Self::Filter(Filter::Group(wanted)) => group == *wanted,
            Self::Filter(Filter::Item(item)) => dispatch
                .locate(*item)
                .is_some_and(|(wanted, own)| wanted == group && local_ids().is_none_or(|all| all.contains(&own))),
            Self::Clauses(clauses) => may_hold(clauses, dispatch, group, local_ids),
        }
    }
}

/// With the sources of their coordinates.
fn clauses(condition: &Expr) -> Vec<Clause> {
    let clause = |part: &Expr| {
        // The branches of a choice need their common type, which only a frame can tell.
        let formula = Formula::of(part).filter(|_| !part.walk().any(|own| own.node == Node::Conditional))?;
        let sources = formula.terms.iter().map(|term| Coordinate::of(term).map(Source::Coordinate)).collect();
        Some(Clause { formula, sources })
    };
    conjuncts(condition).into_iter().filter_map(clause).collect()
}

fn may_hold(clauses: &[Clause], dispatch: &Dispatch, group: Dim3, local_ids: impl Fn() -> Option<Vec<Dim3>>) -> bool {
    // With no lane, it is asked for the whole workgroup.
    let may_hold_in = |lane: Option<(u32, Dim3)>| {
        let value = |source: &Source| match source {
            Source::Derived(derived) => lane.and_then(|(index, local_id)| derived.value(group, local_id, index)),
            Source::Coordinate(Coordinate { vector, axis }) => {
                let vector = match vector {
                    Vector::LocalId => lane?.1,
                    Vector::Group => group,
                    Vector::GroupSize => dispatch.group_size,
                    Vector::GridSize => dispatch.grid,
                };
                Some(Operand::integer(vector.0[*axis].into(), Scalar::Unsigned(4)))
            }
        };
        clauses.iter().all(|Clause { formula, sources }| {
            formula.holds(&|term| sources[term].as_ref().and_then(value).ok_or(Doubt::Undecided)) != Ok(false)
        })
    };
    clauses.is_empty() || may_hold_in(None) && local_ids().is_none_or(|all| (0..).zip(all).map(Some).any(may_hold_in))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workgroups of a launch of four whose second wave of 32 gets through.
    fn admitted(condition: &str) -> Vec<u64> {
        let clauses = clauses(&Expr::c(condition));
        let dispatch = Dispatch { id: 0, gpu: 0, grid: Dim3([4, 1, 1]), group_size: Dim3([64, 1, 1]) };
        let local_ids = || Some((32..64).map(|x| Dim3([x, 0, 0])).collect());
        (0..4).filter(|x| may_hold(&clauses, &dispatch, Dim3([*x, 0, 0]), local_ids)).collect()
    }

    #[test]
    fn only_what_the_coordinates_decide_is_ruled_out() {
        assert_eq!(admitted("v < 0 && (blockIdx.x == 2 && threadIdx.x == 33)"), [2]);
        assert_eq!(admitted("blockIdx.x * blockDim.x + threadIdx.x == 97"), [1]);
        assert_eq!(admitted("blockIdx.x == gridDim.x - 1 || blockIdx.x < 1"), [0, 3]);
        assert_eq!(admitted("threadIdx.x == 31"), [0; 0]);
        for open in ["blockIdx.x == 2 || v < 0", "blockIdx.x == n", "1 / blockIdx.y", "(blockIdx.x ? -1 : 1u) > 0"] {
            assert_eq!(admitted(open), [0, 1, 2, 3], "{open}");
        }
    }
}
