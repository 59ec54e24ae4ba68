//! Rows for variables: one lane's value, with a summary of the other lanes'.

use super::aggregates::{self, Members};
use super::{Node, Row, RowKind, Viewer};
use crate::Result;
use crate::lanes::{self, Cell, Entry, LaneValues, Remark, Source, ValueRequest};
use crate::model::{Address, FrameContext, LaneState, Radix, Shape, TypeKind, Value, Variable};
use crate::stop::{FrameRef, Stop};
use async_trait::async_trait;
use futures_util::future::join_all;
use std::ops::Range;

/// Where variables are read, and how they are shown.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub context: FrameContext,
    pub reach: Reach,
    /// The lane is masked off, and the value is its own.
    pub may_be_stale: bool,
    pub radix: Radix,
}

/// The lanes that a value is read in.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// All that are in this call.
    Wave(FrameRef),
    /// The focused one, though others may differ. Each row says so.
    Focus,
    /// The only one that is meant: on the host, in shared memory, or under a lane's own row.
    Own,
}

impl Origin {
    /// For what all lanes share, and for host threads.
    pub fn shared(context: FrameContext, radix: Radix) -> Self {
        Self { context, reach: Reach::Own, may_be_stale: false, radix }
    }

    pub async fn of(stop: &Stop, call: FrameRef, radix: Radix) -> Result<Self> {
        let origin = Self::shared(stop.context(call).await?, radix);
        let Some(key) = call.thread.wave() else { return Ok(origin) };
        let may_be_stale =
            stop.lanes(key).await?.iter().any(|lane| lane.index == call.lane && lane.state == LaneState::Inactive);
        Ok(Self { reach: Reach::Wave(call), may_be_stale, ..origin })
    }

    pub fn own_lane(self) -> Self {
        Self { reach: Reach::Own, ..self }
    }

    pub fn focus_only(self) -> Self {
        Self { reach: if matches!(self.reach, Reach::Own) { Reach::Own } else { Reach::Focus }, ..self }
    }

    /// What follows a value that was not compared with other lanes'.
    pub fn remark(self) -> Option<Remark> {
        match self.reach {
            Reach::Own => self.may_be_stale.then_some(Remark::Stale),
            Reach::Wave(_) | Reach::Focus => {
                Some(Remark::OneLane { lane: self.context.lane, may_be_stale: self.may_be_stale })
            }
        }
    }

    /// A watch's own `,x` holds whatever the editor asks for.
    pub fn seen_in(self, viewer: Viewer) -> Self {
        Self { radix: if self.radix == Radix::Hex { Radix::Hex } else { viewer.radix }, ..self }
    }
}

/// A variable that has just been described need not be read again, unless in other lanes or in another radix.
pub fn request_for(stop: &Stop, origin: Origin, variable: &Variable) -> ValueRequest {
    let request = ValueRequest::of(stop, variable, origin.radix);
    match &variable.value {
        Some(value) if !matches!(origin.reach, Reach::Wave(_)) && request.format.radix == Radix::Natural => {
            ValueRequest { source: Source::Known(value.clone()), ..request }
        }
        _ => request,
    }
}

pub async fn variable_rows(stop: &Stop, origin: Origin, variables: Vec<Variable>) -> Result<Vec<Row>> {
    let requests = variables.iter().map(|variable| request_for(stop, origin, variable)).collect();
    rows(stop, origin, variables, requests).await
}

pub async fn row(stop: &Stop, origin: Origin, variable: Variable, request: ValueRequest) -> Result<Row> {
    Ok(rows(stop, origin, vec![variable], vec![request]).await?.pop().unwrap_or_default())
}

/// A row for each variable, read as its request says.
pub async fn rows(
    stop: &Stop,
    origin: Origin,
    variables: Vec<Variable>,
    requests: Vec<ValueRequest>,
) -> Result<Vec<Row>> {
    let call = |request: &ValueRequest| match (origin.reach, &request.source) {
        (_, Source::Known(_)) | (Reach::Focus | Reach::Own, _) => None,
        (Reach::Wave(call), _) => Some(call),
    };
    let (compared, alone): (Vec<_>, Vec<_>) = requests.iter().cloned().partition(|request| call(request).is_some());
    let mut in_lanes = match compared.first().and_then(call) {
        Some(call) => LaneValues::read(stop, call, &compared).await?.into_iter(),
        None => Default::default(),
    };
    let mut readings = lanes::read(stop, origin.context, &alone).await?.into_iter();
    let row = |(variable, request): (&Variable, ValueRequest)| {
        let Some(call) = call(&request) else {
            let row = single_row(stop, origin.focus_only(), variable, &Cell::of(readings.next().flatten()));
            return Row { remark: row.remark.filter(|_| variable.shape != Shape::Array(0)), ..row };
        };
        let values = in_lanes.next().unwrap_or_default();
        let cell = values.entry(origin.context.lane).map_or(&Cell::NotInScope, |entry| &entry.cell);
        let row = Row { remark: values.remark(origin.context.lane), ..single_row(stop, origin, variable, cell) };
        let row = Row { lanes: Some(values.into()), ..row };
        if variable.is_scalar() {
            row.expanding_to(InEachLane { call, variable: variable.clone(), request })
        } else {
            row
        }
    };
    let vectors = join_all(variables.iter().map(|variable| aggregates::vector_elements(stop, origin, variable))).await;
    let rows = variables.iter().zip(requests).map(row).zip(vectors);
    let rows: Vec<_> = rows.map(|(row, vector)| vector.into_iter().fold(row, Row::expanding_to)).collect();
    advise_on_raw_containers(stop, &rows).await;
    Ok(rows)
}

