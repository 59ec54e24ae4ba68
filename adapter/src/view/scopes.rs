//! A frame's scopes, and its locals.

use super::values::{Origin, rows, variable_rows};
use super::{Node, Row, Viewer, declaration_order, dispatch, lane_list, local_memory, machine, registers};
use crate::Result;
use crate::jit::frameworks;
use crate::lanes::{self, ValueRequest};
use crate::model::{Expr, FrameContext, Lack, Location, Variable};
use crate::stop::{FrameRef, Stop};
use crate::vendor;
use async_trait::async_trait;
use futures_util::future::join_all;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Locals,
    Lanes,
    Registers,
    LocalMemory,
    Dispatch,
}

pub struct Scope {
    pub kind: ScopeKind,
    pub name: &'static str,
    pub node: Rc<dyn Node>,
}

/// Reads nothing. Each scope follows the wave's focused lane.
pub fn scopes(stop: &Stop, call: FrameRef) -> Vec<Scope> {
    use ScopeKind::{Dispatch, Lanes, LocalMemory, Locals, Registers};
    let kinds: &[_] = if call.thread.wave().is_some() {
        &[Locals, Lanes, Registers, LocalMemory, Dispatch]
    } else {
        &[Locals, Registers]
    };
    kinds.iter().map(|&kind| scope(stop, call, kind)).collect()
}

pub fn scope(stop: &Stop, call: FrameRef, kind: ScopeKind) -> Scope {
    let name = match kind {
        ScopeKind::Locals => "Locals",
        ScopeKind::Lanes => "Lanes",
        ScopeKind::Registers => "Registers",
        ScopeKind::LocalMemory => stop.debugger.words().local_memory,
        ScopeKind::Dispatch => "Dispatch",
    };
    Scope { kind, name, node: Rc::new(Contents { kind, call }) }
}

struct Contents {
    kind: ScopeKind,
    call: FrameRef,
}

#[async_trait(?Send)]
impl Node for Contents {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let (stop, call) = (viewer.stop, self.call);
        if let ScopeKind::Locals | ScopeKind::LocalMemory = self.kind
            && let Some(why) = stop.debugger.refuses_variables(FrameContext::innermost(call.thread, call.lane))
        {
            return Ok(vec![Row::new("variables", format!("<{why}>"))]);
        }
        match (self.kind, call.thread.wave()) {
            (ScopeKind::Lanes, Some(wave)) => lane_list::rows(stop, wave, call).await,
            (ScopeKind::Registers, Some(wave)) => registers::rows(viewer, wave).await,
            (ScopeKind::LocalMemory, Some(wave)) => local_memory::rows(viewer, wave).await,
            (ScopeKind::Dispatch, Some(wave)) => dispatch::rows(stop, wave).await,
            (ScopeKind::Registers, None) => {
                let origin = Origin::of(stop, call, viewer.radix).await?;
                variable_rows(stop, origin, stop.debugger.host_registers(origin.context).await?).await
            }
            _ => match async { Origin::of(stop, stop.in_focus(call).await?, viewer.radix).await }.await {
                Ok(origin) => {
                    let (listed, unlisted) = tokio::try_join!(locals(stop, origin), unlisted(stop, call, origin))?;
                    let location = stop.frame(stop.in_focus(call).await?).await?.location;
                    let all = [listed, unlisted].concat();
                    if let Some(advice) = advice_on_optimisation(stop, origin.context, &location, &all) {
                        stop.advise_once(&advice);
                    }
                    let mut rows = returned(stop, call, origin).await;
                    rows.extend(declaration_order::sorted(stop, origin.context, all).await);
                    if rows.is_empty() {
                        rows = machine::arguments(viewer, stop.in_focus(call).await?).await?;
                    }
                    let refusal = stop.debugger.refuses_variables(origin.context);
                    rows.extend(refusal.map(|why| Row::new("variables", format!("<{why}>"))));
                    rows.extend(machine::instruction(stop, stop.in_focus(call).await?).await?);
                    if rows.is_empty() && !location.has_source() {
                        let why =
                            format!("<{location} has no debug information: build it with -g, or select a caller>");
                        rows.push(Row::new("locals", why));
                    }
                    Ok(rows)
                }
                Err(why) => Ok(vec![Row::new("locals", format!("<{why}>"))]),
            },
        }
    }
}

