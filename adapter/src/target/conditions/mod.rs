//! Breakpoint conditions. The debugger tests them where it can, as that is much faster. The lane reader does where it
//! cannot, where it is not to be believed, and where its hits come in batches.

mod arrival;
mod batch;
mod coverage;
mod derived;
mod gate;
mod progress;
mod sieve;
mod sweep;

pub use gate::Gate;
pub use progress::{Meter, Progress};

use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::debugger::dialect::{Gpu, Screen};
use crate::lanes::{self, Verdict};
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::expression::lowering::{self, OperandType};
use crate::model::expression::{BinaryOp, Node, may_have_effects};
use crate::model::{Expr, Filter, FrameContext, Lack, Language, ThreadKey, Unavailable};
use crate::stop::{FrameRef, Stop};
use futures_util::future::try_join_all;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use tokio::sync::watch;

/// What a target keeps about conditions from one hit to the next.
#[derive(Default)]
pub struct Testing {
    pub batch: batch::Batch,
    /// The debugger's numbers for breakpoints that have been removed. A hit may have been on its way.
    pub removed: RefCell<BTreeSet<u32>>,
    /// Of the launches that were under way at the last batch.
    coverage: RefCell<Vec<coverage::Coverage>>,
    /// The breakpoints that are known to have missed workgroups.
    has_missed: RefCell<BTreeSet<u32>>,
    are_gates_closed: Cell<bool>,
    progress: watch::Sender<Option<Progress>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// As the user wrote it.
    Expression(String),
    Filter(Filter),
    /// The adapter's own, already in the debugger's terms.
    Internal(String),
}

/// What hits have shown about a user's condition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Experience {
    #[default]
    None,
    /// A wave has reached it, so `threadIdx` and its kin are the coordinates, and not a host function's variables.
    OnGpu,
    /// The same, but the debugger does not know the coordinates there.
    WithoutCoordinates,
    /// The debugger fails where the lane reader does not.
    BeyondDebugger,
}

impl Experience {
    fn allows_coordinates(self, gpu: &dyn Gpu) -> bool {
        gpu.knows_coordinates() && (self == Self::OnGpu || !gpu.coordinates_depend_on_frame())
    }
}

/// A condition in the debugger's terms.
pub(super) struct Test {
    pub text: String,
    /// Otherwise it only keeps out some of the hits that the user does not want.
    pub is_exact: bool,
}

impl Condition {
    pub fn parse(text: &str) -> Option<Self> {
        let expression = || Self::Expression(text.trim().replace(['\n', '\r'], " "));
        (!text.trim().is_empty()).then(|| Filter::parse(text).map_or_else(expression, Self::Filter))
    }

    /// What the debugger is to test. With `None` it reports every hit.
    pub(super) fn for_debugger(
        &self,
        spec: &BreakpointSpec,
        gpu: Option<&dyn Gpu>,
        experience: Experience,
    ) -> Option<Test> {
        let language = language_at(spec);
        if let Some(text) = self.in_debuggers_terms(language, gpu, experience) {
            return Some(Test { text, is_exact: true });
        }
        let gpu = gpu.filter(|_| language == Language::C && experience == Experience::WithoutCoordinates)?;
        Some(Test { text: gpu.screen(self.screen()?)?, is_exact: false })
    }

    fn in_debuggers_terms(&self, language: Language, gpu: Option<&dyn Gpu>, experience: Experience) -> Option<String> {
        match self {
            Self::Internal(text) => Some(text.clone()),
            // The filter's condition is C. Without it each hit is checked here, if the debugger reports each.
            Self::Filter(filter) => gpu
                .filter(|gpu| language == Language::C || gpu.capabilities().reports_hits_together)
                .filter(|gpu| experience.allows_coordinates(*gpu))?
                .filter_condition(*filter),
            Self::Expression(_) if experience == Experience::BeyondDebugger => None,
            Self::Expression(text) => {
                let parsed = Expr::parse(text, language);
                let mut lowered = lowering::lower(&parsed, language, &mut |_| OperandType::Unknown)?;
                if let Some(gpu) = gpu.filter(|_| language == Language::C && !parsed.has_effects()) {
                    lowered = with_debuggers_coordinates(&lowered, gpu, experience)?;
                }
                Some(if lowered == parsed { text.clone() } else { lowered.print(language) })
            }
        }
    }

