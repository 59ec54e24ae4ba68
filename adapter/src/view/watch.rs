//! Watches and hovers, with their view suffixes.

use super::probe::Probe;
use super::raw_memory::{RawMemory, UNREADABLE, read_numbers};
use super::registers::Viewed;
use super::values::{self, InEachLane, Origin, pointee};
use super::{Node, Row, Viewer, local_memory};
use crate::Result;
use crate::model::expression::{self, operand};
use crate::model::view_suffix::{self, View};
use crate::model::{Address, NumberFormat, Radix, Shape, Variable, WaveKey, type_name};
use crate::stop::{FrameRef, Stop};

const PREVIEW_NUMBERS: usize = 16;

pub async fn evaluate(viewer: Viewer<'_>, call: FrameRef, watch: &str) -> Result<Row> {
    let watch = watch.replace(['\n', '\r'], " ");
    let (expression, view) = view_suffix::split(&watch);
    let view = View { radix: if view.radix == Radix::Hex { Radix::Hex } else { viewer.radix }, ..view };
    let row = match register(viewer.stop, call, expression, view).await? {
        Some(row) => row,
        None => value(viewer.stop, call, expression, view).await?,
    };
    Ok(Row { name: watch, ..row })
}

/// A row for each lane, whatever the value's shape.
pub async fn in_each_lane(viewer: Viewer<'_>, call: FrameRef, watch: &str) -> Result<(Row, Vec<Row>)> {
    if expression::may_have_effects(watch) {
        fail!("`{watch}` would change the program or call a function, once in every lane");
    }
    let row = evaluate(viewer, call, watch).await?;
    if let Some(children) = row.children.as_ref().filter(|children| children.length().is_none()) {
        let rows = children.rows(viewer, 0..0).await?;
        if rows.first().is_some_and(|first| matches!(first.kind, super::RowKind::LaneValue { .. })) {
            return Ok((row, rows));
        }
    }
    let (expression, view) = view_suffix::split(watch);
    let (Ok((Origin { across: Some(call), context, .. }, expression)), None) =
        (resolve(viewer.stop, call, expression, view.radix).await, view.count)
    else {
        return Ok((row, Vec::new()));
    };
    let variable = viewer.stop.debugger.describe(Some(context), &expression).await?;
    let probe = Probe::of(&variable, view.radix);
    Ok((row, InEachLane { call, variable, probe }.rows(viewer, 0..0).await?))
}

/// What an expression points to, or where it lies.
pub async fn address(stop: &Stop, call: FrameRef, expression: &str) -> Result<Address> {
    let (origin, expression) = resolve(stop, call, expression, Radix::Natural).await?;
    address_of(stop, origin, &stop.debugger.describe(Some(origin.context), &expression).await?).await
}

pub(super) async fn address_of(stop: &Stop, origin: Origin, variable: &Variable) -> Result<Address> {
    let expression = operand(repeatable(variable)?);
    let pointer = match variable.shape {
        Shape::Pointer => variable.clone(),
        Shape::Array(_) => stop.debugger.describe(Some(origin.context), &format!("&{expression}[0]")).await?,
        Shape::Scalar | Shape::Record => {
            stop.debugger.describe(Some(origin.context), &format!("&{expression}")).await?
        }
    };
    let printed = pointer.value.clone().and_then(Result::ok).unwrap_or_default();
    pointee(stop, origin.context, &pointer, &printed).ok_or_else(|| error!("`{}` has no address", variable.name))
}

fn repeatable(variable: &Variable) -> Result<&str> {
    variable.expression.as_deref().ok_or_else(|| error!("A view needs an expression that assigns and calls nothing"))
}

async fn register(stop: &Stop, call: FrameRef, expression: &str, view: View) -> Result<Option<Row>> {
    let name = expression
        .strip_prefix('$')
        .filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()) && *name != "pc");
    let (Some(wave), Some(name)) = (call.thread.wave(), name) else { return Ok(None) };
    match stop.registers(wave).await?.iter().find(|register| register.name.eq_ignore_ascii_case(name)) {
        Some(_) if view.count.is_some() => fail!("A register takes a type, as in `{expression},f32`, not a count"),
        Some(register) => Viewed::new(wave, register, view.format, view.radix).row(stop).await.map(Some),
        None => Ok(None),
    }
}

