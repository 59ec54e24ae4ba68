//! From the user's choices to the buffer that they mean.

use super::batch::Subject;
use crate::Result;
use crate::buffer::{Dtype, Reference, Region, Source, Tolerance};
use crate::model::{Address, Expr, NumberFormat, Space};
use crate::sources::Sources;
use crate::stop::{FrameRef, LocalVariable, Stop};
use crate::view::local_memory::segment_size;
use crate::view::panels::number_format;
use crate::view::panels::shared_variables::{self, Choice, group_name};
use serde::Deserialize;

/// For memory whose end is unknown.
const DEFAULT_COUNT: usize = 256;
const EXAMPLE: &str = "Enter a pointer with its shape, as in C,128x64, or an array or an address.";

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Chosen {
    /// An expression or an address, with any suffix.
    source: Option<String>,
    /// The address of the shared variable in whose own frame `source` is read.
    variable: Option<String>,
    /// The lane that it is read in, if that is not the focused one.
    lane: Option<u32>,
    r#type: Option<String>,
    shape: Option<String>,
    reference: Option<String>,
    rtol: Option<f64>,
    atol: Option<f64>,
}

pub struct Found {
    pub title: String,
    pub name: String,
    /// It has at least one element.
    pub subject: Subject,
    pub remark: Option<String>,
}

