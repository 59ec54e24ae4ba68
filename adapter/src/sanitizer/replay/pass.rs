//! Tells the guilty pass over a line from the others. An address differs from run to run, but its offset in its
//! allocation does not. The allocation is taken to start at one of the pointers that are in sight.

use crate::model::expression::TypeName;
use crate::model::expression::access::Access;
use crate::model::number::Scalar;
use crate::model::{Expr, FrameContext, Shape};
use crate::stop::{FrameRef, Stop};
use gpusan_reports::{Access as Direction, Finding, Region};

const DEVICE_ALIGNMENT: u64 = 256;
const HOST_ALIGNMENT: u64 = 16;
const SHARED_MEMORY: Region = Region { base: 0, size: 1 << 24, variable: None };
const MAX_CALLERS: usize = 4;
const MAX_ORIGINS: usize = 64;

pub enum Pass {
    /// With the evidence.
    Guilty(String),
    /// With a breakpoint condition that holds in the guilty pass.
    Innocent(String),
    Unknown,
}

/// A pointer that may be the start of the logged allocation.
#[derive(Clone)]
pub struct Origin {
    name: String,
    address: u64,
}

/// An access as it is about to be made.
struct Measured<'a> {
    access: &'a Access,
    address: u64,
    size: u64,
    base: u64,
}

/// `origins` are kept from pass to pass, as a pointer that moves starts at the origin only in the first.
pub async fn examine(
    stop: &Stop,
    call: FrameRef,
    finding: &Finding,
    accesses: &[Access],
    origins: &mut Vec<Origin>,
) -> Pass {
    let logged = finding.work_items.first().and_then(|item| item.address).or(finding.address);
    // An address in shared memory is an offset already.
    let shared = (finding.memory.as_deref() == Some("__shared__")).then_some(SHARED_MEMORY);
    let (Some(region), Some(logged), Ok(context)) =
        (shared.as_ref().or(finding.region.as_ref()), logged, stop.context(call).await)
    else {
        return Pass::Unknown;
    };
    let Some(measured) = measure(stop, context, accesses, finding.access).await else { return Pass::Unknown };
    let fresh = match shared {
        Some(_) => vec![Origin { name: "__shared__".into(), address: 0 }],
        None => find_origins(stop, call, region, &measured).await,
    };
    origins.retain(|old| fresh.iter().all(|new| new.address != old.address));
    origins.splice(0..0, fresh);
    origins.truncate(MAX_ORIGINS);

    let offset = logged.wrapping_sub(region.base);
    for one in &measured {
        let is_hit = |origin: &&Origin| origin.address.wrapping_add(offset).wrapping_sub(one.address) < one.size;
        if let Some(origin) = origins.iter().find(is_hit) {
            let (expression, offset, name) = (&one.access.expression, offset as i64, &origin.name);
            return Pass::Guilty(format!(
                "In this iteration `{expression}` is at offset {offset} from `{name}`, as in the log."
            ));
        }
    }
    let mut tests = Vec::new();
    for one in &measured {
        let is_around = |origin: &&Origin| one.base.wrapping_sub(origin.address) < region.size;
        let mut starts: Vec<_> =
            origins.iter().filter(is_around).map(|origin| format!("{:#x}", origin.address)).collect();
        if starts.is_empty() {
            return Pass::Unknown;
        }
        // A later launch may be given another allocation.
        starts.extend(shared.is_none().then(|| start_of(&one.access.base).to_string()));
        let address = address_of(&one.access.expression);
        tests.extend(starts.iter().map(|start| format!("{start} + {offset:#x} - {address} < {}", one.size)));
    }
    Pass::Innocent(tests.join(" || "))
}

fn address_of(expression: &Expr) -> Expr {
    expression.address().cast(TypeName::of_scalar(Scalar::Unsigned(8)))
}

fn start_of(pointer_or_array: &Expr) -> Expr {
    address_of(&pointer_or_array.index(0))
}

/// The accesses in the logged direction. `None` if there is none, or any cannot be evaluated.
async fn measure<'a>(
    stop: &Stop,
    context: FrameContext,
    accesses: &'a [Access],
    direction: Option<Direction>,
) -> Option<Vec<Measured<'a>>> {
    let mut measured = Vec::new();
    for access in accesses {
        // A class's `operator[]` would be run in the program. Inner accesses are checked before outer ones use them.
        let base = stop.debugger.describe(context, &access.base).await.ok()?;
        if !matches!(base.shape, Shape::Pointer | Shape::Array(_)) {
            return None;
        }
        if direction.is_none_or(|direction| if direction == Direction::Read { access.reads } else { access.writes }) {
            let questions = [address_of(&access.expression), access.expression.size(), start_of(&access.base)];
            let answers = stop.debugger.evaluate(context, &questions, Default::default()).await.ok()?;
            let number = |at: usize| answers.get(at)?.as_ref().ok()?.unsigned();
            measured.push(Measured { access, address: number(0)?, size: number(1)?, base: number(2)? });
        }
    }
    Some(measured).filter(|measured| !measured.is_empty())
}

async fn find_origins(stop: &Stop, call: FrameRef, region: &Region, measured: &[Measured<'_>]) -> Vec<Origin> {
    let depth = stop.stack(call.thread, call.lane).await.map_or(0, |stack| stack.len());
    let mut origins: Vec<_> =
        measured.iter().map(|one| Origin { name: one.access.base.to_string(), address: one.base }).collect();
    for index in (call.index..depth).take(1 + MAX_CALLERS) {
        let Ok(context) = stop.context(FrameRef { index, ..call }).await else { break };
        if let Some(variable) = region.variable.as_deref().and_then(Expr::variable) {
            match stop.debugger.read_number(context, address_of(&variable)).await {
                Ok(address) => return vec![Origin { name: variable.to_string(), address }],
                Err(_) => continue,
            }
        }
        for local in stop.locals(context).await.iter().flat_map(|locals| locals.iter()) {
            let pointer = local.value.as_ref().and_then(|value| value.as_ref().ok()?.address());
            origins.extend(pointer.map(|pointer| Origin { name: local.name.clone(), address: pointer.offset }));
        }
    }
    let alignment = if call.thread.wave().is_some() { DEVICE_ALIGNMENT } else { HOST_ALIGNMENT };
    origins.retain(|origin| origin.address != 0 && origin.address % alignment == region.base % alignment);
    origins
}
