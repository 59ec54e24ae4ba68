//! Rows for variables: one lane's value, with a summary of the other lanes'.

use super::aggregates::{Elements, Members, vector_elements};
use super::probe::{self, Probe, Source};
use super::spread::{Cell, STALE, Spread};
use super::{Node, Row, Viewer};
use crate::Result;
use crate::model::{Address, FrameContext, LaneState, Radix, Shape, Variable, gpu_types, type_name};
use crate::stop::{FrameRef, Stop};
use async_trait::async_trait;
use futures_util::future::join_all;
use std::ops::Range;

/// Where variables are read, and how they are shown.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub context: FrameContext,
    /// Set if the value is also read in the other lanes that are in this call.
    pub across: Option<FrameRef>,
    /// The lane is masked off, and the value is its own.
    pub may_be_stale: bool,
    pub radix: Radix,
}

impl Origin {
    /// For what all lanes share, and for host threads.
    pub fn shared(context: FrameContext, radix: Radix) -> Self {
        Self { context, across: None, may_be_stale: false, radix }
    }

    pub async fn of(stop: &Stop, call: FrameRef, radix: Radix) -> Result<Self> {
        let origin = Self::shared(stop.context(call).await?, radix);
        let Some(key) = call.thread.wave() else { return Ok(origin) };
        let may_be_stale =
            stop.lanes(key).await?.iter().any(|lane| lane.index == call.lane && lane.state == LaneState::Inactive);
        Ok(Self { across: Some(call), may_be_stale, ..origin })
    }

    pub fn one_lane(self) -> Self {
        Self { across: None, ..self }
    }

    /// A watch's own `,x` holds whatever the editor asks for.
    pub fn seen_in(self, viewer: Viewer) -> Self {
        Self { radix: if self.radix == Radix::Hex { Radix::Hex } else { viewer.radix }, ..self }
    }
}

pub async fn variable_rows(stop: &Stop, origin: Origin, variables: Vec<Variable>) -> Result<Vec<Row>> {
    let probe = |variable: &Variable| match &variable.value {
        Some(value)
            if origin.across.is_none() && origin.radix == Radix::Natural && !stop.debugger.needs_check(variable) =>
        {
            Probe { source: Source::Known(value.clone()), ..Probe::of(variable, origin.radix) }
        }
        _ => Probe::of(variable, origin.radix),
    };
    let probes = variables.iter().map(probe).collect();
    rows(stop, origin, variables, probes).await
}

/// A row for each variable, read by its probe.
pub async fn rows(stop: &Stop, origin: Origin, variables: Vec<Variable>, probes: Vec<Probe>) -> Result<Vec<Row>> {
    let is_compared = |probe: &&Probe| !matches!(probe.source, Source::Known(_));
    let (mut spreads, mut readings) = match origin.across {
        Some(call) => (
            Spread::read(stop, call, &probes.iter().filter(is_compared).cloned().collect::<Vec<_>>())
                .await?
                .into_iter(),
            Default::default(),
        ),
        None => (Default::default(), probe::read(stop, origin.context, &probes).await?.into_iter()),
    };
    let row = |(variable, probe): (Variable, Probe)| {
        let spread = if is_compared(&&probe) { spreads.next() } else { None };
        let cell = match (&spread, &probe.source) {
            (Some(spread), _) => spread.entry(origin.context.lane).map_or(Cell::of(None), |entry| entry.cell.clone()),
            (None, Source::Known(known)) => {
                Cell::of(readings.next().unwrap_or_else(|| Some(probe.polish(known.clone()))))
            }
            (None, _) => Cell::of(readings.next().flatten()),
        };
        let mut row = single_row(stop, origin, &variable, &cell);
        if let (Some(spread), Some(call)) = (spread, origin.across) {
            row.summary = spread.describe(origin.context.lane);
            if row.summary.is_empty() && matches!(probe.source, Source::Beginning(_)) {
                row.summary = "lanes compared this far".into();
            }
            row.lanes = Some(spread.into());
            if is_scalar(&variable) || probe.bits_as.is_some() {
                row = row.expanding_to(InEachLane { call, variable, probe });
            }
        }
        row
    };
    let vectors = join_all(variables.iter().map(|variable| vector_elements(stop, origin, variable))).await;
    let rows = variables.into_iter().zip(probes).map(row).zip(vectors);
    Ok(rows.map(|(row, vector)| vector.into_iter().fold(row, Row::expanding_to)).collect())
}

