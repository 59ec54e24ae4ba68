//! Memory that the user has named, with as much of a type and a shape as is known.

use super::layout::{Layout, product, shape_text};
use super::{Buffer, Dtype, Reference};
use crate::Result;
use crate::model::{Address, FrameContext, NumberFormat};

#[derive(Clone, Debug)]
pub struct Region {
    /// The expression, without its suffixes.
    pub name: String,
    pub context: FrameContext,
    pub address: Address,
    pub(super) element: Element,
    pub(super) extent: Extent,
    /// The lengths within what the program counts as one element: 64 for `float (*)[64]`.
    pub(super) row: Vec<usize>,
    pub(super) lower_bounds: Option<Vec<i64>>,
}

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub type_name: String,
    /// In bytes.
    pub size: usize,
    /// The type of number that it is made of, and how many of those: four for a `float4`.
    pub numbers: Option<(Dtype, usize)>,
}

#[derive(Clone, Debug)]
pub(super) enum Extent {
    Unknown,
    /// The program's own.
    Declared(Layout),
    /// As many elements as fit in the rest of the workgroup's memory.
    ToEnd(usize),
    /// The user's.
    Given(Layout),
}

impl Element {
    pub fn untyped() -> Self {
        Self { type_name: "void".into(), size: 1, numbers: None }
    }

    pub fn of(dtype: Dtype, count: usize) -> Self {
        Self { type_name: dtype.to_string(), size: dtype.size() * count, numbers: Some((dtype, count)) }
    }

    pub fn of_format(format: NumberFormat) -> Self {
        let numbers = Some((Dtype::Number(format.scalar), format.count));
        Self { type_name: format.to_string(), size: format.size(), numbers }
    }
}

impl Region {
    pub(super) fn new(context: FrameContext, address: Address, element: Element, extent: Extent) -> Self {
        Self { name: String::new(), context, address, element, extent, row: Vec::new(), lower_bounds: None }
    }

    /// `None` unless its elements are numbers.
    pub fn dtype(&self) -> Option<Dtype> {
        self.element.numbers.map(|(dtype, _)| dtype)
    }

    pub fn has_length(&self) -> bool {
        !matches!(self.extent, Extent::Unknown)
    }

    /// Its own length is unknown, and it is taken to end where the workgroup's memory does.
    pub fn reaches_end(&self) -> bool {
        matches!(self.extent, Extent::ToEnd(_))
    }

    fn layout(&self) -> Option<Layout> {
        match &self.extent {
            Extent::Unknown => None,
            Extent::Declared(layout) | Extent::Given(layout) => Some(layout.clone()),
            Extent::ToEnd(count) => {
                Some(Layout::dense(&[&[count / product(&self.row).max(1)], &self.row[..]].concat()))
            }
        }
    }

    /// The same bytes as another type.
    pub fn seen_as(self, format: NumberFormat) -> Result<Self> {
        let (element, old) = (Element::of_format(format), self.element.size);
        let resized = |layout: &Layout| {
            if !layout.is_dense() {
                fail!("`{}` has strides, so it can be read only as a type of {old} bytes", self.name);
            }
            Ok(Layout::dense(&match layout.shape.split_last() {
                Some((last, outer)) if last.saturating_mul(old).is_multiple_of(element.size) => {
                    [outer, &[last.saturating_mul(old) / element.size]].concat()
                }
                _ => vec![layout.count().saturating_mul(old) / element.size],
            }))
        };
        let extent = match &self.extent {
            Extent::Declared(layout) if element.size != old => Extent::Declared(resized(layout)?),
            Extent::Given(layout) if element.size != old => Extent::Given(resized(layout)?),
            Extent::ToEnd(count) => Extent::ToEnd(count * old / element.size),
            same => same.clone(),
        };
        let lower_bounds = self.lower_bounds.filter(|_| element.size == old && format.count == 1);
        Ok(Self { element, extent, row: Vec::new(), lower_bounds, ..self })
    }

