//! How to read one value, in any lane.

use super::binding::{Bound, bind};
use super::{describe, reader, small_floats};
use crate::Result;
use crate::debugger::Format;
use crate::model::expression::coordinates::AXES;
use crate::model::{
    Expr, FrameContext, Lack, NumberFormat, Part, Radix, Reading, Shape, Type, Unavailable, Value, Variable,
};
use crate::stop::Stop;
use std::rc::Rc;

/// How many scalars of an array its own row shows, and how many are read with one command.
const PREVIEW: usize = 64;
const STRING_PREVIEW: usize = 200;

#[derive(Clone, Debug)]
pub struct ValueRequest {
    pub source: Source,
    pub declared: Rc<Type>,
    pub format: Format,
    /// Reads the bits of a value of this size as another type.
    pub bits_as: Option<(NumberFormat, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A scalar from the frame's listing. `hidden` counts the outer variables that have its name.
    Local {
        name: String,
        hidden: usize,
    },
    Expression(Expr),
    /// The start of an array that is too long to show, and all of it.
    Beginning {
        shown: Expr,
        whole: Expr,
    },
    /// Neighbours are read together.
    Element {
        array: Rc<Expr>,
        index: usize,
    },
    /// Read once, in one lane, and not to be read again.
    Known(Reading),
}

impl ValueRequest {
    pub fn of(stop: &Stop, variable: &Variable, radix: Radix) -> Self {
        let source = match (&variable.expression, variable.shape) {
            (Some(array), Shape::Array(0)) => {
                Source::Known(Ok(Value::other(format!("[] (length unknown: watch `{array},N`)"))))
            }
            // cuda-gdb prints a reference as an address alone.
            (Some(_), Shape::Array(length))
                if length > preview_length(variable) || variable.declared.is_reference() =>
            {
                return Self::of_slice(stop, variable, length, radix);
            }
            (Some(expression), _) => Source::Expression(expression.clone()),
            (None, _) if Expr::variable(&variable.name).is_none() && variable.value.is_none() => {
                Source::Known(Err(Unavailable::other("no expression can name it")))
            }
            (None, _) => Source::Known(
                variable.value.clone().unwrap_or(Err(Unavailable::other("hidden by an inner variable of that name"))),
            ),
        };
        let format = Format { radix: stop.debugger.preferred(radix), is_whole: false };
        Self { source, declared: variable.declared.clone(), format, bits_as: None }
    }

    /// The first `length` elements at an array or pointer.
    pub fn of_slice(stop: &Stop, array: &Variable, length: usize, radix: Radix) -> Self {
        let plain = Self::of(stop, &Variable { shape: Shape::Record, ..array.clone() }, radix);
        let Some(expression) = &array.expression else { return plain };
        let (shown, whole) = (length.min(preview_length(array)), expression.slice(0, length));
        let source = if shown < length {
            Source::Beginning { shown: expression.slice(0, shown), whole }
        } else {
            Source::Expression(whole)
        };
        Self { source, ..plain }
    }

    /// For one of a frame's variables. Scalars come with each lane's listing, and need no command of their own.
    pub fn of_local(stop: &Stop, all: &[Variable], at: usize, radix: Radix) -> Self {
        let (local, plain) = (&all[at], Self::of(stop, &all[at], radix));
        if local.value.is_none() || (plain.format.radix != Radix::Natural && local.expression.is_some()) {
            return plain;
        }
        let hidden = all[at + 1..].iter().filter(|outer| outer.name == local.name).count();
        Self { source: Source::Local { name: local.name.clone(), hidden }, ..plain }
    }

    /// The same value with nothing left out. `None` if it cannot be read again.
    pub fn whole(&self) -> Option<Self> {
        let expression = match &self.source {
            Source::Expression(whole) | Source::Beginning { whole, .. } => whole.clone(),
            Source::Element { array, index } => array.index(*index),
            Source::Local { .. } | Source::Known(_) => return None,
        };
        Some(Self {
            source: Source::Expression(expression),
            format: Format { is_whole: true, ..self.format },
            ..self.clone()
        })
    }