async fn unlisted(stop: &Stop, call: FrameRef, origin: Origin) -> Result<Vec<Row>> {
    let mut names = stop.debugger.unlisted_locals(origin.context, &stop.frame(stop.in_focus(call).await?).await?).await;
    let listed = stop.locals(origin.context).await?;
    let mut seen: HashSet<_> = listed.iter().map(|local| local.name.clone()).collect();
    names.retain(|name| seen.insert(name.clone()));
    let names: Vec<_> = names.iter().filter_map(|name| Expr::variable(name)).collect();
    let described = join_all(names.iter().map(|name| lanes::describe(stop, origin.context, name))).await;
    // The debug information gives each of these one value for all lanes, or none.
    variable_rows(stop, origin.own_lane(), described.into_iter().flatten().collect()).await
}

/// After a step out. The debugger keeps the value of one lane only.
async fn returned(stop: &Stop, call: FrameRef, origin: Origin) -> Vec<Row> {
    let is_there =
        call.index == 0 && (origin.context.thread, origin.context.lane) == (stop.info.thread, stop.info.lane);
    let Some(expression) = stop.info.returned.as_ref().filter(|_| is_there) else { return Vec::new() };
    let Ok(variable) = lanes::describe(stop, origin.context, expression).await else { return Vec::new() };
    let rows = variable_rows(stop, origin.focus_only(), vec![Variable { name: "(returned)".into(), ..variable }]).await;
    rows.into_iter().flatten().map(|row| Row { storage: None, ..row }).collect()
}

/// Even a debug build loses a variable outside its live range, so on a GPU a few prove nothing.
pub fn advice_on_optimisation(
    stop: &Stop,
    context: FrameContext,
    location: &Location,
    locals: &[Row],
) -> Option<String> {
    let lost = locals.iter().filter(|local| local.lack == Some(Lack::OptimizedOut)).count();
    if context.thread.wave().is_none() {
        return (lost > 0).then(|| "Some locals are optimised out. Build with -g -O0 to see them all.".into());
    }
    if !locals.is_empty() && 2 * lost <= locals.len() {
        return None;
    }
    if let Some(file) = location.file.as_deref().filter(|file| frameworks::is_python(file)) {
        return frameworks::variables_advice(context.is_triton, &stop.debugger.sources.text(file).unwrap_or_default());
    }
    let flags = vendor::debug_flags(stop.debugger.vendor());
    Some(format!("If locals are missing or optimised out here, build with {flags} to see them."))
}

pub async fn locals(stop: &Stop, origin: Origin) -> Result<Vec<Row>> {
    let all = lanes::locals(stop, origin.context).await?;
    let of_workgroup = match origin.context.thread.wave() {
        Some(wave) => stop.local_variables(wave, origin.context.lane, false).await?,
        None => Rc::default(),
    };
    let in_local_memory = |local: &Variable| {
        of_workgroup
            .iter()
            .find(|shared| shared.context == origin.context && shared.variable.expression == local.expression)
    };
    let own = all.iter().enumerate().filter(|(_, local)| in_local_memory(local).is_none());
    let (variables, requests) =
        own.map(|(at, _)| (distinctly_named(&all, at), ValueRequest::of_local(stop, &all, at, origin.radix))).unzip();
    let mut own_rows = rows(stop, origin, variables, requests).await?.into_iter();
    let mut ordered = Vec::new();
    for local in all.iter() {
        ordered.extend(match in_local_memory(local) {
            Some(shared) => Some(local_memory::row(stop, shared, origin.radix).await?),
            None => own_rows.next(),
        });
    }
    Ok(declaration_order::sorted(stop, origin.context, ordered).await)
}

fn distinctly_named(all: &[Variable], at: usize) -> Variable {
    let hidden_by = all[..at].iter().filter(|inner| inner.name == all[at].name).count();
    let name = declaration_order::distinct_name(&all[at].name, hidden_by);
    Variable { name, ..all[at].clone() }
}
