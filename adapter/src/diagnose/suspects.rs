//! The lanes to blame for a bad access, where the hardware names only the wave.
//!
//! A suspect has a part in the access: the source says that the lane makes it, and its address there is bad.

use crate::Result;
use crate::lanes::{self, LaneValues, ValueRequest};
use crate::model::expression::Node;
use crate::model::expression::source::{Clause, Code};
use crate::model::{Address, Expr, Fault, FrameContext, Lack, LaneState, Radix, Value, Variable, Wave};
use crate::stop::{FrameRef, Stop};
use futures_util::future::try_join_all;
use std::rc::Rc;

const MAX_FRAMES: usize = 4;
/// How far a wave is taken to run on after a fault whose place is not known.
const MAX_LINES_BACK: u32 = 8;
/// In a dump that has no memory, an address is wild if it is this far from the middle lane's.
const FAR: u64 = 1 << 26;
const MAX_ALIGNMENT: u64 = 16;

pub struct Suspect {
    pub lane: u32,
    /// The variables that its address is made of, and that set it apart.
    pub evidence: Vec<(String, Value)>,
}

/// A place in memory that a line touches if its guards hold.
struct Candidate {
    place: Expr,
    guards: Vec<Expr>,
    /// A function is given its address, which may be null with no harm.
    is_argument: bool,
}

/// From the innermost frame that has any. There are none without the source.
pub async fn find(stop: &Stop, fault: &Fault, wave: &Wave, top: FrameRef) -> Result<Vec<Suspect>> {
    let stack = stop.stack(top.thread, top.lane).await?;
    for (index, frame) in stack.iter().enumerate().take(MAX_FRAMES).filter(|(_, frame)| frame.level.is_some()) {
        let (location, call) = (&frame.location, FrameRef { index, ..top });
        let text = location.file.as_deref().and_then(|file| stop.debugger.sources.text(file));
        let (Some(text), Some(line)) = (text, location.line) else { continue };
        let has_run_on = fault.site.is_some() && index == 0;
        let now =
            if has_run_on { wave.location.line.filter(|_| wave.location.file == location.file) } else { Some(line) };
        // A call that has returned since was made on an earlier line.
        let is_late = fault.line_is_approximate() || stack[..index].iter().any(|callee| callee.level.is_none());
        let first = if is_late { line.saturating_sub(MAX_LINES_BACK).max(1) } else { line };
        let code = Code::new(&text);
        // The wave would not have got past an earlier bad access.
        let clauses: Vec<_> = (first..=line).flat_map(|line| code.clauses_behind(line, now)).collect();
        for candidate in clauses.iter().flat_map(accesses).chain(clauses.iter().flat_map(arguments)) {
            let lanes = Box::pin(lanes_with_bad_address(stop, call, &candidate)).await?;
            if !lanes.is_empty() {
                return with_evidence(stop, call, &candidate.place, &lanes).await;
            }
        }
    }
    Ok(Vec::new())
}

fn accesses(clause: &Clause) -> impl Iterator<Item = Candidate> + use<> {
    clause.accesses().into_iter().map(|access| Candidate {
        place: access.value,
        guards: access.guards,
        is_argument: false,
    })
}

fn arguments(clause: &Clause) -> impl Iterator<Item = Candidate> {
    let calls = clause.expression.walk().filter(|part| part.node == Node::Call);
    // What guards a call inside an expression is not worked out.
    let is_plain = !clause.expression.walk().any(Expr::is_choice);
    let candidate =
        |argument: &Expr| Candidate { place: argument.pointee(), guards: clause.guards.clone(), is_argument: true };
    calls.flat_map(|call| &call.operands[1..]).filter(move |_| is_plain).map(candidate)
}

/// What one lane's access comes to.
struct Reach {
    lane: u32,
    address: Address,
    is_readable: bool,
    is_aligned: bool,
}