    fn screen(&self) -> Option<Screen> {
        let (mut group, mut local_id) = ([None; 3], [None; 3]);
        match self {
            Self::Internal(_) => return None,
            Self::Filter(Filter::Item(item)) => return Some(Screen::GlobalX(item.0[0])),
            Self::Filter(Filter::Group(wanted)) => group = wanted.0.map(Some),
            Self::Expression(text) => {
                for (Coordinate { vector, axis }, value) in equalities(&Expr::c(text)) {
                    match vector {
                        Vector::Group => group[axis] = Some(value),
                        Vector::LocalId => local_id[axis] = Some(value),
                        Vector::GroupSize | Vector::GridSize => {}
                    }
                }
            }
        }
        Some(Screen::Equal { group, local_id })
    }
}

fn language_at(spec: &BreakpointSpec) -> Language {
    match spec {
        BreakpointSpec::Line { file, .. } => Language::of_file(file).unwrap_or_default(),
        _ => Language::C,
    }
}

/// Each `threadIdx.x == 33` that must hold for the whole condition to.
fn equalities(condition: &Expr) -> Vec<(Coordinate, u64)> {
    let pair = |coordinate: &Expr, number: &Expr| {
        let Node::Literal(text) = &number.node else { return None };
        // `010` is octal.
        Some((Coordinate::of(coordinate)?, text.parse().ok().filter(|value: &u64| value.to_string() == *text)?))
    };
    let equality = |part: &Expr| match part.parts() {
        (Node::Binary(BinaryOp::Equal), [left, right]) => pair(left, right).or(pair(right, left)),
        _ => None,
    };
    conjuncts(condition).into_iter().filter_map(equality).collect()
}

/// The parts that must all hold for the condition to.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition.parts() {
        (Node::Group | Node::Binary(BinaryOp::And), parts) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}

fn with_debuggers_coordinates(expression: &Expr, gpu: &dyn Gpu, experience: Experience) -> Option<Expr> {
    if !expression.walk().any(|part| Coordinate::of(part).is_some()) {
        return Some(expression.clone());
    }
    let translated = expression.rewrite(&mut |part| Some(Expr::c(&gpu.coordinate(Coordinate::of(part)?))));
    (experience.allows_coordinates(gpu) && (translated == *expression || experience == Experience::OnGpu))
        .then_some(translated)
}

/// What the lane reader makes of a condition at a hit.
pub(super) struct Trial {
    pub verdicts: Vec<(u32, Verdict)>,
    /// The frame has variables of its own that are named like the coordinates.
    pub hides_coordinates: bool,
}

impl Trial {
    /// `lanes` are at one instruction. A host thread has the lane 0.
    pub async fn new(stop: &Stop, thread: ThreadKey, lanes: &[u32], condition: &str) -> Result<Self> {
        let Some(&lane) = lanes.first() else { return Ok(Self { verdicts: Vec::new(), hides_coordinates: false }) };
        let context = FrameContext { level: 0, ..stop.context_or_caller(FrameRef { thread, lane, index: 0 }).await? };
        let bound = lanes::bind(stop, context, &lanes::parse(stop, context, condition).await).await?;
        let test = async |&lane: &u32| match &bound {
            Ok(bound) => Ok((lane, lanes::holds(stop, FrameContext { lane, ..context }, bound).await?)),
            Err(why) => Ok::<_, crate::Error>((lane, Err(why.clone()))),
        };
        let mut verdicts = try_join_all(lanes.iter().map(test)).await?;
        // A host's frame may be in a language that only the debugger knows.
        if let (ThreadKey::Host(_), [(_, verdict @ Err(Unavailable { kind: Lack::Invalid, .. }))]) =
            (thread, &mut verdicts[..])
            && !may_have_effects(condition)
            && let Some(truth) =
                stop.debugger.read(context, Expr::c(condition)).await?.ok().and_then(|value| value.truth())
        {
            *verdict = Ok(truth);
        }
        Ok(Self { verdicts, hides_coordinates: bound.is_ok_and(|bound| bound.hides_coordinates()) })
    }

    pub fn lanes_where(&self, test: impl Fn(&Verdict) -> bool) -> Vec<u32> {
        self.verdicts.iter().filter(|(_, verdict)| test(verdict)).map(|(lane, _)| *lane).collect()
    }

    /// Why it has no value in the first lane where that is so.
    pub fn doubt(&self) -> Option<&Unavailable> {
        self.verdicts.iter().find_map(|(_, verdict)| verdict.as_ref().err())
    }
}