    /// Its first elements in another shape. One length counts rows, as the program does, unless it is that of them all.
    pub fn shaped(self, shape: &[usize]) -> Result<Self> {
        let own = self.layout();
        let shape = match shape {
            [rows] if own.as_ref().is_none_or(|own| own.count() != *rows) => [shape, &self.row].concat(),
            _ => shape.to_vec(),
        };
        let (name, element, wanted) = (&self.name, &self.element.type_name, shape_text(&shape));
        let layout = match own {
            Some(own) if self.lower_bounds.is_some() && own.shape.iter().rev().eq(&shape) => {
                return Ok(Self { extent: Extent::Given(own), ..self });
            }
            Some(own) if own.shape == shape => own,
            Some(own) if !own.is_dense() => {
                fail!("`{name}` is {} with strides, and cannot be read as {wanted}", shape_text(&own.shape))
            }
            Some(own) if own.count() < product(&shape) && !self.reaches_end() => {
                fail!("`{name}` has only {} {element}, which is less than {wanted}", shape_text(&own.shape))
            }
            _ => Layout::dense(&shape),
        };
        let lower_bounds = self.lower_bounds.filter(|lower| lower.len() == 1 && shape.len() == 1);
        Ok(Self { extent: Extent::Given(layout), lower_bounds, ..self })
    }

    pub fn buffer(&self) -> Result<Buffer> {
        let (name, element) = (&self.name, &self.element.type_name);
        let (dtype, components) = match (self.element.numbers, self.has_length()) {
            (Some(numbers), true) => numbers,
            (Some(_), false) => {
                fail!("The length of `{name}` is unknown: give it, as in `{name},256` or `{name},128x64`")
            }
            (None, has_length) => {
                let example = if has_length { "f32" } else { "256,f32" };
                fail!("`{name}` holds `{element}`, which is no type of number: give one, as in `{name},{example}`")
            }
        };
        let layout = self.layout().unwrap_or_else(|| Layout::dense(&[0]));
        let layout = match (components, &self.lower_bounds) {
            (1, _) => layout,
            (_, None) => layout.split_elements(components),
            // With a further axis it is no longer Fortran's array, and is indexed as a file's is.
            (_, Some(_)) => layout.reversed().split_elements(components),
        };
        self.laid_out(dtype, layout)
    }

    fn laid_out(&self, dtype: Dtype, layout: Layout) -> Result<Buffer> {
        let is_packed = self.element.numbers.is_some_and(|(_, count)| count > self.element.size);
        let lower_bounds = self.lower_bounds.clone().filter(|lower| lower.len() == layout.shape.len());
        Buffer { context: self.context, address: self.address, dtype, layout, is_packed, lower_bounds }.checked()
    }

    /// The buffer to compare with a reference, which gives what is not known. It fails if the two do not match.
    pub fn like(&self, reference: &Reference) -> Result<Buffer> {
        let buffer = match (self.dtype(), &self.extent, reference.dtype()) {
            (None, _, Some(dtype)) if self.element.type_name == "void" => {
                return Self { element: Element::of(dtype, 1), ..self.clone() }.like(reference);
            }
            (Some(dtype), Extent::Unknown, _)
                if self.lower_bounds.as_ref().map(Vec::len) == Some(reference.shape().len()) =>
            {
                self.laid_out(dtype, Layout::dense(&Layout::dense(reference.shape()).reversed().shape))?
            }
            (Some(dtype), Extent::Unknown | Extent::ToEnd(_), _) => {
                self.laid_out(dtype, Layout::dense(reference.shape()))?
            }
            // A vector or a flat array does not know what its elements stand for.
            (Some(dtype), Extent::Declared(own), _)
                if own.shape.len() == 1 && own.is_dense() && self.buffer()?.count() == product(reference.shape()) =>
            {
                self.laid_out(dtype, Layout::dense(reference.shape()))?
            }
            _ => self.buffer()?,
        };
        if reference.fits(&buffer) {
            return Ok(buffer);
        }
        let own = if self.has_length() && !self.reaches_end() {
            format!("is {}", self.buffer()?.description())
        } else {
            format!("holds {}", buffer.dtype)
        };
        fail!("{reference} is {}, but `{}` {own}", reference.description(), self.name)
    }
}
