//! Watches and hovers, with their view suffixes.

use super::raw_memory::{RawMemory, UNREADABLE, read_numbers};
use super::registers::Viewed;
use super::values::{self, Origin, lane_row, pointee};
use super::{Row, Viewer, local_memory, shaped};
use crate::Result;
use crate::buffer::Source;
use crate::debugger::MAX_WHOLE_SIZE;
use crate::lanes::{self, ValueRequest};
use crate::model::expression::{BinaryOp, Node};
use crate::model::view_suffix::{self, View};
use crate::model::{Address, Expr, Lack, NumberFormat, Radix, Shape, Type, TypeKind, Variable};
use crate::stop::{FrameRef, Stop};

const PREVIEW_NUMBERS: usize = 16;

/// What a user typed, as it is meant in the focused lane's frame.
pub(super) struct Watch {
    pub origin: Origin,
    pub expression: Expr,
    pub has_effects: bool,
}

impl Watch {
    pub async fn new(stop: &Stop, call: FrameRef, text: &str, radix: Radix) -> Result<Self> {
        let origin = Origin::of(stop, stop.in_focus(call).await?, radix).await?;
        let expression = lanes::parse(stop, origin.context, text).await;
        let bound = lanes::bind(stop, origin.context, &expression).await??;
        let origin = match bound.shared_in {
            Some(home) if expression.variables().len() == 1 => Origin::shared(home, radix),
            Some(_) => Origin::shared(origin.context, radix),
            // It may do anything, so it is evaluated once.
            None if !expression.is_parsed() => origin.focus_only(),
            None => origin,
        };
        Ok(Self { origin, expression, has_effects: bound.has_effects() })
    }

    pub async fn describe(&self, stop: &Stop) -> Result<Variable> {
        let variable = lanes::describe(stop, self.origin.context, &self.expression).await;
        if self.has_effects {
            stop.forget_values();
        }
        variable
    }
}

fn split(watch: &str, radix: Radix) -> (String, View) {
    let (text, view) = view_suffix::split(watch);
    (text.replace(['\n', '\r'], " "), View { radix: if view.radix == Radix::Hex { Radix::Hex } else { radix }, ..view })
}

/// Whether a watch assigns or calls. Only the frame can tell: `a(2)` does neither in Fortran.
pub async fn has_effects(stop: &Stop, call: FrameRef, watch: &str) -> bool {
    let text = split(watch, Radix::Natural).0;
    // A function such as `abs` is a call if its operand is of a class.
    let is_suspect = |part: &Expr| part.node == Node::Call || part.has_effects();
    let plain = Expr::c(&text);
    (plain.walk().any(is_suspect) || !plain.ambiguous_names().is_empty())
        && Watch::new(stop, call, &text, Radix::Natural).await.is_ok_and(|watch| watch.has_effects)
}

pub async fn evaluate(viewer: Viewer<'_>, call: FrameRef, watch: &str) -> Result<Row> {
    let (text, view) = split(watch, viewer.radix);
    let source = Source { expression: &text, ..Source::parse(watch) };
    let row = match register(viewer.stop, call, &text, view).await? {
        Some(row) => row,
        None if source.shape.len() > 1 => {
            let origin = Watch::new(viewer.stop, call, &text, view.radix).await?.origin;
            Box::pin(shaped::row(viewer.stop, origin, call, &source)).await?
        }
        None => Box::pin(value(viewer.stop, Watch::new(viewer.stop, call, &text, view.radix).await?, view)).await?,
    };
    Ok(Row { name: watch.replace(['\n', '\r'], " "), ..row })
}