    /// What must be bound to read it.
    pub(super) fn subject(&self) -> Option<&Expr> {
        match &self.source {
            Source::Expression(expression) | Source::Beginning { shown: expression, .. } => Some(expression),
            Source::Element { array, .. } => Some(array),
            Source::Local { .. } | Source::Known(_) => None,
        }
    }

    /// Makes the debugger's value fit to show.
    fn finish(&self, reading: Reading) -> Reading {
        let value = match reading {
            Err(why) if why.kind == Lack::TooLarge && !self.format.is_whole => {
                return Ok(Value { is_cut: true, ..Value::other("{...}") });
            }
            other => other?,
        };
        if let Some((format, size)) = self.bits_as {
            let bits = value.unsigned().ok_or_else(|| Unavailable::other(format!("{value} has more than 64 bits")))?;
            return Ok(format.value(&u128::from(bits).to_le_bytes()[..size]));
        }
        let value = if self.format.radix == Radix::Hex { value } else { value.of_type(&self.declared) };
        Ok(if matches!(self.source, Source::Beginning { .. }) { value.going_on() } else { value })
    }
}

fn preview_length(array: &Variable) -> usize {
    let room = if array.declared.innermost().bare_name() == "char" { STRING_PREVIEW } else { PREVIEW };
    let row_length = array.declared.lengths().iter().skip(1).fold(1usize, |all, length| all.saturating_mul(*length));
    (room / row_length.max(1)).max(1)
}

/// Each request's value in one lane. `None` where the variable is not in scope there.
pub async fn read(stop: &Stop, context: FrameContext, requests: &[ValueRequest]) -> Result<Vec<Option<Reading>>> {
    Batch::new(stop, context, requests).await?.read(context).await
}

/// Requests that have been bound in one lane, and can be read in any that is in the same call.
pub(super) struct Batch<'a> {
    stop: &'a Stop,
    bound_in: FrameContext,
    requests: &'a [ValueRequest],
    subjects: Vec<Option<Rc<Result<Bound, Unavailable>>>>,
}

impl<'a> Batch<'a> {
    pub async fn new(stop: &'a Stop, context: FrameContext, requests: &'a [ValueRequest]) -> Result<Self> {
        let mut subjects: Vec<Option<Rc<_>>> = Vec::new();
        for (at, request) in requests.iter().enumerate() {
            subjects.push(match request.subject() {
                subject if at > 0 && subject == requests[at - 1].subject() => subjects[at - 1].clone(),
                Some(subject) => Some(Rc::new(Box::pin(bind(stop, context, subject)).await?)),
                None => None,
            });
        }
        Ok(Self { stop, bound_in: context, requests, subjects })
    }

    pub async fn read(&self, context: FrameContext) -> Result<Vec<Option<Reading>>> {
        let (mut readings, mut expressions) = (Vec::new(), Vec::new());
        for (request, subject) in self.requests.iter().zip(&self.subjects) {
            let (reading, expression) = match subject.as_deref() {
                None => (self.listed(context, request).await?, None),
                Some(Err(why)) => (Some(Err(why.clone())), None),
                Some(Ok(bound)) => Box::pin(self.prepare(context, request, bound)).await?,
            };
            readings.push(reading);
            expressions.push(expression);
        }
        if expressions.iter().any(Option::is_some) {
            Box::pin(self.evaluate(context, &expressions, &mut readings)).await?;
        }
        Ok(self.requests.iter().zip(readings).map(|(request, reading)| Some(request.finish(reading?))).collect())
    }