fn single_row(stop: &Stop, origin: Origin, variable: &Variable, cell: &Cell) -> Row {
    let is_string = matches!(variable.declared.kind, TypeKind::Characters(_));
    let row = Row {
        remark: cell.value().and(origin.remark()),
        cell: Some(cell.clone()),
        lack: cell.lack(),
        type_name: Some(variable.declared.name.clone()).filter(|name| !name.is_empty()),
        expression: variable.expression.as_ref().map(|expression| expression.print(origin.context.language)),
        storage: (variable.is_scalar() || is_string).then(|| (origin.context, variable.clone())),
        ..Row::new(&variable.name, cell.to_string())
    };
    let members = || Members { origin, parent: variable.clone(), first: 0 };
    if variable.shape == Shape::Pointer {
        let Some(address) = cell.value().and_then(|value| pointee(stop, origin.context, variable, value)) else {
            return row;
        };
        let is_void = variable.declared.pointee().is_some_and(|target| target.kind == TypeKind::Void);
        return Row {
            memory: Some((address, origin.context)),
            ..if is_void { row } else { row.expanding_to(members()) }
        };
    }
    let is_out_of_reach = variable.expression.is_none() && variable.object.is_none();
    // A pretty-printer can make a string of a record.
    let is_printed_string = variable.shape == Shape::Record && row.value.starts_with('"');
    if variable.is_scalar() || is_string || is_out_of_reach || is_printed_string || variable.shape == Shape::Array(0) {
        return row;
    }
    match aggregates::elements(origin, variable) {
        Some(elements) => Row { children: Some(elements), ..row },
        None => row.expanding_to(members()),
    }
}

/// libstdc++ begins the names of its members with `_M_`.
async fn advise_on_raw_containers(stop: &Stop, rows: &[Row]) {
    let is_raw =
        |row: &Row| row.type_name.as_ref().is_some_and(|name| name.contains("std::")) && row.value.contains("{_M_");
    if rows.iter().any(is_raw) && !stop.debugger.has_python().await {
        stop.advise_once(
            "This debugger has no Python, so C++ containers are shown as their raw members. A build of it with Python shows their items.",
        );
    }
}

/// What a pointer with this value points to.
pub fn pointee(stop: &Stop, context: FrameContext, pointer: &Variable, value: &Value) -> Option<Address> {
    let address = value.address()?;
    match stop.debugger.gpu().ok().filter(|_| context.thread.wave().is_some()) {
        Some(gpu) => Some(gpu.pointee(address, pointer.declared.pointee().unwrap_or(&pointer.declared))),
        None => Some(address),
    }
}

/// A row that is only one lane's part of a value.
pub fn lane_row(entry: &Entry) -> Row {
    Row {
        kind: RowKind::LaneValue { lane: entry.lane.index, has_value: entry.cell.value().is_some() },
        remark: entry.may_be_stale().then_some(Remark::Stale),
        ..Row::new(format!("lane {}", entry.lane.index), entry.cell.to_string())
    }
}

/// A scalar's rows `lane 0`, `lane 1`, …
struct InEachLane {
    call: FrameRef,
    variable: Variable,
    request: ValueRequest,
}

#[async_trait(?Send)]
impl Node for InEachLane {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let values = LaneValues::read(viewer.stop, self.call, std::slice::from_ref(&self.request)).await?.pop();
        let in_lane = Variable { value: None, object: None, ..self.variable.clone() };
        let row = |entry: &Entry| {
            let plain = lane_row(entry);
            let Some(context) = entry.context.filter(|_| !entry.cell.is_absent()) else { return plain };
            let origin =
                Origin { may_be_stale: entry.may_be_stale(), ..Origin::shared(context, self.request.format.radix) };
            let own = single_row(viewer.stop, origin, &in_lane, &entry.cell);
            // As a watch, the expression would mean the focused lane.
            match self.request.bits_as {
                Some(_) => Row { type_name: own.type_name, ..plain },
                None => Row { kind: plain.kind, name: plain.name, expression: None, ..own },
            }
        };
        Ok(values.unwrap_or_default().0.iter().map(row).collect())
    }
}