/// The focused lane's value with nothing left out and nothing added, for the clipboard. It must have no effects.
pub async fn whole(viewer: Viewer<'_>, call: FrameRef, watch: &str) -> Result<String> {
    let (stop, (text, view)) = (viewer.stop, split(watch, viewer.radix));
    let in_brief = async || Ok(evaluate(viewer, call, watch).await?.value);
    let own = Watch::new(stop, call, &text, view.radix).await?;
    if register(stop, call, &text, view).await?.is_some() {
        return in_brief().await;
    }
    let variable = own.describe(stop).await?;
    let request = match (view.count, view.format) {
        (None, None) => ValueRequest::of(stop, &variable, view.radix),
        (Some(length), None) => slice(stop, own.origin, variable, length).await?.1,
        (None, Some(_)) if is_one_word(&variable) => return in_brief().await,
        (count, Some(format)) => {
            return Ok(numbers(stop, own.origin, &variable, format, count, MAX_WHOLE_SIZE / format.size())
                .await?
                .value);
        }
    };
    let Some(request) = request.whole() else { return in_brief().await };
    match lanes::read(stop, own.origin.context, &[request]).await?.pop().flatten() {
        Some(Err(why)) if why.kind == Lack::TooLarge => {
            fail!("A value of more than {} MiB cannot be copied", MAX_WHOLE_SIZE >> 20)
        }
        Some(reading) => Ok(reading?.text),
        None => in_brief().await,
    }
}

/// A row for each lane, whatever the value's shape. There are none for a value that is not each lane's own.
pub async fn in_each_lane(viewer: Viewer<'_>, call: FrameRef, watch: &str) -> Result<(Row, Vec<Row>)> {
    if has_effects(viewer.stop, call, watch).await {
        fail!("`{watch}` would change the program or call a function, once in every lane");
    }
    let row = evaluate(viewer, call, watch).await?;
    let lanes = row.lanes.iter().flat_map(|values| &values.0).map(lane_row).collect();
    Ok((row, lanes))
}

/// What an expression points to, or where it lies.
pub async fn address(stop: &Stop, call: FrameRef, expression: &str) -> Result<Address> {
    let watch = Watch::new(stop, call, expression, Radix::Natural).await?;
    address_of(stop, watch.origin, &watch.describe(stop).await?).await
}

pub(super) async fn address_of(stop: &Stop, origin: Origin, variable: &Variable) -> Result<Address> {
    let expression = repeatable(variable)?;
    let pointer = match variable.shape {
        Shape::Pointer => variable.clone(),
        Shape::Array(_) => lanes::describe(stop, origin.context, &expression.index(0).address()).await?,
        Shape::Scalar | Shape::Record => lanes::describe(stop, origin.context, &expression.address()).await?,
    };
    let value = match &pointer.value {
        Some(value) => value.clone(),
        None => lanes::value(stop, origin.context, repeatable(&pointer)?).await?,
    };
    let address = value.ok().and_then(|value| pointee(stop, origin.context, &pointer, &value));
    address.ok_or_else(|| error!("`{}` has no address", variable.name))
}

fn repeatable(variable: &Variable) -> Result<&Expr> {
    variable.expression.as_ref().ok_or_else(|| error!("A view suffix cannot follow an assignment or a call"))
}

async fn register(stop: &Stop, call: FrameRef, text: &str, view: View) -> Result<Option<Row>> {
    let (Some(wave), Node::Convenience(name)) = (call.thread.wave(), Expr::c(text).node) else { return Ok(None) };
    if name == "pc" {
        return Ok(None);
    }
    match stop.registers(wave).await?.iter().find(|register| register.name.eq_ignore_ascii_case(&name)) {
        Some(_) if view.count.is_some() => fail!("A register takes a type, as in `{text},f32`, not a count"),
        Some(register) => Viewed::new(wave, register, view.format, view.radix).row(stop).await.map(Some),
        None => Ok(None),
    }
}