fn is_scalar(variable: &Variable) -> bool {
    matches!(variable.shape, Shape::Scalar | Shape::Pointer) || gpu_types::is_number(&variable.type_name)
}

fn single_row(stop: &Stop, origin: Origin, variable: &Variable, cell: &Cell) -> Row {
    let has_value = matches!(cell, Cell::Value(_));
    let row = Row {
        summary: if origin.may_be_stale && has_value { STALE.into() } else { String::new() },
        type_name: Some(type_name::plain(&variable.type_name)).filter(|name| !name.is_empty()),
        expression: variable.expression.clone(),
        storage: is_scalar(variable).then(|| (origin.context, variable.clone())),
        ..Row::new(&variable.name, cell.text())
    };
    let members = || Members { origin, parent: variable.clone(), first: 0 };
    match (variable.shape, &variable.expression) {
        (Shape::Pointer, _) => match pointee(stop, origin.context, variable, &row.value).filter(|_| has_value) {
            Some(address)
                if type_name::element(&variable.type_name)
                    .is_some_and(|target| type_name::innermost(&target) == "void") =>
            {
                Row { memory: Some((address, origin.context)), ..row }
            }
            Some(address) => Row { memory: Some((address, origin.context)), ..row.expanding_to(members()) },
            None => row,
        },
        _ if is_scalar(variable) || (variable.expression.is_none() && variable.object.is_none()) => row,
        (Shape::Array(0), _) => row,
        (Shape::Array(length), Some(array)) => row.expanding_to(Elements { origin, array: array.clone(), length }),
        // A pretty-printed string.
        (Shape::Record, _) if row.value.starts_with('"') => row,
        _ => row.expanding_to(members()),
    }
}

/// What a printed pointer points to.
pub fn pointee(stop: &Stop, context: FrameContext, pointer: &Variable, printed: &str) -> Option<Address> {
    match stop.debugger.gpu().ok().filter(|_| context.thread.wave().is_some()) {
        Some(gpu) => {
            gpu.pointee(printed, pointer.type_name.rsplit_once('*').map_or(&pointer.type_name, |(target, _)| target))
        }
        None => Address::in_pointer(printed),
    }
}

/// A scalar's rows `lane 0`, `lane 1`, …
pub struct InEachLane {
    pub call: FrameRef,
    pub variable: Variable,
    pub probe: Probe,
}

#[async_trait(?Send)]
impl Node for InEachLane {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let spread =
            Spread::read(viewer.stop, self.call, std::slice::from_ref(&self.probe)).await?.pop().unwrap_or_default();
        let in_lane = Variable { value: None, object: None, ..self.variable.clone() };
        let row = |entry: &super::spread::Entry| {
            let name = format!("lane {}", entry.lane.index);
            match entry.found_at.filter(|_| !matches!(entry.cell, Cell::Absent(_))) {
                Some((_, context)) => {
                    let origin =
                        Origin { may_be_stale: entry.may_be_stale(), ..Origin::shared(context, self.probe.radix) };
                    // As a watch, the expression would mean the focused lane.
                    let row = Row { name, expression: None, ..single_row(viewer.stop, origin, &in_lane, &entry.cell) };
                    if self.probe.bits_as.is_some() { Row { storage: None, children: None, ..row } } else { row }
                }
                None => Row::new(name, entry.cell.text()),
            }
        };
        Ok(spread.0.iter().map(|entry| Row { kind: entry.row_kind(), ..row(entry) }).collect())
    }
}