impl Chosen {
    pub(super) fn or_first_of(&self, choices: &[Choice]) -> Self {
        let is_numbers = |local: &LocalVariable| local.variable.declared.innermost().scalar().is_some();
        let numbers = choices.iter().find(|choice| choice.variable.as_ref().is_some_and(is_numbers));
        match (&self.source, numbers.or(choices.first())) {
            (None, Some(first)) => {
                Self { source: Some(first.source.clone()), variable: address(first), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.source.is_none()
    }

    pub(super) fn is(&self, choice: &Choice) -> bool {
        self.source.as_ref() == Some(&choice.source) && self.variable == address(choice)
    }

    pub(super) async fn find(&self, stop: &Stop, selected: FrameRef, sources: &Sources) -> Result<Found> {
        let source = match (&self.source, selected.thread.wave()) {
            (Some(text), _) => self.parse(text)?,
            (None, Some(_)) => fail!("{}", no_arrays(stop, "")),
            (None, None) => fail!("This is a host thread. {EXAMPLE}"),
        };
        let call = self.frame(stop, selected, source.expression).await?;
        let region = source.locate(stop, call).await?;
        let (name, title) = (region.name.clone(), self.title(stop, call, &region).await?);
        let is_own_type = source.format.is_none() && region.dtype().is_some();
        let (subject, remark) = match &self.reference {
            Some(file) => {
                let reference = Reference::open(&sources.file_named(file), &region.name).await?;
                let buffer = region.like(&reference)?;
                (Subject { comparison: Some((reference.aligned_with(&buffer), self.tolerance()?)), buffer }, None)
            }
            None => {
                let (region, remark) = completed(stop, region).await?;
                (Subject { buffer: region.buffer()?, comparison: None }, remark)
            }
        };
        if subject.buffer.count() == 0 {
            fail!("`{}` has no elements: it is {}", source.expression, subject.buffer.description());
        }
        let name = subscripted(&name, (!is_own_type).then_some(subject.buffer.dtype));
        Ok(Found { title, name, subject, remark })
    }

    /// The type and the shape that are chosen take the place of its suffixes.
    fn parse<'a>(&self, text: &'a str) -> Result<Source<'a>> {
        let mut source = Source::parse(text);
        // An address is counted in words, unless a reference gives its type.
        let is_words = Address::parse(source.expression).is_some() && self.reference.is_none();
        let chosen = self.r#type.as_deref().map(number_format).transpose()?;
        source.format = chosen.or(source.format).or(is_words.then_some(NumberFormat::HEX_WORD));
        if let Some(shape) = &self.shape {
            source.shape = match Source::parse(&format!("_,{shape}")) {
                Source { expression: "_", shape, format: None } if !shape.is_empty() => shape,
                _ => fail!("`{shape}` is not a shape. Write a count, or the lengths with the rows first: 128x64."),
            };
        }
        Ok(source)
    }

    fn tolerance(&self) -> Result<Tolerance> {
        if self.rtol.iter().chain(&self.atol).any(|given| *given < 0.0) {
            fail!("`rtol` and `atol` must be 0 or more");
        }
        let usual = Tolerance::default();
        Ok(Tolerance { relative: self.rtol.unwrap_or(usual.relative), absolute: self.atol.unwrap_or(usual.absolute) })
    }

    /// Where the expression is read.
    async fn frame(&self, stop: &Stop, selected: FrameRef, expression: &str) -> Result<FrameRef> {
        if let Some(address) = &self.variable {
            let (names, choices) = (Expr::c(expression).variables(), shared_variables::choices(stop, selected).await?);
            let named = choices.iter().filter_map(|choice| choice.variable.as_ref());
            // The next kernel may have it at another address.
            let nearest = named
                .filter(|local| names.contains(&local.variable.name))
                .min_by_key(|local| local.address.to_string() != *address);
            return match nearest {
                Some(local) => shared_variables::home(stop, local).await,
                None => fail!(
                    "`{expression}` is not in this thread's {}. Choose another variable, or enter a pointer.",
                    stop.debugger.words().shared_memory()
                ),
            };
        }
        let (Some(lane), Some(key)) = (self.lane, selected.thread.wave()) else { return Ok(selected) };
        if !stop.lanes(key).await?.iter().any(|own| own.index == lane) {
            fail!("There is no lane {lane} in {}", stop.name(&stop.wave(key).await?));
        }
        // As in the Lanes scope, a lane that is elsewhere shows what it has there.
        Ok(stop.in_lane(selected, lane).await?.unwrap_or(FrameRef { lane, index: 0, ..selected }))
    }

    /// Each lane and each frame has pointers of its own.
    async fn title(&self, stop: &Stop, call: FrameRef, region: &Region) -> Result<String> {
        let is_shared =
            region.address.space == Space::Local && (self.variable.is_some() || Address::parse(&region.name).is_some());
        let thread = match call.thread.wave() {
            Some(key) if is_shared => return group_name(stop, key).await,
            Some(key) => format!("{} lane {}", stop.name(&stop.wave(key).await?), call.lane),
            None => "host".into(),
        };
        Ok(format!("{thread} in {}", stop.frame(call).await?.location.function_name()))
    }
}

pub(super) fn no_arrays(stop: &Stop, consequence: &str) -> String {
    let memory = stop.debugger.words().shared_memory();
    format!("This kernel has no array in {memory}, or no debug information for one{consequence}. {EXAMPLE}")
}

fn address(choice: &Choice) -> Option<String> {
    choice.variable.as_ref().map(|local| local.address.to_string())
}

/// As it is written before a subscript. An address is not.
fn subscripted(name: &str, seen_as: Option<Dtype>) -> String {
    let is_postfix = name.replace("->", ".").chars().all(|own| own.is_alphanumeric() || "_.:%[]".contains(own));
    match (Address::parse(name), seen_as) {
        (Some(_), _) => String::new(),
        (None, Some(dtype)) => format!("({name} as {dtype})"),
        (None, None) if is_postfix => name.into(),
        (None, None) => format!("({name})"),
    }
}

/// Guesses the type and the length that are not known, and says so.
async fn completed(stop: &Stop, mut region: Region) -> Result<(Region, Option<String>)> {
    const TO_END: &str = "The length is unknown, so it is shown to the end of the segment.";
    let mut remarks = Vec::from_iter(region.reaches_end().then_some(TO_END));
    if region.dtype().is_none() {
        remarks.push("Its elements are not numbers, so they are shown as words. Choose a type.");
        region = region.seen_as(NumberFormat::HEX_WORD)?;
    }
    if !region.has_length() {
        let end = match (region.address.space, region.context.thread.wave()) {
            (Space::Local, Some(key)) => segment_size(stop, key).await?,
            _ => None,
        };
        let first = region.clone().shaped(&[1])?.buffer()?;
        let room = end.map(|end| end.saturating_sub(region.address.offset) as usize);
        let fitting = room.and_then(|room| room.checked_div(first.count() * first.dtype.size())).filter(|own| *own > 0);
        match fitting {
            None => remarks.push("The length is unknown, so only the start is shown. Enter its shape."),
            Some(_) if Address::parse(&region.name).is_none() => remarks.push(TO_END),
            Some(_) => {}
        }
        region = region.shaped(&[fitting.unwrap_or(DEFAULT_COUNT)])?;
    }
    Ok((region, (!remarks.is_empty()).then(|| remarks.join(" "))))
}