async fn value(stop: &Stop, watch: Watch, view: View) -> Result<Row> {
    let origin = watch.origin;
    if let (Some(name), None, None) = (watch.expression.name(), view.count, view.format)
        && let Some((shared, _)) = stop.workgroup_variable(origin.context, name).await?
    {
        return local_memory::row(stop, &shared, origin.radix).await;
    }
    let variable = watch.describe(stop).await?;
    match (view.count, view.format) {
        (None, None) => {
            let request = values::request_for(stop, origin, &variable);
            values::row(stop, origin, variable, request).await
        }
        (Some(length), None) => {
            let memory = address_of(stop, origin, &variable).await.ok().map(|address| (address, origin.context));
            let (whole, request) = slice(stop, origin, variable, length).await?;
            Ok(Row { memory, expression: None, ..values::row(stop, origin, whole, request).await? })
        }
        (None, Some(format)) if is_one_word(&variable) => {
            let size = size_of(stop, origin, &variable, format).await?.min(16);
            let request =
                ValueRequest { bits_as: Some((format, size)), ..ValueRequest::of(stop, &variable, Radix::Hex) };
            let viewed = Variable {
                shape: Shape::Scalar,
                ..Variable::new(variable.name, Type::named(format.to_string()), None, None)
            };
            values::row(stop, origin, viewed, request).await
        }
        (count, Some(format)) => numbers(stop, origin, &variable, format, count, PREVIEW_NUMBERS).await,
    }
}

fn is_one_word(variable: &Variable) -> bool {
    matches!(variable.shape, Shape::Scalar | Shape::Pointer)
}

async fn size_of(stop: &Stop, origin: Origin, variable: &Variable, format: NumberFormat) -> Result<usize> {
    let size = lanes::size_of(stop, origin.context, repeatable(variable)?).await? as usize;
    if size < format.size() {
        fail!("`{}` has {size} bytes, and {format} needs {}", variable.name, format.size());
    }
    Ok(size)
}

/// The first `length` elements at a pointer or of an array, and how to read them.
async fn slice(stop: &Stop, origin: Origin, array: Variable, length: usize) -> Result<(Variable, ValueRequest)> {
    let expression = repeatable(&array)?;
    if let TypeKind::FortranArray(_, bounds) = &array.declared.kind {
        // gdb cannot take a slice of an array of assumed size.
        let first = expression.subscript(bounds.iter().map(|own| Expr::integer(own.lower)));
        let run = first.binary(BinaryOp::Repeat, Expr::integer(length as u64));
        let slice = lanes::describe(stop, origin.context, &run).await?;
        let request = ValueRequest::of(stop, &slice, origin.radix);
        return Ok((slice, request));
    }
    let first = lanes::describe(stop, origin.context, &expression.index(0)).await?;
    let whole = Variable { declared: first.declared.array(length), shape: Shape::Array(length), value: None, ..array };
    let request = ValueRequest::of_slice(stop, &whole, length, origin.radix);
    Ok((whole, request))
}

/// The memory at a pointer, or of an array or struct, as numbers. It is the focused lane's.
async fn numbers(
    stop: &Stop,
    origin: Origin,
    variable: &Variable,
    format: NumberFormat,
    count: Option<usize>,
    most_shown: usize,
) -> Result<Row> {
    let address = address_of(stop, origin, variable).await?;
    let count = match count {
        Some(count) => count,
        None => size_of(stop, origin, variable, format).await? / format.size(),
    };
    let wanted = count.min(most_shown);
    let numbers = read_numbers(stop, origin.context, address, format, wanted).await?;
    let mut preview: Vec<_> = numbers.into_iter().map(|number| number.text).collect();
    preview.extend((preview.len() < wanted).then(|| UNREADABLE.to_owned()).or((wanted < count).then(|| "...".into())));
    let row = Row {
        value: if count == 1 { preview.concat() } else { format!("{{{}}}", preview.join(", ")) },
        remark: origin.remark(),
        type_name: Some(format!("{format} [{count}]")),
        memory: Some((address, origin.context)),
        ..Row::default()
    };
    Ok(row.expanding_to(RawMemory { context: origin.context, address, format: Some(format), count }))
}