/// Where to evaluate an expression, and in what words, so that it can name local memory from any frame.
pub(super) async fn resolve(stop: &Stop, call: FrameRef, expression: &str, radix: Radix) -> Result<(Origin, String)> {
    let origin = Origin::of(stop, stop.in_focus(call).await?, radix).await?;
    let Some(wave) = call.thread.wave() else { return Ok((origin, expression.to_owned())) };
    if let Some(why) = stop.objection(origin.context, expression).await? {
        fail!("{why}");
    }
    let (of_workgroup, own) =
        (stop.local_variables(wave, origin.context.lane, false).await?, stop.locals(origin.context).await?);
    let meant = |name: &String| {
        let is_own = own.iter().any(|local| local.name == *name);
        of_workgroup
            .iter()
            .find(|shared| shared.variable.name == *name && (shared.context == origin.context || !is_own))
    };
    let mut names = expression::variables(expression);
    names.sort();
    names.dedup();
    let shared: Vec<_> = names.iter().filter_map(meant).collect();
    if let Some((name, doubt)) = shared.iter().find_map(|shared| Some((&shared.variable.name, shared.doubt.as_ref()?)))
    {
        fail!("`{name}` is {doubt}");
    }
    if let ([only], 1, false) = (&shared[..], names.len(), expression.contains('$')) {
        return Ok((Origin::shared(only.context, radix), expression.to_owned()));
    }
    let mut expression = expression.to_owned();
    for outer in shared.iter().filter(|shared| shared.context != origin.context) {
        let pointer =
            stop.debugger.gpu()?.local_pointer(&type_name::pointer_to(&outer.variable.type_name), outer.address.offset);
        expression = expression::substitute(&expression, &outer.variable.name, &format!("(*{pointer})"));
    }
    Ok((origin, expression))
}

async fn value(stop: &Stop, call: FrameRef, expression: &str, view: View) -> Result<Row> {
    let (origin, expression) = resolve(stop, call, expression, view.radix).await?;
    if let (Some(wave), None, None) = (call.thread.wave(), view.count, view.format)
        && let Some(row) = whole_local_variable(stop, wave, origin, &expression).await?
    {
        return Ok(row);
    }
    let variable = stop.debugger.describe(Some(origin.context), &expression).await?;
    if variable.expression.is_none() {
        stop.forget_values();
    }
    let rows = match (view.count, view.format) {
        (None, None) => values::variable_rows(stop, origin, vec![variable]).await?,
        (Some(length), None) => return elements(stop, origin, variable, length).await,
        (None, Some(format)) if matches!(variable.shape, Shape::Scalar | Shape::Pointer) => {
            let size = size_of(stop, origin, &variable, format).await?.min(16);
            let probe = Probe { bits_as: Some((format, size)), ..Probe::of(&variable, Radix::Hex) };
            let viewed = Variable {
                type_name: format.to_string(),
                shape: Shape::Scalar,
                expression: None,
                object: None,
                ..variable
            };
            values::rows(stop, origin, vec![viewed], vec![probe]).await?
        }
        (count, Some(format)) => return numbers(stop, origin, &variable, format, count).await,
    };
    Ok(rows.into_iter().next().unwrap_or_default())
}

async fn whole_local_variable(stop: &Stop, wave: WaveKey, origin: Origin, name: &str) -> Result<Option<Row>> {
    let all = stop.local_variables(wave, origin.context.lane, false).await?;
    match all.iter().find(|shared| shared.variable.name == name && shared.context == origin.context) {
        Some(shared) => local_memory::row(stop, shared, origin.radix).await.map(Some),
        None => Ok(None),
    }
}

async fn size_of(stop: &Stop, origin: Origin, variable: &Variable, format: NumberFormat) -> Result<usize> {
    let size = stop.debugger.read_number(origin.context, &format!("sizeof({})", repeatable(variable)?)).await? as usize;
    if size < format.size() {
        fail!("`{}` has {size} bytes, and {format} needs {}", variable.name, format.size());
    }
    Ok(size)
}

async fn elements(stop: &Stop, origin: Origin, pointer: Variable, length: usize) -> Result<Row> {
    let array = repeatable(&pointer)?.to_owned();
    let first = stop.debugger.describe(Some(origin.context), &format!("{}[0]", operand(&array))).await?;
    let type_name = type_name::array_of(&first.type_name, length);
    let memory = address_of(stop, origin, &pointer).await.ok().map(|address| (address, origin.context));
    let whole = Variable { type_name, shape: Shape::Array(length), value: None, ..pointer };
    let probe = Probe::of_slice(&whole, length, origin.radix);
    let row = values::rows(stop, origin, vec![whole], vec![probe]).await?.pop().unwrap_or_default();
    Ok(Row { memory, expression: None, ..row })
}

/// The memory at a pointer, or of an array or struct, as numbers. It is the focused lane's.
async fn numbers(
    stop: &Stop,
    origin: Origin,
    variable: &Variable,
    format: NumberFormat,
    count: Option<usize>,
) -> Result<Row> {
    let address = address_of(stop, origin, variable).await?;
    let count = match count {
        Some(count) => count,
        None => size_of(stop, origin, variable, format).await? / format.size(),
    };
    let wanted = count.min(PREVIEW_NUMBERS);
    let mut preview = read_numbers(stop, origin.context, address, format, wanted).await?;
    preview.extend((preview.len() < wanted).then(|| UNREADABLE.to_owned()).or((wanted < count).then(|| "...".into())));
    let row = Row {
        value: if count == 1 { preview.concat() } else { format!("{{{}}}", preview.join(", ")) },
        summary: origin.across.map(|call| format!("read in lane {} only", call.lane)).unwrap_or_default(),
        type_name: Some(format!("{format} [{count}]")),
        memory: Some((address, origin.context)),
        ..Row::default()
    };
    Ok(row.expanding_to(RawMemory { context: origin.context, address, format: Some(format), count }))
}
