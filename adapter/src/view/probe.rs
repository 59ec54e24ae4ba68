//! How to read one value, in any lane.

use crate::Result;
use crate::model::expression::operand;
use crate::model::{FrameContext, NumberFormat, Radix, Reading, Shape, Variable, gpu_types, printed, type_name};
use crate::stop::Stop;

/// How many scalars of an array its own row shows, and how many are read with one command.
const PREVIEW: usize = 64;
const STRING_PREVIEW: usize = 200;

#[derive(Clone, Debug)]
pub struct Probe {
    pub source: Source,
    pub type_name: String,
    pub radix: Radix,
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
    Expression(String),
    /// The start of an array that is too long to show.
    Beginning(String),
    /// Neighbours are read together.
    Element {
        array: String,
        index: usize,
    },
    /// Read once, in one lane, and not to be read again.
    Known(Reading),
}

impl Probe {
    pub fn of(variable: &Variable, radix: Radix) -> Self {
        let source = match (&variable.expression, variable.shape) {
            (Some(array), Shape::Array(0)) => Source::Known(Ok(format!("[] (length unknown: watch `{array},N`)"))),
            // cuda-gdb prints a reference as an address alone.
            (Some(_), Shape::Array(length))
                if length > preview_length(variable) || type_name::is_reference(&variable.type_name) =>
            {
                return Self::of_slice(variable, length, radix);
            }
            (Some(expression), _) => Source::Expression(expression.clone()),
            (None, _) => {
                Source::Known(variable.value.clone().unwrap_or(Err("hidden by an inner variable of that name".into())))
            }
        };
        Self { source, type_name: variable.type_name.clone(), radix, bits_as: None }
    }

    /// The first `length` elements at an array or pointer.
    pub fn of_slice(array: &Variable, length: usize, radix: Radix) -> Self {
        let shown = length.min(preview_length(array));
        let slice = format!("{}[0]@{shown}", operand(array.expression.as_deref().unwrap_or(&array.name)));
        let source = if shown < length { Source::Beginning(slice) } else { Source::Expression(slice) };
        Self { source, type_name: array.type_name.clone(), radix, bits_as: None }
    }

    /// Makes the debugger's text fit to show.
    pub fn polish(&self, reading: Reading) -> Reading {
        let text = match reading {
            Err(why) if why.contains("max-value-size") => return Ok("{...}".into()),
            other => other?,
        };
        if let Some((format, size)) = self.bits_as {
            let digits = printed::without_reference(&text).rsplit("0x").next().unwrap_or("");
            let bits = u128::from_str_radix(digits, 16).map_err(|_| text.trim_matches(['<', '>']).to_owned())?;
            return Ok(format.show(&bits.to_le_bytes()[..size]));
        }
        let text = printed::without_false_symbols(text);
        let text = if self.radix == Radix::Hex {
            printed::without_reference(&text).to_owned()
        } else {
            gpu_types::show(&self.type_name, &text)
        };
        Ok(match (&self.source, text.strip_suffix('}')) {
            (Source::Beginning(_), Some(open)) => format!("{}, ...}}", open.trim_end_matches("...")),
            (Source::Beginning(_), None) if !text.ends_with("...") => format!("{text}..."),
            _ => text,
        })
    }

    fn expression(&self) -> Option<String> {
        match &self.source {
            Source::Expression(expression) | Source::Beginning(expression) => Some(expression.clone()),
            Source::Element { array, index } => Some(format!("{array}[{index}]")),
            Source::Local { .. } | Source::Known(_) => None,
        }
    }
}

fn preview_length(array: &Variable) -> usize {
    let room = if type_name::innermost(&array.type_name) == "char" { STRING_PREVIEW } else { PREVIEW };
    let row_length = type_name::array_lengths(&array.type_name)
        .iter()
        .skip(1)
        .fold(1usize, |all, length| all.saturating_mul(*length));
    (room / row_length.max(1)).max(1)
}

/// Each probe's value at one place. `None` where the variable is not in scope there.
pub async fn read(stop: &Stop, context: FrameContext, probes: &[Probe]) -> Result<Vec<Option<Reading>>> {
    let mut readings = read_neighbours(stop, context, probes).await?;
    for radix in [Radix::Natural, Radix::Hex] {
        let unread = probes.iter().enumerate().filter(|(at, probe)| readings[*at].is_none() && probe.radix == radix);
        let (positions, expressions): (Vec<_>, Vec<_>) =
            unread.filter_map(|(at, probe)| Some((at, probe.expression()?))).unzip();
        for (at, reading) in
            positions.into_iter().zip(stop.debugger.read_all(Some(context), &expressions, radix).await?)
        {
            readings[at] = Some(reading);
        }
    }
    for (probe, reading) in probes.iter().zip(&mut readings) {
        if let Some(why) = stop.objection(context, &probe.expression().unwrap_or_default()).await? {
            *reading = Some(Err(why));
        }
        let raw = match &probe.source {
            Source::Local { name, hidden } => {
                let locals = stop.locals(context).await?;
                let local = locals.iter().rev().filter(|local| local.name == *name).nth(*hidden);
                // One variable's type can name other address spaces at another pc.
                let is_same =
                    |local: &&Variable| type_name::plain(&local.type_name) == type_name::plain(&probe.type_name);
                local.filter(is_same).and_then(|local| local.value.clone())
            }
            Source::Known(known) => Some(known.clone()),
            _ => reading.take().filter(|reading| !reading.as_ref().is_err_and(|why| why.starts_with("No symbol \""))),
        };
        *reading = raw.map(|raw| probe.polish(raw));
    }
    Ok(readings)
}

/// Reads runs of elements as slices. A run that does not come back whole is left to be read one by one.
async fn read_neighbours(stop: &Stop, context: FrameContext, probes: &[Probe]) -> Result<Vec<Option<Reading>>> {
    let mut readings = vec![None; probes.len()];
    let Some(Probe { source: Source::Element { array, index: first }, radix, .. }) = probes.first() else {
        return Ok(readings);
    };
    let slice = |(chunk, probes): (usize, &[Probe])| format!("{array}[{}]@{}", first + chunk * PREVIEW, probes.len());
    let slices: Vec<_> = probes.chunks(PREVIEW).enumerate().map(slice).collect();
    for (readings, slice) in
        readings.chunks_mut(PREVIEW).zip(stop.debugger.read_all(Some(context), &slices, *radix).await?)
    {
        let items = slice.as_deref().ok().filter(|text| !text.contains("...")).and_then(printed::items);
        if let Some(items) = items.filter(|items| items.len() == readings.len()) {
            readings.iter_mut().zip(items).for_each(|(reading, item)| *reading = Some(Ok(item.text.to_owned())));
        }
    }
    Ok(readings)
}