    async fn listed(&self, context: FrameContext, request: &ValueRequest) -> Result<Option<Reading>> {
        let (name, hidden) = match &request.source {
            Source::Local { name, hidden } => (name, *hidden),
            Source::Known(known) => return Ok(Some(known.clone())),
            _ => return Ok(None),
        };
        let locals = reader::locals(self.stop, context).await?;
        let local = locals.iter().rev().filter(|local| local.name == *name).nth(hidden);
        // One variable's type can name other address spaces at another pc.
        Ok(local.filter(|local| local.declared.name == request.declared.name).and_then(|local| local.value.clone()))
    }

    /// What is known without the debugger, or else what to ask it.
    async fn prepare(
        &self,
        context: FrameContext,
        request: &ValueRequest,
        bound: &Bound,
    ) -> Result<(Option<Reading>, Option<Expr>)> {
        if let Some(why) = reader::objection(self.stop, context, &bound.names).await? {
            return Ok((Some(Err(why)), None));
        }
        if let Some(vector) = describe::coordinates(self.stop, context, &bound.lowered).await? {
            let parts = AXES.iter().zip(vector.0).map(|(axis, at)| Part::member(axis, Value::of_integer(at.into())));
            return Ok((Some(Ok(Value::of_parts(parts.collect(), false))), None));
        }
        let subject = bound.in_lane(self.stop, context).await?;
        Ok((
            None,
            Some(if let Source::Element { index, .. } = request.source { subject.index(index) } else { subject }),
        ))
    }

    async fn evaluate(
        &self,
        context: FrameContext,
        expressions: &[Option<Expr>],
        readings: &mut [Option<Reading>],
    ) -> Result<()> {
        self.read_neighbours(context, expressions, readings).await?;
        let mut formats: Vec<_> = self.requests.iter().map(|request| request.format).collect();
        while let Some(format) = formats.pop() {
            formats.retain(|other| *other != format);
            let unread =
                (0..readings.len()).filter(|at| readings[*at].is_none() && self.requests[*at].format == format);
            let (positions, asked): (Vec<_>, Vec<_>) =
                unread.filter_map(|at| Some((at, expressions[at].clone()?))).unzip();
            let told = reader::evaluate(&self.stop.debugger, context, &asked, format).await?;
            for (at, reading) in positions.into_iter().zip(told) {
                readings[at] =
                    Some(reading).filter(|own| !own.as_ref().is_err_and(|why| why.kind == Lack::NoSuchSymbol));
            }
        }
        for ((request, expression), reading) in self.requests.iter().zip(expressions).zip(readings) {
            if let (Some(expression), Some(Ok(value)), false) =
                (expression, reading, request.format.radix == Radix::Hex)
                && !value.parts().is_empty()
            {
                let typed = value.clone().of_type(&request.declared);
                *value = small_floats::decoded(self.stop, self.bound_in, expression, typed).await;
            }
        }
        Ok(())
    }

    /// Reads runs of elements as slices. A run that does not come back whole is left to be read one by one.
    async fn read_neighbours(
        &self,
        context: FrameContext,
        expressions: &[Option<Expr>],
        readings: &mut [Option<Reading>],
    ) -> Result<()> {
        let (Some(ValueRequest { source: Source::Element { index: first, .. }, format, .. }), Some(Some(element))) =
            (self.requests.first(), expressions.first())
        else {
            return Ok(());
        };
        let slice = |(chunk, run): (usize, &[_])| element.operands[0].slice(first + chunk * PREVIEW, run.len());
        let slices: Vec<_> = self.requests.chunks(PREVIEW).enumerate().map(slice).collect();
        let told = reader::evaluate(&self.stop.debugger, context, &slices, *format).await?;
        for (readings, slice) in readings.chunks_mut(PREVIEW).zip(told) {
            if let Some(slice) = slice.ok().filter(|slice| !slice.is_cut && slice.each_part().count() == readings.len())
            {
                readings
                    .iter_mut()
                    .zip(slice.each_part())
                    .for_each(|(reading, part)| *reading = Some(part.value.clone().into_reading()));
            }
        }
        Ok(())
    }
}