async fn lanes_with_bad_address(stop: &Stop, call: FrameRef, candidate: &Candidate) -> Result<Vec<u32>> {
    let Some(key) = call.thread.wave().filter(|_| !candidate.place.has_effects()) else { return Ok(Vec::new()) };
    let context = stop.context(call).await?;
    let Some(alignment) = alignment(stop, context, &candidate.place).await else { return Ok(Vec::new()) };
    let in_lane = async |lane: u32| match stop.in_lane(call, lane).await? {
        Some(call) => reach(stop, stop.context(call).await?, candidate, alignment).await,
        None => Ok(None),
    };
    let lanes = stop.lanes(key).await?;
    let running = lanes.iter().filter(|lane| lane.state != LaneState::Inactive);
    let all: Vec<_> = try_join_all(running.map(|lane| in_lane(lane.index))).await?.into_iter().flatten().collect();
    let mut offsets: Vec<_> = all.iter().map(|own| own.address.offset).collect();
    offsets.sort_unstable();
    let has_memory = all.iter().any(|own| own.is_readable);
    let is_wild = |own: &Reach| match has_memory {
        true => !own.is_readable,
        false => own.address.offset.abs_diff(offsets[offsets.len() / 2]) >= FAR,
    };
    let bad: Vec<_> = all.iter().filter(|own| is_wild(own) || !own.is_aligned).map(|own| own.lane).collect();
    // A gather from a large table is far apart in most lanes.
    let is_telling = bad.len() < all.len() && (has_memory || 4 * bad.len() <= all.len());
    Ok(if is_telling { bad } else { Vec::new() })
}

/// `None` unless the expression is in memory. A class's `[]` and `*` are calls, and the debugger must make none.
async fn alignment(stop: &Stop, context: FrameContext, place: &Expr) -> Option<u64> {
    for access in place.accesses() {
        let base = lanes::definition(stop, context, &access.base).await?;
        base.pointee().map(drop).or(base.lengths().first().map(drop))?;
    }
    let own = lanes::definition(stop, context, place).await?;
    let is_one_piece = own.scalar().is_some() || own.pointee().is_some();
    let size = lanes::size_of(stop, context, place).await.ok()?;
    Some(if is_one_piece && size.is_power_of_two() { size.min(MAX_ALIGNMENT) } else { 1 })
}

/// `None` if the lane does not make the access, or if that or its address cannot be told.
async fn reach(stop: &Stop, context: FrameContext, candidate: &Candidate, alignment: u64) -> Result<Option<Reach>> {
    for guard in &candidate.guards {
        let holds = guard.is_parsed()
            && lanes::value(stop, context, guard).await?.is_ok_and(|value| value.truth() == Some(true));
        if !holds {
            return Ok(None);
        }
    }
    let address =
        lanes::value(stop, context, &candidate.place.address()).await?.ok().and_then(|pointer| pointer.address());
    let Some(address) = address.filter(|address| !candidate.is_argument || address.offset != 0) else {
        return Ok(None);
    };
    let is_readable = !lanes::value(stop, context, &candidate.place)
        .await?
        .is_err_and(|why| matches!(why.kind, Lack::NoAccess | Lack::Other));
    Ok(Some(Reach { lane: context.lane, address, is_readable, is_aligned: address.offset % alignment == 0 }))
}

/// What a place's address is computed from: `out` and `at[i]` for `out[at[i]].x`.
fn ingredients(place: &Expr) -> Vec<&Expr> {
    match place.parts() {
        (Node::Group | Node::Member { is_indirect: false, .. }, [whole]) => ingredients(whole),
        (_, operands) => operands.iter().flat_map(Expr::terms).collect(),
    }
}

async fn with_evidence(stop: &Stop, call: FrameRef, place: &Expr, lanes: &[u32]) -> Result<Vec<Suspect>> {
    let terms = ingredients(place);
    let request = |term: &&Expr| {
        ValueRequest::of(
            stop,
            &Variable::new(String::new(), Rc::default(), None, Some((*term).clone())),
            Radix::Natural,
        )
    };
    let values = LaneValues::read(stop, call, &terms.iter().map(request).collect::<Vec<_>>()).await?;
    let summaries: Vec<_> = values.iter().map(LaneValues::summary).collect();
    let suspect = |&lane: &u32| {
        let stands_out = summaries.iter().any(|summary| summary.outliers().contains(&lane));
        let is_evidence = |at: &usize| match stands_out {
            true => summaries[*at].outliers().contains(&lane),
            false => !summaries[*at].0.is_empty(),
        };
        let named = |at: usize| Some((terms[at].to_string(), values[at].entry(lane)?.cell.value()?.clone()));
        Suspect { lane, evidence: (0..terms.len()).filter(is_evidence).filter_map(named).collect() }
    };
    Ok(lanes.iter().map(suspect).collect())
}
