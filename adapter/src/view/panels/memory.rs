//! A variable or an address range as pages of numbers, for the clients of `gpusan/memory`. Ours draws the heat map.

use super::heat::Scale;
use super::shared_variables::{self, Choice};
use super::{brief, number_format};
use crate::lanes;
use crate::model::number::{Number, Scalar};
use crate::model::{Address, NumberFormat, Radix, Shape, Space, TypeKind};
use crate::stop::{FrameRef, Stop};
use crate::view::local_memory::segment_size;
use crate::view::read_numbers;
use crate::view::watch::{self, Watch};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

const PAGE: usize = 16_384;
/// For memory whose end is unknown.
const DEFAULT_COUNT: usize = 256;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    /// A variable, a pointer or an address. By default the first variable in local memory.
    source: Option<String>,
    r#type: Option<String>,
    count: Option<usize>,
    page: usize,
}

#[derive(Serialize)]
pub struct Panel {
    /// Who sees it: a workgroup, or one lane.
    title: String,
    choices: Vec<Choice>,
    /// Absent if there is nothing to show, and `problem` says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<Field>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    source: String,
    address: String,
    r#type: String,
    element_size: usize,
    /// An array's own lengths, if it is read as its own type.
    shape: Vec<usize>,
    count: usize,
    page: usize,
    pages: usize,
    /// The index of the first value.
    first: usize,
    values: Vec<String>,
    briefs: Vec<String>,
    heats: Vec<Option<f64>>,
    /// Positions in `values`.
    non_finite: Vec<usize>,
    outliers: Vec<usize>,
    /// How many of this page follow `values`, and could not be read.
    unreadable: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    least: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    greatest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
}

/// What a source means.
struct Region {
    address: Address,
    bytes: Option<u64>,
    scalar: Option<Scalar>,
    shape: Vec<usize>,
    is_typed: bool,
}

pub async fn panel(stop: &Stop, call: FrameRef, wanted: &Wanted) -> Result<Panel> {
    let choices = shared_variables::choices(stop, call).await?;
    let source = wanted.source.as_ref().or(choices.first().map(|first| &first.source)).map(|source| source.trim());
    let listed = choices.iter().find(|choice| Some(&*choice.source) == source);
    let title = match call.thread.wave() {
        Some(key) if listed.is_some() || source.is_none() => shared_variables::group_name(stop, key).await?,
        // Each lane has pointers and private memory of its own.
        Some(key) => format!("{} lane {}", stop.name(&stop.wave(key).await?), call.lane),
        None => "host".into(),
    };
    let call = match listed.and_then(|choice| choice.variable.as_ref()) {
        Some(variable) => shared_variables::home(stop, variable).await?,
        None => call,
    };
    let field = match source {
        Some(source) => field(stop, call, source, wanted).await,
        None => Err(error!(
            "There is no {} here. Enter an array, a pointer or an address.",
            stop.debugger.words().shared_memory()
        )),
    };
    match field {
        Err(gone @ (Error::Gone(_) | Error::Cancelled)) => Err(gone),
        field => Ok(Panel { title, choices, problem: field.as_ref().err().map(Error::to_string), field: field.ok() }),
    }
}

async fn region(stop: &Stop, call: FrameRef, source: &str) -> Result<Region> {
    if let Some(address) = Address::parse(source) {
        return Ok(Region { address, bytes: None, scalar: None, shape: Vec::new(), is_typed: false });
    }
    if source.split_once('#').is_some_and(|(space, _)| space.chars().all(char::is_alphabetic)) {
        fail!("`{source}` is not `SPACE#OFFSET`. Spaces: local, private, global.");
    }
    let watch = Watch::new(stop, call, source, Radix::Natural).await?;
    if watch.has_effects {
        fail!("`{source}` would change the program or call a function");
    }
    let (variable, context) = (watch.describe(stop).await?, watch.origin.context);
    let address = watch::address_of(stop, watch.origin, &variable).await?;
    let is_pointer = variable.shape == Shape::Pointer;
    let whole = if is_pointer { watch.expression.pointee() } else { watch.expression.clone() };
    let size = lanes::size_of(stop, context, &whole).await.ok().filter(|bytes| *bytes > 0);
    let definition = lanes::definition(stop, context, &whole).await.unwrap_or_default();
    let mut shape = if is_pointer { vec![0] } else { Vec::new() };
    shape.extend(match &definition.referent().kind {
        // The last index of the field varies fastest.
        TypeKind::FortranArray(_, bounds) => bounds.iter().rev().map(|own| own.length().unwrap_or(0)).collect(),
        _ => definition.lengths(),
    });
    let declared = variable.declared.pointee().unwrap_or(&variable.declared);
    let scalar = definition.innermost().scalar().or(declared.innermost().scalar());
    let first = definition.lengths().iter().fold(whole, |array, _| array.index(0));
    if let (Some(scalar), TypeKind::Packed(_) | TypeKind::Vector(_)) = (scalar, &definition.innermost().kind) {
        // The components of a vector are its last index.
        let components = lanes::size_of(stop, context, &first).await.map_or(1, |size| size as usize / scalar.size());
        shape.extend((components > 1).then_some(components));
    }
    Ok(Region { address, bytes: size.filter(|_| !is_pointer), scalar, shape, is_typed: true })
}

async fn field(stop: &Stop, call: FrameRef, source: &str, wanted: &Wanted) -> Result<Field> {
    let region = region(stop, call, source).await?;
    let chosen = wanted.r#type.as_deref().map(number_format).transpose()?.map(|format| format.scalar);
    let format = NumberFormat { scalar: chosen.or(region.scalar).unwrap_or(Scalar::Hex(4)), count: 1 };
    let room = match (region.bytes, call.thread.wave()) {
        (None, Some(key)) if region.address.space == Space::Local => {
            segment_size(stop, key).await?.map(|end| end.saturating_sub(region.address.offset))
        }
        (bytes, _) => bytes,
    };
    let fitting = room.map(|bytes| bytes as usize / format.size());
    let count = wanted.count.or(fitting).unwrap_or(DEFAULT_COUNT);
    if count == 0 {
        fail!("There is no whole {format} at {source}");
    }
    let pages = count.div_ceil(PAGE);
    let page = wanted.page.min(pages - 1);
    let (first, length) = (page * PAGE, PAGE.min(count - page * PAGE));
    let offset = first.checked_mul(format.size()).and_then(|bytes| i64::try_from(bytes).ok());
    let start = offset.and_then(|bytes| region.address.plus(bytes)).ok_or_else(|| error!("No memory is that far"))?;
    let values = match read_numbers(stop, stop.context_or_caller(call).await?, start, format, length).await {
        Err(Error::Refused(why)) if !why.contains(&start.to_string()) => fail!("{start}: {why}"),
        values => values?,
    };

    let numbers: Vec<_> = values.iter().filter_map(|value| value.number()).collect();
    let scale = Scale::over_most(&numbers);
    let numbers: Vec<_> = numbers.into_iter().map(Number::float).collect();
    let values: Vec<_> = values.into_iter().map(|value| value.text).collect();
    let positions = |test: &dyn Fn(f64) -> bool| (0..numbers.len()).filter(|&at| test(numbers[at])).collect();
    let text_of = |end: f64| Some(values[numbers.iter().position(|own| *own == end)?].clone());
    let remark = match region.bytes.and(fitting) {
        Some(fitting) if count > fitting => Some(format!("{source} ends after {fitting} values.")),
        _ if region.is_typed && chosen.or(region.scalar).is_none() => Some("Not a type of number: choose one.".into()),
        None if room.is_none() && wanted.count.is_none() => Some("The length is unknown: set the count.".into()),
        None if region.is_typed && wanted.count.is_none() => {
            Some("The length is unknown: shown to the segment's end.".into())
        }
        _ => None,
    };
    Ok(Field {
        source: source.to_owned(),
        address: region.address.to_string(),
        r#type: format.to_string(),
        element_size: format.size(),
        shape: if region.scalar == Some(format.scalar) { region.shape } else { Vec::new() },
        count,
        page,
        pages,
        first,
        briefs: values.iter().map(|text| brief::shorten(text)).collect(),
        heats: numbers.iter().map(|own| scale?.heat(*own)).collect(),
        non_finite: positions(&|own| !own.is_finite()),
        outliers: positions(&|own| own.is_finite() && scale.is_some_and(|scale| !scale.holds(own))),
        unreadable: length - values.len(),
        least: scale.and_then(|scale| text_of(scale.least)),
        greatest: scale.and_then(|scale| text_of(scale.greatest)),
        remark,
        values,
    })
}
